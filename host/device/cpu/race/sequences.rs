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
    /// What all its releases make visible, to that block and to any.
    visible: Visible,
    /// What each other block's releases make visible to that block.
    other_blocks: Option<HashMap<u32, NodeId>>,
}

impl Sequence {
    fn new(block: u32, thread: u32, visible: Visible) -> Self {
        Self { block, thread, last: visible, visible, other_blocks: None }
    }

    /// What a thread of `block` gets by reading the atomic.
    #[inline]
    pub fn read(&self, block: u32) -> Visible {
        let in_block = match &self.other_blocks {
            _ if block == self.block => self.visible.in_block,
            Some(blocks) => blocks.get(&block).copied().unwrap_or(NOTHING),
            None => NOTHING,
        };
        Visible { in_block, ..self.visible }
    }

    /// Notes a write by `thread` that passes on `visible`, which may be nothing.
    pub fn write(
        sequence: &mut Option<Box<Self>>,
        (clock, thread): (&Clock, u32),
        is_store: bool,
        visible: Visible,
    ) {
        let block = clock.block;
        match sequence {
            None if visible.is_none() => {}
            None => *sequence = Some(Box::new(Self::new(block, thread, visible))),
            Some(old) if !is_store => old.extend(clock, thread, visible),
            Some(old) if old.block == block && old.thread == thread => {
                **old = Self::new(block, thread, old.last);
                old.extend(clock, thread, visible);
            }
            Some(_) if visible.is_none() => *sequence = None,
            Some(old) => **old = Self::new(block, thread, visible),
        }
    }

    fn extend(&mut self, clock: &Clock, thread: u32, visible: Visible) {
        if visible.is_none() {
            return;
        }
        let old = self.read(clock.block);
        if clock.block != self.block {
            self.other_blocks.get_or_insert_default().insert(self.block, self.visible.in_block);
        }
        let in_block = clock.union(old.in_block, visible.in_block);
        let is_same = old.in_block == old.everywhere && visible.in_block == visible.everywhere;
        let everywhere =
            if is_same { in_block } else { clock.union(old.everywhere, visible.everywhere) };
        (self.block, self.thread, self.last) = (clock.block, thread, visible);
        self.visible = Visible { in_block, everywhere };
    }
}
