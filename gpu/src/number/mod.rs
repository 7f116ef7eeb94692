//! The numeric types, as traits for generic kernels.

mod arithmetic;
mod complex;
#[allow(missing_docs)]
mod convert;

pub use arithmetic::Arithmetic;
pub use complex::{Numeric, RealOrComplex};
pub use convert::{Class, Primitive};
pub(crate) use convert::{Wide, float_from_u128};

use crate::Element;
use crate::monoid::Compensated;
use crate::reduce::accumulator::Accumulator;
use core::fmt::{Debug, Display};
use core::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Sub};
use half::{bf16, f16};

/// A [`Number`] or `bool`. Only this crate can implement it, or any trait that needs it.
///
/// ```
/// use warpwise_gpu::prelude::*;
///
/// fn total<T: Scalar>(values: &[T]) -> T::Sum {
///     values.iter().fold(T::Sum::ZERO, |sum, value| sum + value.cast())
/// }
///
/// assert_eq!(total(&[200_u8, 100]), 300_u64);
/// assert_eq!(total(&[true, false, true]), 2);
/// ```
pub trait Scalar: Element + Primitive + PartialOrd + Debug + Display {
    /// The type of a sum or product: `i64` or `u64` for integers and `bool`, else `Self`.
    type Sum: Number;
    /// The type of a mean: `f64` for integers and `bool`, else `Self`.
    type Mean: Number;
    /// The type that a sum is kept in.
    #[doc(hidden)]
    type __Accumulator: Accumulator;

    /// Converts as `as` does: floats round to nearest once, a float saturates into an integer,
    /// and an integer wraps into a smaller one. Anything but zero is `true`.
    ///
    /// ```
    /// use warpwise_gpu::prelude::*;
    /// assert_eq!(300.7_f32.cast::<u8>(), 255);
    /// assert_eq!(3.cast::<f16>().cast::<f64>(), 3.0);
    /// ```
    #[inline(always)]
    #[must_use]
    fn cast<U: Scalar>(self) -> U {
        U::narrow(Self::widen(self))
    }
}

/// An [`Integer`] or a float: `f16`, `bf16`, `f32` or `f64`.
///
/// ```
/// use warpwise_gpu::prelude::*;
///
/// fn product<T: Number>(values: &[T]) -> T {
///     values.iter().fold(T::ONE, |product, value| product * *value)
/// }
///
/// assert_eq!(product(&[2, 3, 4]), 24);
/// assert_eq!((i8::LOWEST, i8::ZERO, f32::HIGHEST), (-128, 0, f32::INFINITY));
/// ```
pub trait Number:
    Scalar
    + bytemuck::Pod
    + Arithmetic
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The value that no other is below: −∞ for floats.
    const LOWEST: Self;
    /// The value that no other is above: ∞ for floats.
    const HIGHEST: Self;

    /// The type in which a histogram compares this type with its edges.
    #[doc(hidden)]
    type Edge: Number;
    /// The float in which a histogram guesses the bin.
    #[doc(hidden)]
    type BinGuess: crate::Float;
}

/// An integer of 8 to 64 bits, `usize` or `isize`.
///
/// ```
/// use warpwise_gpu::prelude::*;
///
/// fn is_odd<T: Integer>(n: T) -> bool {
///     n & T::ONE == T::ONE
/// }
///
/// assert!(is_odd(-3_i8) && !is_odd(10_usize));
/// ```
pub trait Integer:
    Number
    + Ord
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
}

macro_rules! scalars {
    ($($t:ty)* => $sum:ty, $mean:ty, $accumulator:ty) => {$(
        impl Scalar for $t {
            type Sum = $sum;
            type Mean = $mean;
            type __Accumulator = $accumulator;
        }
    )*};
}

macro_rules! numbers {
    ($($t:ty as $edge:ty, $guess:ty: $zero:expr, $one:expr, $lowest:ident, $highest:ident;)*) => {$(
        impl Number for $t {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            const LOWEST: Self = <$t>::$lowest;
            const HIGHEST: Self = <$t>::$highest;
            type Edge = $edge;
            type BinGuess = $guess;
        }
    )*};
}

macro_rules! integers {
    ($($t:ty)* => $edge:ty) => {$(
        numbers!($t as $edge, f32: 0, 1, MIN, MAX;);
        impl Integer for $t {}
    )*};
}

scalars!(i8 i16 i32 i64 isize => i64, f64, u64);
scalars!(bool u8 u16 u32 u64 usize => u64, f64, u64);
scalars!(f16 bf16 f32 => Self, Self, f64);
scalars!(f64 => Self, Self, Compensated);
integers!(i8 i16 u8 u16 => f32);
integers!(i32 u32 => u32);
integers!(i64 isize u64 usize => u64);
numbers! {
    f16 as f32, f32: f16::ZERO, f16::ONE, NEG_INFINITY, INFINITY;
    bf16 as f32, f32: bf16::ZERO, bf16::ONE, NEG_INFINITY, INFINITY;
    f32 as f32, f32: 0.0, 1.0, NEG_INFINITY, INFINITY;
    f64 as f64, f64: 0.0, 1.0, NEG_INFINITY, INFINITY;
}
