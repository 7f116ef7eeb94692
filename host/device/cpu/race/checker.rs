//! One OS thread's part in checking a launch.
//!
//! It runs for every access of an unoptimised build, where each call is costly. So its usual paths, and
//! those of what it calls, are `#[inline(always)]`, and use `match` in place of closures and iterators.

use super::arena::Batch;
use super::atomic::{Atomic, acquires, releases};
use super::event::{Event, Kind, PLAIN, SiteNumber, TABLE_LOAD};
use super::global::{self, Locked, Page};
use super::history::{Entry, History};
use super::judge::Judge;
use super::memo::Memo;
use super::pages::PageFinder;
use super::races::Races;
use super::report::{self, Finding};
use super::sequences::Sequence;
use super::shared::SharedShadow;
use std::ops::Range;
use std::sync::atomic::{Ordering, fence};
use warpwise_gpu::__private::runtime::{Access, AtomicOperation, Mode, Order, Reach, Site, Target};

pub struct Checker<'a> {
    judge: Judge<'a>,
    shared: SharedShadow,
    /// The address of the block's shared memory.
    shared_start: usize,
    pages: PageFinder<'a, Page>,
    sites: Memo<SiteNumber>,
    histories: Batch<'a, Locked<History>>,
}

impl<'a> Checker<'a> {
    pub fn new(races: &'a Races<'a>, shared_start: usize) -> Self {
        let (judge, shared) = (Judge::new(races), SharedShadow::default());
        let histories = Batch::new(&races.shadow.histories);
        let pages = PageFinder::new(&races.shadow.pages);
        Self { judge, shared, shared_start, pages, sites: Memo::new(), histories }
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
        if clock.budget.has_guessed {
            report::warn_incomplete(races.kernel);
        }
    }

    #[inline(always)]
    fn site(&mut self, site: Site) -> SiteNumber {
        let key = &raw const *site as usize;
        match self.sites.peek(key) {
            Some(number) => number,
            None => self.sites.get(key, || self.judge.races.number_of(site)),
        }
    }

    /// The page of a global cell, and its index there.
    #[inline(always)]
    fn page(&mut self, target: &Target) -> (&'a Page, usize) {
        let (key, index) = global::locate(target.address, target.align_bits);
        (self.pages.get(key), index)
    }

    #[inline(always)]
    pub fn access(&mut self, thread: u32, target: &Target, access: Access) {
        let reads = matches!(access, Access::Read);
        let kind = if reads { Kind::Read } else { Kind::Write };
        self.judge.clock.budget.accesses += 1;
        if !target.is_shared {
            let (page, index) = self.page(target);
            return self.add_global(thread, target, kind, page, index);
        }
        let site = self.site(target.site);
        let entry = entry(&self.judge, thread, target, kind, site);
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
        let atomic = Atomic { thread, operation, mode };
        self.judge.note_order(thread, acquires(mode.order), releases(mode.order));
        match target.is_shared {
            true => self.shared_atomic(&atomic, target, operate()),
            false => self.global_atomic(&atomic, target, operate),
        }
    }

    /// The access itself comes after what it acquires, and is part of what it releases.
    #[inline(always)]
    fn shared_atomic(&mut self, atomic: &Atomic, target: &Target, wrote: bool) {
        let &Atomic { thread, operation, mode } = atomic;
        let (site, judge) = (self.site(target.site), &mut self.judge);
        judge.clock.budget.accesses += 1;
        let reads = !matches!(operation, AtomicOperation::Store);
        let Some(cell) = self.shared.cell(target.address - self.shared_start, reads) else {
            return judge.add(Finding::unwritten(target.site));
        };
        atomic.receive(&mut judge.clock, &cell.sequence);
        let orders =
            !matches!(mode.order, Order::Relaxed) || wrote && atomic.may_release(&judge.clock);
        let kind = judge.tables.kind((thread, site, target.address), operation, orders);
        let entry = entry(judge, thread, target, kind, site);
        if entry.event.is(TABLE_LOAD) && cell.history.ends_in(entry.event) {
            judge.tables.note_poll(site);
        }
        cell.history.add(&entry, judge);
        if wrote {
            atomic.pass_on(&mut judge.clock, &mut cell.sequence);
        }
    }

    /// As [`shared_atomic`](Self::shared_atomic). The cell's release sequence is locked meanwhile, so a read
    /// gets just the releases behind the value that it sees. Relaxed operations take no lock until the
    /// page has sequences.
    #[inline(always)]
    fn global_atomic(
        &mut self,
        atomic: &Atomic,
        target: &Target,
        operate: &mut dyn FnMut() -> bool,
    ) {
        let (page, index) = self.page(target);
        if !acquires(atomic.mode.order)
            && !page.has_sequences()
            && !atomic.may_release(&self.judge.clock)
        {
            let wrote = operate();
            fence(Ordering::Acquire);
            if !page.has_sequences() {
                return self.add_global_atomic(atomic, target, wrote, page, index);
            }
            // Another OS thread has just made the page's first release, and this may have read it. A read
            // is simply made again, below. A write cannot be, so it takes the releases that are there now.
            if wrote {
                atomic.receive(&mut self.judge.clock, &page.sequence(index).0.lock());
                return self.add_global_atomic(atomic, target, wrote, page, index);
            }
        }
        let sequence: &mut Sequence = &mut page.sequence(index).0.lock();
        // A thread that sees this operation's value must see that the page has sequences.
        fence(Ordering::Release);
        let wrote = operate();
        atomic.receive(&mut self.judge.clock, sequence);
        self.add_global_atomic(atomic, target, wrote, page, index);
        if wrote {
            atomic.pass_on(&mut self.judge.clock, sequence);
        }
    }

    #[inline(always)]
    fn add_global_atomic(
        &mut self,
        atomic: &Atomic,
        target: &Target,
        wrote: bool,
        page: &Page,
        index: usize,
    ) {
        let kind = match (atomic.mode.reach, wrote) {
            (Reach::Block, true) => Kind::BlockStore,
            (Reach::Block, false) => Kind::BlockLoad,
            (_, true) => Kind::Store,
            (_, false) => Kind::Load,
        };
        let Judge { races, clock, .. } = &mut self.judge;
        clock.budget.accesses += 1;
        if races.is_strict || !page.has_stand_in(index, kind, clock.grid_synced) {
            self.add_global(atomic.thread, target, kind, page, index);
        }
    }

    #[inline]
    fn add_global(&mut self, thread: u32, target: &Target, kind: Kind, page: &Page, index: usize) {
        let site = self.site(target.site);
        let entry = entry(&self.judge, thread, target, kind, site);
        page.add(index, &entry, &mut self.judge, &mut self.histories);
    }
}

#[inline(always)]
fn entry<'t>(
    judge: &Judge,
    thread: u32,
    target: &'t Target,
    kind: Kind,
    site: SiteNumber,
) -> Entry<'t> {
    let clock = &judge.clock;
    let event = Event::new(clock.ticks.now, thread, kind, site);
    Entry {
        target,
        event,
        rivals: kind.rivals(),
        block: clock.ticks.block,
        settled: if target.is_shared { clock.block_synced } else { clock.grid_synced },
        is_needed: judge.races.is_strict || target.is_shared && event.is(PLAIN),
    }
}
