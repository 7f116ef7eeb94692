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
mod flat;
mod gather;
mod histogram;
mod indices;
mod job;
mod kernels;
mod plan;
mod rows;
mod ruler;
mod types;

pub use bins::Bins;
pub use types::{Index, Op, Value};

use crate::storage::{Storage, Writable};
use crate::{Array, ArrayBase, Error, Result};
use flat::{flat, recast};
use indices::Indices;
use job::Job;
use kernels::Count;
use rows::{row_shape, rows_of};

/// The kernels count columns in 32 bits.
const LONGEST_ROW: usize = 1 << 31;

impl<T: Value, S: Storage> ArrayBase<T, S> {
    /// A new array of `size` rows, in which row `i` combines the rows of `self` whose index is `i`.
    ///
    /// The shape of `self` is that of `indices`, and then that of a row, which may be `[]`. Each
    /// cell starts at the operation's identity: 0, the type's largest value, or its smallest.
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
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn scatter<I: Index>(
        &self,
        indices: &ArrayBase<I, impl Storage>,
        size: usize,
        op: Op,
    ) -> Result<Array<T>> {
        let shape = [&[size], row_shape(indices.shape(), self.shape())?].concat();
        let mut target = match op {
            Op::Add | Op::ReproducibleAdd => self.device().zeros(shape),
            Op::Min => self.device().full(T::HIGHEST, shape),
            Op::Max => self.device().full(T::LOWEST, shape),
        }?;
        target.scatter_from(indices, self, op).map(|()| target)
    }
}

impl<T: Value, S: Writable> ArrayBase<T, S> {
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
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn scatter_from<I: Index>(
        &mut self,
        indices: &ArrayBase<I, impl Storage>,
        values: &ArrayBase<T, impl Storage>,
        op: Op,
    ) -> Result<()> {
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
        let width = row.iter().product();
        let indices = &Indices::new(indices, size)?;
        if width > LONGEST_ROW {
            let why = format!("a row may have {LONGEST_ROW} elements, and shape {row:?} has more");
            return Err(Error::Shape(why));
        }
        indices.checking(width, |bad_index| {
            let mut job = Job { indices, width, bad_index };
            let values = flat(values)?;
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
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn bincount(&self, size: usize) -> Result<Array<u64>> {
        let mut counts = self.device().zeros([size])?;
        let indices = &Indices::new(self, size)?;
        indices.checking(1, |bad_index| {
            Job { indices, width: 1, bad_index }.run(Count { target: &mut counts })
        })?;
        Ok(counts)
    }
}
