//! Loads and stores of a thread's tile: the adjacent elements that it alone works on.
//!
//! Nothing here is atomic, so loops over a tile vectorise.

use crate::{Element, Memory};

/// Whether a tile is kept in registers, so that every index into it must be a constant.
pub const IN_REGISTERS: bool = false;

/// # Safety
/// `address` points to an aligned tile in memory `M` that no other thread writes. `pitch` is 16.
#[inline(always)]
pub unsafe fn load<T: Element, M: Memory, const N: usize>(
    address: *mut u8,
    _pitch: usize,
    tile: &mut [T; N],
) {
    prefetch_next::<M>(address, size_of::<[T; N]>());
    // SAFETY: the caller's promise.
    unsafe { address.cast::<[T; N]>().copy_to_nonoverlapping(tile, 1) }
}

/// # Safety
/// As for [`load`], and no other thread reads the tile either.
#[inline(always)]
pub unsafe fn store<T: Element, M: Memory, const N: usize>(
    address: *mut u8,
    _pitch: usize,
    tile: &[T; N],
) {
    prefetch_next::<M>(address, size_of::<[T; N]>());
    // SAFETY: the caller's promise.
    unsafe { address.cast::<[T; N]>().copy_from_nonoverlapping(tile, 1) }
}

/// Prefetches the next tile. The hardware prefetcher loses track of an array that is accessed one
/// tile at a time.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch_next<M: Memory>(tile: *mut u8, bytes: usize) {
    if !M::SHARED {
        #[cfg(target_arch = "x86_64")]
        for offset in (bytes..2 * bytes).step_by(64) {
            use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            // SAFETY: every x86-64 processor has it, and it accepts any address.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(tile.wrapping_add(offset).cast()) };
        }
    }
}

/// Borrows a tile of shared memory in place, with no copy.
///
/// # Safety
/// As for [`load`], and nothing writes the tile while it is borrowed.
#[inline(always)]
pub unsafe fn borrow<T: Element, const N: usize>(
    address: *mut u8,
    _pitch: usize,
    _buffer: &mut [T; N],
) -> &[T; N] {
    // SAFETY: the caller's promise.
    unsafe { &*address.cast() }
}

/// Whether `sin` and `cos` take their fast path. The CPU makes no such distinction.
#[inline(always)]
pub fn is_small_angle(_: f32) -> bool {
    true
}

/// Runs `work`, which must be inlined, with the widest vectors that this processor has.
#[inline(always)]
pub fn vectorised(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if super::std::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the processor has the feature.
        return unsafe { wide(work) };
    }
    work();
}
