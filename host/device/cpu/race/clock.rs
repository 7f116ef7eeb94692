//! What happens before each thread of the running block.

use super::arena::Arena;
use super::event::{Event, Time};
use super::graph::{Graph, NOTHING, Node, NodeId, Nodes, Release};
use super::search::Search;
use super::ticks::Ticks;
use crate::device::lock;
use hashbrown::HashSet;
use std::ops::Range;
use std::sync::Mutex;
use warpwise_gpu::__private::runtime::Reach;

/// Deciding every order exactly can take quadratic time. So an OS thread may take this many steps, and
/// [`STEPS_EACH`] more for each access and each node. Past that, it takes accesses to be ordered.
const FREE_STEPS: u64 = 1 << 24;
const STEPS_EACH: u64 = 64;

/// What some releases make visible to the threads of this block, and to any thread.
#[derive(Clone, Copy)]
pub struct Visible {
    pub in_block: NodeId,
    pub everywhere: NodeId,
}

impl Visible {
    pub const NONE: Self = Self { in_block: NOTHING, everywhere: NOTHING };

    #[inline(always)]
    pub fn is_none(self) -> bool {
        matches!(self, Self { in_block: NOTHING, everywhere: NOTHING })
    }

    /// The part that an operation of this scope passes on.
    #[inline(always)]
    pub fn within(self, reach: Reach) -> Self {
        if matches!(reach, Reach::Block) { Self { everywhere: NOTHING, ..self } } else { self }
    }
}

#[derive(Clone, Copy)]
struct Knowledge {
    /// What the thread has acquired, itself or through a sync.
    acquired: NodeId,
    /// What its relaxed reads have seen, for an acquire fence to take.
    seen: Visible,
    /// What its release fences have made ready for its relaxed writes to pass on.
    fenced: Visible,
}

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Acquired,
    SeenInBlock,
    SeenEverywhere,
}

const IGNORANT: Knowledge =
    Knowledge { acquired: NOTHING, seen: Visible::NONE, fenced: Visible::NONE };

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
    has_fenced: bool,
    /// The nodes that each thread has learnt, and for which part of its knowledge. They keep a spin from
    /// growing the graph.
    learnt: HashSet<(u32, Part, NodeId)>,
    search: Search,
    pub accesses: u64,
    steps: u64,
    /// Whether it has taken an order on trust.
    pub has_guessed: bool,
}

impl<'a> Clock<'a> {
    pub fn new(graph: &'a Mutex<Graph>, nodes: &'a Arena<Node>) -> Self {
        Self {
            graph,
            ticks: Ticks::new(graph),
            nodes: Nodes::new(graph, nodes),
            warp_synced: [0; 32],
            block_synced: 0,
            grid_synced: 0,
            threads: Vec::new(),
            has_fenced: false,
            learnt: HashSet::new(),
            search: Search::default(),
            accesses: 0,
            steps: 0,
            has_guessed: false,
        }
    }

    pub fn start_block(&mut self, block: u32) {
        self.threads.clear();
        self.learnt.clear();
        (self.block_synced, self.has_fenced) = (self.ticks.start_block(block), false);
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
    }

    /// Gives each of these threads what any of them has acquired.
    fn pool_knowledge(&mut self, threads: Range<u32>) {
        if self.threads.is_empty() {
            return;
        }
        let known = self.threads.iter().take(threads.end as usize).skip(threads.start as usize);
        let mut nodes = Vec::from_iter(known.map(|it| it.acquired).filter(|id| *id != NOTHING));
        nodes.sort_unstable();
        nodes.dedup();
        if let Some(all) = nodes.into_iter().reduce(|all, node| self.nodes.union(all, node)) {
            threads.for_each(|thread| self.knowledge(thread).acquired = all);
        }
    }

    #[inline(always)]
    fn knowledge(&mut self, thread: u32) -> &mut Knowledge {
        if self.threads.len() <= thread as usize {
            self.threads.resize((thread as usize + 1).next_multiple_of(32), IGNORANT);
        }
        &mut self.threads.as_mut_slice()[thread as usize]
    }

    /// As [`Nodes::union`], for a thread that may be polling, and so may have `new` already.
    #[inline(always)]
    fn learn(&mut self, thread: u32, part: Part, [old, new]: [NodeId; 2]) -> NodeId {
        match (old, new) {
            (NOTHING, only) | (only, NOTHING) => only,
            _ if old == new || !self.learnt.insert((thread, part, new)) => old,
            _ => self.nodes.union(old, new),
        }
    }

