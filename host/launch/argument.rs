//! What the host may pass for each kind of parameter.

use super::binder::Binder;
use crate::device::Use;
use crate::storage::{Storage, Writable};
use crate::{ArrayBase, Element, Result, View, ViewMut};
use warpwise_gpu::__private::{
    Fixed, Lengths, Mode, Sink, Slice, Source, Strided, Track, Value, Windows,
};
use warpwise_gpu::{Atomic, Cell, SharedAtomic, SharedCell};

/// What the host may pass for the parameter `P`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for this parameter",
    note = "element types must match exactly; cells and outputs take `&mut array`"
)]
pub trait Argument<P> {
    #[doc(hidden)]
    fn bind(self, binder: &mut Binder) -> Result<P>;
}

macro_rules! arguments {
    ($([$($generics:tt)*] $host:ty => $parameter:ty: |$this:ident, $binder:pat_param| $bind:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Element, $($generics)*> Argument<$parameter> for $host {
            fn bind(self, $binder: &mut Binder) -> Result<$parameter> {
                let $this = self;
                $bind
            }
        }
    )*};
}

arguments! {
    [] T => Value<T>: |value, _| Ok(Value(value));
    [] T => Source<T>: |constant, binder| {
        binder.inputs.push(None);
        Ok(Source { track: Track { mode: Mode::Constant, ..Track::default() }, constant })
    };
    [S: Storage] &ArrayBase<T, S> => Source<T>: |array, binder| binder.source(array);
    [] View<'_, T> => Source<T>: |view, binder| binder.source(&view);
    [S: Storage, const A: usize, const B: usize, const C: usize]
        &ArrayBase<T, S> => Windows<T, A, B, C>: |array, binder| binder.windows(array);
    [const A: usize, const B: usize, const C: usize]
        View<'_, T> => Windows<T, A, B, C>: |view, binder| binder.windows(&view);
    [S: Writable] &mut ArrayBase<T, S> => Sink<T>: |array, binder| binder.sink(array);
    [] ViewMut<'_, T> => Sink<T>: |view, binder| binder.sink(&view);
    [] usize => Slice<SharedAtomic<T>>: |len, binder| binder.shared(len);
    [] usize => Slice<SharedCell<T>>: |len, binder| binder.shared(len);
}

/// Parameters that take a whole array: for reading if it is of `T`, and for writing if of cells.
macro_rules! whole {
    ($([$($generics:tt)*] $kind:ident<X $(, $rest:ident)?>: $bind:ident;)*) => {$(
        arguments! {
            [S: Storage, $($generics)*] &ArrayBase<T, S> => $kind<T $(, $rest)?>:
                |array, binder| binder.$bind(array, Use::Read);
            [$($generics)*] View<'_, T> => $kind<T $(, $rest)?>:
                |view, binder| binder.$bind(&view, Use::Read);
        }
        whole!(@ [$($generics)*] $kind<Cell<T> $(, $rest)?>, $bind);
        whole!(@ [$($generics)*] $kind<Atomic<T> $(, $rest)?>, $bind);
    )*};
    (@ [$($generics:tt)*] $parameter:ty, $bind:ident) => {
        arguments! {
            [S: Writable, $($generics)*] &mut ArrayBase<T, S> => $parameter:
                |array, binder| binder.$bind(array, Use::Modify);
            [$($generics)*] ViewMut<'_, T> => $parameter:
                |view, binder| binder.$bind(&view, Use::Modify);
        }
    };
}

whole! {
    [] Slice<X>: slice;
    [L: Lengths] Fixed<X, L>: fixed;
    [const N: usize] Strided<X, N>: tensor;
}
