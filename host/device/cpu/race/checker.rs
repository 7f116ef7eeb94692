//! One OS thread's part in checking a launch.
//!
//! It runs for every access of an unoptimised build, where each call is costly. So its usual paths, and
//! those of what it calls, are `#[inline(always)]`, and use `match` in place of closures and iterators.

use super::arena::Batch;
use super::event::{Event, Kind, PLAIN, SiteNumber, TABLE_LOAD};
use super::global::{self, Locked, Page};
use super::history::{Entry, History};
use super::judge::Judge;
use super::memo::Memo;
use super::races::Races;
use super::report::{self, Finding};
use super::sequences::Sequence;
use super::shared::SharedShadow;
use std::ops::Range;
use std::sync::atomic::{Ordering, fence};
use warpwise_gpu::__private::runtime::{Access, AtomicOperation, Mode, Order, Reach, Site, Target};

#[inline(always)]
fn acquires(order: Order) -> bool {
    matches!(order, Order::Acquire | Order::AcqRel | Order::SeqCst)
}

#[inline(always)]
fn releases(order: Order) -> bool {
    matches!(order, Order::Release | Order::AcqRel | Order::SeqCst)
}

pub struct Checker<'a> {
    judge: Judge<'a>,
    shared: SharedShadow,
    /// The address of the block's shared memory.
    shared_start: usize,
    pages: Memo<&'a Page>,
    sites: Memo<SiteNumber>,
    histories: Batch<'a, Locked<History>>,
}

/// An atomic operation of the running block.
struct Atomic<'t> {
    thread: u32,
    target: &'t Target,
    site: SiteNumber,
    operation: AtomicOperation,
    mode: Mode,
}

impl<'a> Checker<'a> {
    pub fn new(races: &'a Races<'a>, shared_start: usize) -> Self {
        let (judge, shared) = (Judge::new(races), SharedShadow::default());
        let histories = Batch::new(&races.shadow.histories);
        Self { judge, shared, shared_start, pages: Memo::new(), sites: Memo::new(), histories }
    }

    pub fn start_block(&mut self, block: u32) {
        self.judge.clock.start_block(block);
        self.judge.tables.start_block();
        self.shared.start_block();
    }

    pub fn sync_warp(&mut self, lanes: Range<u32>) {
        self.judge.clock.sync_warp(lanes);
    }

    /// Call it after any grid sync that the block sync is part of.
    pub fn sync_block(&mut self, threads: u32) {
        self.judge.clock.sync_block(threads, self.judge.races.grid_synced());
    }

    pub fn set_waiting(&mut self, thread: u32, is_waiting: bool) {
        self.judge.tables.set_waiting(thread, is_waiting);
    }

    pub fn fence(&mut self, thread: u32, Mode { order, reach }: Mode) {
        self.judge.note_order(thread, acquires(order), releases(order));
        if acquires(order) {
            self.judge.clock.acquire_fence(thread, reach);
            self.judge.tables.acquire_fence(thread);
        }
        if releases(order) {
            self.judge.clock.release_fence(thread, reach);
        }
    }

    /// What the last access revealed. The caller must take it.
    #[inline(always)]
    pub fn findings(&mut self) -> &mut Option<Vec<Finding>> {
        &mut self.judge.findings
    }

    /// Gives the warnings that had to wait for the last block.
    pub fn finish(&self) {
        let Judge { races, tables, clock, .. } = &self.judge;
        tables.warnings().for_each(|pair| races.unsynced_table(pair).warn(races.kernel));
        if clock.has_guessed {
            report::warn_incomplete(races.kernel);
        }
    }

    #[inline(always)]
    fn site(&mut self, site: Site) -> SiteNumber {
        let key = &raw const *site as usize;
        match self.sites.recent(key) {
            Some(number) => number,
            None => self.sites.get(key, || self.judge.races.number_of(site)),
        }
    }

    /// The page of a global cell, and its index there.
    #[inline(always)]
    fn page(&mut self, target: &Target) -> (&'a Page, usize) {
        let (key, index) = global::place(target.address, target.align_bits);
        match self.pages.recent(key) {
            Some(page) => (page, index),
            None => (self.pages.get(key, || self.judge.races.shadow.page(key)), index),
        }
    }

    #[inline(always)]
    pub fn access(&mut self, thread: u32, target: &Target, access: Access) {
        let reads = matches!(access, Access::Read);
        let (kind, site) = (if reads { Kind::Read } else { Kind::Write }, self.site(target.site));
        let entry = entry(&mut self.judge, thread, target, kind, site);
        if !target.is_shared {
            let (page, index) = self.page(target);
            return page.add(index, &entry, &mut self.judge, &mut self.histories);
        }
        match self.shared.cell(target.address - self.shared_start, reads) {
            Some(cell) => cell.history.add(&entry, &mut self.judge),
            None => self.judge.add(Finding::unwritten(target.site)),
        }
    }

    /// Calls `operate`, which performs the operation and returns whether it wrote.
    #[inline(always)]
    pub fn atomic(
        &mut self,
        thread: u32,
        target: &Target,
        (operation, mode): (AtomicOperation, Mode),
        operate: &mut dyn FnMut() -> bool,
    ) {
        let atomic = Atomic { thread, target, site: self.site(target.site), operation, mode };
        self.judge.note_order(thread, acquires(mode.order), releases(mode.order));
        match target.is_shared {
            true => self.shared_atomic(&atomic, operate()),
            false => self.global_atomic(&atomic, operate),
        }
    }

