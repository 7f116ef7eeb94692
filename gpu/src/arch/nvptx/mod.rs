//! The back end for rustc's own NVPTX target.
//!
//! Instructions relied on: `ld` and `st` in `.global` and `.shared`, `cvt` for the 16-bit floats,
//! and the special registers `%tid`, `%ntid`, `%ctaid` and `%nctaid`.
//!
//! A crate is compiled for sm_90, and the builder makes sm_70's PTX from that. An instruction that
//! sm_70 lacks gives its replacement in `// sm_70:` comments on the next lines. One that has no
//! simple replacement goes behind `cfg(warpwise_sm90)`, and a crate that uses it is compiled twice.
//!
//! Neither LLVM nor `ptxas` can tell which memory a Rust pointer is in, and generic accesses are
//! slow, so every access to a cell names its memory. A "pointer" to shared memory is never
//! dereferenced by Rust: its low 32 bits are the shared address, and a high bit keeps it non-null.

pub mod atomic;
#[cfg(warpwise_checked)]
mod checked;
#[cfg(not(warpwise_checked))]
#[path = "unchecked.rs"]
mod checked;
mod early_start;
#[cfg(feature = "kernels")]
pub mod lanes;
pub mod math;
mod panic;
mod report;
#[cfg(feature = "kernels")]
pub mod stream;
pub mod sync;

pub use checked::{polled, progressed};
pub use early_start::{await_previous, let_next_start};
pub use report::{own_ticket, print};
pub use sync::Wait;

use super::Access;
use crate::barrier::SCRATCH_BYTES;
use crate::element::{from_bits, to_bits};
use crate::launch::{Entry, Packet};
use crate::{Element, Memory};
use core::arch::{asm, global_asm};
use half::{bf16, f16};

/// Whether a loop must be unrolled to keep the arrays that it indexes off the stack.
pub const STACK_IS_SLOW: bool = true;

/// Defines a PTX entry.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_ptx)]
macro_rules! __entry {
    ($symbol:literal, $handle:ty, $generics:ty) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            #[allow(improper_ctypes_definitions, improper_gpu_kernel_arg)]
            unsafe extern "ptx-kernel" fn entry(
                packet: $crate::__private::Packet<
                    <$handle as $crate::__private::Entry<$generics>>::Arguments,
                >,
            ) {
                // SAFETY: the host launches this entry with arguments that it bound.
                unsafe { $crate::__private::run_thread::<$generics, $handle>(&packet) }
            }
        };
    };
}

/// Defines `Entry::annotate`. The builder reads `$options` and the layouts of the parameters, which
/// `$index` counts, from these comments. In `$options`, `{threads}` stands for `$threads`.
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! __annotate {
    ($options:literal, $generics:ty, [$($index:literal)*] $(, $threads:expr)?) => {
        #[inline(always)]
        fn annotate() {
            // SAFETY: they are only comments.
            unsafe {
                ::core::arch::asm!(
                    concat!("// warpwise:", $options),
                    concat!("// warpwise layouts:" $(, " {", $index, "}")*),
                    $(const {
                        let parameter =
                            &<Self as $crate::__private::Entry<$generics>>::PARAMETERS[$index];
                        parameter.layout(parameter.numbers.get()).0
                    },)*
                    $(threads = const $threads,)?
                    options(nomem)
                );
            }
        }
    };
}

global_asm!(
    ".extern .shared .align 16 .b8 warpwise_shared[];",
    ".shared .align 16 .b8 warpwise_scratch[{}];",
    const SCRATCH_BYTES,
);

/// The address of a `.shared` variable, as the module comment describes.
macro_rules! shared_symbol {
    ($name:literal) => {{
        let address: u32;
        // SAFETY: it only takes an address.
        unsafe {
            core::arch::asm!(
                concat!("mov.u32 {}, ", $name, ";"), out(reg32) address, options(pure, nomem)
            );
        }
        core::ptr::with_exposed_provenance_mut::<u8>(address as usize + (1 << 32))
    }};
}
#[allow(unused_imports, reason = "only checked mode needs it")]
use shared_symbol;

macro_rules! special_registers {
    ($($name:ident = $intrinsic:ident;)*) => {$(
        #[inline(always)]
        pub fn $name() -> u32 {
            // SAFETY: it only reads a register.
            unsafe { core::arch::nvptx::$intrinsic() }
        }
    )*};
}

special_registers! {
    thread = _thread_idx_x;
    block = _block_idx_x;
    block_size = _block_dim_x;
    blocks = _grid_dim_x;
}

/// The block size for a `Thread` that carries one. No `Thread` outlives its launch here.
#[inline(always)]
pub fn block_size_given(carried: u32) -> u32 {
    carried
}

/// The whole of one thread.
///
/// # Safety
/// The host bound the packet for this launch, and each thread calls this once.
#[inline(always)]
pub unsafe fn run_thread<G, K: Entry<G>>(packet: &Packet<K::Arguments>) {
    K::annotate();
    report::remember(packet.report);
    if const { !K::IS_ROUTINE } {
        checked::enter();
    }
    // SAFETY: the caller's promise.
    unsafe { K::run(&packet.arguments) };
    if const { !K::IS_ROUTINE } {
        checked::leave();
    }
}

