//! Release sequences: what a read of an atomic gets from the releases behind the value that it sees.
//!
//! A sequence starts at a release, and goes on through read-modify-writes. A store ends it. As PTX allows,
//! a store by the last thread that released still passes on that thread's own release.

use super::clock::{Clock, Visible};
use super::graph::{NOTHING, NodeId};
use hashbrown::HashMap;

pub struct Sequence {
    /// The block and the thread of its last release, and what that release alone makes visible.
    block: u32,
    thread: u32,
    last: Visible,
    /// What all its releases make visible, to that block and to any. It is nothing if there are none.
    visible: Visible,
    /// What each other block's releases make visible to that block.
    other_blocks: Option<Box<HashMap<u32, NodeId>>>,
}

impl Default for Sequence {
    fn default() -> Self {
        Self {
            block: 0,
            thread: 0,
            last: Visible::NONE,
            visible: Visible::NONE,
            other_blocks: None,
        }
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
        let in_block = match &self.other_blocks {
            _ if block == self.block => self.visible.in_block,
            Some(blocks) => blocks.get(&block).copied().unwrap_or(NOTHING),
            None => NOTHING,
        };
        Visible { in_block, ..self.visible }
    }

    /// Notes a write by `thread` that passes on `visible`, which may be nothing.
    #[inline(always)]
    pub fn write(&mut self, clock: &mut Clock, thread: u32, is_store: bool, visible: Visible) {
        let block = clock.ticks.block;
        if self.is_empty() || is_store && (self.block != block || self.thread != thread) {
            return self.restart(block, thread, visible);
        }
        if is_store {
            self.restart(block, thread, self.last);
        }
        if !visible.is_none() {
            self.extend(clock, thread, visible);
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        if !self.is_empty() {
            *self = Self::default();
        }
    }

    #[inline(always)]
    fn restart(&mut self, block: u32, thread: u32, visible: Visible) {
        (self.block, self.thread, self.last, self.visible) = (block, thread, visible, visible);
        if let other_blocks @ Some(_) = &mut self.other_blocks {
            *other_blocks = None;
        }
    }

    fn extend(&mut self, Clock { ticks, nodes, .. }: &mut Clock, thread: u32, visible: Visible) {
        let old = self.read(ticks.block);
        if ticks.block != self.block {
            self.other_blocks.get_or_insert_default().insert(self.block, self.visible.in_block);
        }
        let in_block = nodes.union(old.in_block, visible.in_block);
        let is_same = old.in_block == old.everywhere && visible.in_block == visible.everywhere;
        let everywhere =
            if is_same { in_block } else { nodes.union(old.everywhere, visible.everywhere) };
        (self.block, self.thread, self.last) = (ticks.block, thread, visible);
        self.visible = Visible { in_block, everywhere };
    }
}