    /// The access itself comes after what it acquires, and is part of what it releases.
    #[inline(always)]
    fn shared_atomic(&mut self, atomic: &Atomic, wrote: bool) {
        let (judge, &Atomic { thread, target, site, operation, mode }) = (&mut self.judge, atomic);
        let reads = !matches!(operation, AtomicOperation::Store);
        let Some(cell) = self.shared.cell(target.address - self.shared_start, reads) else {
            return judge.add(Finding::unwritten(target.site));
        };
        atomic.receive(judge, &cell.sequence);
        let orders = !matches!(mode.order, Order::Relaxed) || wrote && atomic.may_release(judge);
        let kind = judge.tables.kind((thread, site, target.address), operation, orders);
        let entry = entry(judge, thread, target, kind, site);
        if entry.event.is(TABLE_LOAD) && cell.history.ends_in(entry.event) {
            judge.tables.note_poll(site);
        }
        cell.history.add(&entry, judge);
        if wrote {
            atomic.pass_on(judge, &mut cell.sequence);
        }
    }

    /// As [`shared_atomic`](Self::shared_atomic). The cell's release sequence is locked meanwhile, so a read
    /// gets just the releases behind the value that it sees. Relaxed operations take no lock until the
    /// page has sequences.
    #[inline(always)]
    fn global_atomic(&mut self, atomic: &Atomic, operate: &mut dyn FnMut() -> bool) {
        let (page, index) = self.page(atomic.target);
        let (judge, histories) = (&mut self.judge, &mut self.histories);
        if !acquires(atomic.mode.order) && !atomic.may_release(judge) && !page.has_sequences() {
            let wrote = operate();
            fence(Ordering::Acquire);
            if !page.has_sequences() {
                return page.add(index, &atomic.global_entry(judge, wrote), judge, histories);
            }
            // Another OS thread has just started them, and this may have read its release. A read is made
            // again below. A write cannot be, so it gets the sequence as that is a moment later.
            if wrote {
                atomic.receive(judge, &page.sequence(index).0.lock());
                return page.add(index, &atomic.global_entry(judge, wrote), judge, histories);
            }
        }
        let sequence: &mut Sequence = &mut page.sequence(index).0.lock();
        // A thread that sees this operation's value must see that the page has sequences.
        fence(Ordering::Release);
        let wrote = operate();
        atomic.receive(judge, sequence);
        page.add(index, &atomic.global_entry(judge, wrote), judge, histories);
        if wrote {
            atomic.pass_on(judge, sequence);
        }
    }
}

#[inline(always)]
fn entry<'t>(
    judge: &mut Judge,
    thread: u32,
    target: &'t Target,
    kind: Kind,
    site: SiteNumber,
) -> Entry<'t> {
    let clock = &mut judge.clock;
    let event = Event::new(clock.ticks.now, thread, kind, site);
    clock.accesses += 1;
    Entry {
        target,
        event,
        rivals: kind.rivals(),
        block: clock.ticks.block,
        settled: if target.is_shared { clock.block_synced } else { clock.grid_synced },
        is_needed: judge.races.is_strict || target.is_shared && event.is(PLAIN),
    }
}

impl Atomic<'_> {
    #[inline(always)]
    fn may_release(&self, judge: &Judge) -> bool {
        !matches!(self.operation, AtomicOperation::Load)
            && (releases(self.mode.order) || !judge.clock.fenced(self.thread).is_none())
    }

    #[inline(always)]
    fn global_entry(&self, judge: &mut Judge, wrote: bool) -> Entry<'_> {
        let kind = match (self.mode.reach, wrote) {
            (Reach::Block, true) => Kind::BlockStore,
            (Reach::Block, false) => Kind::BlockLoad,
            (_, true) => Kind::Store,
            (_, false) => Kind::Load,
        };
        entry(judge, self.thread, self.target, kind, self.site)
    }

    #[inline(always)]
    fn receive(&self, Judge { clock, .. }: &mut Judge, sequence: &Sequence) {
        if sequence.is_empty() {
            return;
        }
        let visible = sequence.read(clock.ticks.block).within(self.mode.reach);
        match self.operation {
            AtomicOperation::Store => {}
            _ if acquires(self.mode.order) => clock.acquire(self.thread, visible),
            // On a GPU it is a `red`, which no fence can acquire through.
            AtomicOperation::Update => {}
            _ => clock.see(self.thread, visible),
        }
    }

    #[inline(always)]
    fn pass_on(&self, Judge { clock, .. }: &mut Judge, sequence: &mut Sequence) {
        let Mode { order, reach } = self.mode;
        let visible = match releases(order) {
            true => clock.release(self.thread, reach),
            false => clock.fenced(self.thread),
        };
        let is_store = matches!(self.operation, AtomicOperation::Store);
        if is_store || !visible.is_none() {
            sequence.write(clock, self.thread, is_store, visible.within(reach));
        }
    }
}
