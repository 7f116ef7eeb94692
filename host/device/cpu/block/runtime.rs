//! What a kernel calls on the CPU: barriers, warp collectives, and the hooks of the checkers.

use super::shared::Block;
use super::state::{Barrier, State};
use crate::device::cpu::diagnose::Status;
use crate::device::cpu::race::{Checker, Finding};
use crate::device::lock;
use std::ops::Range;
use std::time::Instant;
use warpwise_gpu::__private::Meeting;
use warpwise_gpu::__private::runtime::{Access, AtomicOperation, Mode, Runtime, Site, Target};

impl<'a> Block<'a> {
    /// Waits at `barrier` until all of `members` have arrived for the same `meeting`, and returns
    /// their words.
    #[inline(always)]
    fn arrive_and_wait(
        &self,
        barrier: usize,
        members: Range<u32>,
        meeting: Meeting,
        site: Site,
    ) -> [u32; 32] {
        {
            let State { status, ready, barriers, .. } = &mut *self.state.borrow_mut();
            status[self.context.thread.get() as usize] = Status::Waiting(meeting, site);
            let barrier = &mut barriers[barrier];
            // A thread that came for another meeting is not counted, so the block deadlocks.
            barrier.arrived += u32::from(*barrier.meeting.get_or_insert(meeting) == meeting);
            if barrier.arrived as usize == members.len() {
                *barrier = Barrier { result: barrier.words, ..Barrier::default() };
                ready.extend(members);
            }
        }
        self.suspend();
        self.state.borrow().barriers[barrier].result
    }

    /// Tells the race checker of an access by the running thread, and acts on what it finds.
    #[inline(always)]
    fn check_access(&self, tell: impl FnOnce(&mut Checker<'a>, u32)) {
        self.check_headroom();
        let Some(checker) = &self.checker else { return };
        let mut borrowed = checker.borrow_mut();
        let checker = &mut *borrowed;
        tell(checker, self.context.thread.get());
        if let found @ Some(_) = checker.findings() {
            let findings = found.take().unwrap_or_default();
            drop(borrowed);
            self.report(findings);
        }
    }

    /// A thread that unwinds skips its barriers, so what it seems to race with means nothing.
    #[cold]
    fn report(&self, findings: Vec<Finding>) {
        if self.detect_unwinding() {
            return;
        }
        for finding in findings {
            if finding.is_error {
                self.fail(finding.site, finding.message);
                return self.suspend();
            }
            // After a failure, a grid sync lets the other blocks through.
            if !self.grid.has_failed() {
                finding.warn(self.grid.code.name);
            }
        }
    }
}

impl Runtime for Block<'_> {
    fn meet_block(&self, meeting: Meeting, vote: bool, site: Site) -> u32 {
        if meeting == Meeting::GridSync && !self.grid.code.cooperative {
            self.fail(site, "this `Cooperative` comes from another launch".into());
        }
        if self.yield_if_unwinding() {
            return vote.into();
        }
        let threads = self.context.block_size;
        let mut state = self.state.borrow_mut();
        let barrier = state.barriers.len() - 1;
        state.barriers[barrier].words[0] += u32::from(vote);
        if state.completes(barrier, threads as usize, meeting) {
            if meeting == Meeting::GridSync
                && self.grid.code.cooperative
                && let Err(block) = self.grid.sync()
            {
                self.fail(site, format!("block {block} returned without reaching this grid sync"));
            }
            self.check(|checker| checker.sync_block(threads));
        }
        drop(state);
        self.arrive_and_wait(barrier, 0..threads, meeting, site)[0]
    }

    fn meet_warp(&self, meeting: Meeting, word: u32, site: Site) -> [u32; 32] {
        if self.yield_if_unwinding() {
            return [word; 32];
        }
        let thread = self.context.thread.get();
        let mut state = self.state.borrow_mut();
        let barrier = thread as usize / 32;
        let first = thread & !31;
        let lanes = first..self.context.block_size.min(first + 32);
        state.barriers[barrier].words[thread as usize % 32] = word;
        if meeting == Meeting::WarpSync && state.completes(barrier, lanes.len(), meeting) {
            self.check(|checker| checker.sync_warp(lanes.clone()));
        }
        drop(state);
        self.arrive_and_wait(barrier, lanes, meeting, site)
    }

    fn pause(&self, site: Site) {
        self.context.polls.set(0);
        if self.yield_if_unwinding() {
            return;
        }
        let thread = self.context.thread.get();
        let mut state = self.state.borrow_mut();
        state.status[thread as usize] = Status::Spinning(site);
        state.paused.push_back(thread);
        let stuck = state.spins.pause(Instant::now(), self.grid.options.longest_wait);
        self.context.reports_polls.set(state.spins.is_recording());
        drop(state);
        if stuck {
            self.report_deadlock();
            self.context.thread.set(thread);
        }
        self.suspend();
    }

    fn polled(&self, address: usize, bits: u64) {
        self.check_headroom();
        let spins = &mut self.state.borrow_mut().spins;
        spins.read(address, bits);
        self.context.reports_polls.set(spins.is_recording());
    }

    fn progressed(&self) {
        self.check_headroom();
        self.note_progress();
    }

    fn access(&self, target: &Target, access: Access) {
        self.check_access(|checker, thread| checker.access(thread, target, access));
    }

    fn atomic(
        &self,
        target: &Target,
        operation: AtomicOperation,
        mode: Mode,
        operate: &mut dyn FnMut() -> bool,
    ) {
        self.check_access(|checker, thread| {
            checker.atomic(thread, target, (operation, mode), operate)
        });
    }

    fn fence(&self, mode: Mode) {
        self.check_access(|checker, thread| checker.fence(thread, mode));
    }

    fn set_waiting(&self, is_waiting: bool) {
        self.check_access(|checker, thread| checker.set_waiting(thread, is_waiting));
    }

    fn print(&self, line: &[u8]) {
        self.check_headroom();
        lock(&self.grid.printed).add(line);
    }
}
