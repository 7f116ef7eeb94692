//! The host back end. The host crate's CPU device supplies a [`runtime::Runtime`].

extern crate std;

pub mod atomic;
mod format;
#[cfg(feature = "kernels")]
pub mod lanes;
pub mod math;
mod print;
pub mod runtime;
#[cfg(feature = "kernels")]
pub mod stream;
pub mod sync;

pub use print::print;

use super::{Access, site};
use crate::element::{from_bits, to_bits};
use crate::{Element, Memory};
use half::{bf16, f16};
use runtime::{POLLS_PER_TURN, Target, current, may_be_watched, watcher, with_context};

/// Whether a loop must be unrolled to keep the arrays that it indexes off the stack.
pub const STACK_IS_SLOW: bool = false;

/// Host builds have no PTX entries.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry {
    ($($anything:tt)*) => {};
}

/// Host builds have no PTX to annotate.
#[doc(hidden)]
#[macro_export]
macro_rules! __annotate {
    ($($anything:tt)*) => {};
}

#[inline]
pub fn thread() -> u32 {
    with_context(|context| context.thread.get())
}

#[inline]
pub fn block() -> u32 {
    with_context(|context| context.block.get())
}

#[inline]
pub fn block_size() -> u32 {
    with_context(|context| context.block_size)
}

/// The block size for a `Thread` that carries one. A kernel here can keep a `Thread` from an
/// earlier launch, so what it carries cannot be trusted.
#[inline]
pub fn block_size_given(_carried: u32) -> u32 {
    block_size()
}

#[inline]
pub fn blocks() -> u32 {
    with_context(|context| context.blocks)
}

#[inline]
pub fn scratch() -> *mut u8 {
    with_context(|context| context.shared)
}

#[inline]
pub fn shared() -> *mut u8 {
    scratch().wrapping_add(crate::barrier::SCRATCH_BYTES)
}

/// Tells the race checker of a plain access.
#[inline(always)]
#[track_caller]
pub fn observe<M: Memory, T>(address: *const T, access: Access) {
    #[cold]
    fn tell(target: Target, access: Access) {
        if let Some(runtime) = watcher(target.is_shared) {
            runtime.access(&target, access);
        }
    }
    if may_be_watched::<M>() {
        tell(Target::of::<M, T>(address), access);
    }
}

/// Lets the block's other threads run now and then, in case this one spins on what it just read.
#[inline]
#[track_caller]
pub fn polled(address: usize, bits: u64) {
    let site = site();
    with_context(|context| {
        if context.reports_polls.get() {
            context.runtime().polled(address, bits);
        }
        context.polls.set(context.polls.get() + 1);
        if context.polls.get() == POLLS_PER_TURN {
            context.runtime().pause(site);
        }
    });
}

/// Tells the scheduler that this thread has ended a spin.
#[inline]
pub fn progressed() {
    with_context(|context| {
        if context.reports_polls.get() {
            context.runtime().progressed();
        }
    });
}

/// A spin in `wait_until`.
pub struct Wait {
    is_watched: bool,
}

impl Wait {
    #[inline]
    pub fn new() -> Self {
        match current() {
            Some(context) if context.watched.waits => context.runtime().set_waiting(true),
            _ => return Self { is_watched: false },
        }
        Self { is_watched: true }
    }

    #[track_caller]
    pub fn turn(&mut self) {
        let site = site();
        with_context(|context| context.runtime().pause(site));
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        if self.is_watched {
            with_context(|context| context.runtime().set_waiting(false));
        }
    }
}

/// # Safety
/// `address` is an aligned word inside a cell in memory `M`.
#[inline]
#[allow(clippy::extra_unused_type_parameters, reason = "the host has one memory")]
pub unsafe fn read<W: Element, M: Memory>(address: *mut W) -> W {
    // SAFETY: the caller's promise.
    from_bits(unsafe { atomic::peek(address) })
}

/// Says which of its elements a thread of a broadcast is at. It costs nothing unless a panic drops it.
pub struct Step(pub u32);

impl Step {
    #[inline(always)]
    pub fn finish(self) {
        core::mem::forget(self);
    }
}

impl Drop for Step {
    #[inline]
    fn drop(&mut self) {
        with_context(|context| context.failed_step.set(Some(self.0)));
    }
}

#[inline]
pub fn widen(index: u32) -> isize {
    index as isize
}

/// Every load of a cell is made once here.
#[inline]
pub fn read_once<W>(_: W) {}

/// # Safety
/// `address` is an aligned word inside a cell in memory `M`.
#[inline]
#[allow(clippy::extra_unused_type_parameters, reason = "the host has one memory")]
pub unsafe fn write<W: Element, M: Memory>(address: *mut W, word: W) {
    // SAFETY: the caller's promise.
    unsafe { atomic::poke(address, to_bits(word)) };
}

// The threads of a block take turns on one core, so plain copies serve for its scratch too.
pub use {load_packed as load_scratch, store_packed as store_scratch};

/// # Safety
/// `address` points to `bytes` readable bytes, at most 16, aligned to their number.
#[inline(always)]
pub unsafe fn load_packed(address: *const u8, bytes: usize) -> [u32; 4] {
    debug_assert!(address.addr().is_multiple_of(bytes), "a GPU would refuse this address");
    let mut words = [0; 4];
    // SAFETY: the caller's promise.
    unsafe { address.copy_to_nonoverlapping(words.as_mut_ptr().cast(), bytes) };
    words
}

/// # Safety
/// `address` points to `bytes` writable bytes, at most 16, aligned to their number.
#[inline(always)]
pub unsafe fn store_packed(address: *mut u8, bytes: usize, words: [u32; 4]) {
    debug_assert!(address.addr().is_multiple_of(bytes), "a GPU would refuse this address");
    // SAFETY: the caller's promise.
    unsafe { address.copy_from_nonoverlapping(words.as_ptr().cast(), bytes) };
}

#[inline]
pub fn f16_to_f32(value: f16) -> f32 {
    value.to_f32()
}

#[inline]
pub fn f32_to_f16(value: f32) -> f16 {
    f16::from_f32(value)
}

#[inline]
pub fn bf16_to_f32(value: bf16) -> f32 {
    value.to_f32()
}

#[inline]
pub fn f32_to_bf16(value: f32) -> bf16 {
    bf16::from_f32(value)
}

#[inline(always)]
pub fn no_hoist(value: u32) -> u32 {
    value
}

/// A thread that polls gives way to the others here in any case.
#[inline(always)]
pub fn nap() {}

/// A launch here starts only after the one before it has ended.
#[inline(always)]
pub fn let_next_start() {}

#[inline(always)]
pub fn await_previous() {}

/// Launches here have no record to keep a ticket in, so the host passes one.
#[inline(always)]
pub fn own_ticket<'a>() -> &'a [crate::Atomic<u32>] {
    &[]
}

#[inline(always)]
pub fn opaque(value: i64) -> i64 {
    value
}

/// The set of scalar types, such as `f32`, in a type's name. It is computed at run time,
/// because `type_name` is not `const` on stable Rust.
pub struct Numbers(fn() -> &'static str);

impl Numbers {
    pub const fn of<T>() -> Self {
        Self(core::any::type_name::<T>)
    }

    pub fn get(&self) -> u64 {
        crate::parameter::numbers_in((self.0)())
    }
}
