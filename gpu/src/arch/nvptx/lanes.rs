//! Moving a thread's own run of elements, in parts of 16 bytes that lie `gap` bytes apart.

use crate::packed::Packed;
use crate::{Element, Memory, Shared};

/// Whether a run lives in registers, which makes every index into it a compile-time matter.
pub const IN_REGISTERS: bool = true;

/// # Safety
/// `address` points to an aligned run in memory `M` that no other thread writes.
#[inline(always)]
pub unsafe fn load<T: Element, M: Memory, const N: usize>(
    address: *mut u8,
    gap: usize,
    run: &mut [T; N],
) {
    let lanes = 16 / size_of::<T>();
    for part in 0..N / lanes {
        // SAFETY: the caller's promise.
        let bits: u128 = unsafe { super::read::<_, M>(address.wrapping_add(part * gap).cast()) };
        let packed = Packed([0, 32, 64, 96].map(|shift| (bits >> shift) as u32));
        for lane in 0..lanes {
            run[part * lanes + lane] = packed.get(lane);
        }
    }
}

/// # Safety
/// As for [`load`], and no other thread reads the run either.
#[inline(always)]
pub unsafe fn store<T: Element, M: Memory, const N: usize>(
    address: *mut u8,
    gap: usize,
    run: &[T; N],
) {
    let lanes = 16 / size_of::<T>();
    for part in 0..N / lanes {
        let mut packed = Packed::default();
        for lane in 0..lanes {
            packed.put(lane, run[part * lanes + lane]);
        }
        let [a, b, c, d] = packed.0.map(u128::from);
        let bits = a | b << 32 | c << 64 | d << 96;
        // SAFETY: the caller's promise.
        unsafe { super::write::<_, M>(address.wrapping_add(part * gap).cast(), bits) };
    }
}

/// The run in shared memory, loaded into `spare`.
///
/// # Safety
/// As for [`load`].
#[inline(always)]
pub unsafe fn borrow<T: Element, const N: usize>(
    address: *mut u8,
    gap: usize,
    spare: &mut [T; N],
) -> &[T; N] {
    // SAFETY: the caller's promise.
    unsafe { load::<T, Shared, N>(address, gap, spare) };
    spare
}

/// Whether `sin` and `cos` take their short path. This is libdevice's own test, down to its `fabs`,
/// so that where it holds the compiler drops the long one.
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
