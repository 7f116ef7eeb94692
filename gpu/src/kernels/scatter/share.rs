//! The elements that a thread takes in one turn.

use crate::arch::stream::load_once;
use crate::element::from_bits;
use crate::{Scalar, Warp};

/// Calls `f` with `0..N` in straight-line code, which keeps the arrays that it indexes in registers.
#[inline(always)]
pub fn unrolled<const N: usize>(mut f: impl FnMut(usize)) {
    const { assert!(N <= 16) };
    macro_rules! steps {
        ($($i:literal)*) => {$(
            if const { $i < N } {
                f($i);
            }
        )*};
    }
    steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
}

/// `N` positions, a warp's width apart, so that neighbouring lanes hold neighbouring elements.
#[derive(Clone, Copy)]
pub struct Share<const N: usize> {
    pub first: usize,
}

impl<const N: usize> Share<N> {
    /// The elements that a warp takes in one turn.
    pub const SPAN: usize = N * Warp::LANES;

    /// How many of the positions are below `len`.
    #[inline(always)]
    pub fn within(self, len: usize) -> u32 {
        (len.saturating_sub(self.first).min(Self::SPAN) as u32).div_ceil(Warp::LANES as u32)
    }

    /// The elements at these positions, and zeros beyond the end.
    #[inline(always)]
    pub fn load<T: Scalar>(self, elements: &[T]) -> [T; N] {
        let (mut loaded, within) = ([T::zeroed(); N], self.within(elements.len()) as usize);
        let first = elements.as_ptr().wrapping_add(self.first);
        // SAFETY: it is called only with `i < within`, and `elements` is an array's memory.
        let load = |i| from_bits(unsafe { load_once(first.add(i * Warp::LANES)) }.into());
        if within == N {
            unrolled::<N>(|i| loaded[i] = load(i));
        } else {
            unrolled::<N>(
                #[inline(always)]
                |i| {
                    if i < within {
                        loaded[i] = load(i);
                    }
                },
            );
        }
        loaded
    }
}