#[inline(always)]
pub fn shared() -> *mut u8 {
    shared_symbol!("warpwise_shared")
}

#[inline(always)]
pub fn scratch() -> *mut u8 {
    shared_symbol!("warpwise_scratch")
}

/// Only the CPU device checks accesses.
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters)]
pub fn observe<M: Memory, T>(_: *const T, _: Access) {}

/// Loads `$bytes` bytes into four words with the instruction that starts `$ld`. A second literal is a
/// comment for the builder.
macro_rules! load {
    ($ld:literal $($note:literal)?, $class:ident, $address:expr, $bytes:expr $(, $option:ident)*) => {{
        let [mut a, mut b, mut c, mut d] = [0_u32; 4];
        macro_rules! one {
            ($type:literal) => {
                asm!(concat!($ld, $type, " {}, [{}];" $(, $note)?), out(reg32) a,
                    in($class) $address, options($($option),*))
            };
        }
        match $bytes {
            1 => one!(".u8"),
            2 => one!(".u16"),
            4 => one!(".b32"),
            8 => asm!(concat!($ld, ".v2.b32 {{{}, {}}}, [{}];" $(, $note)?), out(reg32) a,
                out(reg32) b, in($class) $address, options($($option),*)),
            _ => asm!(concat!($ld, ".v4.b32 {{{}, {}, {}, {}}}, [{}];" $(, $note)?), out(reg32) a,
                out(reg32) b, out(reg32) c, out(reg32) d, in($class) $address,
                options($($option),*)),
        }
        [a, b, c, d]
    }};
}

/// As `load!`, to store `$bytes` bytes from four words.
macro_rules! store {
    ($st:literal $($note:literal)?, $class:ident, $address:expr, $bytes:expr, $words:expr) => {{
        let [a, b, c, d]: [u32; 4] = $words;
        macro_rules! one {
            ($type:literal) => {
                asm!(concat!($st, $type, " [{}], {};" $(, $note)?), in($class) $address, in(reg32) a)
            };
        }
        match $bytes {
            1 => one!(".u8"),
            2 => one!(".u16"),
            4 => one!(".b32"),
            8 => asm!(concat!($st, ".v2.b32 [{}], {{{}, {}}};" $(, $note)?), in($class) $address,
                in(reg32) a, in(reg32) b),
            _ => asm!(concat!($st, ".v4.b32 [{}], {{{}, {}, {}, {}}};" $(, $note)?),
                in($class) $address, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d),
        }
    }};
}

/// The access is relaxed. The builder's `cells.rs` finds it by its comment, and makes it a plain one
/// where that is sound.
///
/// # Safety
/// `address` is an aligned word inside a cell in memory `M`.
#[inline(always)]
pub unsafe fn read<W: Element, M: Memory>(address: *mut W) -> W {
    // SAFETY: the caller's promise.
    let [a, b, c, d] = unsafe {
        if M::SHARED {
            load!("ld.relaxed.cta.shared" " // cell", reg32, address.addr() as u32, const { size_of::<W>() })
        } else {
            load!("ld.relaxed.cta.global" " // cell", reg64, address, const { size_of::<W>() })
        }
    };
    from_bits(u128::from(a) | u128::from(b) << 32 | u128::from(c) << 64 | u128::from(d) << 96)
}

/// The access is as for [`read`].
///
/// # Safety
/// `address` is an aligned word inside a cell in memory `M`.
#[inline(always)]
pub unsafe fn write<W: Element, M: Memory>(address: *mut W, word: W) {
    let bits = to_bits(word);
    let words = [bits as u32, (bits >> 32) as u32, (bits >> 64) as u32, (bits >> 96) as u32];
    // SAFETY: the caller's promise.
    unsafe {
        if M::SHARED {
            let address = address.addr() as u32;
            store!("st.relaxed.cta.shared" " // cell", reg32, address, const { size_of::<W>() }, words);
        } else {
            store!("st.relaxed.cta.global" " // cell", reg64, address, const { size_of::<W>() }, words);
        }
    }
}

/// Keeps the loads of cells that `word` comes from relaxed, so that each is made once.
#[inline(always)]
pub fn read_once<W: Element>(word: W) {
    let bits = to_bits(word);
    // SAFETY: it is only a comment, which the builder takes for a use of the registers.
    unsafe {
        asm!("// {} {}", in(reg64) bits as u64, in(reg64) (bits >> 64) as u64, options(nomem))
    };
}

/// # Safety
/// `address` points to `bytes` readable bytes of global memory, aligned to their number.
#[inline(always)]
pub unsafe fn load_packed(address: *const u8, bytes: usize) -> [u32; 4] {
    // SAFETY: the caller's promise.
    unsafe { load!("ld.global", reg64, address, bytes, readonly, nostack) }
}

