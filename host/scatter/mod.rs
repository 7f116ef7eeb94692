//! The types of [`scatter`](ArrayBase::scatter), [`gather`](ArrayBase::gather),
//! [`bincount`](ArrayBase::bincount) and [`histogram`](ArrayBase::histogram).
//!
//! ```
//! use warpwise::{Device, scatter::Op};
//!
//! let device = Device::auto()?;
//! let (team, score) = (device.array(&[1, 0, 1], [3])?, device.array(&[3, 4, 5], [3])?);
//! let team_score = score.scatter(&team, 2, Op::Add)?.gather(&team)?;
//! assert_eq!(team_score.to_vec()?, [8, 4, 8]);
//! # Ok::<(), warpwise::Error>(())
//! ```

mod bins;
mod gather;
mod histogram;
mod histogram2d;
mod indices;
mod job;
mod kernels;
pub(crate) mod plan;
mod rows;
mod ruler;
pub(crate) mod share;
mod types;

pub use bins::Bins;
pub use types::{Index, Op, Value};

pub(crate) use histogram2d::bin_of_each;

use crate::elementwise::{flat, recast};
use crate::storage::{Storage, Writable};
use crate::{Array, ArrayBase, Device, Error, Number, RealOrComplex, Result, View, ViewMut};
use indices::{Check, Indices};
use job::Job;
use kernels::Count;
use rows::{row_shape, row_width, rows_of};

impl<T: RealOrComplex<Real: Value>, S: Storage> ArrayBase<T, S> {
    /// A new array of `size` rows, in which row `i` combines the rows of `self` whose index is `i`.
    ///
    /// The shape of `self` is that of `indices`, and then that of a row, which may be `[]`. Each
    /// cell starts at the operation's identity: 0, the type's largest value, or its smallest.
    /// Complex numbers can only be added.
    ///
    /// It waits for the device. An index that is negative or too large is an [`Error::Index`].
    ///
    /// ```
    /// use warpwise::{Device, scatter::Op};
    ///
    /// let device = Device::auto()?;
    /// let indices = device.array(&[2, 0, 2], [3])?;
    /// let values = device.array(&[1.0, 2.0, 4.0], [3])?;
    /// assert_eq!(values.scatter(&indices, 3, Op::Add)?.to_vec()?, [2.0, 0.0, 5.0]);
    /// assert!(values.scatter(&indices, 2, Op::Add).is_err());
    /// assert_eq!(values.scatter_queued(&indices, 3, Op::Min)?.to_vec()?[2], 1.0);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn scatter<I: Index>(
        &self,
        indices: &ArrayBase<I, impl Storage>,
        size: usize,
        op: Op,
    ) -> Result<Array<T>> {
        self.scatter_with(indices, size, op, Check::Wait("scatter"))
    }

    /// As [`scatter`](Self::scatter), but it does not wait, so it can be recorded. A bad index is an
    /// [`Error::Kernel`], which poisons the result.
    pub fn scatter_queued<I: Index>(
        &self,
        indices: &ArrayBase<I, impl Storage>,
        size: usize,
        op: Op,
    ) -> Result<Array<T>> {
        self.scatter_with(indices, size, op, Check::Queued)
    }

    fn scatter_with<I: Index>(
        &self,
        indices: &ArrayBase<I, impl Storage>,
        size: usize,
        op: Op,
        check: Check,
    ) -> Result<Array<T>> {
        let shape = [&[size], row_shape(indices.shape(), self.shape())?].concat();
        let mut target = new_target(self.device(), &shape, op)?;
        target.scatter_from_with(indices, self, op, check).map(|()| target)
    }
}

/// An array to scatter into. Each cell holds the identity of `op`.
pub(crate) fn new_target<T: RealOrComplex<Real: Value>>(
    device: &Device,
    shape: &[usize],
    op: Op,
) -> Result<Array<T>> {
    match op {
        Op::Add | Op::ReproducibleAdd => device.zeros(shape),
        Op::Min | Op::Max => {
            let target = device.unfilled::<T>(shape)?;
            let mut parts: ViewMut<T::Real> = target.pieces();
            parts.fill(if op == Op::Min { Number::HIGHEST } else { Number::LOWEST })?;
            Ok(target)
        }
    }
}

