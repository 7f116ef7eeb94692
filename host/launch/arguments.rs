//! From what the caller passes to what a kernel takes.

use super::binder::Binder;
use crate::device::Use;
use crate::storage::{Storage, Writable};
use crate::{ArrayBase, Element, Result, View, ViewMut};
use warpwise_gpu::__private::{Mode, Pair, Sink, Slice, Source, Track, Value};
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
#[diagnostic::on_unimplemented(
    message = "these arguments do not match the function's parameters",
    note = "pass a tuple with one argument for each parameter but `Thread`, `Cooperative`, \
            `Position` and shared arrays of fixed size"
)]
pub trait Arguments<P> {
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
    [S: Writable] &mut ArrayBase<T, S> => Sink<T>: |array, binder| binder.sink(array);
    [] ViewMut<'_, T> => Sink<T>: |view, binder| binder.sink(&view);
    [S: Storage] &ArrayBase<T, S> => Slice<T>: |array, binder| binder.slice(array, Use::Read);
    [] View<'_, T> => Slice<T>: |view, binder| binder.slice(&view, Use::Read);
    [S: Writable] &mut ArrayBase<T, S> => Slice<Atomic<T>>: |it, binder| binder.slice(it, Use::Modify);
    [] ViewMut<'_, T> => Slice<Atomic<T>>: |view, binder| binder.slice(&view, Use::Modify);
    [S: Writable] &mut ArrayBase<T, S> => Slice<Cell<T>>: |it, binder| binder.slice(it, Use::Modify);
    [] ViewMut<'_, T> => Slice<Cell<T>>: |view, binder| binder.slice(&view, Use::Modify);
    [] usize => Slice<SharedAtomic<T>>: |len, binder| binder.shared(len);
    [] usize => Slice<SharedCell<T>>: |len, binder| binder.shared(len);
}

macro_rules! lone {
    ($([$($generics:tt)*] $host:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<P, T, $($generics)*> Arguments<Pair<P, ()>> for $host
        where
            Self: Argument<P>,
        {
            fn bind(self, binder: &mut Binder) -> Result<Pair<P, ()>> {
                Ok(Pair(Argument::bind(self, binder)?, ()))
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

impl Arguments<()> for () {
    fn bind(self, _: &mut Binder) -> Result<()> {
        Ok(())
    }
}

/// A tuple is its first argument and the tuple of the rest.
macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<Head, Tail, $first: Argument<Head> $(, $rest)*> Arguments<Pair<Head, Tail>>
            for ($first, $($rest,)*)
        where
            ($($rest,)*): Arguments<Tail>,
        {
            #[allow(non_snake_case)]
            fn bind(self, binder: &mut Binder) -> Result<Pair<Head, Tail>> {
                let ($first, $($rest,)*) = self;
                Ok(Pair($first.bind(binder)?, Arguments::bind(($($rest,)*), binder)?))
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X);
