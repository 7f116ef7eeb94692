//! Ending a block's threads after a failure.
//!
//! Each suspended thread is cancelled: it is resumed and made to unwind, so that its destructors
//! run. Those may use barriers, cells and atomics. Nobody will meet an unwinding thread, so a
//! barrier or a spin only gives the others a turn. A thread that is still unwinding after
//! `longest_wait` is leaked with its stack.

use super::super::overflow::RUNNING;
use super::super::{panic, stacks};
use super::{Block, Coroutines};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Instant;

#[derive(Default)]
pub struct Stop {
    /// Once this is set, the only threads that run are unwinding.
    has_begun: Cell<bool>,
    unwinding: RefCell<BTreeSet<u32>>,
}

/// What a cancelled thread unwinds with.
struct Cancelled;

impl Block<'_> {
    #[inline]
    pub(super) fn must_stop(&self) -> bool {
        self.stop.has_begun.get() || self.grid.has_failed()
    }

    fn begin_stopping(&self) {
        self.stop.has_begun.set(true);
        self.started.set(self.order.len());
    }

    #[inline]
    pub(super) fn catching_panics(&self, work: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work))
            && !payload.is::<Cancelled>()
        {
            self.fail_at(panic::last_spot(), panic::message(&*payload));
        }
    }

    /// Whether the running thread is in a destructor, on its way out of a panic or a cancellation.
    /// If so, the block stops.
    #[inline]
    pub(super) fn detect_unwinding(&self) -> bool {
        // `panicking` is about the OS thread, so it tells of this coroutine only the first time.
        if !self.stop.has_begun.get() && std::thread::panicking() {
            self.begin_stopping();
            self.stop.unwinding.borrow_mut().insert(self.context.thread.get());
        }
        self.stop.has_begun.get()
    }

    /// What an unwinding thread does in place of waiting. It returns false for any other.
    #[inline]
    pub(super) fn yield_if_unwinding(&self) -> bool {
        self.check_headroom();
        let is_unwinding = self.detect_unwinding();
        if is_unwinding {
            self.suspend();
        }
        is_unwinding
    }

    #[inline]
    pub(super) fn unwind_if_cancelled(&self) {
        let thread = self.context.thread.get();
        if self.stop.has_begun.get() && self.stop.unwinding.borrow_mut().insert(thread) {
            resume_unwind(Box::new(Cancelled));
        }
    }

    /// Stops a thread whose stack is nearly full, before the scheduler's own code overflows it.
    #[inline]
    pub(super) fn check_headroom(&self) {
        let local = 0_u8;
        let left =
            RUNNING.get().map(|running| (&raw const local).addr().wrapping_sub(running.limit));
        if left.is_some_and(|left| left < stacks::HEADROOM) && !self.detect_unwinding() {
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

    pub(super) fn cancel_suspended(&self, coroutines: &mut Coroutines) {
        if !self.must_stop() {
            return;
        }
        let (start, panicked) = (Instant::now(), self.context.thread.get());
        self.begin_stopping();
        while coroutines.suspended > 0 && cfg!(panic = "unwind") {
            (0..self.context.block_size).for_each(|thread| self.resume(thread, coroutines));
            if start.elapsed() > self.grid.options.longest_wait {
                break;
            }
        }
        coroutines.of_thread.drain(..).for_each(std::mem::forget);
        if !self.grid.has_failed() {
            self.context.thread.set(panicked);
            self.fail_at(
                panic::last_spot(),
                "it panicked, and a destructor then waited in vain".into(),
            );
        }
    }
}
