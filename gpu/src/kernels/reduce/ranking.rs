//! Ordering elements by unsigned integers, for `min`, `max`, `argmin` and `argmax`.

use crate::__with_word as with_word;
use crate::element::{from_bits, to_bits};
use crate::number::Class;
use crate::prelude::*;
use bytemuck::{Pod, Zeroable};

/// Maps each value to its rank: an unsigned integer of its size that is largest for the value that
/// wins. NaN has the top rank. This is the key transform of a radix sort.
///
/// The direction, an integer's signedness and a 16-bit float's format are data here, so one kernel
/// serves each size of integer and each size of float.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ranking {
    /// The bits to invert: the sign of a signed integer, and then all of them for a minimum.
    flip: u64,
    /// For 16-bit floats, the bits of +∞. Any larger magnitude is a NaN.
    infinity: u64,
}

impl Ranking {
    pub fn of<T: Scalar>(largest: bool) -> Self {
        let sign = if const { matches!(T::CLASS, Class::Signed) } { sign_bit::<T>() } else { 0 };
        let infinity = const {
            match T::CLASS {
                Class::Bf16 => bf16::INFINITY.to_bits(),
                _ => f16::INFINITY.to_bits(),
            }
        };
        Self { flip: if largest { sign } else { !sign }, infinity: infinity.into() }
    }

    /// `T` may differ from the type given to [`of`](Self::of) in sign or in 16-bit format.
    #[inline(always)]
    pub fn rank<T: Scalar>(self, value: T) -> u64 {
        // Narrow types use `u32`. A 64-bit operation takes two GPU instructions, and LLVM does not
        // always narrow it.
        with_word!(const { size_of::<T>() }, W in [8: u64, _: u32] => {
            let bits = to_bits(value) as W;
            let (sign, all) = (sign_bit::<T>() as W, all_bits::<T>() as W);
            let flip = self.flip as W & all;
            let rank = if const { T::CLASS.is_float() } {
                let is_nan = match const { size_of::<T>() } {
                    2 => bits as u16 & 0x7fff > self.infinity as u16,
                    _ => value.partial_cmp(&value).is_none(),
                };
                let ascending = bits ^ if bits & sign != 0 { all } else { sign };
                if is_nan { all } else { ascending ^ flip }
            } else {
                bits ^ flip
            };
            rank.cast()
        })
    }

    /// The value that has this rank. The top rank of a float gives a NaN.
    #[inline(always)]
    pub fn value<T: Scalar>(self, rank: u64) -> T {
        let mut bits = rank ^ self.flip;
        if const { T::CLASS.is_float() } {
            bits ^= if bits & sign_bit::<T>() == 0 { all_bits::<T>() } else { sign_bit::<T>() };
        }
        from_bits(bits.into())
    }
}

#[inline(always)]
const fn sign_bit<T>() -> u64 {
    const { 1 << (8 * size_of::<T>() - 1) }
}

#[inline(always)]
const fn all_bits<T>() -> u64 {
    const { u64::MAX >> (64 - 8 * size_of::<T>()) }
}
