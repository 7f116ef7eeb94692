//! The operations of a scatter, and the types that it takes.

use super::kernels::{AddType, ExtremeType};
use crate::{Integer, Number, bf16, f16};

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
pub trait Value: Number {
    /// The type whose kernel adds these bits.
    #[doc(hidden)]
    type __AddAs: AddType;
    /// The type whose kernel finds the extremes of these bits.
    #[doc(hidden)]
    type __ExtremeAs: ExtremeType;
}

macro_rules! indices {
    ($($t:ty)*) => {$(impl Index for $t {})*};
}

macro_rules! values {
    ($($t:ty: $add_as:ty, $extreme_as:ty;)*) => {$(
        impl Value for $t {
            type __AddAs = $add_as;
            type __ExtremeAs = $extreme_as;
        }
    )*};
}

indices!(i32 i64 isize u32 u64 usize);
values! {
    i32: u32, i32;
    i64: u64, i64;
    isize: u64, i64;
    u32: u32, u32;
    u64: u64, u64;
    usize: u64, u64;
    f16: f16, f16;
    bf16: bf16, bf16;
    f32: f32, f32;
    f64: f64, f64;
}
