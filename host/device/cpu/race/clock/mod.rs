//! What happens before each thread of the running block. This file keeps that up to date, and
//! [`questions`] reads it.

mod questions;

use super::arena::Arena;
use super::budget::Budget;
use super::chains::{Chains, LinkPage, Place};
use super::event::{Event, Time};
use super::graph::{Graph, NOTHING, Node, NodeId, Nodes, Release};
use super::knowledge::{Knowledge, Visible};
use super::pages::Pages;
use super::scope::OwnReleases;
use super::search::Search;
use super::ticks::Ticks;
use hashbrown::HashSet;
use std::ops::Range;
use std::sync::Mutex;
use warpwise_gpu::__private::runtime::Reach;

/// A thread that makes more unions than this between two releases may be polling several atomics.
const FEW_UNIONS: u32 = 8;

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Acquired,
    SeenNarrow,
    SeenWide,
}

/// What the clocks of one launch share.
#[derive(Default)]
pub struct Orders {
    pub graph: Mutex<Graph>,
    nodes: Arena<Node>,
    links: Pages<LinkPage>,
}

pub struct Clock<'a> {
    graph: &'a Mutex<Graph>,
    pub ticks: Ticks<'a>,
    pub nodes: Nodes<'a>,
    warp_synced: [Time; 32],
    pub block_synced: Time,
    /// A tick that was made while every block waited.
    pub grid_synced: Time,
    /// As far as the last warp that knows anything.
    threads: Vec<Knowledge>,
    /// Whether any of its threads has made a release fence.
    has_fenced: bool,
    /// Whether any has acquired a release.
    has_acquired: bool,
    /// The last event that [`was_handed`](Self::was_handed) found, and to which thread.
    last_handed: (Event, u32),
    /// The last thread to acquire since the last block sync, and the place that it got.
    last_acquire: Option<(u32, Place)>,
    /// The nodes that polling threads have learnt, and for which part of their knowledge. They keep a spin
    /// from growing the graph.
    learnt: HashSet<(u32, Part, NodeId)>,
    own_releases: OwnReleases,
    chains: Chains<'a>,
    search: Search,
    pub budget: Budget,
}

impl<'a> Clock<'a> {
    pub fn new(Orders { graph, nodes, links }: &'a Orders) -> Self {
        Self {
            graph,
            ticks: Ticks::new(graph),
            nodes: Nodes::new(graph, nodes),
            warp_synced: [0; 32],
            block_synced: 0,
            grid_synced: 0,
            threads: Vec::new(),
            has_fenced: false,
            has_acquired: false,
            last_handed: (Event(0), 0),
            last_acquire: None,
            learnt: HashSet::new(),
            own_releases: OwnReleases::default(),
            chains: Chains::new(links),
            search: Search::default(),
            budget: Budget::default(),
        }
    }

    pub fn start_block(&mut self, block: u32) {
        self.threads.clear();
        self.learnt.clear();
        self.own_releases.start_block();
        (self.has_fenced, self.has_acquired) = (false, false);
        (self.last_acquire, self.last_handed) = (None, (Event(0), 0));
        self.block_synced = self.ticks.start_block(block);
    }

    pub fn sync_warp(&mut self, lanes: Range<u32>) {
        self.warp_synced[lanes.start as usize / 32] = self.ticks.tick();
        self.pool_knowledge(lanes);
    }

    /// `grid_synced` is the time of the last grid sync, which this block sync may be part of.
    pub fn sync_block(&mut self, threads: u32, grid_synced: Time) {
        if grid_synced != self.grid_synced {
            self.grid_synced = grid_synced;
            // The rest of the run is earlier than that tick, so accesses in it would count as settled.
            self.ticks.end_run();
        }
        self.block_synced = self.ticks.tick();
        self.pool_knowledge(0..threads);
        self.last_acquire = None;
    }

    /// Gives each of these threads what any of them has acquired.
    fn pool_knowledge(&mut self, threads: Range<u32>) {
        let Some((last, place)) = self.last_acquire else { return };
        let place = if threads.contains(&last) { place } else { Place::NONE };
        self.knowledge(threads.end - 1);
        let threads = &mut self.threads[threads.start as usize..threads.end as usize];
        let (mut nodes, mut before) = (Vec::new(), [NOTHING; 2]);
        for &Knowledge { earlier, newest, .. } in &*threads {
            if !earlier.is(before[0]) || !newest.is(before[1]) {
                before = [earlier, newest];
                nodes.extend(before);
            }
        }
        nodes.sort_unstable();
        nodes.dedup();
        let all = nodes.into_iter().fold(NOTHING, |all, node| self.nodes.union(all, node));
        for known in threads {
            if !known.newest.is(NOTHING) {
                known.pooled = known.newest;
            }
            (known.earlier, known.newest, known.is_unplaced) = (all, NOTHING, false);
            known.places.add(place);
        }
    }

    #[inline(always)]
    fn knowledge(&mut self, thread: u32) -> &mut Knowledge {
        if self.threads.len() <= thread as usize {
            self.threads.resize((thread as usize + 1).next_multiple_of(32), Knowledge::NONE);
        }
        &mut self.threads.as_mut_slice()[thread as usize]
    }

