//! [`Block`], which the scheduler and the coroutines share.

use super::state::State;
use crate::device::cpu::diagnose::{self, Status};
use crate::device::cpu::grid::Grid;
use crate::device::cpu::overflow::{RUNNING, Running, Suspended};
use crate::device::cpu::panic::SourceLocation;
use crate::device::cpu::race::Checker;
use crate::device::cpu::spin::SpinDetector;
use crate::error::Details;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{Location, resume_unwind};
use warpwise_gpu::__private::runtime::Context;

/// The block that an OS thread is running. It is reused for each block that the thread claims.
pub struct Block<'a> {
    pub(super) grid: &'a Grid<'a>,
    pub(super) context: Context,
    /// The threads in the order that they start.
    pub(super) order: Vec<Cell<u32>>,
    /// How many of them have started.
    pub(super) started: Cell<usize>,
    /// The running coroutine's [`Running::limit`], which is quicker to read here.
    pub(super) stack_limit: Cell<usize>,
    /// Once this is set, the only threads that run are unwinding.
    pub(super) is_stopping: Cell<bool>,
    /// The threads that have begun to unwind.
    pub(super) unwinding: RefCell<BTreeSet<u32>>,
    pub(super) state: RefCell<State>,
    pub(super) checker: Option<RefCell<Checker<'a>>>,
}

/// The payload that a cancelled thread unwinds with.
pub(super) struct Cancelled;

impl<'a> Block<'a> {
    /// Tells the race checker something, if there is one.
    #[inline]
    pub(super) fn check(&self, tell: impl FnOnce(&mut Checker<'a>)) {
        if let Some(checker) = &self.checker {
            tell(&mut checker.borrow_mut());
        }
    }

    /// Each coroutine calls this when it starts or is resumed.
    #[inline(always)]
    pub(super) fn set_running(&self, running: Running) {
        RUNNING.set(Some(running));
        self.stack_limit.set(running.limit);
    }

    /// Stops the running thread until the scheduler picks it again.
    #[inline(always)]
    pub(super) fn suspend(&self) {
        let running = RUNNING.get().expect("kernels run in coroutines");
        // SAFETY: the yielder is the running coroutine's, and lives on its stack.
        unsafe { &*running.yielder }.suspend(Suspended::Waiting);
        self.set_running(running);
        self.unwind_if_cancelled();
        // The status that a deadlock report must show if this thread never waits again.
        self.state.borrow_mut().status[self.context.thread.get() as usize] = Status::Returned;
    }

    #[inline]
    fn unwind_if_cancelled(&self) {
        let thread = self.context.thread.get();
        if self.is_stopping.get() && self.unwinding.borrow_mut().insert(thread) {
            resume_unwind(Box::new(Cancelled));
        }
    }

    /// The block has made progress, so any spin starts afresh.
    pub(super) fn note_progress(&self) {
        self.state.borrow_mut().spins = SpinDetector::default();
        self.context.reports_polls.set(false);
    }

    /// Fails the launch, in the name of the running thread.
    pub(super) fn fail(&self, site: &Location, message: String) {
        self.fail_at(SourceLocation::of(site), message);
    }

    pub(super) fn fail_at(&self, location: SourceLocation, message: String) {
        let Context { block, thread, failed_step, .. } = &self.context;
        let (block, thread, step) = (block.get(), thread.get(), failed_step.take());
        self.grid.fail(location, Details { block, thread, step, ..Details::default() }, message);
    }

    pub(super) fn report_deadlock(&self) {
        let (thread, site, message) = diagnose::deadlock(&self.state.borrow().status);
        self.context.thread.set(thread);
        self.fail(site, message);
    }
}
