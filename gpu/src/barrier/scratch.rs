//! The shared memory of block collectives.
//!
//! It has two halves. Every collective writes `before` ahead of its first barrier and `between`
//! ahead of its second, so one may follow another with no third.

use crate::{Element, SharedCell, Warp, arch};

const LARGEST_VALUE: usize = 64;

/// Enough for the largest value from each warp, and for [`Slots`](super::slots::Slots).
pub const HALF_BYTES: usize = 2560;

/// The shared memory of a kernel that uses a block reduce, scan or broadcast.
pub const SCRATCH_BYTES: usize = 2 * HALF_BYTES;

#[inline(always)]
pub fn half<T>(index: usize) -> *mut T {
    arch::scratch().wrapping_add(index * HALF_BYTES).cast()
}

/// A cell for each warp, in each half.
pub struct Scratch<'a, T> {
    pub before: &'a [SharedCell<T>; Warp::LANES],
    pub between: &'a [SharedCell<T>; Warp::LANES],
}

impl<T: Element> Scratch<'_, T> {
    #[inline(always)]
    pub fn get() -> Self {
        const { assert!(Warp::LANES * LARGEST_VALUE <= HALF_BYTES) };
        const {
            assert!(
                size_of::<T>() <= LARGEST_VALUE && align_of::<T>() <= 16,
                "a block collective takes values of at most 64 bytes, aligned to at most 16"
            );
        }
        // SAFETY: each half is shared memory that fits the cells, and only collectives use it.
        unsafe { Self { before: &*half(0), between: &*half(1) } }
    }
}