/// # Safety
/// `address` points to `bytes` writable bytes of global memory, aligned to their number.
#[inline(always)]
pub unsafe fn store_packed(address: *mut u8, bytes: usize, words: [u32; 4]) {
    // SAFETY: the caller's promise.
    unsafe { store!("st.global", reg64, address, bytes, words) }
}

/// Unlike [`read`], this is a plain load: barriers alone order the scratch. A loop with a relaxed
/// one might be a spin, so `ptxas` has it yield on every turn, which costs a collective 12%.
///
/// # Safety
/// `address` points to `bytes` bytes of the scratch, aligned to their number.
#[inline(always)]
pub unsafe fn load_scratch(address: *const u8, bytes: usize) -> [u32; 4] {
    // SAFETY: the caller's promise.
    unsafe { load!("ld.shared", reg32, address.addr() as u32, bytes) }
}

/// # Safety
/// As for [`load_scratch`].
#[inline(always)]
pub unsafe fn store_scratch(address: *mut u8, bytes: usize, words: [u32; 4]) {
    // SAFETY: the caller's promise.
    unsafe { store!("st.shared", reg32, address.addr() as u32, bytes, words) }
}

macro_rules! cvt {
    ($instruction:literal, $to:ident, $from:ident, $value:expr) => {{
        let converted;
        // SAFETY: it only computes.
        unsafe {
            asm!(concat!($instruction, " {}, {};"), out($to) converted, in($from) $value,
                options(pure, nomem, nostack));
        }
        converted
    }};
}

#[inline(always)]
pub fn f16_to_f32(value: f16) -> f32 {
    cvt!("cvt.f32.f16", reg32, reg16, value.to_bits())
}

#[inline(always)]
pub fn f32_to_f16(value: f32) -> f16 {
    f16::from_bits(cvt!("cvt.rn.f16.f32", reg16, reg32, value))
}

#[inline(always)]
pub fn bf16_to_f32(value: bf16) -> f32 {
    f32::from_bits(u32::from(value.to_bits()) << 16)
}

#[inline(always)]
pub fn f32_to_bf16(value: f32) -> bf16 {
    let bits;
    // SAFETY: it only computes.
    unsafe {
        // sm_70 rounds to even as `bf16::from_f32` does: it adds 0x7fff and the lowest bit that
        // is kept, and then drops 16 bits. A NaN is made quiet instead.
        asm!("cvt.rn.bf16.f32 {to}, {from};",
            "// sm_70: .reg .b32 sum",
            "// sm_70: .reg .pred is_nan",
            "// sm_70: bfe.u32 sum, {from}, 16, 1",
            "// sm_70: add.u32 sum, sum, 0x7fff",
            "// sm_70: add.u32 sum, sum, {from}",
            "// sm_70: setp.nan.f32 is_nan, {from}, {from}",
            "// sm_70: @is_nan or.b32 sum, {from}, 0x400000",
            "// sm_70: shr.u32 sum, sum, 16",
            "// sm_70: cvt.u16.u32 {to}, sum",
            to = out(reg16) bits, from = in(reg32) value, options(pure, nomem, nostack));
    }
    bf16::from_bits(bits)
}

/// Only the CPU device records which of its elements a thread of a broadcast is at.
pub struct Step(#[allow(dead_code)] pub u32);

impl Step {
    #[inline(always)]
    pub fn finish(self) {}
}

/// `index` as 64 bits, hidden from LLVM. It would otherwise undo the narrowing, and give each access in
/// a loop four registers for its address and its step.
#[inline(always)]
pub fn widen(index: u32) -> isize {
    cvt!("cvt.u64.u32", reg64, reg32, index)
}

/// An optimisation barrier. It stops LLVM from hoisting what depends on `value` out of a loop, which
/// LLVM does however many registers that takes.
#[inline(always)]
pub fn no_hoist(mut value: u32) -> u32 {
    // SAFETY: it does nothing.
    unsafe { asm!("// {}", inout(reg32) value, options(nomem, nostack)) };
    value
}

/// `value`, but LLVM cannot see how it was worked out. In an unrolled loop it would otherwise turn
/// a running sum into one offset for each step, and keep them all in registers.
#[inline(always)]
pub fn opaque(mut value: i64) -> i64 {
    // SAFETY: it does nothing.
    unsafe { asm!("// {}", inout(reg64) value, options(pure, nomem, nostack)) };
    value
}

/// The set of scalar types, such as `f32`, in a type's name. Here it is a constant.
pub struct Numbers(u64);

impl Numbers {
    pub const fn of<T>() -> Self {
        Self(const { crate::parameter::numbers_in(core::any::type_name::<T>()) })
    }

    pub const fn get(&self) -> u64 {
        self.0
    }
}

/// Sleeps for a few trips to memory. Polling a word that is not ready slows the store that it waits for.
#[inline(always)]
pub fn nap() {
    // SAFETY: it only delays this thread.
    unsafe { asm!("nanosleep.u32 3000;", options(nostack)) };
}
