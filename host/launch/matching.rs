//! Matching the caller's tuple with a function's list of parameters.

use super::argument::Argument;
use super::binder::Binder;
use crate::{ArrayBase, Result, View, ViewMut};
use std::marker::PhantomData;
use warpwise_gpu::__private::{Described, FieldList, Gridded, Grouped, Named, Pair, Skip};

/// A tuple with an argument for each parameter, or a lone array. The tables of what to pass are
/// under [`kernel`](macro@crate::gpu::kernel) and [`broadcast`](macro@crate::gpu::broadcast).
///
/// ```
/// use warpwise::{Arguments, Result, gpu::prelude::*, prelude::*};
///
/// fn once<G, K: Launch<G>>(kernel: K, arguments: impl Arguments<K::Arguments>) -> Result<()> {
///     kernel.launch(Grid::blocks(1, 1), arguments)
/// }
///
/// #[kernel]
/// pub fn put(value: u32, cells: &[Cell<u32>]) {
///     cells[0].set(value);
/// }
///
/// let mut cells = Device::cpu().zeros([2])?;
/// once(put, (7, &mut cells))?;
/// assert_eq!(cells.to_vec()?, [7, 0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Arguments<P> {
    #[doc(hidden)]
    fn bind(self, binder: &mut Binder) -> Result<P>;
}

impl<A: Matches<Names, List>, Names, List> Arguments<Named<Names, List>> for A {
    fn bind(self, binder: &mut Binder) -> Result<Named<Names, List>> {
        self.bind_all(binder).map(|list| Named(list, PhantomData))
    }
}

impl<A: Matches<Output, Pair<Head, Tail>>, Head, Tail> Arguments<Pair<Head, Tail>> for A {
    fn bind(self, binder: &mut Binder) -> Result<Pair<Head, Tail>> {
        self.bind_all(binder)
    }
}

#[diagnostic::do_not_recommend]
impl Arguments<()> for () {
    fn bind(self, _: &mut Binder) -> Result<()> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<A: Matches<(), S::List>, S: FieldList> Argument<Grouped<S>> for A {
    fn bind(self, binder: &mut Binder) -> Result<Grouped<S>> {
        let (known, own) = (binder.arrays.len(), binder.arguments);
        let list = self.bind_all(binder)?;
        for array in &mut binder.arrays[known..] {
            array.field = S::NAMES.get(array.argument - own - 1).copied();
        }
        Ok(Grouped(list))
    }
}

/// The names of a list's parameters.
pub trait NameList {
    type First;
    type Rest;
}

impl<First, Rest> NameList for (First, Rest) {
    type First = First;
    type Rest = Rest;
}

/// A list whose names are left out.
impl NameList for () {
    type First = ();
    type Rest = ();
}

/// The name of every member of a broadcast's results.
pub enum Output {}

impl NameList for Output {
    type First = Self;
    type Rest = Self;
}

/// [`Argument`], with what a compile error should show: the parameter's name and declared type.
#[diagnostic::on_unimplemented(
    message = "`{Name}` is `{Declared}`, so it cannot take `{Self}`",
    label = "wrong argument",
    note = "types must match exactly, as in `1.0` for a float; cells and outputs take `&mut array`"
)]
pub trait Fits<Name, Declared, P> {
    fn bind_one(self, binder: &mut Binder) -> Result<P>;
}

#[diagnostic::do_not_recommend]
impl<A: Argument<P>, Name, Declared, P> Fits<Name, Declared, P> for A {
    fn bind_one(self, binder: &mut Binder) -> Result<P> {
        let known = binder.start_argument();
        let bound = self.bind(binder)?;
        binder.name_arrays(known, std::any::type_name::<Name>());
        Ok(bound)
    }
}

/// `Self` has an argument for each member of `List`.
#[diagnostic::on_unimplemented(
    message = "these arguments do not match the function's parameters",
    note = "pass a tuple with one argument for each parameter but `Thread`, `ThreadPosition`, \
            `Cooperative`, `Position` and shared arrays of fixed size"
)]
pub trait Matches<Names, List> {
    fn bind_all(self, binder: &mut Binder) -> Result<List>;
}

impl<Names> Matches<Names, ()> for () {
    fn bind_all(self, _: &mut Binder) -> Result<()> {
        Ok(())
    }
}

impl<A: Matches<Names::Rest, Tail>, Names: NameList, Tail> Matches<Names, Skip<Tail>> for A {
    fn bind_all(self, binder: &mut Binder) -> Result<Skip<Tail>> {
        self.bind_all(binder).map(Skip)
    }
}

impl<A: Matches<Names, Tail>, Names, const N: usize, Tail> Matches<Names, Gridded<N, Tail>> for A {
    fn bind_all(self, binder: &mut Binder) -> Result<Gridded<N, Tail>> {
        Ok(Gridded { blocks: binder.blocks()?, tail: self.bind_all(binder)? })
    }
}

macro_rules! lone {
    ($([$($generics:tt)*] $host:ty;)*) => {$(
        impl<Names, Head, Tail, T, $($generics)*> Matches<Names, Pair<Head, Tail>> for $host
        where
            (Self,): Matches<Names, Pair<Head, Tail>>,
        {
            fn bind_all(self, binder: &mut Binder) -> Result<Pair<Head, Tail>> {
                (self,).bind_all(binder)
            }
        }
    )*};
}

lone! {
    [S] &ArrayBase<T, S>;
    [S] &mut ArrayBase<T, S>;
    [] View<'_, T>;
    [] ViewMut<'_, T>;
}

/// A tuple is its first argument and the tuple of the rest.
macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<Names, Head, Tail, $first $(, $rest)*> Matches<Names, Pair<Head, Tail>>
            for ($first, $($rest,)*)
        where
            Names: NameList,
            Head: Described,
            $first: Fits<Names::First, Head::Declared, Head>,
            ($($rest,)*): Matches<Names::Rest, Tail>,
        {
            #[allow(non_snake_case)]
            fn bind_all(self, binder: &mut Binder) -> Result<Pair<Head, Tail>> {
                let ($first, $($rest,)*) = self;
                Ok(Pair($first.bind_one(binder)?, ($($rest,)*).bind_all(binder)?))
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X);
