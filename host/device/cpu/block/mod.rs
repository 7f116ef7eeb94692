//! The scheduler of one block.
//!
//! A coroutine runs threads one after another until one has to wait. It then stays with that
//! thread, and a new one takes the rest. So a kernel that never waits runs as a plain loop.

mod stop;

use super::diagnose::{self, Status};
use super::grid::Grid;
use super::overflow::{RUNNING, Running, Suspended};
use super::panic::{Spot, spot};
use super::race::Races;
use super::spin::SpinWatch;
use super::stacks::Stacks;
use corosensei::stack::Stack;
use corosensei::{CoroutineResult, Yielder};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;
use std::panic::Location;
use std::ptr::NonNull;
use std::time::Instant;
use warpwise_gpu::__private::runtime::{Access, Context, Runtime, Site};
use warpwise_gpu::__private::{Meeting, SCRATCH_BYTES};

type Coroutine = corosensei::Coroutine<(), Suspended, ()>;

/// What only the scheduler touches.
struct Coroutines {
    /// The coroutine of each thread that is suspended, and how many are.
    of_thread: Vec<Option<Coroutine>>,
    suspended: usize,
    stacks: Stacks,
}

struct Block<'a> {
    grid: &'a Grid<'a>,
    context: Context,
    /// The threads in the order that they start, and how many have.
    order: Vec<Cell<u32>>,
    started: Cell<usize>,
    stop: stop::Stop,
    state: RefCell<State>,
    races: RefCell<Races>,
}

struct State {
    /// Why each thread is not running. It means nothing for one that has not started.
    status: Vec<Status>,
    ready: VecDeque<u32>,
    /// Threads that spin. They run when no other can.
    paused: VecDeque<u32>,
    /// The meeting of each warp, and last that of the block.
    rooms: Vec<Room>,
    spins: SpinWatch,
    random: Option<fastrand::Rng>,
}

#[derive(Clone, Default)]
struct Room {
    meeting: Option<Meeting>,
    arrived: u32,
    /// A word from each lane, or the block's votes in the first.
    words: [u32; 32],
    /// The words of the last meeting. The next cannot end before all have read them.
    result: [u32; 32],
}

