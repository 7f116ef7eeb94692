//! Searching a node's ancestors for a release that covers an event.
//!
//! A long search is kept for the next question about the same node, and leaves a shortcut for that node's
//! descendants.

use super::event::{Event, Time};
use super::graph::{Graph, NOTHING, NodeId, Release};
use hashbrown::{HashMap, HashSet};
use std::collections::{BinaryHeap, VecDeque};

/// A search of more nodes than this leaves a shortcut.
const LONG_SEARCH: u64 = 32;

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
    /// Whether `event` happens before `root`. Each edge that it follows adds one to `steps`.
    ///
    /// After each release, it calls `other_proof`, and stops if that has found the order another way.
    pub fn finds(
        &mut self,
        graph: &mut Graph,
        root: NodeId,
        event: Event,
        steps: &mut u64,
        mut other_proof: impl FnMut(&Graph) -> bool,
    ) -> bool {
        if self.root != Some(root) {
            self.restart(root);
        }
        let (time, start) = (event.time(), *steps);
        while let Some(&(_, id)) = self.deferred.peek().filter(|(latest, _)| *latest >= time) {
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
            if other_proof(graph) {
                return true;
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

    /// Goes on to the next release that may cover `time`, and tells whether there is one.
    fn visit_next_release(&mut self, graph: &Graph, time: Time, steps: &mut u64) -> bool {
        while let Some(id) = self.queue.pop_front() {
            let node = id.node();
            if node.latest < time {
                self.deferred.push((node.latest, id));
                continue;
            }
            for &next in graph.shortcuts.get(&id).into_iter().flatten().chain(&node.parents) {
                *steps += 1;
                if next != NOTHING && self.reached.insert(next) {
                    self.queue.push_back(next);
                }
            }
            if let Some(Release { thread, time, warp_synced, block_synced }) = node.release {
                let groups = groups(graph.block_of(time), thread);
                for (group, before) in groups.into_iter().zip([time + 1, warp_synced, block_synced])
                {
                    let known = self.covered.entry(group).or_insert((before, id));
                    *known = (*known).max((before, id));
                }
                return true;
            }
        }
        false
    }
}