    pub fn acquire(&mut self, thread: u32, visible: Visible) {
        if !visible.is_none() {
            let old = self.knowledge(thread).acquired;
            let mut all = self.learn(thread, Part::Acquired, [old, visible.in_block]);
            if visible.everywhere != visible.in_block {
                all = self.learn(thread, Part::Acquired, [all, visible.everywhere]);
            }
            self.knowledge(thread).acquired = all;
        }
    }

    /// A relaxed read has seen `visible`.
    pub fn see(&mut self, thread: u32, visible: Visible) {
        if !visible.is_none() {
            let Visible { in_block, everywhere } = self.knowledge(thread).seen;
            self.knowledge(thread).seen = Visible {
                in_block: self.learn(thread, Part::SeenInBlock, [in_block, visible.in_block]),
                everywhere: self.learn(
                    thread,
                    Part::SeenEverywhere,
                    [everywhere, visible.everywhere],
                ),
            };
        }
    }

    /// What a release by `thread` makes visible.
    pub fn release(&mut self, thread: u32, reach: Reach) -> Visible {
        let (warp_synced, block_synced) =
            (self.warp_synced[thread as usize / 32], self.block_synced);
        let Knowledge { acquired, fenced, .. } = *self.knowledge(thread);
        let (since, time) = (self.ticks.run.start, self.ticks.now);
        let release = Release { thread, since, time, warp_synced, block_synced };
        let node = self.nodes.release(release, acquired);
        // The release covers events up to `time`, so those that follow it need a new one.
        self.ticks.tick();
        let everywhere = if matches!(reach, Reach::Block) { fenced.everywhere } else { node };
        Visible { in_block: node, everywhere }
    }

    pub fn acquire_fence(&mut self, thread: u32, reach: Reach) {
        let seen = self.knowledge(thread).seen;
        self.acquire(thread, seen.within(reach));
    }

    pub fn release_fence(&mut self, thread: u32, reach: Reach) {
        self.knowledge(thread).fenced = self.release(thread, reach);
        self.has_fenced = true;
    }

    /// What a relaxed write by `thread` passes on.
    #[inline(always)]
    pub fn fenced(&self, thread: u32) -> Visible {
        if self.has_fenced { self.known_to(thread).fenced } else { Visible::NONE }
    }

    #[inline(always)]
    fn known_to(&self, thread: u32) -> &Knowledge {
        match self.threads.as_slice() {
            threads if (thread as usize) < threads.len() => &threads[thread as usize],
            _ => &IGNORANT,
        }
    }

    /// Whether this block made `event`.
    #[inline(always)]
    pub fn made(&self, event: Event) -> bool {
        self.ticks.has(event.time())
    }

    /// Whether `event`, which this block made, is the thread's own or has a sync after it.
    #[inline(always)]
    pub fn is_synced(&self, event: Event, thread: u32) -> bool {
        let (time, other) = (event.time(), event.thread());
        other == thread
            || time < self.block_synced
            || other / 32 == thread / 32 && time < self.warp_synced[thread as usize / 32]
    }

    /// The usual case of [`has_acquired`](Self::has_acquired), which needs no search: `thread` has lately
    /// acquired a release by the thread that made `event`.
    #[inline(always)]
    pub fn was_handed(&self, event: Event, thread: u32) -> bool {
        match self.known_to(thread).acquired {
            NOTHING => false,
            root => root.has_own_release(event, 3),
        }
    }

    /// Whether `thread` has acquired a release that covers `event`.
    pub fn has_acquired(&mut self, event: Event, thread: u32) -> bool {
        let root = self.known_to(thread).acquired;
        let graph = &mut *lock(self.graph);
        if graph.is_full || root != NOTHING && !self.can_afford(0, graph.nodes) {
            self.has_guessed = true;
            return true;
        }
        root != NOTHING && self.search.finds(graph, root, event, &mut self.steps)
    }

    /// Counts these steps, if there are that many left in a graph of so many nodes.
    pub fn can_afford(&mut self, steps: usize, nodes: usize) -> bool {
        let total = self.steps + steps as u64;
        let has_room = total <= FREE_STEPS + STEPS_EACH * (self.accesses + nodes as u64);
        if has_room {
            self.steps = total;
        }
        self.has_guessed |= !has_room;
        has_room
    }
}
