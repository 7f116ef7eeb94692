//! The functions behind `dot`, `var` and `count_nonzero`.

use crate::prelude::*;
use crate::reduce::{Reduction, Sum};
use bytemuck::{Pod, Zeroable};

#[broadcast(T = [u64, f32, f64], reduce = Sum, __only_fused)]
pub fn product<T: Number>(x: T, y: T) -> T {
    T::times(x, y)
}

/// `mask` has every bit but the sign of a float.
#[broadcast(W = [u8, u16, u32, u64], reduce = Sum, __only_fused)]
pub fn is_nonzero<W: Integer>(bits: W, mask: W) -> bool {
    bits & mask != W::ZERO
}

#[broadcast(T = Float, reduce = Variance, __only_fused)]
pub fn deviation<T: Float>(x: T, mean: T) -> T {
    x - mean
}

/// The variance of `count` values, from their deviations. Subtracting the deviations' own mean makes
/// up for the rounding of the mean that they were taken from: the corrected two-pass algorithm.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Variance {
    pub count: f64,
    /// Whether to give its square root.
    pub is_root: u64,
}

impl<T: Float> Reduction<T> for Variance {
    /// The sums of the deviations and of their squares.
    type State = [f64; 2];
    type Output = T;

    #[inline(always)]
    fn identity(self) -> [f64; 2] {
        [0.0; 2]
    }
    #[inline(always)]
    fn map(self, x: T) -> [f64; 2] {
        let x = x.cast::<f64>();
        [x, x * x]
    }
    #[inline(always)]
    fn merge(self, left: [f64; 2], right: [f64; 2]) -> [f64; 2] {
        [left[0] + right[0], left[1] + right[1]]
    }
    #[inline(always)]
    fn finish(self, [sum, squares]: [f64; 2]) -> T {
        // If the squares have overflowed, the correction may have too.
        let correction = if squares.is_finite() { sum * (sum / self.count) } else { 0.0 };
        let variance = (squares - correction) / self.count;
        // Rounding may leave it below zero. A NaN must stay.
        let variance = if variance < 0.0 { 0.0 } else { variance };
        (if self.is_root == 0 { variance } else { Float::sqrt(variance) }).cast()
    }
}
