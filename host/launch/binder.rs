//! Turning arrays into kernel parameters, and noting what the launch needs for them.

use crate::device::{CellArray, Code, Queue, Use, Uses, keep_poison};
use crate::geometry::{Layout, Operand, Shape};
use crate::storage::{Storage, Writable};
use crate::{ArrayBase, Device, Element, Error, Result};
use smallvec::SmallVec;
use std::marker::PhantomData;
use warpwise_gpu::__private::{
    Divisor, Fixed, Item, Lengths, Role, SHARED_ALIGN, Sink, Slice, Source, Strided, Track, Windows,
};

/// The device, buffers, shared memory and operands of one call's arguments. No other crate can name
/// it, which seals the traits that take one.
pub struct Binder {
    device: Option<Device>,
    pub(crate) uses: Uses,
    /// The shared memory given out so far, in bytes.
    pub(crate) shared: usize,
    /// The blocks along each axis of the grid, if it is made of tiles.
    pub(super) tiles: Option<Shape>,
    /// The element operands of a broadcast, in order. A plain scalar is `None`.
    pub(crate) inputs: SmallVec<[Option<Operand>; 3]>,
    pub(crate) outputs: SmallVec<[Operand; 1]>,
    /// The arrays of cells, if the device checks for races.
    pub(crate) arrays: Vec<CellArray>,
    /// The arguments that have been started on, counting a struct's fields too.
    pub(super) arguments: usize,
}

impl Binder {
    pub(crate) fn new(device: Option<Device>, shared: usize) -> Self {
        Self {
            device,
            uses: Uses::new(),
            shared,
            tiles: None,
            inputs: SmallVec::new(),
            outputs: SmallVec::new(),
            arrays: Vec::new(),
            arguments: 0,
        }
    }

    /// The device of the arrays. If there is none, the error ends in `advice`.
    pub(crate) fn device(&self, advice: &str) -> Result<&Device> {
        let why = || format!("no argument is an array, so there is no device: {advice}");
        self.device.as_ref().ok_or_else(|| Error::Invalid(why()))
    }

    /// As [`Device::submit`], for launches with the bound arguments.
    pub(crate) fn submit(
        &self,
        device: &Device,
        (code, uses): (&Code, &Uses),
        launches: &mut dyn FnMut(&mut Queue) -> Result<()>,
    ) -> Result<()> {
        device.submit(code, uses, &mut |queue| {
            queue.arrays.clone_from(&self.arrays);
            launches(queue)
        })
    }

    /// Counts an argument, and gives the number of arrays of cells before it.
    #[inline]
    pub(super) fn start_argument(&mut self) -> usize {
        self.arguments += 1;
        self.arrays.len()
    }

    /// Gives the arrays after the first `known` their [`CellArray::parameter`].
    #[inline]
    pub(super) fn name_arrays(&mut self, known: usize, parameter: &'static str) {
        self.arrays.iter_mut().skip(known).for_each(|array| array.parameter = parameter);
    }

    /// Notes an array of `X` whose elements the kernel indexes as `layout` does.
    fn add_cells<X: Item, T: Element>(
        &mut self,
        array: &ArrayBase<T, impl Storage>,
        layout: impl FnOnce() -> Result<Layout>,
    ) -> Result<()> {
        if X::ROLE == Role::GlobalCells && array.device().checks_races() {
            let operand = Operand {
                address: array.address(),
                element_bytes: size_of::<T>(),
                layout: layout()?,
            };
            let (argument, is_atomic) = (self.arguments, X::IS_ATOMIC);
            self.arrays.push(CellArray {
                parameter: "",
                field: None,
                argument,
                is_atomic,
                operand,
            });
        }
        Ok(())
    }

    /// The element operands in the kernel's order.
    pub(crate) fn operands(&self) -> impl Iterator<Item = Option<&Operand>> + Clone {
        self.outputs.iter().map(Some).chain(self.inputs.iter().map(Option::as_ref))
    }

    /// Notes that the call uses `array`, which must be on the same device as the others.
    fn add_use<T: Element, S: Storage>(&mut self, array: &ArrayBase<T, S>, how: Use) -> Result<()> {
        let theirs = array.device();
        let ours = self.device.get_or_insert_with(|| theirs.clone());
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
        self.add_use(array, how)?;
        Ok(Operand {
            address: array.address(),
            element_bytes: size_of::<T>(),
            layout: array.layout.clone(),
        })
    }

    pub(super) fn source<T: Element, S: Storage>(
        &mut self,
        array: &ArrayBase<T, S>,
    ) -> Result<Source<T>> {
        let operand = self.operand(array, Use::Read)?;
        self.inputs.push(Some(operand));
        Ok(Source { track: Track::default(), constant: T::zeroed() })
    }

    /// The operand is the array of each window's first element.
    pub(super) fn windows<T: Element, const A: usize, const B: usize, const C: usize>(
        &mut self,
        array: &ArrayBase<T, impl Storage>,
    ) -> Result<Windows<T, A, B, C>> {
        let (size, shape) = (Windows::<T, A, B, C>::SIZE, array.shape());
        let Some(rank) = shape.strip_suffix(size).map(<[_]>::len) else {
            return Err(Error::Shape(format!(
                "a `Window` of size {size:?} needs an array whose shape ends in that, not {shape:?}: \
                 pass `array.windows({size:?})?`"
            )));
        };
        let last = shape.len() - 1;
        if array.strides()[last] != 1 && shape[last] > 1 && !array.is_empty() {
            return Err(Error::Shape(format!(
                "a `Window` needs a contiguous last axis, not one with stride {}: \
                 copy the array with `to_array` first, or take a `Tensor`",
                array.strides()[last]
            )));
        }
        let mut strides = [0; 2];
        for (to, stride) in strides.iter_mut().zip(&array.strides()[rank..last]) {
            *to = stride * size_of::<T>() as isize;
        }
        let mut operand = self.operand(array, Use::Read)?;
        operand.layout.shape.truncate(rank);
        operand.layout.strides.truncate(rank);
        self.inputs.push(Some(operand));
        Ok(Windows { track: Track::default(), strides, element: PhantomData })
    }

