//! Loops over data that is read once.
//!
//! Instructions relied on: `ld.global.cs`, whose lines are the first that the caches evict, and
//! `ld.global.nc.L1::no_allocate`, whose lines take no room in the nearest cache.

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

/// # Safety
/// `address` points to 16 aligned bytes of global memory that nothing writes during the launch.
#[inline(always)]
pub unsafe fn load_vector(address: *const u8) -> [u32; 4] {
    let (a, b, c, d);
    // SAFETY: the caller's promise.
    unsafe {
        // `L1::no_allocate` needs PTX 7.4, and sm_70's code stays at 7.2 for old drivers.
        asm!("ld.global.nc.L1::no_allocate.v4.b32 {{{a}, {b}, {c}, {d}}}, [{at}];",
            "// sm_70: ld.global.cs.v4.b32 {{{a}, {b}, {c}, {d}}}, [{at}]",
            a = out(reg32) a, b = out(reg32) b, c = out(reg32) c, d = out(reg32) d,
            at = in(reg64) address, options(readonly, nostack));
    }
    [a, b, c, d]
}
