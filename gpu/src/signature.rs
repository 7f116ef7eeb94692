//! The names of a function's parameters, as types, so that a compile error can show them.

use core::marker::PhantomData;

/// A list of arguments, with the names of their parameters as `(First, (Second, ()))`.
#[repr(transparent)]
pub struct Named<Names, List>(pub List, pub PhantomData<fn() -> Names>);

impl<Names, List: Copy> Clone for Named<Names, List> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Names, List: Copy> Copy for Named<Names, List> {}

/// A [`Named`] list.
pub trait Signature {
    type List;

    fn into_list(self) -> Self::List;
}

impl<Names, List> Signature for Named<Names, List> {
    type List = List;

    fn into_list(self) -> List {
        self.0
    }
}

/// A function's handle. The names are types that only this impl can reach.
pub trait HasNames {
    type Names;
}
