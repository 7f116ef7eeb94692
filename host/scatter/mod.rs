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
mod plan;
mod ruler;

pub use bins::Bins;

use crate::storage::{Storage, Writable};
use crate::{Array, ArrayBase, Error, Integer, Number, Result, bf16, f16};
use flat::{flat, recast};
use indices::Indices;
use job::Job;

/// The kernels count columns in 32 bits.
const LONGEST_ROW: usize = 1 << 31;

/// How a scatter combines the values of one cell.
///
/// ```
/// use warpwise::{Device, scatter::Op};
///
/// let device = Device::auto()?;
/// let (indices, values) = (device.array(&[0, 0], [2])?, device.array(&[1.0, 2.0], [2])?);
/// let combine = |op| values.scatter(&indices, 2, op)?.to_vec();
/// assert_eq!(combine(Op::Add)?, [3.0, 0.0]);
/// assert_eq!(combine(Op::ReproducibleAdd)?, [3.0, 0.0]);
/// assert_eq!(combine(Op::Min)?, [1.0, f64::INFINITY]);
/// assert_eq!(combine(Op::Max)?, [2.0, f64::NEG_INFINITY]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// The sum. Integers wrap. Floats add in no fixed order, so the last bits vary from run to
    /// run; `f16` and `bf16` add in `f32` and are rounded once.
    Add,
    /// The sum, with the same bits on every run, on both devices, and for any order of the input.
    /// Each cell is at least as accurate as the bound for pairwise summation of its own values.
    ReproducibleAdd,
    /// The smallest value, or any one of the NaNs if there are some. −0 is below +0.
    Min,
    /// The largest value, or any one of the NaNs if there are some. −0 is below +0.
    Max,
}

/// The type of an index: an integer of 32 or 64 bits.
///
/// ```
/// use warpwise::{Array, Device, Result, scatter::Index};
///
/// fn commonest<I: Index>(labels: &Array<I>, kinds: usize) -> Result<usize> {
///     labels.bincount(kinds)?.argmax(None)?.item()
/// }
///
/// assert_eq!(commonest(&Device::auto()?.array(&[2_u32, 0, 2], [3])?, 3)?, 2);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Index: Integer {}

/// A number that can be scattered: a float, or an integer of 32 or 64 bits.
///
/// ```
/// use warpwise::scatter::{Op, Value};
/// use warpwise::{Array, Device, Result};
///
/// fn best_of_each<T: Value>(values: &Array<T>, groups: &Array<u32>) -> Result<Vec<T>> {
///     values.scatter(groups, 2, Op::Max)?.to_vec()
/// }
///
/// let device = Device::auto()?;
/// let groups = device.array(&[0, 1, 0], [3])?;
/// assert_eq!(best_of_each(&device.array(&[3, 4, 5], [3])?, &groups)?, [5, 4]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Value: Number {}

macro_rules! implement {
    ($trait:ident: $($t:ty)*) => {$(impl $trait for $t {})*};
}

implement!(Index: i32 i64 isize u32 u64 usize);
implement!(Value: i32 i64 isize u32 u64 usize f16 bf16 f32 f64);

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
        let (width, indices) = (row.iter().product(), &Indices::new(indices, size)?);
        if width > LONGEST_ROW {
            let why = format!("a row may have {LONGEST_ROW} elements, and shape {row:?} has more");
            return Err(Error::Shape(why));
        }
        indices.checking(width, |alarm| {
            let (mut job, values) = (Job { indices, width, alarm }, flat(values)?);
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
        let (mut counts, indices) = (self.device().zeros([size])?, &Indices::new(self, size)?);
        indices.checking(1, |alarm| Job { indices, width: 1, alarm }.count(counts.view_mut()))?;
        Ok(counts)
    }
}

/// The number of rows in an array of this shape, and the shape of each.
fn rows_of(shape: &[usize]) -> Result<(usize, &[usize])> {
    let none = || Error::Shape("an array of shape [] has no rows to index".into());
    shape.split_first().map(|(size, row)| (*size, row)).ok_or_else(none)
}

fn row_shape<'a>(indices: &[usize], values: &'a [usize]) -> Result<&'a [usize]> {
    values.strip_prefix(indices).ok_or_else(|| {
        Error::Shape(format!(
            "values of shape {values:?} do not match indices of shape {indices:?}: \
             there must be one value, or one row, for each index"
        ))
    })
}
