//! The built-in reductions, each as a map into a monoid and a finish.

use super::ranking::Ranking;
use crate::arch::opaque;
use crate::element::to_bits;
use crate::monoid::{
    ArgMax, Candidate, Compensated, CompensatedSum, Extreme, Monoid, Product, Sum, WideSum,
};
use crate::number::float_from_u128;
use crate::prelude::*;
use crate::reduce::Reduction;
use bytemuck::{Pod, Zeroable};

/// The items of a [`Reduction`] whose states are the values of a monoid.
macro_rules! monoid {
    ($monoid:ty = $value:expr) => {
        type State = <$monoid as Monoid>::Value;

        #[inline(always)]
        fn identity(self) -> Self::State {
            <$monoid>::identity($value)
        }
        #[inline(always)]
        fn merge(self, left: Self::State, right: Self::State) -> Self::State {
            <$monoid>::merge($value, left, right)
        }
    };
}

/// Implements [`Reduction`] for each of a list of element types, which the bodies know as `T`.
macro_rules! reduction {
    ($reduction:ty, [$($t:ty),*] $items:tt) => {$(
        const _: () = {
            type T = $t;
            impl Reduction<T> for $reduction $items
        };
    )*};
}

/// The sum or the mean. They share their kernels, because they differ only in the finish.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Total {
    is_mean: u64,
    count: u64,
}

impl Total {
    pub const SUM: Self = Self { is_mean: 0, count: 0 };

    /// The mean of `count` elements. Integers of 32 bits and more need [`WideMean`] instead.
    pub fn mean(count: u64) -> Self {
        Self { is_mean: 1, count }
    }

    /// The sum or the mean, given the sum.
    #[inline(always)]
    fn of(self, sum: f64) -> f64 {
        // Without `opaque`, LLVM divides first and selects after, which slows sums of short lines.
        if self.is_mean == 0 { sum } else { sum / opaque(self.count as i64) as f64 }
    }
}

// The output is the bits of an `i64` or `u64` sum, or of an `f64` mean.
reduction!(Total, [u8, i8, u16, i16, u32, i32, u64] {
    type Output = u64;
    monoid!(Sum<u64> = Sum::positive_zero());

    #[inline(always)]
    fn map(self, element: T) -> u64 {
        element.cast()
    }
    #[inline(always)]
    fn finish(self, sum: u64) -> u64 {
        let is_mean = size_of::<T>() < 4 && self.is_mean != 0;
        if is_mean { self.of(sum as i64 as f64).to_bits() } else { sum }
    }
});

// `f64` has enough spare bits for these without compensation.
reduction!(Total, [f16, bf16, f32] {
    type Output = T;
    monoid!(Sum<f64> = Sum::positive_zero());

    #[inline(always)]
    fn map(self, element: T) -> f64 {
        element.cast()
    }
    #[inline(always)]
    fn finish(self, sum: f64) -> T {
        self.of(sum).cast()
    }
});

impl Reduction<f64> for Total {
    type Output = f64;
    monoid!(CompensatedSum = CompensatedSum);

    #[inline(always)]
    fn map(self, element: f64) -> Compensated {
        Compensated::exact(element)
    }
    #[inline(always)]
    fn finish(self, sum: Compensated) -> f64 {
        self.of(sum.value())
    }
}

/// The sum of [`Total`] before it is rounded to `f32`, for a sum that is taken in parts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WideTotal;

impl Reduction<f32> for WideTotal {
    type Output = f64;
    monoid!(Sum<f64> = Sum::positive_zero());

    #[inline(always)]
    fn map(self, element: f32) -> f64 {
        element.into()
    }
    #[inline(always)]
    fn finish(self, sum: f64) -> f64 {
        sum
    }
}

/// [`Total`] for `f32` and narrower floats, with one `f64` operation for each element and not two.
///
/// It widens an element by moving its bits, and leaves the exponent's bias at 127 where `f64` has
/// 1023. That gives exactly the element times 2⁻⁸⁹⁶, so every addition rounds as it would have.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ScaledTotal(pub Total);

