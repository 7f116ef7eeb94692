//! The traits that give the type of a result from the type of the inputs.

use super::input::Input;
use super::output::Output;
use super::untyped::Untyped;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Float, Scalar, View, bf16, f16};

/// What [`Formula::eval`](crate::Formula::eval) takes for an input.
///
/// | Inputs | Result |
/// |---|---|
/// | Arrays or views of `bool`, `i8`, `u8`, `i16`, `u16`, `f16`, `bf16` or `f32` | `Array<f32>` |
/// | Arrays or views of wider integers, or of `f64` | `Array<f64>` |
/// | [`Input`] | [`Output`] |
///
/// ```
/// use warpwise::{Device, Formula, Result, formula::Operand};
///
/// fn square<'a, X: Operand<'a>>(x: X) -> Result<X::Output> {
///     Formula::parse("x^2")?.eval([("x", x)])
/// }
///
/// let x = Device::auto()?.array(&[2_u8, 20], [2])?;
/// assert_eq!(square(&x)?.to_vec()?, [4.0_f32, 400.0]);
/// assert_eq!(square(x.cast::<u32>()?.view())?.to_vec()?, [4.0_f64, 400.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Operand<'a>: Into<Input<'a>> + sealed::Operand {
    /// The type of each result.
    type Output: sealed::Output;
}

pub mod sealed {
    pub trait Operand {}

    pub trait Output: Sized {
        /// Whether the precision is `f64`, if the type says.
        const DOUBLE: Option<bool>;

        /// Unwraps `output`, whose variant follows from [`Self::DOUBLE`].
        fn from_output(output: super::Output) -> Self;
    }
}

impl sealed::Operand for Input<'_> {}
impl<T, S> sealed::Operand for &ArrayBase<T, S> {}
impl<T> sealed::Operand for View<'_, T> {}

impl<'a> Operand<'a> for Input<'a> {
    type Output = Output;
}

impl sealed::Output for Output {
    const DOUBLE: Option<bool> = None;

    fn from_output(output: Output) -> Self {
        output
    }
}

impl<'a, T: Precision, S: Storage> Operand<'a> for &'a ArrayBase<T, S> {
    type Output = Array<T::Float>;
}

impl<'a, T: Precision> Operand<'a> for View<'a, T> {
    type Output = Array<T::Float>;
}

impl<T: Float> sealed::Output for Array<T> {
    const DOUBLE: Option<bool> = Some(size_of::<T>() == 8);

    fn from_output(output: Output) -> Self {
        let Untyped { buffer, elements } = output.untyped();
        assert_eq!(elements.element_bytes, size_of::<T>(), "the evaluation had another precision");
        Self::new(buffer, elements.layout)
    }
}

/// The precision in which a formula over arrays of this type is computed.
///
/// ```
/// use warpwise::{Array, Device, Formula, Result, formula::Precision};
///
/// fn halve<T: Precision>(x: &Array<T>) -> Result<Array<T::Float>> {
///     Formula::parse("x / 2")?.eval([("x", x)])
/// }
///
/// assert_eq!(halve(&Device::auto()?.full(3_i16, [])?)?.item()?, 1.5_f32);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Precision: Scalar {
    /// `f32` if that holds every value of this type, and otherwise `f64`.
    type Float: Float;
}

macro_rules! precisions {
    ($($t:ty)* => $float:ty) => {$(
        impl Precision for $t {
            type Float = $float;
        }
    )*};
}

precisions!(bool i8 u8 i16 u16 f16 bf16 f32 => f32);
precisions!(i32 u32 i64 u64 isize usize f64 => f64);
