//! Reductions of arrays. The kernels' module says how they work.

mod launch;
mod plan;

use crate::storage::Storage;
use crate::{Array, ArrayBase, Element, Error, RealOrComplex, Result, Scalar, View, s};
use launch::Job;
use warpwise_gpu::kernels::reduce::{
    Extremum, Locate, Multiply, Ranking, ScaledTotal, Total, WideMean, WideTotal,
};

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
impl<T: RealOrComplex, S: Storage> ArrayBase<T, S> {
    /// The sum. Integers add in 64 bits and wrap. Floats add in `f64`, compensated if they are
    /// `f64` themselves, and are rounded once. So does each part of a complex number.
    pub fn sum(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Total>> {
        let axis = axis.into();
        if const { size_of::<T>() == size_of::<T::Real>() } {
            let reals: View<T::Real> = self.retyped();
            return reals.total(Total::SUM, axis);
        }
        let parts: View<T::Real> = self.pieces();
        if let Some(axis) = axis {
            self.layout.check_axis(axis)?;
            return parts.total::<T::Real>(Total::SUM, Some(axis))?.joined();
        }
        if self.is_contiguous() {
            return parts.reshape([self.len(), 2])?.total::<T::Real>(Total::SUM, Some(0))?.joined();
        }
        // No one axis covers all the elements, so each part takes a pass.
        let mut sums = self.device().zeros::<T::Real>([2])?;
        for part in 0..2 {
            let sum = parts.t().slice(s![part])?.total(Total::SUM, None)?;
            sums.view_mut().slice(s![part])?.assign(&sum)?;
        }
        sums.joined()
    }
}

/// More reductions. They take their axis as [`sum`](Self::sum) does, and its example has them all.
impl<T: Scalar, S: Storage> ArrayBase<T, S> {
    /// The product. Integers multiply in 64 bits and wrap, and floats in `f64`.
    pub fn product(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Sum>> {
        self.job(axis.into())?.arithmetic(Multiply)
    }

    /// The mean, which is NaN for no elements. Integers add exactly, and floats as in `sum`.
    pub fn mean(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Mean>> {
        let axis = axis.into();
        let count = self.reduced_len(axis)? as u64;
        if const { !T::CLASS.is_float() && size_of::<T>() >= 4 } {
            self.job(axis)?.wide_mean(WideMean { count })
        } else {
            self.total(Total::mean(count), axis)
        }
    }

    /// The smallest element, or NaN if there is one. No elements is an error.
    pub fn min(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        self.selection(axis.into())?.ranked(Extremum(Ranking::of::<T>(false)))
    }

    /// The largest element, or NaN if there is one. No elements is an error.
    pub fn max(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        self.selection(axis.into())?.ranked(Extremum(Ranking::of::<T>(true)))
    }

    /// The first index of the [`min`](Self::min); with `None`, in row-major order.
    pub fn argmin(&self, axis: impl Into<Option<usize>>) -> Result<Array<usize>> {
        self.selection(axis.into())?.ranked(Locate(Ranking::of::<T>(false)))
    }

    /// The first index of the [`max`](Self::max); with `None`, in row-major order.
    pub fn argmax(&self, axis: impl Into<Option<usize>>) -> Result<Array<usize>> {
        self.selection(axis.into())?.ranked(Locate(Ranking::of::<T>(true)))
    }

    fn total<U: Element>(&self, total: Total, axis: Option<usize>) -> Result<Array<U>> {
        let job = self.job(axis)?;
        if const { T::CLASS.is_float() && size_of::<T>() < 8 }
            && self.device().tuning().widen_with_integers
        {
            return job.narrow_floats(ScaledTotal(total));
        }
        job.arithmetic(total)
    }

    /// The elements that go into each result.
    pub(crate) fn reduced_len(&self, axis: Option<usize>) -> Result<usize> {
        axis.map_or(Ok(self.len()), |axis| {
            self.layout.check_axis(axis).map(|()| self.shape()[axis])
        })
    }

    fn job(&self, axis: Option<usize>) -> Result<Job<'_, T, S>> {
        self.reduced_len(axis).map(|_| Job { input: self, axis })
    }

    /// A job that picks one element from each line, so the lines must have one.
    fn selection(&self, axis: Option<usize>) -> Result<Job<'_, T, S>> {
        if self.reduced_len(axis)? == 0 {
            let along = axis.map(|axis| format!(" along axis {axis}")).unwrap_or_default();
            let shape = self.shape();
            return Err(Error::Shape(format!("shape {shape:?} has no element to choose{along}")));
        }
        Ok(Job { input: self, axis })
    }
}

impl<S: Storage> ArrayBase<f32, S> {
    /// The [`sum`](Self::sum), before it is rounded to `f32`.
    pub(crate) fn wide_sum(&self, axis: Option<usize>) -> Result<Array<f64>> {
        self.job(axis)?.run::<f32, _, _>(WideTotal)
    }
}
