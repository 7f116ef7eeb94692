//! The elements that a warp takes in one iteration.

use crate::arch::stream::load_once;
use crate::element::from_bits;
use crate::unroll::unroll;
use crate::{Scalar, Warp};

/// A warp's tile, as one lane sees it. It is warp-striped: the lane has `N` positions, a warp's
/// width apart, so that loads coalesce and adjacent lanes hold adjacent elements.
#[derive(Clone, Copy)]
pub struct Tile<const N: usize> {
    /// The first position of the tile.
    pub start: usize,
    pub lane: u32,
}

impl<const N: usize> Tile<N> {
    /// The elements of the whole tile.
    pub const LEN: u32 = (N * Warp::LANES) as u32;

    /// How many of the tile's positions are below `len`.
    #[inline(always)]
    pub fn within(self, len: usize) -> u32 {
        len.saturating_sub(self.start).min(Self::LEN as usize) as u32
    }

    /// This lane's elements. Those beyond the end repeat the last, or are zero.
    #[inline(always)]
    pub fn load<T: Scalar>(self, elements: &[T]) -> [T; N] {
        let mut loaded = [T::zeroed(); N];
        let within = self.within(elements.len());
        let start = elements.as_ptr().wrapping_add(self.start);
        let lane = self.lane % Warp::LANES as u32;
        // SAFETY: each offset below is under `within`, and `elements` is an array's memory.
        let load = |offset: usize| from_bits(unsafe { load_once(start.add(offset)) }.into());
        if within == Self::LEN {
            unroll!(on_gpu i < N => loaded[i] = load(lane as usize + i * Warp::LANES));
        } else if within > 0 {
            let lane = lane.min(within - 1);
            let offset = |i| lane + (within - 1 - lane).min((i * Warp::LANES) as u32);
            unroll!(on_gpu i < N => loaded[i] = load(offset(i) as usize));
        }
        loaded
    }
}
