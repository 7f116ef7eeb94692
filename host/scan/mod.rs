//! Scans of arrays, and reductions of their segments. The kernels' module says how they work.

mod job;
mod plan;

use crate::scatter::Index;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Element, RealOrComplex, Result, Scalar};
use job::{Job, Kind};
use warpwise_gpu::Scan;

/// Each scan takes an axis, and keeps the shape. With `None` it goes over all the elements in row-major
/// order, and gives rank 1. The bits depend on the shape and the strides, and never on the run or the device.
///
/// *Segments* are ranges of rows, given as in a CSR matrix: segment `i` is rows
/// `offsets[i]..offsets[i + 1]`, and gives row `i` of the result. An offset that falls, or that lies
/// outside the array, is an [`Error::Kernel`](crate::Error::Kernel), which poisons the result.
///
/// None of these waits for the device.
///
/// ```
/// let device = warpwise::Device::auto()?;
/// let x = device.array(&[3_u8, 200, 1, 100], [2, 2])?;
/// assert_eq!(x.cumsum(None)?.to_vec()?, [3_u64, 203, 204, 304]);
/// assert_eq!(x.exclusive_cumsum(1)?.to_vec()?, [0, 3, 0, 1]);
/// assert_eq!(x.cummin(0)?.to_vec()?, [3, 200, 1, 100]);
/// assert_eq!(x.cummax(None)?.to_vec()?, [3, 200, 200, 200]);
///
/// let (y, offsets) = (device.array(&[4, 7, 5], [3])?, device.array(&[0, 2, 2, 3], [4])?);
/// assert_eq!(y.segment_sum(&offsets)?.to_vec()?, [11_i64, 0, 5]);
/// assert_eq!(y.segment_min(&offsets)?.to_vec()?, [4, i32::MAX, 5]);
/// assert_eq!(y.segment_max(&offsets)?.to_vec()?, [7, i32::MIN, 5]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: RealOrComplex, S: Storage> ArrayBase<T, S> {
    /// The running sum, which has the type and the precision of [`sum`](Self::sum).
    pub fn cumsum(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Total>> {
        let (job, input) = Job::scan(self, axis.into(), Kind::Inclusive)?;
        job.sum(input)
    }

    /// As [`cumsum`](Self::cumsum), but each result leaves out its own element, so the first is 0.
    pub fn exclusive_cumsum(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Total>> {
        let (job, input) = Job::scan(self, axis.into(), Kind::Exclusive)?;
        job.sum(input)
    }

    /// The sum of each segment.
    pub fn segment_sum<I: Index>(
        &self,
        offsets: &ArrayBase<I, impl Storage>,
    ) -> Result<Array<T::Total>> {
        Job::segments(self.shape(), offsets)?.sum(self.view())
    }
}

/// More scans. They take their axis and offsets as [`cumsum`](Self::cumsum) and its neighbours do, and the
/// example there has them all.
impl<T: Scalar, S: Storage> ArrayBase<T, S> {
    /// The running minimum, which is NaN from the first NaN on.
    pub fn cummin(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        let (job, input) = Job::scan(self, axis.into(), Kind::Inclusive)?;
        job.extremum(input, false)
    }

    /// The running maximum, which is NaN from the first NaN on.
    pub fn cummax(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        let (job, input) = Job::scan(self, axis.into(), Kind::Inclusive)?;
        job.extremum(input, true)
    }

    /// The [`min`](Self::min) of each segment. An empty one gives the type's highest value.
    pub fn segment_min<I: Index>(&self, offsets: &ArrayBase<I, impl Storage>) -> Result<Array<T>> {
        Job::segments(self.shape(), offsets)?.extremum(self.view(), false)
    }

    /// The [`max`](Self::max) of each segment. An empty one gives the type's lowest value.
    pub fn segment_max<I: Index>(&self, offsets: &ArrayBase<I, impl Storage>) -> Result<Array<T>> {
        Job::segments(self.shape(), offsets)?.extremum(self.view(), true)
    }
}

/// Scans with your own operator. [`scan_kernels!`](warpwise_gpu::scan_kernels!) has the example.
impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// For each element, the reduction of it and all those before it along `axis`, in order.
    pub fn scan<R: Scan<T>>(
        &self,
        reduction: R,
        axis: impl Into<Option<usize>>,
    ) -> Result<Array<R::Output>> {
        let (job, input) = Job::scan(self, axis.into(), Kind::Inclusive)?;
        job.run(input, reduction)
    }

    /// As [`scan`](Self::scan), but each result leaves out its own element.
    pub fn exclusive_scan<R: Scan<T>>(
        &self,
        reduction: R,
        axis: impl Into<Option<usize>>,
    ) -> Result<Array<R::Output>> {
        let (job, input) = Job::scan(self, axis.into(), Kind::Exclusive)?;
        job.run(input, reduction)
    }

    /// The reduction of each segment, in order. The offsets are as for [`segment_sum`](Self::segment_sum).
    pub fn reduce_segments<R: Scan<T>, I: Index>(
        &self,
        reduction: R,
        offsets: &ArrayBase<I, impl Storage>,
    ) -> Result<Array<R::Output>> {
        Job::segments(self.shape(), offsets)?.run(self.view(), reduction)
    }
}
