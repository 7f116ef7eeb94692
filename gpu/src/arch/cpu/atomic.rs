//! Atomics on the host's own, with the GPU's rule for subnormals.

use super::runtime::with_context;
use crate::arch::{Native, Place};
use crate::atomic::order::Order;
use crate::atomic::{Ordering, Scope};
use crate::number::Class;
use crate::{Memory, Scalar};
use core::sync::atomic::Ordering::{self as Host, AcqRel, Acquire, Relaxed, Release, SeqCst};
use portable_atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicU128};

/// The host's ordering for `O`. It also tells the race checker, which counts on nothing else
/// running between this and the operation.
#[inline]
fn ordering<O: Ordering>() -> Host {
    let (host, acquires, releases) = match O::ORDER {
        Order::Relaxed => return Relaxed,
        Order::Acquire => (Acquire, true, false),
        Order::Release => (Release, false, true),
        Order::AcqRel => (AcqRel, true, true),
        Order::SeqCst => (SeqCst, true, true),
    };
    with_context(|context| {
        if context.checks {
            context.runtime().order(acquires, releases);
        }
    });
    host
}

#[allow(clippy::extra_unused_type_parameters, reason = "the host has one scope")]
pub fn fence<S: Scope, O: Ordering>() {
    core::sync::atomic::fence(ordering::<O>());
}

/// Evaluates `$body` with `$cell` as the host atomic of the place's size.
macro_rules! with_cell {
    ($place:ident, $cell:ident => $body:expr) => {
        with_cell!(@ $place, $cell, $body,
            1: AtomicU8, 2: AtomicU16, 4: AtomicU32, 8: AtomicU64, _: AtomicU128)
    };
    (@ $place:ident, $cell:ident, $body:expr, $($size:tt: $atomic:ty),*) => {
        match const { size_of::<T>() } {
            $($size => {
                // SAFETY: a `Place` is an aligned word that is touched only atomically.
                let $cell = unsafe { <$atomic>::from_ptr($place.address.cast()) };
                $body
            })*
        }
    };
}

impl<T, M: Memory, S: Scope, O: Ordering> Place<'_, T, M, S, O> {
    #[inline]
    pub fn load(&self) -> u128 {
        with_cell!(self, cell => cell.load(ordering::<O>()) as _)
    }

    #[inline]
    pub fn store(&self, bits: u128) {
        with_cell!(self, cell => cell.store(bits as _, ordering::<O>()));
    }

    #[inline]
    pub fn swap(&self, bits: u128) -> u128 {
        with_cell!(self, cell => cell.swap(bits as _, ordering::<O>()) as _)
    }

    #[inline]
    pub fn compare_exchange(&self, current: u128, new: u128) -> u128 {
        let success = ordering::<O>();
        let failure = match success {
            Release => Relaxed,
            AcqRel => Acquire,
            same => same,
        };
        with_cell!(self, cell => {
            let (Ok(old) | Err(old)) =
                cell.compare_exchange(current as _, new as _, success, failure);
            old as _
        })
    }

    /// A CAS loop. If `lazy`, it writes nothing when `f` changes nothing.
    #[inline]
    pub fn update(&self, lazy: bool, mut f: impl FnMut(u128) -> u128) -> u128 {
        let mut old: u128 = with_cell!(self, cell => cell.load(Relaxed) as _);
        loop {
            let new = f(old);
            if lazy && new == old {
                return old;
            }
            if M::SHARED && O::ORDER == Order::Relaxed {
                // A block runs on one OS thread, so only `f` itself can have let another in.
                if self.load() == old {
                    self.store(new);
                    return old;
                }
            }
            match self.compare_exchange(old, new) {
                seen if seen == old => return old,
                seen => old = seen,
            }
        }
    }
}

impl<T: Scalar, M: Memory, S: Scope, O: Ordering> Place<'_, T, M, S, O> {
    /// Applies `op` and returns the old bits, or does nothing if a CAS loop would do as well.
    #[inline]
    pub fn native<const FETCH: bool>(&self, op: Native, bits: u128) -> Option<u128> {
        match (op, T::CLASS) {
            (Native::Add, Class::Signed | Class::Unsigned) if !M::SHARED => {
                Some(with_cell!(self, cell => cell.fetch_add(bits as _, ordering::<O>()) as _))
            }
            (Native::Add, Class::F32) if !M::SHARED => {
                let flush = |x: f32| if x.is_subnormal() { 0_f32.copysign(x) } else { x };
                let read = |bits: u128| flush(f32::from_bits(bits as u32));
                Some(self.update(false, |old| flush(read(old) + read(bits)).to_bits().into()))
            }
            _ => None,
        }
    }
}

/// The host has no vector add.
///
/// # Safety
/// None here; the GPU's needs `N` atomic cells in global memory.
pub unsafe fn add_run<T, const N: usize>(_: *mut T, _: [T; N]) -> bool {
    false
}
