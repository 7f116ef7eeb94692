//! The bin of each sample.
//!
//! The edges alone decide. A straight line through them gives a guess, and the host has measured
//! how far each edge is from that line, so most samples need not look at any.

use super::engine::{NONE, Window};
use super::keys::Keys;
use super::share::{Share, unrolled};
use crate::element::to_bits;
use crate::prelude::*;

/// The straight line. Its floats are exact in the type of the edges.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Ruler {
    /// Samples outside `low..=high` are in no bin.
    pub low: f64,
    pub high: f64,
    pub scale: f64,
    /// The [`position`](Self::position) of edge `k` is within this of `k`. It is under ½, or else
    /// infinite, and every sample searches all the edges.
    pub margin: f64,
}

impl Ruler {
    /// It never falls as `x` rises, whatever the rounding.
    #[inline(always)]
    pub fn position<E: Float>(&self, x: E) -> E {
        (x - self.low.cast()) * self.scale.cast()
    }
}

pub struct Bins<'a, T: Number> {
    samples: &'a [T],
    ruler: Ruler,
    /// The lower edge of each bin.
    edges: &'a [T::Edge],
}

impl<'a, T: Number> Bins<'a, T> {
    #[inline(always)]
    pub fn new(samples: &'a [T], ruler: Ruler, edges: &'a [T::Edge]) -> Self {
        Self { samples, ruler, edges }
    }

    /// The bin by the line, and whether that is sure. If it is not, the number is the nearest edge.
    #[inline(always)]
    fn guess(&self, x: T::Edge) -> (u32, bool) {
        // Adding this rounds to an integer, and leaves that in the low bits.
        let shift: T::Edge = (1_u64 << if size_of::<T::Edge>() == 4 { 23 } else { 52 }).cast();
        let position = self.ruler.position(x);
        let shifted = position + shift;
        let nearest = (to_bits(shifted) as u32).wrapping_sub(to_bits(shift) as u32);
        let beyond = position - (shifted - shift);
        let sure = beyond.abs() > self.ruler.margin.cast();
        (nearest.wrapping_sub(u32::from(sure & (beyond < T::Edge::ZERO))), sure)
    }

    /// The last bin whose lower edge is not above `x`.
    #[inline(always)]
    fn search(&self, x: T::Edge, nearest: u32) -> u32 {
        let (mut first, mut end) = (0, self.edges.len() as u32);
        if self.ruler.margin.cast::<T::Edge>() < T::Edge::ONE {
            (first, end) = (nearest.saturating_sub(1), end.min(nearest + 1));
        }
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

impl<T: Number> Keys for Bins<'_, T> {
    type Raw = T;
    const BYTES: usize = size_of::<T::Edge>();

    #[inline(always)]
    fn len(&self) -> usize {
        self.samples.len()
    }

    #[inline(always)]
    fn load<const N: usize>(&self, share: Share<N>) -> [T; N] {
        share.load(self.samples)
    }

    #[inline(always)]
    fn resolve<const N: usize>(&self, _: Share<N>, raw: [T; N], window: Window) -> [u32; N] {
        let (low, high) = (self.ruler.low.cast::<T::Edge>(), self.ruler.high.cast::<T::Edge>());
        let mut keys = [NONE; N];
        unrolled::<N>(
            #[inline(always)]
            |i| {
                let x = raw[i].cast::<T::Edge>();
                let (inside, (bin, sure)) = ((low <= x) & (x <= high), self.guess(x));
                keys[i] = if inside { window.short_key(bin) } else { NONE };
                if inside & !sure {
                    keys[i] = window.short_key(self.search(x, bin));
                }
            },
        );
        keys
    }
}
