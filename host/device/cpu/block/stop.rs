//! Ending a block's threads after a failure.
//!
//! Each suspended thread is cancelled: it is resumed and made to unwind, so that its destructors
//! run. Those may use barriers, cells and atomics. No barrier can complete by then, so a barrier
//! or a spin only yields to the other threads. A thread that is still unwinding after
//! `longest_wait` is leaked with its stack.

use super::shared::{Block, Cancelled};
use crate::device::cpu::{panic, stacks};
use std::panic::{AssertUnwindSafe, catch_unwind};

impl Block<'_> {
    #[inline]
    pub(super) fn must_stop(&self) -> bool {
        self.is_stopping.get() || self.grid.has_failed()
    }

    pub(super) fn begin_stopping(&self) {
        self.is_stopping.set(true);
        self.started.set(self.order.len());
    }

    #[inline]
    pub(super) fn catching_panics(&self, work: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work))
            && !payload.is::<Cancelled>()
        {
            self.fail_at(panic::last_location(), panic::message(&*payload));
        }
    }

    /// Whether the running thread is in a destructor, on its way out of a panic or a cancellation.
    /// If so, the block stops.
    #[inline]
    pub(super) fn detect_unwinding(&self) -> bool {
        // All the coroutines share the OS thread's `panicking`, so it identifies only the first.
        if !self.is_stopping.get() && std::thread::panicking() {
            self.begin_stopping();
            self.unwinding.borrow_mut().insert(self.context.thread.get());
        }
        self.is_stopping.get()
    }

    /// If the running thread is unwinding, yields and returns true: the caller must not wait.
    #[inline]
    pub(super) fn yield_if_unwinding(&self) -> bool {
        self.check_headroom();
        let is_unwinding = self.detect_unwinding();
        if is_unwinding {
            self.suspend();
        }
        is_unwinding
    }

    /// Stops a thread whose stack is nearly full, before the scheduler's own code overflows it.
    #[inline(always)]
    pub(super) fn check_headroom(&self) {
        let local = 0_u8;
        let left = (&raw const local as usize).wrapping_sub(self.stack_limit.get());
        if left < stacks::HEADROOM && !self.detect_unwinding() {
            self.report_overflow();
            self.suspend();
        }
    }

    #[cold]
    pub(super) fn report_overflow(&self) {
        let message = format!(
            "it overflowed its stack of {} KiB: it recurses too deeply, or its locals are too large",
            stacks::KERNEL_BYTES >> 10
        );
        self.fail_at(self.grid.definition(), message);
    }
}
