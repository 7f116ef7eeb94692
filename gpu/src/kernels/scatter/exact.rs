//! Reproducible sums, in fixed point with a scale for each cell.
//!
//! A first scatter finds each cell's scale: the largest exponent among its values. Each value is
//! then aligned to that scale and cut into digits. One more scatter for each digit adds it into a
//! 64-bit limb, which has room for all the carries (a carry-save accumulator). A last kernel
//! propagates the carries and rounds once. Maxima and integer sums do not depend on order, so
//! neither does the result.

use super::tile::Tile;
use super::values::Values;
use crate::prelude::*;
use crate::scatter::window::{NONE, Window};
use crate::unroll::unroll;

/// Enough for 2⁴⁰ values of `f64`.
pub const MOST_LIMBS: usize = 5;

/// A float format, and the fixed point that it is summed in. Floats travel as their bits.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Fixed {
    pub fraction_bits: u32,
    pub exponent_bits: u32,
    pub digit_bits: u32,
    /// At least two. Limb 0 is the most significant.
    pub limbs: u32,
}

impl Fixed {
    #[inline(always)]
    fn sign(self) -> u64 {
        1 << (self.fraction_bits + self.exponent_bits)
    }

    /// The exponent field of infinities and NaN.
    #[inline(always)]
    fn special(self) -> u32 {
        (1 << self.exponent_bits) - 1
    }

    #[inline(always)]
    fn infinity(self) -> u64 {
        u64::from(self.special()) << self.fraction_bits
    }

    /// The exponent field, which for subnormals counts as 1.
    #[inline(always)]
    fn exponent(self, bits: u64) -> u32 {
        ((bits >> self.fraction_bits) as u32 & self.special()).max(1)
    }

    /// The exponent, or 0 for −0, so that a sum of nothing else keeps its sign.
    #[inline(always)]
    pub(super) fn scale(self, bits: u64) -> u32 {
        if bits == self.sign() { 0 } else { self.exponent(bits) }
    }

    /// What a value adds to one limb. In a cell with an infinity or NaN, limb 0 counts +∞,
    /// limb 1 counts −∞, and both count NaN.
    #[inline(always)]
    fn digit(self, bits: u64, scale: u32, limb: u32) -> i64 {
        let magnitude = bits & (self.sign() - 1);
        let negative = bits & self.sign() != 0;
        if scale == self.special() {
            let counted = magnitude == self.infinity() && limb == u32::from(negative);
            return i64::from(counted || magnitude > self.infinity());
        }
        let exponent = self.exponent(bits);
        let significand = magnitude - (u64::from(exponent - 1) << self.fraction_bits);
        let up = ((limb + 1) * self.digit_bits + exponent) as i32
            - (scale + self.fraction_bits + 1) as i32;
        let moved = match up {
            0.. => significand.unbounded_shl(up as u32),
            _ => significand.unbounded_shr(-up as u32),
        };
        let digit = (moved & ((1 << self.digit_bits) - 1)) as i64;
        if negative { -digit } else { digit }
    }

    /// The float nearest to `start` plus the limbs that `sum` gives.
    #[inline(always)]
    pub(super) fn total(self, start: u64, scale: u32, sum: impl Fn(usize) -> i64) -> u64 {
        if scale == 0 || start & (self.sign() - 1) > self.infinity() {
            return start;
        }
        let mut limbs = [0; MOST_LIMBS];
        unroll!(on_gpu limb < MOST_LIMBS => {
            if limb < self.limbs as usize {
                limbs[limb] = sum(limb) + self.digit(start, scale, limb as u32);
            }
        });
        if scale == self.special() {
            return match (limbs[0] != 0, limbs[1] != 0) {
                (true, false) => self.infinity(),
                (false, true) => self.infinity() | self.sign(),
                _ => self.infinity() | 1 << (self.fraction_bits - 1),
            };
        }
        let negative = self.carried(limbs)[0] < 0;
        let digits = self.carried(limbs.map(|limb| if negative { -limb } else { limb }));
        self.round(digits, scale) | if negative { self.sign() } else { 0 }
    }

    /// Propagates the carries, so that each limb but the first holds one digit.
    #[inline(always)]
    fn carried(self, mut limbs: [i64; MOST_LIMBS]) -> [i64; MOST_LIMBS] {
        for low in (1..MOST_LIMBS).rev() {
            limbs[low - 1] += limbs[low] >> self.digit_bits;
            limbs[low] &= (1 << self.digit_bits) - 1;
        }
        limbs
    }

    /// Rounds digits that are not negative to nearest, ties to even.
    #[inline(always)]
    fn round(self, digits: [i64; MOST_LIMBS], scale: u32) -> u64 {
        // `field` is the exponent field of a float whose leading bit is bit 0 of `wide`.
        let mut wide = 0_u128;
        let mut field = scale as i32 + 1;
        let mut sticky = false;
        for digit in digits {
            if wide >> 64 == 0 {
                wide = wide << self.digit_bits | digit as u128;
                field -= self.digit_bits as i32;
            } else {
                sticky |= digit != 0;
            }
        }
        if wide == 0 {
            return 0;
        }
        let zeros = wide.leading_zeros();
        let (wide, field) = (wide << zeros, field + 127 - zeros as i32);
        if field >= self.special() as i32 {
            return self.infinity();
        }
        // A sum is a multiple of the least subnormal, so its leading bit is always kept.
        let dropped = 63 - self.fraction_bits + (1 - field).max(0) as u32;
        let top = (wide >> 64) as u64 | u64::from(sticky || wide as u64 != 0);
        let (kept, rest) = (top >> dropped, top << (64 - dropped));
        let up = rest | (kept & 1) > 1 << 63;
        (((field.max(1) - 1) as u64) << self.fraction_bits) + kept + u64::from(up)
    }
}

/// Each value's scale.
pub struct Scales<'a, B> {
    pub values: &'a [B],
    pub fixed: Fixed,
}

impl<B: Integer> Values for Scales<'_, B> {
    type Raw = B;
    type Value = u32;

    #[inline(always)]
    fn load<const N: usize>(&self, tile: Tile<N>) -> [B; N] {
        tile.load(self.values)
    }

    #[inline(always)]
    fn resolve(&self, raw: B, _: u32, _: Window) -> u32 {
        self.fixed.scale(raw.cast())
    }
}

/// Each value's digit for one limb.
pub struct Digits<'a, B> {
    pub values: &'a [B],
    pub fixed: Fixed,
    pub scales: &'a [u32],
    pub limb: u32,
}

impl<B: Integer> Values for Digits<'_, B> {
    type Raw = B;
    type Value = i64;

    #[inline(always)]
    fn load<const N: usize>(&self, tile: Tile<N>) -> [B; N] {
        tile.load(self.values)
    }

    #[inline(always)]
    fn resolve(&self, raw: B, key: u32, window: Window) -> i64 {
        // With no branch here, a thread's loads overlap.
        let cell = if key == NONE { 0 } else { window.start as usize + key as usize };
        assert!(!self.scales.is_empty(), "there are no cells");
        let scale = self.scales[cell.min(self.scales.len() - 1)];
        self.fixed.digit(raw.cast(), scale, self.limb)
    }
}
