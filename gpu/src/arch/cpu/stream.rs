//! Loops over data that is read once, which on the host are ordinary.

use crate::Element;
use crate::element::to_bits;

/// The bits of a value of at most 8 bytes.
///
/// # Safety
/// `address` points to a `T` that nothing writes during the launch.
#[inline(always)]
pub unsafe fn load_once<T: Element>(address: *const T) -> u64 {
    // SAFETY: the caller's promise.
    to_bits(unsafe { address.read() }) as u64
}

/// # Safety
/// `address` points to 16 aligned bytes that nothing writes during the launch.
#[inline(always)]
pub unsafe fn load_vector(address: *const u8) -> [u32; 4] {
    // SAFETY: the caller's promise.
    unsafe { super::load_packed(address, 16) }
}
