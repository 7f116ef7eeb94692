//! From what the caller passes to what a kernel takes.

use crate::device::{Use, Uses};
use crate::geometry::Operand;
use crate::storage::{Storage, Writable};
use crate::{ArrayBase, Device, Element, Error, Result, View, ViewMut};
use smallvec::SmallVec;
use std::marker::PhantomData;
use warpwise_gpu::__private::{Mode, Pair, SHARED_ALIGN, Sink, Slice, Source, Track, Value};
use warpwise_gpu::{Atomic, Cell, SharedAtomic, SharedCell};

/// Gathers what the arguments of one call need. Nobody else can name it, which seals the traits.
pub struct Binder {
    device: Option<Device>,
    pub(crate) uses: Uses,
    /// The shared memory given out so far, in bytes.
    pub(crate) shared: usize,
    /// The element operands of a broadcast, in order. A plain scalar is `None`.
    pub(crate) inputs: SmallVec<[Option<Operand>; 3]>,
    pub(crate) outputs: SmallVec<[Operand; 1]>,
}

impl Binder {
    pub(crate) fn new(device: Option<Device>, shared: usize) -> Self {
        let (uses, inputs, outputs) = Default::default();
        Self { device, uses, shared, inputs, outputs }
    }

    /// The device of the arrays. If there is none, the error suggests the method `instead`.
    pub(crate) fn device(&self, instead: &str) -> Result<&Device> {
        let why = || format!("no argument is an array, so there is no device: use `{instead}`");
        self.device.as_ref().ok_or_else(|| Error::Invalid(why()))
    }

    /// The element operands in the kernel's order.
    pub(crate) fn operands(&self) -> impl Iterator<Item = Option<&Operand>> + Clone {
        self.outputs.iter().map(Some).chain(self.inputs.iter().map(Option::as_ref))
    }

    fn touch<T: Element, S: Storage>(&mut self, array: &ArrayBase<T, S>, how: Use) -> Result<()> {
        let (theirs, ours) =
            (array.device(), self.device.get_or_insert_with(|| array.device().clone()));
        if theirs != ours {
            let (first, second) = (ours.to_string(), theirs.to_string());
            let second = if first == second { "another opening of it".into() } else { second };
            return Err(Error::Invalid(format!(
                "arrays are on different devices, {first} and {second}: move one with `to_device`"
            )));
        }
        self.uses.push((array.buffer.clone(), how));
        Ok(())
    }

    fn operand<T: Element, S: Storage>(
        &mut self,
        array: &ArrayBase<T, S>,
        how: Use,
    ) -> Result<Operand> {
        self.touch(array, how)?;
        Ok(Operand {
            address: array.address(),
            element_bytes: size_of::<T>(),
            layout: array.layout.clone(),
        })
    }

    pub(crate) fn source<T: Element, S: Storage>(
        &mut self,
        array: &ArrayBase<T, S>,
    ) -> Result<Source<T>> {
        let operand = self.operand(array, Use::Read)?;
        self.inputs.push(Some(operand));
        Ok(Source { track: Track::default(), constant: T::zeroed() })
    }

    fn sink<T: Element, S: Writable>(&mut self, array: &ArrayBase<T, S>) -> Result<Sink<T>> {
        let whole = array.len() * size_of::<T>() == array.buffer.bytes;
        let operand = self.operand(array, if whole { Use::Overwrite } else { Use::Modify })?;
        self.outputs.push(operand);
        Ok(Sink { track: Track::default(), element: PhantomData })
    }

    fn slice<X, T: Element, S: Storage>(
        &mut self,
        array: &ArrayBase<T, S>,
        how: Use,
    ) -> Result<Slice<X>> {
        if !array.is_contiguous() {
            return Err(Error::Shape(format!(
                "a slice parameter needs a contiguous array, not shape {:?} with strides {:?}: \
                 copy it with `to_array`",
                array.shape(),
                array.strides()
            )));
        }
        self.touch(array, how)?;
        Ok(Slice { address: array.address(), len: array.len(), item: PhantomData })
    }

    fn shared<X>(&mut self, len: usize) -> Result<Slice<X>> {
        const { assert!(align_of::<X>() <= SHARED_ALIGN, "shared cells may be aligned to at most 16") };
        let bytes = len.checked_mul(size_of::<X>());
        let bytes = bytes.and_then(|bytes| bytes.checked_next_multiple_of(SHARED_ALIGN));
        let address = self.shared;
        // Too much is refused at the launch, which knows the limit.
        self.shared = address.saturating_add(bytes.unwrap_or(usize::MAX));
        Ok(Slice { address, len, item: PhantomData })
    }
}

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
