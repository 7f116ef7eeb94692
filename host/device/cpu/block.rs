//! The scheduler of one block.
//!
//! A coroutine runs threads one after another until one has to wait. It then stays with that
//! thread, and a new one takes the rest. So a kernel that never waits runs as a plain loop.

use super::diagnose::{self, Status};
use super::grid::Grid;
use super::panic::{self, spot};
use super::race::Races;
use super::stacks::Stacks;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::ptr::NonNull;
use std::time::Instant;
use warpwise_gpu::__private::runtime::{Access, Context, Runtime, Site};
use warpwise_gpu::__private::{Meeting, SCRATCH_BYTES};

struct Block<'a> {
    grid: &'a Grid<'a>,
    context: Context,
    /// The threads in the order that they start, and how many have.
    order: Vec<Cell<u32>>,
    started: Cell<usize>,
    /// The running coroutine's way back to the scheduler.
    yielder: Cell<*const Yielder<(), ()>>,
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
    /// What each thread had read when it last paused, and when any of that last changed.
    digests: Vec<u64>,
    unchanged_since: Option<Instant>,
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
    let (mut shared, mut stacks) = (vec![0_u128; bytes.div_ceil(16)], Stacks::default());
    let block = Block {
        grid,
        context: Context {
            thread: Cell::new(0),
            block: Cell::new(0),
            block_size: threads as u32,
            blocks: grid.geometry.blocks as u32,
            shared: shared.as_mut_ptr().cast(),
            checks: grid.options.check_races,
            polls: Cell::default(),
            runtime: Cell::new(NonNull::<Block<'static>>::dangling()),
        },
        order: (0..threads as u32).map(Cell::new).collect(),
        started: Cell::new(0),
        yielder: Cell::new(std::ptr::null()),
        state: RefCell::new(State {
            status: vec![Status::Returned; threads],
            ready: VecDeque::new(),
            paused: VecDeque::new(),
            rooms: vec![Room::default(); threads.div_ceil(32) + 1],
            digests: vec![0; threads],
            unchanged_since: None,
            random: None,
        }),
        races: RefCell::new(Races::default()),
    };
    block.context.runtime.set(NonNull::from(&block).cast::<Block<'static>>());

    let mut waiting: Vec<_> = (0..threads).map(|_| None).collect();
    let work = || {
        for index in blocks.into_iter().take_while(|_| !grid.has_failed()) {
            block.reset(index as u32);
            let schedule = AssertUnwindSafe(|| block.schedule(&mut waiting, &mut stacks));
            if let Err(payload) = catch_unwind(schedule) {
                let (spot, message) = panic::describe(&*payload);
                grid.fail(spot, index as u32, block.context.thread.get(), message);
            }
        }
        // After a failure, this unwinds the threads that still wait.
        waiting.clear();
    };
    // SAFETY: `block` and `shared` outlive the call, and neither moves.
    unsafe { block.context.enter(work) };
    if grid.code.cooperative {
        grid.end(block.context.block.get());
    }
}

impl Block<'_> {
    fn reset(&self, index: u32) {
        self.context.block.set(index);
        self.started.set(0);
        let mut state = self.state.borrow_mut();
        state.unchanged_since = None;
        if let Some(seed) = self.grid.options.seed {
            let mut random = fastrand::Rng::with_seed(seed ^ u64::from(index) << 32);
            for last in 1..self.order.len() {
                self.order[last].swap(&self.order[random.usize(..=last)]);
            }
            state.random = Some(random);
        }
        if self.context.checks {
            self.races.borrow_mut().start_block();
        }
    }

    /// Runs the block until it ends or the launch fails. `waiting` holds suspended threads.
    fn schedule(&self, waiting: &mut [Option<Coroutine<(), (), ()>>], stacks: &mut Stacks) {
        let mut suspended = 0;
        while !self.grid.has_failed() {
            let unstarted = self.started.get() < self.order.len();
            let next = self.state.borrow_mut().next(unstarted);
            let mut coroutine = match next {
                Some(thread) => {
                    self.context.thread.set(thread);
                    suspended -= 1;
                    waiting[thread as usize].take().expect("a queued thread is suspended")
                }
                None if unstarted => {
                    let stack = stacks.take().expect("no memory for a thread's stack");
                    // SAFETY: `run` drops every coroutine before this block.
                    unsafe { Coroutine::with_stack_unchecked(stack, |out, ()| self.threads(out)) }
                }
                None if suspended == 0 => return,
                None => return self.report_stall(),
            };
            match coroutine.resume(()) {
                CoroutineResult::Return(()) => stacks.put(coroutine.into_stack()),
                CoroutineResult::Yield(()) => {
                    waiting[self.context.thread.get() as usize] = Some(coroutine);
                    suspended += 1;
                }
            }
        }
    }

    /// A coroutine's work: threads that have not started, for as long as there are any.
    fn threads(&self, yielder: &Yielder<(), ()>) {
        self.yielder.set(yielder);
        while let Some(thread) = self.order.get(self.started.get()) {
            self.started.set(self.started.get() + 1);
            self.context.thread.set(thread.get());
            // SAFETY: the context is entered, and `started` hands out each thread once.
            unsafe { self.grid.run_thread() };
        }
    }

    /// Stops the running thread until the scheduler picks it again.
    fn suspend(&self) {
        let yielder = self.yielder.get();
        // SAFETY: it is the running coroutine's, and lives on that one's stack.
        unsafe { &*yielder }.suspend(());
        self.yielder.set(yielder);
        // If it never waits again, this is what the others must hear.
        self.state.borrow_mut().status[self.context.thread.get() as usize] = Status::Returned;
    }

    /// Fails the launch, in the name of the running thread.
    fn fail(&self, site: &Location, message: String) {
        self.grid.fail(spot(site), self.context.block.get(), self.context.thread.get(), message);
    }

    fn report_stall(&self) {
        let (thread, site, message) = diagnose::stall(&self.state.borrow().status);
        self.context.thread.set(thread);
        self.fail(site, message);
    }

    /// Waits in `room` until all of `members` are there for the same thing.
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
        let (threads, mut state) = (self.context.block_size, self.state.borrow_mut());
        let room = state.rooms.len() - 1;
        state.rooms[room].words[0] += u32::from(vote);
        if state.completes(room, threads as usize, meeting) {
            self.races.borrow_mut().sync_block();
            if meeting == Meeting::GridSync
                && let Err(block) = self.grid.sync()
            {
                self.fail(site, format!("block {block} returned without reaching this grid sync"));
            }
        }
        drop(state);
        self.meet(room, 0..threads, meeting, site)[0]
    }

    fn meet_warp(&self, meeting: Meeting, word: u32, site: Site) -> [u32; 32] {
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

    fn pause(&self, digest: u64, site: Site) {
        self.context.polls.take();
        let (thread, mut state) = (self.context.thread.get(), self.state.borrow_mut());
        state.status[thread as usize] = Status::Spinning(site);
        state.paused.push_back(thread);
        let stuck = if std::mem::replace(&mut state.digests[thread as usize], digest) == digest {
            let since = state.unchanged_since.get_or_insert_with(Instant::now);
            since.elapsed() > self.grid.options.longest_wait
        } else {
            state.unchanged_since = None;
            false
        };
        drop(state);
        if stuck {
            self.report_stall();
            self.context.thread.set(thread);
        }
        self.suspend();
    }

    fn access(&self, offset: usize, access: Access, site: Site) {
        let found = self.races.borrow_mut().access(self.context.thread.get(), offset, access, site);
        if let Err(message) = found {
            self.fail(site, message);
            self.suspend();
        }
    }

    fn order(&self, acquires: bool, releases: bool) {
        self.races.borrow_mut().order(self.context.thread.get(), acquires, releases);
    }
}
