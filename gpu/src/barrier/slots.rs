//! The scratch as raking sees it: values of 4 or 8 bytes, which move 16 bytes at a time.

use super::scratch::{self, HALF_BYTES};
use crate::arch::{self, Access};
use crate::packed::Packed;
use crate::unroll::unroll;
use crate::{Element, Shared};
use bytemuck::Zeroable;

/// The slots that each lane takes.
pub const RUN: u32 = 8;
pub const SLOTS: u32 = RUN * 32;

pub type Run<T> = [T; RUN as usize];

/// A gap follows each row of the banks, so that the runs of a warp start in different ones.
const ROW_BYTES: u32 = 128;
const GAP_BYTES: u32 = 16;
const TOTALS_AT: u32 = 8 * SLOTS / ROW_BYTES * (ROW_BYTES + GAP_BYTES);

/// One half of the scratch: [`SLOTS`] slots, then a total for each run.
#[derive(Clone, Copy)]
pub struct Slots<T>(*mut T);

/// `N` neighbouring values in the scratch, aligned to their size or to 16 bytes.
pub struct Span<T, const N: usize>(*mut T);

impl<T: Element> Slots<T> {
    const BYTES: u32 = size_of::<T>() as u32;

    /// `before` and `between`, if `T` has a size that suits.
    #[inline(always)]
    pub fn halves() -> Option<[Self; 2]> {
        const { assert!(TOTALS_AT + 8 * SLOTS / RUN <= HALF_BYTES as u32) };
        matches!(Self::BYTES, 4 | 8).then(|| [Self(scratch::half(0)), Self(scratch::half(1))])
    }

    /// Span number `index`, counting in spans of `N` slots.
    ///
    /// # Safety
    /// It lies among the [`SLOTS`] slots, and `N` is 1 or [`RUN`].
    #[inline(always)]
    pub unsafe fn span<const N: usize>(self, index: u32) -> Span<T, N> {
        let bytes = N as u32 * Self::BYTES.clamp(4, 8);
        let offset = index * bytes + index / (ROW_BYTES / bytes) * GAP_BYTES;
        Span(self.0.wrapping_byte_add(offset as usize))
    }

    /// # Safety
    /// `run` is below 32.
    #[inline(always)]
    pub unsafe fn total(self, run: u32) -> Span<T, 1> {
        Span(self.0.wrapping_byte_add((TOTALS_AT + run * Self::BYTES) as usize))
    }
}

impl<T: Element, const N: usize> Span<T, N> {
    /// The values that one instruction moves.
    const CHUNK: usize = if N == 1 {
        1
    } else if size_of::<T>() == 4 {
        4
    } else {
        2
    };

    /// Only the first `len` need have been set.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, len: u32) -> [T; N] {
        let (mut values, mut chunk) = (<[T; N]>::zeroed(), Packed::default());
        unroll!(i < N => {
            let address = self.0.wrapping_add(i).cast();
            if (i as u32) < len {
                arch::observe::<Shared, T>(self.0.wrapping_add(i), Access::Read);
            }
            if i.is_multiple_of(Self::CHUNK) {
                // SAFETY: the chunk is in the scratch, and aligned to its size.
                chunk.0 = unsafe { arch::load_scratch(address, Self::CHUNK * size_of::<T>()) };
            }
            values[i] = chunk.get(i % Self::CHUNK);
        });
        values
    }

    #[inline(always)]
    #[track_caller]
    pub fn set(self, values: [T; N]) {
        let mut chunk = Packed::default();
        unroll!(i < N => {
            arch::observe::<Shared, T>(self.0.wrapping_add(i), Access::Write);
            chunk.put(i % Self::CHUNK, values[i]);
            if (i + 1).is_multiple_of(Self::CHUNK) {
                let address = self.0.wrapping_add(i + 1).wrapping_sub(Self::CHUNK).cast();
                // SAFETY: the chunk is in the scratch, and aligned to its size.
                unsafe { arch::store_scratch(address, Self::CHUNK * size_of::<T>(), chunk.0) };
            }
        });
    }
}
