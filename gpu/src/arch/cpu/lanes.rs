//! Moving a thread's own run of elements. Nothing here is atomic, so loops over runs vectorise.

use crate::{Element, Memory};

/// Whether a run lives in registers, which makes every index into it a compile-time matter.
pub const IN_REGISTERS: bool = false;

/// # Safety
/// `address` points to an aligned run in memory `M` that no other thread writes. `gap` is 16.
#[inline(always)]
pub unsafe fn load<T: Element, M: Memory, const N: usize>(
    address: *mut u8,
    _gap: usize,
    run: &mut [T; N],
) {
    prefetch_next::<M>(address, size_of::<[T; N]>());
    // SAFETY: the caller's promise.
    unsafe { address.cast::<[T; N]>().copy_to_nonoverlapping(run, 1) }
}

/// # Safety
/// As for [`load`], and no other thread reads the run either.
#[inline(always)]
pub unsafe fn store<T: Element, M: Memory, const N: usize>(
    address: *mut u8,
    _gap: usize,
    run: &[T; N],
) {
    prefetch_next::<M>(address, size_of::<[T; N]>());
    // SAFETY: the caller's promise.
    unsafe { address.cast::<[T; N]>().copy_from_nonoverlapping(run, 1) }
}

/// The processor's own prefetcher loses an array that is touched one run at a time.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn prefetch_next<M: Memory>(run: *mut u8, bytes: usize) {
    if !M::SHARED {
        #[cfg(target_arch = "x86_64")]
        for offset in (bytes..2 * bytes).step_by(64) {
            use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            // SAFETY: every x86-64 processor has it, and it accepts any address.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(run.wrapping_add(offset).cast()) };
        }
    }
}

/// The run in shared memory, where it is.
///
/// # Safety
/// As for [`load`], and nothing writes the run while it is borrowed.
#[inline(always)]
pub unsafe fn borrow<T: Element, const N: usize>(
    address: *mut u8,
    _gap: usize,
    _spare: &mut [T; N],
) -> &[T; N] {
    // SAFETY: the caller's promise.
    unsafe { &*address.cast() }
}

/// Whether `sin` and `cos` take their short path. Here there is only one.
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