    /// Makes each output also an input, ahead of the others.
    pub(crate) fn read_outputs(&mut self) {
        self.inputs.insert_many(0, self.outputs.iter().cloned().map(Some));
        keep_poison(&mut self.uses);
    }

    pub(super) fn sink<T: Element, S: Writable>(
        &mut self,
        array: &ArrayBase<T, S>,
    ) -> Result<Sink<T>> {
        let operand = self.written(array)?;
        self.outputs.push(operand);
        Ok(Sink { track: Track::default(), element: PhantomData })
    }

    /// An operand whose every element the call writes.
    pub(crate) fn written<T: Element, S: Writable>(
        &mut self,
        array: &ArrayBase<T, S>,
    ) -> Result<Operand> {
        let whole = array.len() * size_of::<T>() == array.buffer.bytes;
        self.operand(array, if whole { Use::Overwrite } else { Use::Modify })
    }

    pub(crate) fn slice<X: Item, T: Element, S: Storage>(
        &mut self,
        array: &ArrayBase<T, S>,
        how: Use,
    ) -> Result<Slice<X>> {
        self.add_contiguous(array, how)?;
        self.add_cells::<X, T>(array, || Layout::new::<T>(&[array.len()]))?;
        Ok(Slice { address: array.address(), len: array.len(), item: PhantomData })
    }

    fn add_contiguous<T: Element>(
        &mut self,
        array: &ArrayBase<T, impl Storage>,
        how: Use,
    ) -> Result<()> {
        if !array.is_contiguous() {
            return Err(Error::Shape(format!(
                "a slice or array parameter needs a contiguous array, not shape {:?} with strides {:?}: \
                 copy it with `to_array`",
                array.shape(),
                array.strides()
            )));
        }
        self.add_use(array, how)
    }

    /// The array has the parameter's lengths, or at most one axis and as many elements.
    pub(super) fn fixed<X: Item, L: Lengths, T: Element>(
        &mut self,
        array: &ArrayBase<T, impl Storage>,
        how: Use,
    ) -> Result<Fixed<X, L>> {
        let (mut lengths, shape) = (Shape::new(), array.shape());
        L::visit(&mut |len| lengths.push(len));
        if *shape != *lengths && (shape.len() > 1 || array.len() != lengths.iter().product()) {
            return Err(Error::Shape(format!(
                "an array parameter of size {lengths:?} cannot take shape {shape:?}"
            )));
        }
        self.add_contiguous(array, how)?;
        self.add_cells::<X, T>(array, || Layout::new::<T>(&lengths))?;
        Ok(Fixed { address: array.address(), item: PhantomData })
    }

    pub(super) fn tensor<X: Item, const N: usize, T: Element>(
        &mut self,
        array: &ArrayBase<T, impl Storage>,
        how: Use,
    ) -> Result<Strided<X, N>> {
        let lengths = array.shape();
        let refuse = |why| {
            Err(Error::Shape(format!("a `Tensor` {why}, so it cannot take shape {lengths:?}")))
        };
        let Ok(shape) = <[usize; N]>::try_from(lengths) else {
            return refuse(format!("has rank {N} here"));
        };
        if shape.iter().any(|&len| u32::try_from(len).is_err()) {
            return refuse("has fewer than 2³² elements along each axis".into());
        }
        let shape = shape.map(|len| len as u32);
        self.add_use(array, how)?;
        self.add_cells::<X, T>(array, || Ok(array.layout.clone()))?;
        let strides = std::array::from_fn(|axis| array.strides()[axis] * size_of::<T>() as isize);
        Ok(Strided { address: array.address(), shape, strides, item: PhantomData })
    }

    /// The blocks along each axis, for a kernel that takes a `ThreadPosition<N>`.
    pub(super) fn blocks<const N: usize>(&self) -> Result<[Divisor; N]> {
        match &self.tiles {
            // The launch refuses a grid that is too large, and skips an empty one.
            Some(tiles) if tiles.len() == N => Ok(std::array::from_fn(|axis| {
                Divisor::new(tiles[axis].clamp(1, i32::MAX as usize) as u32)
            })),
            // The first axis needs no division.
            None if N == 1 => Ok([Divisor::new(1); N]),
            _ => Err(Error::Shape(format!(
                "the kernel takes a `ThreadPosition<{N}>`, so it needs `Grid::tiles` of rank {N}"
            ))),
        }
    }

    /// Allocates `len` cells of shared memory.
    pub(crate) fn shared<X>(&mut self, len: usize) -> Result<Slice<X>> {
        const { assert!(align_of::<X>() <= SHARED_ALIGN, "shared cells may be aligned to at most 16") };
        let bytes = len.checked_mul(size_of::<X>());
        let bytes = bytes.and_then(|bytes| bytes.checked_next_multiple_of(SHARED_ALIGN));
        let address = self.shared;
        // Too much is refused at the launch, which knows the limit.
        self.shared = address.saturating_add(bytes.unwrap_or(usize::MAX));
        Ok(Slice { address, len, item: PhantomData })
    }
}
