//! The bin of each sample.
//!
//! The result is that of a binary search of the edges, but most samples skip the search. Linear
//! interpolation between the first and last edges guesses the bin, and the host has measured the
//! largest error of that guess. Only a sample within that margin of an edge reads the edges.
//!
//! Integers of 32 and 64 bits are compared as integers, as offsets from the least that is in any
//! bin. That subtraction wraps, so one kernel serves the signed and the unsigned type of a size.
//! The host turns each edge into the least integer that reaches it, so no sample needs `f64`.

use super::window::{NONE, Window};
use crate::element::to_bits;
use crate::number::Primitive;
use crate::prelude::*;

/// A number widened to `f64` or `u64`, so that one [`Ruler`] serves every type of sample.
///
/// Each thread narrows it once, which also keeps it in a register. `ptxas` would load a plain `f32`
/// parameter again for each sample, and a histogram of `f32` would take 3% longer.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Widened(u64);

impl Widened {
    pub fn of<N: Number>(value: N) -> Self {
        Self(if N::CLASS.is_float() { value.cast::<f64>().to_bits() } else { value.cast() })
    }

    #[inline(always)]
    fn get<N: Number>(self) -> N {
        if const { N::CLASS.is_float() } { f64::from_bits(self.0).cast() } else { self.0.cast() }
    }
}

/// The range of the edges and the straight line through them, for samples of one type `T`.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Ruler {
    /// Two `T::Edge`. A sample whose `measure` is outside them is in no bin.
    pub low: Widened,
    pub high: Widened,
    /// For integer edges: the sample that measures 0, the shift that fits the rest in 32 bits, and
    /// where the line starts, as a `T::BinGuess`. For float edges it starts at `low`.
    pub first: u64,
    pub shift: u64,
    pub origin: Widened,
    /// Two `T::BinGuess`. A sample whose [`position`](Self::position) is more than `margin` from
    /// `k` is on that side of edge `k`. The margin is under ½, or else infinite, and every sample
    /// searches all the edges.
    pub scale: Widened,
    pub margin: Widened,
    /// The bins that a search covers on each side of the nearest edge: 1, or `u32::MAX` if the
    /// margin is infinite. To test the margin itself would take an `f64` comparison.
    pub reach: u64,
}

impl Ruler {
    /// A sample as it is compared with the edges.
    #[inline(always)]
    fn measure<T: Number>(&self, x: T) -> T::Edge {
        if const { <T::Edge as Primitive>::CLASS.is_float() } {
            x.cast()
        } else {
            x.cast::<u64>().wrapping_sub(self.first).cast()
        }
    }

    /// Where the line puts `x`, in bins. It is monotonic from `low` to `high`, whatever the
    /// rounding.
    #[inline(always)]
    pub fn position<T: Number>(&self, x: T::Edge) -> T::BinGuess {
        let x: T::BinGuess = if const { size_of::<T::Edge>() == 8 && !T::CLASS.is_float() } {
            ((x.cast::<u64>() >> (self.shift % 64)) as u32).cast()
        } else {
            x.cast()
        };
        let origin = if <T::Edge as Primitive>::CLASS.is_float() { self.low } else { self.origin };
        (x - origin.get()) * self.scale.get()
    }
}

pub struct Binning<'a, T: Number> {
    pub ruler: Ruler,
    /// The lower edge of each bin, up to the last that a sample can reach.
    pub edges: &'a [T::Edge],
}

impl<T: Number> Binning<'_, T> {
    #[inline(always)]
    pub fn key(&self, sample: T, window: Window) -> u32 {
        let (low, high) = (self.ruler.low.get::<T::Edge>(), self.ruler.high.get::<T::Edge>());
        let x = self.ruler.measure(sample);
        let inside = (low <= x) & (x <= high);
        let (bin, sure) = self.guess(x);
        let mut key = if inside { window.key32(bin) } else { NONE };
        if inside & !sure {
            key = window.key32(self.search(x, bin));
        }
        key
    }

    /// The interpolated bin and `true`, or within the margin of an edge, that edge and `false`.
    #[inline(always)]
    fn guess(&self, x: T::Edge) -> (u32, bool) {
        // Adding this rounds to an integer, and leaves that in the low bits.
        let fraction_bits = if size_of::<T::BinGuess>() == 4 { 23 } else { 52 };
        let rounder: T::BinGuess = (1_u64 << fraction_bits).cast();
        let position = self.ruler.position::<T>(x);
        let shifted = position + rounder;
        let nearest = (to_bits(shifted) as u32).wrapping_sub(to_bits(rounder) as u32);
        let beyond = position - (shifted - rounder);
        let sure = beyond.abs() > self.ruler.margin.get();
        (nearest.wrapping_sub(u32::from(sure & (beyond < T::BinGuess::ZERO))), sure)
    }

    /// The last bin whose lower edge is not above `x`.
    #[inline(always)]
    fn search(&self, x: T::Edge, nearest: u32) -> u32 {
        let reach = self.ruler.reach as u32;
        let mut first = nearest.saturating_sub(reach);
        let mut end = nearest.saturating_add(reach).min(self.edges.len() as u32);
        while first + 1 < end {
            let middle = (first + end) / 2;
            match self.edges.get(middle as usize) {
                Some(edge) if *edge <= x => first = middle,
                _ => end = middle,
            }
        }
        first
    }
}