    /// As [`Nodes::union`], for a thread that may be polling, and so may have `new` already.
    #[inline(never)]
    fn learn(&mut self, thread: u32, part: Part, old: NodeId, new: NodeId) -> NodeId {
        if !old.is(NOTHING) && !new.is(NOTHING) && !old.is(new) {
            let unions = &mut self.knowledge(thread).unions;
            if *unions < FEW_UNIONS {
                *unions += 1;
            } else if !self.learnt.insert((thread, part, new)) {
                return old;
            }
        }
        self.nodes.union(old, new)
    }

    /// The part of `visible` that a read or an acquire fence of block scope gets.
    pub fn narrow(&mut self, visible: &mut Visible) {
        if !visible.wide.is(NOTHING) {
            visible.wide = self.own_releases.among(visible.wide, &self.ticks, &mut self.nodes);
        }
        if !visible.place.is_narrow() {
            visible.place = Place::NONE;
        }
    }

    #[inline(always)]
    pub fn acquire(&mut self, thread: u32, visible: &Visible) {
        if visible.is_none() {
            return;
        }
        if !visible.narrow.is(NOTHING) {
            self.acquire_node(thread, visible.narrow, visible.place);
        }
        if !visible.wide.is(NOTHING) {
            self.acquire_node(thread, visible.wide, visible.place);
        }
        (self.has_acquired, self.last_acquire) = (true, Some((thread, visible.place)));
    }

    fn acquire_node(&mut self, thread: u32, node: NodeId, place: Place) {
        let known = self.knowledge(thread);
        let (earlier, newest) = (known.earlier, known.newest);
        known.is_unplaced = false;
        known.places.add(place);
        if node.is(newest) || node.is(known.pooled) {
            return;
        }
        known.newest = node;
        if !newest.is(NOTHING) {
            self.knowledge(thread).earlier = self.learn(thread, Part::Acquired, earlier, newest);
        }
    }

    /// A relaxed read has seen `visible`.
    pub fn see(&mut self, thread: u32, visible: &Visible) {
        let seen = &mut self.knowledge(thread).seen;
        if seen.is_none() {
            *seen = *visible;
            return;
        }
        let Visible { mut narrow, mut wide, .. } = *seen;
        if !visible.narrow.is(NOTHING) {
            narrow = self.learn(thread, Part::SeenNarrow, narrow, visible.narrow);
        }
        wide = self.learn(thread, Part::SeenWide, wide, visible.wide);
        self.knowledge(thread).seen = Visible { narrow, wide, place: visible.place };
    }

    /// What a release by `thread` makes visible.
    pub fn release(&mut self, thread: u32, reach: Reach) -> Visible {
        let release = Release {
            thread,
            time: self.ticks.now,
            warp_synced: self.warp_synced[thread as usize / 32],
            block_synced: self.block_synced,
        };
        // The release covers events up to its time, so those that follow it need a new one.
        self.ticks.tick();
        self.knowledge(thread);
        let known = &mut self.threads.as_mut_slice()[thread as usize];
        let node = self.nodes.release(release, known.newest, known.earlier);
        if !known.newest.is(NOTHING) {
            (known.earlier, known.newest) = (node, NOTHING);
        }
        (known.is_unplaced, known.unions) = (true, 0);
        match reach {
            Reach::Block => Visible { narrow: node, wide: known.fenced.wide, place: Place::NONE },
            _ => Visible { narrow: NOTHING, wide: node, place: Place::NONE },
        }
    }

    pub fn acquire_fence(&mut self, thread: u32, reach: Reach) {
        let known = self.knowledge(thread);
        let mut seen = known.seen;
        match reach {
            Reach::Block => self.narrow(&mut seen),
            _ => known.seen = Visible::NONE,
        }
        self.acquire(thread, &seen);
    }

    pub fn release_fence(&mut self, thread: u32, reach: Reach) {
        self.knowledge(thread).fenced = self.release(thread, reach);
        self.has_fenced = true;
    }

    /// What a relaxed write by `thread` passes on.
    #[inline(always)]
    pub fn fenced(&self, thread: u32) -> &Visible {
        if self.has_fenced {
            &known_to(self.threads.as_slice(), thread).fenced
        } else {
            &Visible::NONE
        }
    }

    /// `thread` writes an atomic that was at `old`, and passes on `new`. This files that release in a chain,
    /// if it can have a place, and gives the atomic's new place.
    #[inline(always)]
    pub fn place_release(
        &mut self,
        thread: u32,
        new: &Visible,
        old: Place,
        is_store: bool,
    ) -> Place {
        if !new.is_none()
            && let known @ Knowledge { is_unplaced: true, .. } =
                &mut self.threads.as_mut_slice()[thread as usize]
            && let is_narrow = !new.narrow.is(NOTHING)
            && let Some(release) = &if is_narrow { &new.narrow } else { &new.wide }.node().release
        {
            known.is_unplaced = false;
            // A store drops the earlier releases, unless its thread has acquired them, as a lock's holder has.
            let keeps_earlier = if is_store { known.places.recall(old) } else { !old.is_none() };
            let goes_on = keeps_earlier && old.is_narrow() == is_narrow;
            let place = if goes_on { old.next() } else { Place::first(release, is_narrow) };
            self.chains.file(release, place);
            return place;
        }
        if is_store { Place::NONE } else { old }
    }
}

#[inline(always)]
fn known_to(threads: &[Knowledge], thread: u32) -> &Knowledge {
    if (thread as usize) < threads.len() { &threads[thread as usize] } else { &Knowledge::NONE }
}
