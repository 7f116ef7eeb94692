//! Tests the clocks against the definition of happens-before, on random programs.
//!
//! The model keeps the whole set of events that each thread and each release knows.

#![cfg(test)]

use super::atomic::{Atomic, acquires, releases};
use super::clock::{Clock, Orders};
use super::event::{Event, Kind};
use super::sequences::Sequence;
use fastrand::Rng;
use std::collections::BTreeSet;
use std::rc::Rc;
use warpwise_gpu::__private::runtime::{AtomicOperation, Mode, Order, Reach};

/// The threads that act. Two are in each warp.
const THREADS: [u32; 4] = [0, 1, 32, 33];
const ATOMICS: usize = 6;

/// Indices in [`Launch::events`].
type Events = BTreeSet<usize>;

#[derive(Clone)]
struct Release {
    block: u32,
    is_narrow: bool,
    events: Rc<Events>,
}

impl Release {
    fn reaches(&self, block: u32, reach: Reach) -> bool {
        self.block == block || !self.is_narrow && !matches!(reach, Reach::Block)
    }
}

#[derive(Default)]
struct Thread {
    known: Events,
    seen: Vec<Release>,
    fenced: Vec<Release>,
}

impl Thread {
    fn release(&self, block: u32, reach: Reach) -> Release {
        let is_narrow = matches!(reach, Reach::Block);
        Release { block, is_narrow, events: self.known.clone().into() }
    }
}

#[derive(Default)]
struct Cell {
    sequence: Sequence,
    releases: Vec<Release>,
    /// The block and the thread of the last write that passed on any, and what it passed on.
    last: Option<((u32, usize), Vec<Release>)>,
}

struct Block<'a> {
    index: u32,
    clock: Clock<'a>,
    threads: [Thread; THREADS.len()],
}

struct Launch<'a> {
    /// Those that are running. An operation names its thread by its index here and in [`THREADS`].
    blocks: [Block<'a>; 2],
    cells: [Cell; ATOMICS],
    events: Vec<Event>,
}

