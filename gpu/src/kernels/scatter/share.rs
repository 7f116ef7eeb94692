//! The elements that a thread takes in one turn.

use crate::arch::stream::load_once;
pub use crate::arch::stream::unrolled;
use crate::element::from_bits;
use crate::{Scalar, Warp};

/// `N` positions, a warp's width apart, so that neighbouring lanes hold neighbouring elements.
#[derive(Clone, Copy)]
pub struct Share<const N: usize> {
    /// The first position of the warp.
    pub start: usize,
    pub lane: u32,
}

impl<const N: usize> Share<N> {
    /// The elements that a warp takes in one turn.
    pub const SPAN: u32 = (N * Warp::LANES) as u32;

    /// How many of the warp's positions are below `len`.
    #[inline(always)]
    pub fn within(self, len: usize) -> u32 {
        len.saturating_sub(self.start).min(Self::SPAN as usize) as u32
    }

    /// The elements at these positions. Those beyond the end repeat the last, or are zero.
    #[inline(always)]
    pub fn load<T: Scalar>(self, elements: &[T]) -> [T; N] {
        let (mut loaded, within) = ([T::zeroed(); N], self.within(elements.len()));
        let start = elements.as_ptr().wrapping_add(self.start);
        let lane = self.lane % Warp::LANES as u32;
        // SAFETY: each offset below is under `within`, and `elements` is an array's memory.
        let load = |offset: usize| from_bits(unsafe { load_once(start.add(offset)) }.into());
        if within == Self::SPAN {
            unrolled::<N>(|i| loaded[i] = load(lane as usize + i * Warp::LANES));
        } else if within > 0 {
            let lane = lane.min(within - 1);
            let offset = |i| lane + (within - 1 - lane).min((i * Warp::LANES) as u32);
            unrolled::<N>(|i| loaded[i] = load(offset(i) as usize));
        }
        loaded
    }
}
