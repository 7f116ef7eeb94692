//! What each release has made visible, as a graph that is searched on demand.
//!
//! A vector clock for each thread would take quadratic time and memory. Here a release, or the union of
//! two nodes, is one new node. An event happens before a node if the node or an ancestor is a release
//! that *covers* it: one by its own thread, or by a thread that had synced with it since.
//!
//! The [`chains`](super::chains) answer most questions without it. The rest need a [`search`](super::search).

use super::arena::{Arena, Batch};
use super::event::Time;
use crate::device::lock;
use hashbrown::HashMap;
use std::ops::Range;
use std::sync::Mutex;

/// The most ticks and nodes of a launch, which take 1 and 1.5 GiB. Where there are releases or acquires,
/// a tick may take 16 bytes more in the [`chains`](super::chains).
pub const MOST_TICKS: usize = 1 << 28;
pub const MOST_NODES: usize = 1 << 25;
/// An OS thread counts its nodes against the limit this many at a time.
const NODES_AT_ONCE: usize = 1024;

/// The address of a node in the launch's arena. [`NOTHING`] has no node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(usize);
pub const NOTHING: NodeId = NodeId(0);

#[derive(Clone, Copy)]
pub struct Release {
    pub thread: u32,
    /// The tick that it ends.
    pub time: Time,
    /// The times of its warp's last sync and its block's.
    pub warp_synced: Time,
    pub block_synced: Time,
}

/// A node never changes, so reading it needs no lock.
pub struct Node {
    pub parents: [NodeId; 2],
    /// Neither it nor an ancestor covers an event after this time.
    pub latest: Time,
    pub release: Option<Release>,
}

impl NodeId {
    #[inline(always)]
    pub fn node(&self) -> &Node {
        assert!(self.0 != 0, "`NOTHING` has no node");
        // SAFETY: only `Nodes` makes another id, from the arena of a launch. Ids are kept only by that
        // launch's `Races` and its checkers, and pass between OS threads only under a lock.
        unsafe { &*(self.0 as *const Node) }
    }

    /// The later of `time` and the node's `latest`.
    #[inline(always)]
    fn at_least(self, time: Time) -> Time {
        if !self.is(NOTHING) && self.node().latest > time { self.node().latest } else { time }
    }

    /// As `==`, which is a call in an unoptimised build.
    #[inline(always)]
    pub fn is(self, other: Self) -> bool {
        self.0 == other.0
    }
}

/// The part of the graph that changes, which a launch keeps under a lock.
#[derive(Default)]
pub struct Graph {
    /// The block of each tick.
    blocks: Vec<u32>,
    /// How many nodes have been reserved.
    pub nodes: usize,
    /// More ancestors of a node.
    pub shortcuts: HashMap<NodeId, Vec<NodeId>>,
    /// Set at either limit. From then on, no race is reported.
    pub is_full: bool,
}

impl Graph {
    /// Gives `block` the next `count` ticks. If the graph is full, it gives the last tick again.
    pub fn reserve_ticks(&mut self, block: u32, count: u32) -> Range<Time> {
        let last = self.blocks.len();
        self.is_full |= last + count as usize >= MOST_TICKS;
        if self.is_full {
            return last as Time..last as Time + 1;
        }
        self.blocks.resize(last + count as usize, block);
        last as Time + 1..last as Time + 1 + count
    }

    /// The first tick that no block has.
    pub fn next_tick(&self) -> Time {
        self.blocks.len() as Time + 1
    }

    #[inline(always)]
    pub fn block_of(&self, time: Time) -> u32 {
        self.blocks.as_slice()[time as usize - 1]
    }

    /// How many more nodes the caller may make.
    fn reserve_nodes(&mut self) -> usize {
        self.is_full |= self.nodes == MOST_NODES;
        let count = if self.is_full { 0 } else { NODES_AT_ONCE };
        self.nodes += count;
        count
    }
}

/// One OS thread's way to add nodes. Once the graph is full, it gives [`NOTHING`].
pub struct Nodes<'a> {
    graph: &'a Mutex<Graph>,
    batch: Batch<'a, Node>,
    reserved: usize,
}

impl<'a> Nodes<'a> {
    pub fn new(graph: &'a Mutex<Graph>, arena: &'a Arena<Node>) -> Self {
        Self { graph, batch: Batch::new(arena), reserved: 0 }
    }

    #[inline(always)]
    fn add(&mut self, node: Node) -> NodeId {
        if self.reserved == 0 {
            self.reserved = lock(self.graph).reserve_nodes();
            if self.reserved == 0 {
                return NOTHING;
            }
        }
        self.reserved -= 1;
        NodeId(self.batch.add(node))
    }

    /// `new` and `old` are what the thread has acquired.
    #[inline(always)]
    pub fn release(&mut self, release: Release, new: NodeId, old: NodeId) -> NodeId {
        let latest = old.at_least(new.at_least(release.time));
        self.add(Node { parents: [new, old], latest, release: Some(release) })
    }

    /// A node that includes both.
    #[inline(always)]
    pub fn union(&mut self, old: NodeId, new: NodeId) -> NodeId {
        match (old, new) {
            (NOTHING, only) | (only, NOTHING) => only,
            _ if old.is(new) => old,
            _ => self.add_union(old, new),
        }
    }

    fn add_union(&mut self, old: NodeId, new: NodeId) -> NodeId {
        let latest = old.at_least(new.node().latest);
        self.add(Node { parents: [new, old], latest, release: None })
    }
}
