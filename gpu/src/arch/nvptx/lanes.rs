//! Loads and stores of a thread's tile: the adjacent elements that it alone works on.
//!
//! In memory, a tile is 16-byte vectors that lie `pitch` bytes apart.

use crate::packed::Packed;
use crate::{Element, Memory, Shared};

/// Whether a tile is kept in registers, so that every index into it must be a constant.
pub const IN_REGISTERS: bool = true;

/// # Safety
/// `address` points to an aligned tile in memory `M` that no other thread writes.
#[inline(always)]
pub unsafe fn load<T: Element, M: Memory, const N: usize>(
    address: *mut u8,
    pitch: usize,
    tile: &mut [T; N],
) {
    let width = 16 / size_of::<T>();
    for vector in 0..N / width {
        // SAFETY: the caller's promise.
        let bits: u128 =
            unsafe { super::read::<_, M>(address.wrapping_add(vector * pitch).cast()) };
        let packed = Packed([0, 32, 64, 96].map(|shift| (bits >> shift) as u32));
        for item in 0..width {
            tile[vector * width + item] = packed.get(item);
        }
    }
}

/// # Safety
/// As for [`load`], and no other thread reads the tile either.
#[inline(always)]
pub unsafe fn store<T: Element, M: Memory, const N: usize>(
    address: *mut u8,
    pitch: usize,
    tile: &[T; N],
) {
    let width = 16 / size_of::<T>();
    for vector in 0..N / width {
        let mut packed = Packed::default();
        for item in 0..width {
            packed.put(item, tile[vector * width + item]);
        }
        let [a, b, c, d] = packed.0.map(u128::from);
        let bits = a | b << 32 | c << 64 | d << 96;
        // SAFETY: the caller's promise.
        unsafe { super::write::<_, M>(address.wrapping_add(vector * pitch).cast(), bits) };
    }
}

/// Loads a tile of shared memory into `buffer`, and borrows that.
///
/// # Safety
/// As for [`load`].
#[inline(always)]
pub unsafe fn borrow<T: Element, const N: usize>(
    address: *mut u8,
    pitch: usize,
    buffer: &mut [T; N],
) -> &[T; N] {
    // SAFETY: the caller's promise.
    unsafe { load::<T, Shared, N>(address, pitch, buffer) };
    buffer
}

/// Whether `sin` and `cos` take their fast path. This is exactly libdevice's own test, including
/// its `fabs`, so the compiler can remove the slow path wherever it holds.
#[inline(always)]
#[allow(clippy::neg_cmp_op_on_partial_ord)]
pub fn is_small_angle(angle: f32) -> bool {
    unsafe extern "C" {
        #[unsafe(ffi_const)]
        safe fn __nv_fabsf(value: f32) -> f32;
    }
    !(__nv_fabsf(angle) >= 105_615.0)
}

/// Runs `work`. Only the CPU has a choice of vectors.
#[inline(always)]
pub fn vectorised(work: impl FnOnce()) {
    work();
}