reduction!(ScaledTotal, [f16, bf16, f32] {
    type Output = T;
    monoid!(Sum<f64> = Sum::positive_zero());

    #[inline(always)]
    fn map(self, element: T) -> f64 {
        let single = element.cast::<f32>();
        // The three new bits of the exponent are set only for an infinity or a NaN.
        let extension = if single.is_finite() { 0 } else { 0x7000_0000 };
        let high = (single.to_bits() as i32 >> 3) as u32 & 0x8fff_ffff | extension;
        f64::from_bits(u64::from(high) << 32 | u64::from(single.to_bits() << 29))
    }
    #[inline(always)]
    fn finish(self, sum: f64) -> T {
        let scale = f64::from_bits((1023 + 896) << 52);
        self.0.of(sum * scale).cast()
    }
});

/// The mean of `count` integers whose sum could overflow 64 bits.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WideMean {
    pub count: u64,
}

reduction!(WideMean, [u32, i32, u64, i64] {
    type Output = f64;
    monoid!(WideSum = WideSum);

    #[inline(always)]
    fn map(self, element: T) -> [u64; 2] {
        WideSum::split(element.into())
    }
    #[inline(always)]
    fn finish(self, sum: [u64; 2]) -> f64 {
        let sum = WideSum::join(sum);
        float_from_u128::<f64>(sum.unsigned_abs(), sum < 0) / self.count as f64
    }
});

/// The product.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Multiply;

// The output is the bits of an `i64` or a `u64`.
reduction!(Multiply, [u8, i8, u16, i16, u32, i32, u64] {
    type Output = u64;
    monoid!(Product<u64> = Product::NEW);

    #[inline(always)]
    fn map(self, element: T) -> u64 {
        element.cast()
    }
    #[inline(always)]
    fn finish(self, product: u64) -> u64 {
        product
    }
});

reduction!(Multiply, [f16, bf16, f32, f64] {
    type Output = T;
    monoid!(Product<f64> = Product::NEW);

    #[inline(always)]
    fn map(self, element: T) -> f64 {
        element.cast()
    }
    #[inline(always)]
    fn finish(self, product: f64) -> T {
        product.cast()
    }
});

/// An element type that stands for all those that a [`Ranking`] treats alike.
pub trait Ranked: Number {
    /// The narrowest register that holds its rank.
    type Rank: Integer;
}

macro_rules! ranked {
    ($($t:ty: $rank:ty),*) => {$(
        impl Ranked for $t {
            type Rank = $rank;
        }
    )*};
}

ranked!(u8: u32, u16: u32, u32: u32, u64: u64, f16: u32, f32: u32, f64: u64);

/// The element with the highest rank.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Extremum(pub Ranking);

impl<T: Ranked> Reduction<T> for Extremum {
    type Output = T;
    monoid!(Extreme<T::Rank> = Extreme::MAX);

    #[inline(always)]
    fn map(self, element: T) -> T::Rank {
        self.0.rank(element).cast()
    }
    #[inline(always)]
    fn finish(self, rank: T::Rank) -> T {
        self.0.value(rank.cast())
    }
}

/// The first index of the element with the highest rank. The two zeros of a float tie.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Locate(pub Ranking);

impl<T: Ranked> Reduction<T> for Locate {
    type Output = usize;
    monoid!(ArgMax<T::Rank> = ArgMax::NEW);

    #[inline(always)]
    fn map(self, element: T) -> Candidate {
        self.__map_at(element, 0)
    }
    #[inline(always)]
    fn __map_at(self, mut element: T, index: u64) -> Candidate {
        if const { T::CLASS.is_float() } {
            let magnitude = const { u64::MAX >> (65 - 8 * size_of::<T>()) };
            element = if to_bits(element) as u64 & magnitude == 0 { T::ZERO } else { element };
        }
        Candidate { rank: self.0.rank(element), index }
    }
    #[inline(always)]
    fn finish(self, best: Candidate) -> usize {
        best.index as usize
    }
}
