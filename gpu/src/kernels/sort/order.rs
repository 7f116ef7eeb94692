//! The order of keys, as data.

use crate::__with_word as with_word;
use crate::element::to_bits;
use crate::number::Class;
use crate::prelude::*;
use bytemuck::{Pod, Zeroable};

/// Maps the bits of a key to its *rank*: an unsigned integer of its size that rises in sorted order.
///
/// As in NumPy, the two zeros tie, and so do all NaNs, which go last in either direction. That is where
/// it differs from the `Ranking` of `min` and `max`, which can be turned back into a value.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Order {
    /// The bits of a float's magnitude, or all those of an integer.
    magnitude: u64,
    /// The factor of the magnitude, which is ±1, and what the top bit subtracts from that.
    factor: u64,
    if_negative: u64,
    /// The rank of zero, and the highest rank.
    zero: u64,
    highest: u64,
}

impl Order {
    pub fn of<T: Scalar>(is_descending: bool) -> Self {
        let all = u64::MAX >> (64 - 8 * size_of::<T>());
        let factor = if is_descending { u64::MAX } else { 1 };
        if T::CLASS.is_float() {
            // The first infinity gets rank 0. A NaN lies beyond the other, or wraps round to there.
            let infinity = to_bits(f32::INFINITY.cast::<T>()) as u64;
            let (if_negative, highest) = (factor.wrapping_mul(2), 2 * infinity + 1);
            return Self { magnitude: all >> 1, factor, if_negative, zero: infinity, highest };
        }
        let below_zero = if T::CLASS == Class::Signed { all / 2 + 1 } else { 0 };
        let zero = if is_descending { all - below_zero } else { below_zero };
        Self { magnitude: u64::MAX, factor, if_negative: 0, zero, highest: all }
    }

    /// `W` may be wider than the key. A signed integer or a float then has its top bit repeated.
    #[inline(always)]
    pub fn rank<W: Integer>(self, bits: W) -> W {
        with_word!(const { size_of::<W>() }, U in [1: u8, 2: u16, 4: u32, _: u64] => {
            let bits = bits.cast::<U>();
            let is_negative = bits >> (U::BITS - 1);
            let factor = (self.factor as U).wrapping_sub(is_negative.wrapping_mul(self.if_negative as U));
            let rank = (bits & self.magnitude as U).wrapping_mul(factor).wrapping_add(self.zero as U);
            Ord::min(rank, self.highest as U).cast()
        })
    }
}