/// Runs these blocks of `grid` on this OS thread.
pub fn run(grid: &Grid, blocks: impl IntoIterator<Item = usize>) {
    let (threads, bytes) = (grid.geometry.threads, SCRATCH_BYTES + grid.geometry.shared);
    let mut shared = vec![0_u128; bytes.div_ceil(16)];
    let block = Block {
        grid,
        context: Context {
            thread: Cell::new(0),
            block: Cell::new(0),
            block_size: threads as u32,
            blocks: grid.geometry.blocks as u32,
            shared: shared.as_mut_ptr().cast(),
            checks: grid.options.check_races,
            polls: Cell::new(0),
            reports_polls: Cell::new(false),
            runtime: Cell::new(NonNull::<Block<'static>>::dangling()),
        },
        order: (0..threads as u32).map(Cell::new).collect(),
        started: Cell::new(0),
        stop: stop::Stop::default(),
        state: RefCell::new(State {
            status: vec![Status::Returned; threads],
            ready: VecDeque::new(),
            paused: VecDeque::new(),
            rooms: vec![Room::default(); threads.div_ceil(32) + 1],
            spins: SpinWatch::default(),
            random: None,
        }),
        races: RefCell::new(Races::default()),
    };
    block.context.runtime.set(NonNull::from(&block).cast::<Block<'static>>());

    let of_thread = (0..threads).map(|_| None).collect();
    let mut coroutines = Coroutines { of_thread, suspended: 0, stacks: Stacks::default() };
    let work = || {
        for index in blocks.into_iter().take_while(|_| !block.must_stop()) {
            block.reset(index as u32);
            block.schedule(&mut coroutines);
        }
        block.cancel_suspended(&mut coroutines);
    };
    // SAFETY: `block` and `shared` outlive the call, and neither moves.
    unsafe { block.context.enter(work) };
}

impl Block<'_> {
    fn reset(&self, index: u32) {
        self.context.block.set(index);
        self.started.set(0);
        if let Some(seed) = self.grid.options.seed {
            let mut random = fastrand::Rng::with_seed(seed ^ u64::from(index) << 32);
            for last in 1..self.order.len() {
                self.order[last].swap(&self.order[random.usize(..=last)]);
            }
            self.state.borrow_mut().random = Some(random);
        }
        if self.context.checks {
            self.races.borrow_mut().start_block();
        }
    }

    /// Runs the block until it ends or the launch fails.
    fn schedule(&self, coroutines: &mut Coroutines) {
        while !self.must_stop() {
            let unstarted = self.started.get() < self.order.len();
            let next = self.state.borrow_mut().next(unstarted);
            match next {
                Some(thread) => self.resume(thread, coroutines),
                None if unstarted => self.start_coroutine(coroutines),
                None if coroutines.suspended == 0 => return,
                None => return self.report_stall(),
            }
        }
    }

    #[inline(always)]
    fn start_coroutine(&self, coroutines: &mut Coroutines) {
        let stack = match coroutines.stacks.take() {
            Ok(stack) => stack,
            Err(error) => return self.grid.fail_for_lack_of("stack", &error),
        };
        let limit = stack.limit().get();
        let work = move |yielder: &Yielder<(), Suspended>, ()| {
            RUNNING.set(Some(Running { yielder, limit }));
            self.catching_panics(|| self.run_unstarted());
        };
        // SAFETY: `run` ends or leaks every coroutine before it drops this block.
        self.switch_to(unsafe { Coroutine::with_stack_unchecked(stack, work) }, coroutines);
    }

    /// Runs `thread`, if it is suspended, until it next waits or ends.
    #[inline(always)]
    fn resume(&self, thread: u32, coroutines: &mut Coroutines) {
        if let Some(coroutine) = coroutines.of_thread[thread as usize].take() {
            coroutines.suspended -= 1;
            self.context.thread.set(thread);
            self.switch_to(coroutine, coroutines);
        }
    }

    /// The processor mispredicts every return from a call that a switch happened in. So this and
    /// `suspend` are inlined, with the functions that lead to them.
    #[inline(always)]
    fn switch_to(&self, mut coroutine: Coroutine, coroutines: &mut Coroutines) {
        // There is an outer one if a kernel made this launch.
        let outer = RUNNING.get();
        let result = coroutine.resume(());
        RUNNING.set(outer);
        match result {
            CoroutineResult::Return(()) => {
                coroutines.stacks.put(coroutine.into_stack());
                self.forget_spins();
            }
            CoroutineResult::Yield(Suspended::Waiting) => {
                coroutines.of_thread[self.context.thread.get() as usize] = Some(coroutine);
                coroutines.suspended += 1;
            }
            CoroutineResult::Yield(Suspended::Overflowed) => {
                std::mem::forget(coroutine);
                self.report_overflow();
            }
        }
    }

    /// A coroutine's work: threads that have not started, for as long as there are any.
    fn run_unstarted(&self) {
        while let Some(thread) = self.order.get(self.started.get()) {
            self.started.set(self.started.get() + 1);
            self.context.thread.set(thread.get());
            // SAFETY: the context is entered, and `started` hands out each thread once.
            unsafe { self.grid.run_thread() };
        }
    }

    /// Stops the running thread until the scheduler picks it again.
    #[inline(always)]
    fn suspend(&self) {
        let running = RUNNING.get().expect("kernels run in coroutines");
        // SAFETY: it is the running coroutine's, and lives on that one's stack.
        unsafe { &*running.yielder }.suspend(Suspended::Waiting);
        RUNNING.set(Some(running));
        self.unwind_if_cancelled();
        // If it never waits again, this is what the others must hear.
        self.state.borrow_mut().status[self.context.thread.get() as usize] = Status::Returned;
    }

    /// The block has made progress, so any spin starts afresh.
    fn forget_spins(&self) {
        self.state.borrow_mut().spins = SpinWatch::default();
        self.context.reports_polls.set(false);
    }

    /// Fails the launch, in the name of the running thread.
    fn fail(&self, site: &Location, message: String) {
        self.fail_at(spot(site), message);
    }

    fn fail_at(&self, spot: Spot, message: String) {
        self.grid.fail(spot, self.context.block.get(), self.context.thread.get(), message);
    }

    fn report_stall(&self) {
        let (thread, site, message) = diagnose::stall(&self.state.borrow().status);
        self.context.thread.set(thread);
        self.fail(site, message);
    }

    /// Waits in `room` until all of `members` are there for the same thing.
    #[inline(always)]
    fn meet(&self, room: usize, members: Range<u32>, meeting: Meeting, site: Site) -> [u32; 32] {
        {
            let State { status, ready, rooms, .. } = &mut *self.state.borrow_mut();
            status[self.context.thread.get() as usize] = Status::Waiting(meeting, site);
            let room = &mut rooms[room];
            // A thread that disagrees is never counted, so the block stalls and is reported.
            room.arrived += u32::from(*room.meeting.get_or_insert(meeting) == meeting);
            if room.arrived as usize == members.len() {
                *room = Room { result: room.words, ..Room::default() };
                ready.extend(members);
            }
        }
        self.suspend();
        self.state.borrow().rooms[room].result
    }
}

impl State {
    /// The suspended thread to resume, if it goes before starting another.
    fn next(&mut self, unstarted: bool) -> Option<u32> {
        match &mut self.random {
            Some(random) if !self.ready.is_empty() => {
                self.ready.swap_remove_back(random.usize(..self.ready.len()))
            }
            _ if self.ready.is_empty() && !unstarted => self.paused.pop_front(),
            _ => self.ready.pop_front(),
        }
    }

    /// Whether the running thread is the last to come to this meeting.
    fn completes(&self, room: usize, members: usize, meeting: Meeting) -> bool {
        let room = &self.rooms[room];
        room.arrived as usize + 1 == members && room.meeting.is_none_or(|it| it == meeting)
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
        let (threads, mut state) = (self.context.block_size, self.state.borrow_mut());
        let room = state.rooms.len() - 1;
        state.rooms[room].words[0] += u32::from(vote);
        if state.completes(room, threads as usize, meeting) {
            self.races.borrow_mut().sync_block();
            if meeting == Meeting::GridSync
                && self.grid.code.cooperative
                && let Err(block) = self.grid.sync()
            {
                self.fail(site, format!("block {block} returned without reaching this grid sync"));
            }
        }
        drop(state);
        self.meet(room, 0..threads, meeting, site)[0]
    }

    fn meet_warp(&self, meeting: Meeting, word: u32, site: Site) -> [u32; 32] {
        if self.yield_if_unwinding() {
            return [word; 32];
        }
        let (thread, mut state) = (self.context.thread.get(), self.state.borrow_mut());
        let (room, first) = (thread as usize / 32, thread & !31);
        let lanes = first..self.context.block_size.min(first + 32);
        state.rooms[room].words[thread as usize % 32] = word;
        if meeting == Meeting::WarpSync && state.completes(room, lanes.len(), meeting) {
            self.races.borrow_mut().sync_warp(thread);
        }
        drop(state);
        self.meet(room, lanes, meeting, site)
    }

    fn pause(&self, site: Site) {
        self.context.polls.set(0);
        if self.yield_if_unwinding() {
            return;
        }
        let (thread, mut state) = (self.context.thread.get(), self.state.borrow_mut());
        state.status[thread as usize] = Status::Spinning(site);
        state.paused.push_back(thread);
        let stuck = state.spins.pause(Instant::now(), self.grid.options.longest_wait);
        self.context.reports_polls.set(state.spins.is_watching());
        drop(state);
        if stuck {
            self.report_stall();
            self.context.thread.set(thread);
        }
        self.suspend();
    }

    fn polled(&self, address: usize, bits: u64) {
        self.check_headroom();
        let spins = &mut self.state.borrow_mut().spins;
        spins.read(address, bits);
        self.context.reports_polls.set(spins.is_watching());
    }

    fn progressed(&self) {
        self.check_headroom();
        self.forget_spins();
    }

    fn access(&self, offset: usize, access: Access, site: Site) {
        self.check_headroom();
        let found = self.races.borrow_mut().access(self.context.thread.get(), offset, access, site);
        if let Err(message) = found
            && !self.detect_unwinding()
        {
            self.fail(site, message);
            self.suspend();
        }
    }

    fn order(&self, acquires: bool, releases: bool) {
        self.check_headroom();
        self.races.borrow_mut().order(self.context.thread.get(), acquires, releases);
    }
}
