//! A sum of floats that does not depend on their order: 128-bit fixed point, in two 64-bit atomics.
//!
//! An addition updates the low word, and learns from its old value whether it carried. Only then does it
//! update the high word. A value takes at most 63 bits, so most additions need one atomic.

use super::operand::Seal;
use super::{Additive, Atomic, Operand, Ordering, Scope};
use crate::arch::Native;
use crate::number::float_from_u128;
use crate::{Float, Memory, Scalar, bf16, f16};
use bytemuck::{Pod, Zeroable};
use core::fmt;

/// A total with the same bits in any order of addition, for values from −2^`E` to 2^`E`.
///
/// Kernels and broadcasts take it as `Atomic<ExactSum<E>>`, and add or subtract floats or integers.
/// Each value is converted to `f64`, and rounded to the nearest multiple of 2^(`E` − 62), with ties to even.
/// Those multiples are added exactly. So choose the least `E` that covers your values, from −900 to 900.
///
/// A value that is out of range or not finite is a kernel error. So is a running total that overflows,
/// which takes 2⁶⁵ of the largest values.
///
/// The cell cannot be loaded or stored, so it is of no use in shared memory. Start from `zeros`, and read
/// it after the launch. Its bytes are those of a little-endian `i128`, which counts the multiples.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[broadcast]
/// pub fn tally(value: f64, total: &[Atomic<ExactSum<60>>]) {
///     atomic!(total[0] += value);
/// }
///
/// let device = Device::cpu();
/// let mut total = device.zeros([1])?;
/// tally.for_each((&device.array(&[1e18, 0.25, -1e18], [3])?, &mut total))?;
/// assert_eq!(total.item()?.to_f64(), 0.25);
/// assert!(tally.for_each((&device.array(&[2e18], [1])?, &mut total)).is_err());
/// # Ok::<(), warpwise::Error>(())
/// ```
// It is not aligned to its size, so that the compiler refuses a load, which could miss a carry.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct ExactSum<const E: i32>(Units);

/// A signed number of units, with the low word first.
pub type Units = [u64; 2];

/// The largest value is 2 to this power, in units.
const VALUE_BITS: i32 = 62;

const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

#[inline(always)]
fn join([low, high]: Units) -> i128 {
    i128::from(high as i64) << 64 | i128::from(low)
}

/// The `f64` nearest to this many of `unit`, a power of two.
#[inline(always)]
pub fn round_units(units: Units, unit: f64) -> f64 {
    let units = join(units);
    float_from_u128::<f64>(units.unsigned_abs(), units < 0) * unit
}

impl<const E: i32> ExactSum<E> {
    /// Within this range of `E`, scaling by the unit is exact and a total cannot overflow `f64`.
    #[doc(hidden)]
    pub const __UNIT: f64 = {
        assert!(-900 <= E && E <= 900, "the exponent of an `ExactSum` must be from -900 to 900");
        power_of_two(E - VALUE_BITS)
    };

    /// The nearest `f64`.
    #[inline(always)]
    #[must_use]
    pub fn to_f64(self) -> f64 {
        round_units(self.0, Self::__UNIT)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __units(self) -> i128 {
        join(self.0)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __from_units(units: i128) -> Self {
        Self([units as u64, (units >> 64) as u64])
    }

    #[inline(always)]
    #[track_caller]
    fn from_value(value: f64) -> Self {
        let in_range = Float::abs(value) <= const { power_of_two(E) };
        assert!(in_range, "{} is outside the range of an `ExactSum<{}>`", value, E);
        let units = Float::round_ties_even(value * const { 1.0 / Self::__UNIT });
        Self::__from_units((units as i64).into())
    }
}

impl<const E: i32> Additive for ExactSum<E> {
    #[inline(always)]
    fn __add_to<M: Memory, S: Scope, O: Ordering>(
        cell: &Atomic<Self, M, S, O>,
        Self([low, high]): Self,
        _: Seal,
    ) {
        // SAFETY: an `Atomic` is a transparent cell, and an `ExactSum` is its two words.
        let words: &[Atomic<u64, M, S, O>; 2] = unsafe { &*(&raw const *cell).cast() };
        let old_low = words[0].apply::<true>(Some(Native::Add), low, u64::wrapping_add) as u64;
        let carry = old_low.overflowing_add(low).1;
        let step = high.wrapping_add(carry.into());
        if step != 0 {
            let old_high = words[1].apply::<true>(Some(Native::Add), step, u64::wrapping_add);
            let sum = i128::from(old_high as i64) + i128::from(high as i64) + i128::from(carry);
            assert!(i64::try_from(sum).is_ok(), "the total of an `ExactSum<{}>` overflows", E);
        }
    }

    #[inline(always)]
    fn __negated(value: Self) -> Self {
        let (units, overflows) = value.__units().overflowing_neg();
        assert!(!overflows, "the total of an `ExactSum<{}>` overflows", E);
        Self::__from_units(units)
    }
}

macro_rules! operands {
    ($($t:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const E: i32> Operand<ExactSum<E>> for $t {
            #[inline(always)]
            fn convert(operand: $t, _: Seal) -> ExactSum<E> {
                ExactSum::from_value(operand.cast())
            }
        }
    )*};
}

operands!(f16 bf16 f32 f64 i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// As its nearest `f64`.
impl<const E: i32> fmt::Debug for ExactSum<E> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.to_f64(), f)
    }
}
