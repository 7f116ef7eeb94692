//! What each release has made visible, as a graph that is searched on demand.
//!
//! A vector clock for each thread would take quadratic time and memory. Here a release, or the union of
//! two nodes, is one new node. An event happens before a node if the node or an ancestor is a release
//! that *covers* it: one by its own thread, or by a thread that had synced with it since.
//!
//! Most searches end within a few nodes, as the last access under a lock is the last holder's. A long one
//! is kept for the next question about the same node, and leaves a shortcut for that node's descendants.

use super::event::{Event, Time};
use hashbrown::{HashMap, HashSet};
use std::collections::{BinaryHeap, VecDeque};

/// The most ticks and nodes of a launch, which take about a gigabyte each.
const MOST_TICKS: usize = 1 << 28;
const MOST_NODES: usize = 1 << 25;
/// A search of more nodes than this leaves a shortcut.
const LONG_SEARCH: u64 = 32;

/// An index in the graph. [`NOTHING`] has no node.
pub type NodeId = u32;
pub const NOTHING: NodeId = NodeId::MAX;

/// The thread that releases, and the times of its warp's last sync and its block's.
#[derive(Clone, Copy)]
pub struct Release {
    pub thread: u32,
    pub warp_synced: Time,
    pub block_synced: Time,
}

struct Node {
    parents: [NodeId; 2],
    /// The time of its release, or else of the latest one among its ancestors.
    time: Time,
    release: Option<Release>,
}

#[derive(Default)]
pub struct Graph {
    /// The block of each tick.
    blocks: Vec<u32>,
    nodes: Vec<Node>,
    /// More ancestors of a node.
    shortcuts: HashMap<NodeId, Vec<NodeId>>,
    /// Set at either limit. From then on, no race is reported.
    pub is_full: bool,
}

impl Graph {
    pub fn tick(&mut self, block: u32) -> Time {
        self.is_full |= self.blocks.len() == MOST_TICKS;
        if !self.is_full {
            self.blocks.push(block);
        }
        self.blocks.len() as Time
    }

    pub fn block_of(&self, time: Time) -> u32 {
        self.blocks.as_slice()[time as usize - 1]
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    fn push(&mut self, node: Node) -> NodeId {
        self.is_full |= self.nodes.len() == MOST_NODES;
        if self.is_full {
            return NOTHING;
        }
        self.nodes.push(node);
        self.nodes.len() as NodeId - 1
    }

    /// `time` is a new tick, and `known` is what the thread has acquired.
    pub fn release(&mut self, time: Time, release: Release, known: NodeId) -> NodeId {
        self.push(Node { parents: [known, NOTHING], time, release: Some(release) })
    }

    /// A node that includes both parents. Neither may be [`NOTHING`].
    pub fn union(&mut self, parents: [NodeId; 2]) -> NodeId {
        let [first, second] = parents.map(|id| self.nodes[id as usize].time);
        self.push(Node { parents, time: first.max(second), release: None })
    }

    /// Whether one of the releases within `depth` unions of `id` is by the event's own thread, and covers it.
    fn has_own_release(&self, id: NodeId, event: Event, depth: u32) -> bool {
        match self.nodes.as_slice()[id as usize] {
            Node { time, .. } if time <= event.time() => false,
            Node { time, release: Some(Release { thread, .. }), .. } => {
                thread == event.thread() && self.block_of(time) == self.block_of(event.time())
            }
            Node { parents: [first, second], .. } => {
                depth > 0
                    && (self.has_own_release(first, event, depth - 1)
                        || self.has_own_release(second, event, depth - 1))
            }
        }
    }
}

/// The threads whose events a release covers.
#[derive(PartialEq, Eq, Hash)]
enum Group {
    Thread(u32),
    Warp(u32),
    Block,
}

fn groups(block: u32, thread: u32) -> [(u32, Group); 3] {
    [Group::Thread(thread), Group::Warp(thread / 32), Group::Block].map(|group| (block, group))
}

/// A breadth-first search of one node's ancestors, which goes only as far as each question needs.
#[derive(Default)]
pub struct Search {
    root: Option<NodeId>,
    queue: VecDeque<NodeId>,
    /// The nodes that were too old for the questions so far, the latest first.
    deferred: BinaryHeap<(Time, NodeId)>,
    reached: HashSet<NodeId>,
    /// For each block and group: a time before which its events are covered, and the release that does it.
    covered: HashMap<(u32, Group), (Time, NodeId)>,
}

impl Search {
    /// Whether `event` happens before `root`. Each node that it looks at adds one to `steps`.
    pub fn finds(
        &mut self,
        graph: &mut Graph,
        root: NodeId,
        event: Event,
        steps: &mut u64,
    ) -> bool {
        // This settles the usual lock or flag without the tables below.
        if graph.has_own_release(root, event, 3) {
            return true;
        }
        if self.root != Some(root) {
            self.restart(root);
        }
        let (time, start) = (event.time(), *steps);
        while let Some(&(_, id)) = self.deferred.peek().filter(|(latest, _)| *latest > time) {
            self.deferred.pop();
            self.queue.push_back(id);
        }
        let groups = groups(graph.block_of(time), event.thread());
        loop {
            let mut covers = groups.iter().filter_map(|group| self.covered.get(group));
            if let Some(&(_, release)) = covers.find(|(before, _)| time < *before) {
                if *steps - start > LONG_SEARCH {
                    graph.shortcuts.entry(root).or_default().push(release);
                }
                return true;
            }
            if !self.visit_next_release(graph, time, steps) {
                return false;
            }
        }
    }

    fn restart(&mut self, root: NodeId) {
        // Clearing a table takes as long as the table is large.
        if self.reached.len() as u64 > LONG_SEARCH {
            *self = Self::default();
        }
        self.queue.clear();
        self.deferred.clear();
        self.reached.clear();
        self.covered.clear();
        self.root = Some(root);
        self.queue.push_back(root);
    }

    /// Goes on to the next release after `time`, and tells whether there is one.
    fn visit_next_release(&mut self, graph: &Graph, time: Time, steps: &mut u64) -> bool {
        while let Some(id) = self.queue.pop_front() {
            let node = &graph.nodes[id as usize];
            if node.time <= time {
                self.deferred.push((node.time, id));
                continue;
            }
            for &next in graph.shortcuts.get(&id).into_iter().flatten().chain(&node.parents) {
                *steps += 1;
                if next != NOTHING && self.reached.insert(next) {
                    self.queue.push_back(next);
                }
            }
            if let Some(Release { thread, warp_synced, block_synced }) = node.release {
                let groups = groups(graph.block_of(node.time), thread);
                for (group, before) in
                    groups.into_iter().zip([node.time, warp_synced, block_synced])
                {
                    let known = self.covered.entry(group).or_default();
                    *known = (*known).max((before, id));
                }
                return true;
            }
        }
        false
    }
}
