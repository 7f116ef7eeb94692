//! Loads of data that is read once.
//!
//! Instruction relied on: `ld.global.cs`, whose lines are the first that the caches evict.

use core::arch::asm;

/// The bits of a value of at most 8 bytes.
///
/// # Safety
/// `address` points to a `T` in global memory that nothing writes during the launch.
#[inline(always)]
pub unsafe fn load_once<T>(address: *const T) -> u64 {
    macro_rules! load {
        ($type:literal, $class:ident, $t:ty) => {{
            let value: $t;
            // SAFETY: the caller's promise.
            unsafe {
                asm!(concat!("ld.global.cs", $type, " {}, [{}];"), out($class) value,
                    in(reg64) address, options(readonly, nostack));
            }
            value.into()
        }};
    }
    match const { size_of::<T>() } {
        1 => load!(".u8", reg16, u16),
        2 => load!(".b16", reg16, u16),
        4 => load!(".b32", reg32, u32),
        _ => load!(".b64", reg64, u64),
    }
}
