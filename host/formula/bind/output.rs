//! The result of a formula whose precision is known only at run time.

use super::untyped::Untyped;
use crate::Array;

/// The result of a formula over [`Input`](super::Input)s, whose element types decide its precision.
/// There will be no other variant. [`Evaluation::precision`](crate::formula::Evaluation::precision) gives a
/// plain array instead.
///
/// ```
/// use warpwise::formula::{Input, Output};
/// use warpwise::{Device, Formula};
///
/// let counts = Device::auto()?.array(&[1_u32, 3], [2])?;
/// let halves = match Formula::parse("n / 2")?.eval([("n", Input::from(&counts))])? {
///     Output::F32(array) => array.cast()?,
///     Output::F64(array) => array,
/// };
/// assert_eq!(halves.to_vec()?, [0.5, 1.5]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Debug)]
pub enum Output {
    /// Every array input converts to `f32` without loss.
    F32(Array<f32>),
    /// Some array input does not, or there is none.
    F64(Array<f64>),
}

impl From<Array<f32>> for Output {
    fn from(array: Array<f32>) -> Self {
        Self::F32(array)
    }
}

impl From<Array<f64>> for Output {
    fn from(array: Array<f64>) -> Self {
        Self::F64(array)
    }
}

impl Output {
    pub(in crate::formula) fn untyped(&self) -> Untyped {
        match self {
            Self::F32(array) => Untyped::of(array),
            Self::F64(array) => Untyped::of(array),
        }
    }
}
