//! Release sequences: what a read of an atomic gets from the releases behind the value that it sees.
//!
//! A sequence starts at a release, and goes on through read-modify-writes. A store ends it. As PTX allows,
//! a store by the last thread that released still passes on that thread's own release.

use super::chains::Place;
use super::clock::Clock;
use super::graph::{NOTHING, NodeId};
use super::knowledge::Visible;
use hashbrown::HashMap;

pub struct Sequence {
    /// The block and the thread of its last release, and that release's narrow and wide nodes.
    block: u32,
    thread: u32,
    last: [NodeId; 2],
    /// What all its releases make visible to that block. It is nothing if there are none.
    visible: Visible,
    /// Each other block's narrow releases.
    other_blocks: Option<Box<HashMap<u32, NodeId>>>,
}

impl Default for Sequence {
    fn default() -> Self {
        Self { block: 0, thread: 0, last: [NOTHING; 2], visible: Visible::NONE, other_blocks: None }
    }
}

impl Sequence {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.visible.is_none()
    }

    /// What a thread of `block` gets by reading the atomic.
    #[inline(always)]
    pub fn read(&self, block: u32) -> Visible {
        let mut visible = self.visible;
        if block != self.block {
            visible.narrow = match &self.other_blocks {
                Some(blocks) => blocks.get(&block).copied().unwrap_or(NOTHING),
                None => NOTHING,
            };
            if visible.place.is_narrow() {
                visible.place = Place::NONE;
            }
        }
        visible
    }

    /// Notes a write by `thread` that passes on `new`, which may be nothing only for a store.
    #[inline(always)]
    pub fn write(&mut self, clock: &mut Clock, thread: u32, is_store: bool, new: &Visible) {
        let block = clock.ticks.block;
        let is_last_thread = self.block == block && self.thread == thread;
        if is_last_thread && !is_store && self.last[0].is(new.narrow) && self.last[1].is(new.wide) {
            return;
        }
        let old = self.read(block);
        let place = clock.place_release(thread, new, old.place, is_store);
        let [narrow, wide] = match is_store {
            true if is_last_thread => self.last,
            true => [NOTHING; 2],
            false => [old.narrow, old.wide],
        };
        match (is_store, self.visible.narrow) {
            (true, _) if self.other_blocks.is_some() => self.other_blocks = None,
            (true, _) | (false, NOTHING) => {}
            (false, _) if self.block == block => {}
            (false, narrow) => {
                _ = self.other_blocks.get_or_insert_default().insert(self.block, narrow)
            }
        }
        if !is_last_thread || !new.is_none() {
            (self.block, self.thread, self.last) = (block, thread, [new.narrow, new.wide]);
        }
        self.visible = Visible {
            narrow: clock.nodes.union(narrow, new.narrow),
            wide: clock.nodes.union(wide, new.wide),
            place,
        };
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        if !self.is_empty() {
            *self = Self::default();
        }
    }
}
