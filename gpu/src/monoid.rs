//! The operators that reductions and scatters combine values with.
//!
//! A [`Monoid`] is an associative operation with an identity. A reduction merges values out of
//! order, so its monoid is also [`Commutative`]. In a scatter many threads merge into one cell, so
//! its monoid is also an [`AtomicMonoid`].

use crate::Memory;
use crate::prelude::*;
use bytemuck::{Pod, Zeroable};
use core::marker::PhantomData;

pub trait Monoid: Copy {
    type Value: Element;

    /// The value that changes no other when merged with it. A float sum that starts at +0 is the one
    /// exception: it turns −0 into +0.
    fn identity(self) -> Self::Value;
    /// Associative, apart from rounding. `left` stands for earlier elements than `right`.
    fn merge(self, left: Self::Value, right: Self::Value) -> Self::Value;
}

/// A monoid whose operands may be swapped.
pub trait Commutative: Monoid {}

/// A monoid that can merge a value into an atomic cell of type `C`.
pub trait AtomicMonoid<C>: Commutative {
    fn merge_into<M: Memory>(self, cell: &Atomic<C, M>, value: Self::Value);
}

/// Addition. Integers wrap.
#[derive(Clone, Copy)]
pub struct Sum<T> {
    zero: T,
}

impl<T: Number> Sum<T> {
    /// Floats start at −0, the exact identity. Adding +0 would change a −0.
    #[inline(always)]
    pub fn negative_zero() -> Self {
        Self { zero: T::negated(T::ZERO) }
    }

    /// Floats start at +0, so no sum is −0. It is for reductions: a scatter needs the exact identity.
    #[inline(always)]
    pub fn positive_zero() -> Self {
        Self { zero: T::ZERO }
    }
}

impl<T: Number> Monoid for Sum<T> {
    type Value = T;

    #[inline(always)]
    fn identity(self) -> T {
        self.zero
    }

    #[inline(always)]
    fn merge(self, left: T, right: T) -> T {
        T::plus(left, right)
    }
}

impl<T: Number> Commutative for Sum<T> {}

/// The cell may be wider than the values, as when `u32` counts add into a `u64`.
impl<T: Number, C: Number> AtomicMonoid<C> for Sum<T> {
    #[inline(always)]
    fn merge_into<M: Memory>(self, cell: &Atomic<C, M>, value: T) {
        cell.add(value.cast::<C>());
    }
}

/// Addition of 128-bit integers, each kept as its low word and its high word.
#[derive(Clone, Copy)]
pub struct WideSum;

impl WideSum {
    #[inline(always)]
    pub fn split(value: i128) -> [u64; 2] {
        [value as u64, (value >> 64) as u64]
    }

    #[inline(always)]
    pub fn join([low, high]: [u64; 2]) -> i128 {
        i128::from(high as i64) << 64 | i128::from(low)
    }
}

impl Monoid for WideSum {
    type Value = [u64; 2];

    #[inline(always)]
    fn identity(self) -> [u64; 2] {
        [0, 0]
    }

    #[inline(always)]
    fn merge(self, left: [u64; 2], right: [u64; 2]) -> [u64; 2] {
        Self::split(Self::join(left).wrapping_add(Self::join(right)))
    }
}

impl Commutative for WideSum {}

/// A sum, and the total of the rounding errors that were made in it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Compensated {
    pub sum: f64,
    pub error: f64,
}

impl Compensated {
    #[inline(always)]
    pub fn exact(sum: f64) -> Self {
        // Adding −0 changes nothing, so the compiler drops that addition.
        Self { sum, error: -0.0 }
    }

    #[inline(always)]
    pub fn value(self) -> f64 {
        // If the sum is infinite, the error is NaN.
        if self.error.is_finite() { self.sum + self.error } else { self.sum }
    }
}

/// Addition of `f64` that finds each rounding error exactly, with Knuth's TwoSum. It starts at +0.
#[derive(Clone, Copy)]
pub struct CompensatedSum;

impl Monoid for CompensatedSum {
    type Value = Compensated;

    #[inline(always)]
    fn identity(self) -> Compensated {
        Compensated { sum: 0.0, error: 0.0 }
    }

    #[inline(always)]
    fn merge(self, left: Compensated, right: Compensated) -> Compensated {
        let sum = left.sum + right.sum;
        let from_right = sum - left.sum;
        let error = (left.sum - (sum - from_right)) + (right.sum - from_right);
        Compensated { sum, error: left.error + right.error + error }
    }
}

impl Commutative for CompensatedSum {}

/// Multiplication. Integers wrap.
#[derive(Clone, Copy)]
pub struct Product<T>(PhantomData<T>);

impl<T> Product<T> {
    pub const NEW: Self = Self(PhantomData);
}

impl<T: Number> Monoid for Product<T> {
    type Value = T;

    #[inline(always)]
    fn identity(self) -> T {
        T::ONE
    }

    #[inline(always)]
    fn merge(self, left: T, right: T) -> T {
        T::times(left, right)
    }
}

impl<T: Number> Commutative for Product<T> {}

/// The maximum or the minimum, chosen at run time. NaN wins both, and −0 is below +0.
#[derive(Clone, Copy)]
pub struct Extreme<T> {
    largest: bool,
    value: PhantomData<T>,
}

impl<T> Extreme<T> {
    pub const MAX: Self = Self::new(true);

    #[inline(always)]
    pub const fn new(largest: bool) -> Self {
        Self { largest, value: PhantomData }
    }
}

impl<T: Number> Monoid for Extreme<T> {
    type Value = T;

    #[inline(always)]
    fn identity(self) -> T {
        if self.largest { T::LOWEST } else { T::HIGHEST }
    }

    #[inline(always)]
    fn merge(self, left: T, right: T) -> T {
        if self.largest { T::greater_or_nan(left, right) } else { T::lesser_or_nan(left, right) }
    }
}

impl<T: Number> Commutative for Extreme<T> {}

impl<T: Number> AtomicMonoid<T> for Extreme<T> {
    #[inline(always)]
    fn merge_into<M: Memory>(self, cell: &Atomic<T, M>, value: T) {
        if self.largest {
            cell.maximum(value);
        } else {
            cell.minimum(value);
        }
    }
}

/// An element's place in some order, and its position in the input.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    pub rank: u64,
    pub index: u64,
}

/// The candidate with the highest rank, and among those the lowest index. Ranks fit in `R`.
#[derive(Clone, Copy)]
pub struct ArgMax<R>(PhantomData<R>);

impl<R> ArgMax<R> {
    pub const NEW: Self = Self(PhantomData);
}

impl<R: Integer> Monoid for ArgMax<R> {
    type Value = Candidate;

    #[inline(always)]
    fn identity(self) -> Candidate {
        Candidate { rank: 0, index: u64::MAX }
    }

    #[inline(always)]
    fn merge(self, left: Candidate, right: Candidate) -> Candidate {
        let (a, b) = (left.rank.cast::<R>(), right.rank.cast::<R>());
        let replaces = (b > a) | ((b == a) & (right.index < left.index));
        Candidate {
            rank: (if replaces { b } else { a }).cast(),
            index: if replaces { right.index } else { left.index },
        }
    }
}

impl<R: Integer> Commutative for ArgMax<R> {}