impl Launch<'_> {
    fn start_block(&mut self, at: usize) {
        let index = self.blocks[0].index.max(self.blocks[1].index) + 1;
        let block = &mut self.blocks[at];
        (block.index, block.threads) = (index, Default::default());
        block.clock.start_block(index);
    }

    fn access(&mut self, (at, me): (usize, usize)) {
        let Block { clock, threads, .. } = &mut self.blocks[at];
        threads[me].known.insert(self.events.len());
        self.events.push(Event::new(clock.ticks.now, THREADS[me], Kind::Write, 0));
    }

    fn sync(&mut self, (at, me): (usize, usize), is_of_warp: bool) {
        let Block { clock, threads, .. } = &mut self.blocks[at];
        let first = THREADS[me] & !31;
        if is_of_warp {
            clock.sync_warp(first..first + 32)
        } else {
            clock.sync_block(64, 0)
        }
        let threads = if is_of_warp { &mut threads[me & !1..][..2] } else { &mut threads[..] };
        let all = Events::from_iter(threads.iter().flat_map(|it| it.known.iter().copied()));
        threads.iter_mut().for_each(|it| it.known = all.clone());
    }

    fn fence(&mut self, (at, me): (usize, usize), Mode { order, reach }: Mode) {
        let Block { index, clock, threads } = &mut self.blocks[at];
        let thread = &mut threads[me];
        if acquires(order) {
            clock.acquire_fence(THREADS[me], reach);
            let seen = thread.seen.iter().filter(|it| it.reaches(*index, reach));
            thread.known.extend(seen.flat_map(|it| it.events.iter()));
        }
        if releases(order) {
            clock.release_fence(THREADS[me], reach);
            thread.fenced.push(thread.release(*index, reach));
        }
    }

    fn atomic(
        &mut self,
        (at, me): (usize, usize),
        cell: usize,
        operation: AtomicOperation,
        mode: Mode,
    ) {
        let Block { index, clock, threads } = &mut self.blocks[at];
        let (thread, cell) = (&mut threads[me], &mut self.cells[cell]);
        let atomic = Atomic { thread: THREADS[me], operation, mode };
        atomic.receive(clock, &cell.sequence);
        let read = cell.releases.iter().filter(|it| it.reaches(*index, mode.reach));
        match operation {
            AtomicOperation::Store => {}
            _ if acquires(mode.order) => thread.known.extend(read.flat_map(|it| it.events.iter())),
            AtomicOperation::Update => {}
            _ => thread.seen.extend(read.cloned()),
        }
        if matches!(operation, AtomicOperation::Load) {
            return;
        }
        atomic.pass_on(clock, &mut cell.sequence);
        let mut passed = thread.fenced.clone();
        passed.extend(releases(mode.order).then(|| thread.release(*index, mode.reach)));
        passed.iter_mut().for_each(|it| it.is_narrow |= matches!(mode.reach, Reach::Block));
        if matches!(operation, AtomicOperation::Store) {
            cell.last.take_if(|(writer, _)| *writer != (*index, me));
            cell.releases = cell.last.iter().flat_map(|(_, last)| last.clone()).collect();
        }
        if !passed.is_empty() {
            cell.releases.extend(passed.iter().cloned());
            cell.last = Some(((*index, me), passed));
        }
    }

    /// Whether the clock finds that `event` happens before the thread, and whether the model does.
    fn ask(&mut self, (at, me): (usize, usize), event: usize) -> (bool, bool) {
        let Block { clock, threads, .. } = &mut self.blocks[at];
        let (earlier, thread) = (self.events[event], THREADS[me]);
        let found = clock.was_handed(earlier, thread)
            || clock.made(earlier) && clock.is_synced(earlier, thread)
            || clock.has_acquired(earlier, thread);
        (found, threads[me].known.contains(&event))
    }

    /// One operation, or a turn at a lock. One in `narrow_odds` has block scope.
    fn step(&mut self, random: &mut Rng, cells: usize, narrow_odds: u32) {
        use AtomicOperation::*;
        let (who, cell) =
            ((random.usize(..2), random.usize(..THREADS.len())), random.usize(..cells));
        let mut scopes = random.fork();
        let mut mode = |order| {
            let reach = if scopes.u32(..narrow_odds) == 0 { Reach::Block } else { Reach::Device };
            Mode { order, reach }
        };
        let order =
            [Order::Relaxed, Order::Acquire, Order::Release, Order::AcqRel][random.usize(..4)];
        let operation = [Load, Store, Exchange, Update, FetchUpdate][random.usize(..5)];
        match random.u32(..43) {
            0 => self.start_block(who.0),
            1..4 => self.sync(who, random.bool()),
            4..10 => self.access(who),
            10..16 => self.fence(who, mode(order)),
            16..28 => self.atomic(who, cell, operation, mode(order)),
            // The store passes on the fence, which came too soon to include what was acquired.
            28..31 => {
                self.fence(who, mode(Order::Release));
                let reader = (who.0, who.1 ^ random.usize(..2));
                self.atomic(reader, cell, Load, mode(Order::Acquire));
                if reader != who {
                    self.sync(who, random.bool());
                }
                self.atomic(who, cell, Store, mode(Order::Relaxed));
            }
            31..38 => {
                let locks = [cell, random.usize(..cells)];
                let locks = &locks[..random.usize(1..=2)];
                locks.iter().for_each(|&it| self.atomic(who, it, Exchange, mode(Order::Acquire)));
                self.access(who);
                locks.iter().for_each(|&it| self.atomic(who, it, Store, mode(Order::Release)));
            }
            _ => {
                self.atomic(who, cell, Exchange, mode(Order::Relaxed));
                self.fence(who, mode(Order::Acquire));
                self.access(who);
                self.fence(who, mode(Order::Release));
                let unlock = if random.bool() { Store } else { Exchange };
                self.atomic(who, cell, unlock, mode(Order::Relaxed));
            }
        }
    }
}

#[test]
fn the_clocks_order_just_what_the_definition_does() {
    let mut answers = [0; 2];
    for seed in 0..3000 {
        let (orders, mut random) = (Orders::default(), Rng::with_seed(seed));
        let block = |_| Block { index: 0, clock: Clock::new(&orders), threads: Default::default() };
        let mut launch =
            Launch { blocks: [0, 1].map(block), cells: Default::default(), events: Vec::new() };
        (0..2).for_each(|at| launch.start_block(at));
        let (cells, narrow_odds) = (random.usize(1..=ATOMICS), [1, 3, 20, 1000][seed as usize % 4]);
        // A question changes the clock's state, so some programs are asked few.
        let questions = random.u32(1..8);
        for step in 0..120 {
            launch.step(&mut random, cells, narrow_odds);
            for _ in 0..if launch.events.is_empty() { 0 } else { random.u32(..=questions) } {
                let who = (random.usize(..2), random.usize(..THREADS.len()));
                let back = random.usize(..launch.events.len());
                let event = launch.events.len() - 1 - random.usize(..=back);
                let (found, expected) = launch.ask(who, event);
                assert_eq!(found, expected, "seed {seed}, step {step}");
                answers[usize::from(found)] += 1;
            }
        }
    }
    assert!(answers.iter().all(|&count| count > 100_000), "{answers:?}");
}
