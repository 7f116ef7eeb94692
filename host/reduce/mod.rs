//! Reductions of arrays.

mod plan;

use crate::device::TICKETS;
use crate::geometry::Layout;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Element, Error, Grid, Launch, Result, Scalar, View};
use warpwise_gpu::__private::{Class, Kernel, Pair, Slice, Value};
use warpwise_gpu::kernels::reduce::{
    Partial, Plan, THREADS, extreme, locate, mean, product, scaled_mean, sum,
};
use warpwise_gpu::{Atomic, Cell};

type Scratch = Pair<Slice<Cell<Partial>>, Pair<Slice<Atomic<u32>>, ()>>;
type Parameters<O, T, U> =
    Pair<Value<Plan>, Pair<Value<O>, Pair<Slice<T>, Pair<Slice<Cell<U>>, Scratch>>>>;

/// Each reduction takes an axis, which the result lacks, or `None` for all of them, which gives
/// rank 0. Each gives the same bits on every run on one device.
///
/// ```
/// let x = warpwise::Device::auto()?.array(&[1_u8, 200, 3, 100], [2, 2])?;
/// assert_eq!(x.sum(None)?.item()?, 304_u64);
/// assert_eq!(x.mean(0)?.to_vec()?, [2.0, 150.0]);
/// assert_eq!(x.product(1)?.to_vec()?, [200, 300]);
/// assert_eq!((x.min(None)?.item()?, x.max(None)?.item()?), (1, 200));
/// assert_eq!(x.argmin(0)?.to_vec()?, [0, 1]);
/// assert_eq!(x.argmax(1)?.to_vec()?, [1, 1]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Scalar, S: Storage> ArrayBase<T, S> {
    /// The sum. Integers add in 64 bits and wrap. Floats add in `f64`, compensated if they are
    /// `f64` themselves, and are rounded once.
    pub fn sum(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Sum>> {
        let axis = axis.into();
        let scaled = self.scaled_mean(1, axis);
        scaled.unwrap_or_else(|| self.reduce((sum::along, sum::across), (), axis))
    }

    /// The product. Integers multiply in 64 bits and wrap, and floats in `f64`.
    pub fn product(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Sum>> {
        self.reduce((product::along, product::across), (), axis.into())
    }

    /// The mean, which is NaN for no elements. Integers add exactly, and floats as in `sum`.
    pub fn mean(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Mean>> {
        let axis = axis.into();
        let count = self.reduced_len(axis)? as u64;
        let scaled = self.scaled_mean(count, axis);
        scaled.unwrap_or_else(|| self.reduce((mean::along, mean::across), count, axis))
    }

    /// The smallest element, or NaN if there is one. No elements is an error.
    pub fn min(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        self.reduce((extreme::along, extreme::across), false, self.not_empty(axis.into())?)
    }

    /// The largest element, or NaN if there is one. No elements is an error.
    pub fn max(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        self.reduce((extreme::along, extreme::across), true, self.not_empty(axis.into())?)
    }

    /// The first index of the [`min`](Self::min); with `None`, in row-major order.
    pub fn argmin(&self, axis: impl Into<Option<usize>>) -> Result<Array<usize>> {
        self.reduce((locate::along, locate::across), false, self.not_empty(axis.into())?)
    }

    /// The first index of the [`max`](Self::max); with `None`, in row-major order.
    pub fn argmax(&self, axis: impl Into<Option<usize>>) -> Result<Array<usize>> {
        self.reduce((locate::along, locate::across), true, self.not_empty(axis.into())?)
    }

    /// The sum divided by `count`, if this type and device have a kernel that needs less `f64` work.
    /// For those types, `U` is `T`.
    fn scaled_mean<U: Scalar>(&self, count: u64, axis: Option<usize>) -> Option<Result<Array<U>>> {
        macro_rules! as_type {
            ($($class:ident: $t:ty),*) => {$(
                if const { matches!(T::CLASS, Class::$class) } && self.device().tuning().widen_with_integers {
                    let view = View::<$t>::new(self.buffer.clone(), self.layout.clone());
                    let result = view.reduce((scaled_mean::along, scaled_mean::across), count, axis);
                    return Some(result.map(|array| Array::new(array.buffer, array.layout)));
                }
            )*};
        }
        as_type!(F16: crate::f16, Bf16: crate::bf16, F32: f32);
        None
    }

    /// The elements that go into each result.
    fn reduced_len(&self, axis: Option<usize>) -> Result<usize> {
        axis.map_or(Ok(self.len()), |axis| {
            self.layout.check_axis(axis).map(|()| self.shape()[axis])
        })
    }

    fn not_empty(&self, axis: Option<usize>) -> Result<Option<usize>> {
        if self.reduced_len(axis)? == 0 {
            let along = axis.map(|axis| format!(" along axis {axis}")).unwrap_or_default();
            let shape = self.shape();
            return Err(Error::Shape(format!("shape {shape:?} has no element to choose{along}")));
        }
        Ok(axis)
    }

    fn reduce<Along, Across, O: Element, U: Element>(
        &self,
        kernels: (Along, Across),
        option: O,
        axis: Option<usize>,
    ) -> Result<Array<U>>
    where
        Along: Kernel<(T,), Arguments = Parameters<O, T, U>> + Copy,
        Across: Kernel<(T,), Arguments = Parameters<O, T, U>> + Copy,
    {
        self.reduced_len(axis)?;
        let (device, mut shape) = (self.device(), self.layout.shape.clone());
        match axis {
            Some(axis) => _ = shape.remove(axis),
            None => shape.clear(),
        }
        let mut output = device.unfilled::<U>(&shape)?;
        let input = plan::Input {
            layout: &self.layout,
            bytes: size_of::<T>(),
            address: self.buffer.address,
        };
        let Some(plans) = plan::plan(&input, axis, device.limits().processors, &device.tuning())
        else {
            return self.to_array()?.reduce(kernels, option, axis);
        };
        // Plans count from the start of the buffer, and read only this view's elements.
        let whole = Layout::new::<T>(&[self.buffer.bytes / size_of::<T>()])?;
        let input = View::<T>::new(self.buffer.clone(), whole);
        for plan::Launch { plan, blocks, partials, across_lines } in plans {
            let mut left = device.unfilled::<Partial>(&[partials])?;
            let mut tickets = Array::<u32>::new(device.tickets()?, Layout::new::<u32>(&[TICKETS])?);
            let arguments = (plan, option, &input, &mut output, &mut left, &mut tickets);
            match across_lines {
                true => kernels.1.launch(Grid::blocks(blocks, THREADS), arguments),
                false => kernels.0.launch(Grid::blocks(blocks, THREADS), arguments),
            }?;
        }
        Ok(output)
    }
}
