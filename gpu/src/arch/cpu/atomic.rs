//! Atomics on the host's own, with the GPU's rule for subnormals.

use super::runtime::{AtomicOperation, Mode, Target, may_be_watched, watcher};
use crate::arch::{Native, Place};
use crate::atomic::order::Order;
use crate::atomic::{Ordering, Scope};
use crate::number::Class;
use crate::{Memory, Scalar};
use core::sync::atomic::Ordering::{self as Host, AcqRel, Acquire, Relaxed, Release, SeqCst};
use portable_atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicU128};

#[inline(always)]
fn ordering<O: Ordering>() -> Host {
    match O::ORDER {
        Order::Relaxed => Relaxed,
        Order::Acquire => Acquire,
        Order::Release => Release,
        Order::AcqRel => AcqRel,
        Order::SeqCst => SeqCst,
    }
}

pub fn fence<S: Scope, O: Ordering>() {
    core::sync::atomic::fence(ordering::<O>());
    // Every checker watches shared memory.
    if let Some(runtime) = watcher(true) {
        runtime.fence(Mode { order: O::ORDER, reach: S::REACH });
    }
}

/// Evaluates `$body` with `$cell` as the host atomic of the size of `T` at `$address`.
macro_rules! with_cell {
    ($address:expr, $cell:ident => $body:expr) => {
        with_cell!(@ $address, $cell, $body,
            1: AtomicU8, 2: AtomicU16, 4: AtomicU32, 8: AtomicU64, _: AtomicU128)
    };
    (@ $address:expr, $cell:ident, $body:expr, $($size:tt: $atomic:ty),*) => {
        match const { size_of::<T>() } {
            $($size => {
                // SAFETY: it is an aligned word that is touched only atomically.
                let $cell = unsafe { <$atomic>::from_ptr($address.cast()) };
                $body
            })*
        }
    };
}

/// A relaxed load that the race checker does not hear of.
///
/// # Safety
/// `address` is an aligned word that is touched only atomically.
#[inline]
pub(super) unsafe fn peek<T>(address: *mut T) -> u128 {
    with_cell!(address, cell => cell.load(Relaxed) as _)
}

/// A relaxed store that the race checker does not hear of.
///
/// # Safety
/// As for [`peek`].
#[inline]
pub(super) unsafe fn poke<T>(address: *mut T, bits: u128) {
    with_cell!(address, cell => cell.store(bits as _, Relaxed));
}

#[cold]
fn watch(
    target: Target,
    operation: AtomicOperation,
    mode: Mode,
    operate: &dyn Fn() -> (u128, bool),
) -> u128 {
    let Some(runtime) = watcher(target.is_shared) else { return operate().0 };
    let mut bits = 0;
    runtime.atomic(&target, operation, mode, &mut || {
        let wrote;
        (bits, wrote) = operate();
        wrote
    });
    bits
}

const fn arithmetic(fetches: bool) -> AtomicOperation {
    if fetches { AtomicOperation::FetchUpdate } else { AtomicOperation::Update }
}

impl<T, M: Memory, S: Scope, O: Ordering> Place<'_, T, M, S, O> {
    /// Runs `operate`, which gives the old bits and whether it wrote. The race checker must learn which
    /// write a read saw, so it makes the call itself.
    #[inline(always)]
    #[track_caller]
    fn run(&self, operation: AtomicOperation, operate: impl Fn() -> (u128, bool)) -> u128 {
        if !may_be_watched::<M>() {
            return operate().0;
        }
        let mode = Mode { order: O::ORDER, reach: S::REACH };
        watch(Target::of::<M, T>(self.address), operation, mode, &move || operate())
    }

    #[inline]
    #[track_caller]
    pub fn load(&self) -> u128 {
        let address = self.address;
        self.run(AtomicOperation::Load, move || {
            (with_cell!(address, cell => cell.load(ordering::<O>()) as _), false)
        })
    }

    #[inline]
    #[track_caller]
    pub fn store(&self, bits: u128) {
        let address = self.address;
        self.run(AtomicOperation::Store, move || {
            with_cell!(address, cell => cell.store(bits as _, ordering::<O>()));
            (0, true)
        });
    }

    #[inline]
    #[track_caller]
    pub fn swap(&self, bits: u128) -> u128 {
        let address = self.address;
        self.run(AtomicOperation::Exchange, move || {
            (with_cell!(address, cell => cell.swap(bits as _, ordering::<O>()) as _), true)
        })
    }

    #[inline]
    #[track_caller]
    pub fn compare_exchange(&self, current: u128, new: u128) -> u128 {
        let address = self.address;
        self.run(AtomicOperation::Exchange, move || Self::exchange(address, current, new))
    }

    #[inline]
    fn exchange(address: *mut T, current: u128, new: u128) -> (u128, bool) {
        let success = ordering::<O>();
        let failure = match success {
            Release => Relaxed,
            AcqRel => Acquire,
            same => same,
        };
        with_cell!(address, cell => {
            // A block runs on one OS thread, so its own memory needs no locked instruction.
            if M::SHARED && O::ORDER == Order::Relaxed {
                let old: u128 = cell.load(Relaxed) as _;
                if old == current {
                    cell.store(new as _, Relaxed);
                }
                return (old, old == current);
            }
            match cell.compare_exchange(current as _, new as _, success, failure) {
                Ok(old) => (old as _, true),
                Err(old) => (old as _, false),
            }
        })
    }

    /// A CAS loop. If `lazy`, it writes nothing when `f` changes nothing. Without `FETCH`, the caller
    /// ignores the result.
    #[inline]
    #[track_caller]
    pub fn update<const FETCH: bool>(&self, lazy: bool, mut f: impl FnMut(u128) -> u128) -> u128 {
        // SAFETY: a `Place` is such a word.
        let (address, mut old) = (self.address, unsafe { peek(self.address) });
        loop {
            let new = f(old);
            let seen = self.run(arithmetic(FETCH), move || {
                if !(lazy && new == old) {
                    return Self::exchange(address, old, new);
                }
                // The checker must know which write this read saw, so it reads again here. It counts as a
                // write, because it would write if the threads ran in another order.
                // SAFETY: as above.
                let now = unsafe { peek(address) };
                (now, now == old)
            });
            if seen == old {
                return old;
            }
            old = seen;
        }
    }
}

impl<T: Scalar, M: Memory, S: Scope, O: Ordering> Place<'_, T, M, S, O> {
    /// Applies `op` and returns the old bits, or does nothing if a CAS loop would do as well.
    #[inline]
    #[track_caller]
    pub fn native<const FETCH: bool>(&self, op: Native, bits: u128) -> Option<u128> {
        let address = self.address;
        match (op, T::CLASS) {
            (Native::Add, Class::Signed | Class::Unsigned) if !M::SHARED => {
                Some(self.run(arithmetic(FETCH), move || {
                    (with_cell!(address, it => it.fetch_add(bits as _, ordering::<O>()) as _), true)
                }))
            }
            (Native::Add, Class::F32) if !M::SHARED => {
                let flush = |x: f32| if x.is_subnormal() { 0_f32.copysign(x) } else { x };
                let read = |bits: u128| flush(f32::from_bits(bits as u32));
                let add = |old| flush(read(old) + read(bits)).to_bits().into();
                Some(self.update::<FETCH>(false, add))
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