impl<T: RealOrComplex<Real: Value>, S: Writable> ArrayBase<T, S> {
    /// As [`scatter`](Self::scatter), into this array. What a cell holds is one more of its values.
    ///
    /// After an [`Error::Index`], every value with a good index has been applied, before and after
    /// the bad one, and no other has. The array stays usable. Like any call that waits, this may
    /// return an earlier launch's [`Error::Kernel`], and the values may then have been applied too.
    ///
    /// ```
    /// use warpwise::{Device, scatter::Op};
    ///
    /// let device = Device::auto()?;
    /// let mut best = device.array(&[5, 5, 5, 5], [2, 2])?;
    /// let rows = device.array(&[9, 1, 2, 7], [2, 2])?;
    /// best.scatter_from(&device.array(&[1, 1], [2])?, &rows, Op::Max)?;
    /// assert_eq!(best.to_vec()?, [5, 5, 9, 7]);
    /// best.scatter_from_queued(&device.array(&[0, 0], [2])?, &rows, Op::Min)?;
    /// assert_eq!(best.to_vec()?, [2, 1, 9, 7]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn scatter_from<I: Index>(
        &mut self,
        indices: &ArrayBase<I, impl Storage>,
        values: &ArrayBase<T, impl Storage>,
        op: Op,
    ) -> Result<()> {
        self.scatter_from_with(indices, values, op, Check::Wait("scatter_from"))
    }

    /// As [`scatter_from`](Self::scatter_from), but it does not wait, so it can be recorded. A bad index
    /// is an [`Error::Kernel`], which poisons this array.
    pub fn scatter_from_queued<I: Index>(
        &mut self,
        indices: &ArrayBase<I, impl Storage>,
        values: &ArrayBase<T, impl Storage>,
        op: Op,
    ) -> Result<()> {
        self.scatter_from_with(indices, values, op, Check::Queued)
    }

    fn scatter_from_with<I: Index>(
        &mut self,
        indices: &ArrayBase<I, impl Storage>,
        values: &ArrayBase<T, impl Storage>,
        op: Op,
        check: Check,
    ) -> Result<()> {
        let parts = size_of::<T>() / size_of::<T::Real>();
        if parts > 1 && matches!(op, Op::Min | Op::Max) {
            return Err(Error::Invalid(
                "complex numbers have no order, so a scatter can only add them".into(),
            ));
        }
        let (size, row) = rows_of(self.shape())?;
        let theirs = row_shape(indices.shape(), values.shape())?;
        if row != theirs {
            return Err(Error::Shape(format!(
                "values of shape {:?} have rows of shape {theirs:?}, and a target of shape {:?} \
                 has rows of shape {row:?}",
                values.shape(),
                self.shape()
            )));
        }
        let width = row_width(row, parts)?;
        let indices = &Indices::new(indices, size)?;
        indices.checking(check, width, &self.buffer.clone(), |bad_index| {
            let mut job = Job { indices, width, bad_index };
            let values: View<T::Real> = recast(&flat(values)?)?;
            if self.is_contiguous() {
                return job.combine(op, values, recast(self)?);
            }
            let copy = self.to_array()?;
            job.combine(op, values, recast(&copy)?)?;
            self.assign(&copy)
        })
    }
}

impl<I: Index, S: Storage> ArrayBase<I, S> {
    /// How often each of `0..size` occurs. For weights, use [`scatter`](Self::scatter).
    ///
    /// It waits for the device. Any other element is an [`Error::Index`].
    ///
    /// ```
    /// let rolls = warpwise::Device::auto()?.array(&[3, 1, 3, 3], [4])?;
    /// assert_eq!(rolls.bincount(5)?.to_vec()?, [0, 1, 0, 3, 0]);
    /// assert_eq!(rolls.bincount_queued(4)?.to_vec()?, [0, 1, 0, 3]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn bincount(&self, size: usize) -> Result<Array<u64>> {
        self.bincount_with(size, Check::Wait("bincount"))
    }

    /// As [`bincount`](Self::bincount), but it does not wait, so it can be recorded. A bad element is an
    /// [`Error::Kernel`], which poisons the result.
    pub fn bincount_queued(&self, size: usize) -> Result<Array<u64>> {
        self.bincount_with(size, Check::Queued)
    }

    fn bincount_with(&self, size: usize, check: Check) -> Result<Array<u64>> {
        let mut counts = self.device().zeros([size])?;
        let indices = &Indices::new(self, size)?;
        indices.checking(check, 1, &counts.buffer.clone(), |bad_index| {
            Job { indices, width: 1, bad_index }.run(Count { target: &mut counts })
        })?;
        Ok(counts)
    }
}
