//! The built-in scans.
//!
//! Each listed type adds to every application's build time, so the host converts the others.

use super::reduce::{Extremum, Ranking};
use crate::element::from_bits;
use crate::number::Class;
use crate::prelude::*;
use crate::reduce::{Reduction, Sum};
use bytemuck::{Pod, Zeroable};

/// The devices differ in the NaN that an addition makes. This is the one that both also narrow alike.
#[inline(always)]
fn with_one_nan<T: Scalar>(value: T) -> T {
    let all_but_the_sign = u128::MAX >> (129 - 8 * size_of::<T>());
    if value.partial_cmp(&value).is_none() { from_bits(all_but_the_sign) } else { value }
}

/// [`Sum`], where an integer's sign is data.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RunningSum {
    /// The sign bit of a signed integer, or else 0.
    sign: u64,
}

impl RunningSum {
    pub fn of<T: Scalar>() -> Self {
        Self { sign: u64::from(T::CLASS == Class::Signed) << (8 * size_of::<T>() - 1) }
    }
}

impl<T: Scalar> Reduction<T> for RunningSum {
    type State = T::__Accumulator;
    type Output = T::Sum;

    #[inline(always)]
    fn identity(self) -> Self::State {
        Reduction::<T>::identity(Sum)
    }
    #[inline(always)]
    fn map(self, value: T) -> Self::State {
        use crate::reduce::accumulator::Accumulator;
        if const { T::CLASS.is_float() || size_of::<T>() == 8 } {
            return Sum.map(value);
        }
        Accumulator::of((value.cast::<u64>() ^ self.sign).wrapping_sub(self.sign))
    }
    #[inline(always)]
    fn merge(self, left: Self::State, right: Self::State) -> Self::State {
        Reduction::<T>::merge(Sum, left, right)
    }
    #[inline(always)]
    fn finish(self, state: Self::State) -> T::Sum {
        with_one_nan(Reduction::<T>::finish(Sum, state))
    }
}

/// [`Extremum`], where no elements give a chosen value.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct RunningExtremum {
    extremum: Extremum,
    rank_of_none: u64,
}

impl RunningExtremum {
    pub fn of<T: Scalar>(is_largest: bool, none: T) -> Self {
        let ranking = Ranking::of::<T>(is_largest);
        Self { extremum: Extremum(ranking), rank_of_none: ranking.rank(none) }
    }
}

impl<T> Reduction<T> for RunningExtremum
where
    Extremum: Reduction<T, State: Scalar, Output = T>,
    T: Scalar,
{
    type State = <Extremum as Reduction<T>>::State;
    type Output = T;

    #[inline(always)]
    fn identity(self) -> Self::State {
        self.rank_of_none.cast()
    }
    #[inline(always)]
    fn map(self, value: T) -> Self::State {
        self.extremum.map(value)
    }
    #[inline(always)]
    fn merge(self, left: Self::State, right: Self::State) -> Self::State {
        self.extremum.merge(left, right)
    }
    #[inline(always)]
    fn finish(self, state: Self::State) -> T {
        with_one_nan(self.extremum.finish(state))
    }
}

// Blocks spend much of their time waiting for earlier tiles, so many should fit. An H100 has shared
// memory for six, but with registers for six the kernel spills and is slower.
crate::scan_kernels!(@ RunningSum for [u8, u32, u64, f32, f64], min_blocks = 5);
crate::scan_kernels!(RunningExtremum for [u32, u64, f32, f64]);

/// Copies the offsets of segments of `len` elements, and fails if they are not in order.
#[kernel]
pub fn check_offsets(thread: Thread, offsets: &[i64], len: u64, checked: &[Cell<u64>]) {
    for i in thread.share_of(offsets.len()) {
        let (offset, before) = (offsets[i], offsets[i.saturating_sub(1)]);
        assert!(offset as u64 <= len, "offset {i} is {offset}, but there are {len} rows");
        assert!(
            before <= offset,
            "offsets must not fall, but offset {i} is {offset}, after {before}"
        );
        checked[i].set(offset as u64);
    }
}
