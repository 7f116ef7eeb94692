//! Where a block gathers values before they go to the target.
//!
//! A private table has slots for every cell of the window. A cache has a tag for each slot: the
//! first cell to ask keeps the slot, and any other that hashes to it goes straight to the target.
//! Busy cells ask early, and a slot's flush stands for the value that claimed it, so a cache never
//! adds to the atomics on the target.

use super::combine::Combine;
use super::engine::{Memories, NONE, Window};
use crate::element::to_bits;
use crate::prelude::*;

/// Shares `0..len` among the block.
#[inline(always)]
pub fn each(thread: Thread, len: u32, mut f: impl FnMut(u32)) {
    let mut i = thread.in_block() as u32;
    while i < len {
        f(i);
        i += thread.block().size() as u32;
    }
}

/// 16 well-mixed bits.
#[inline(always)]
pub fn mix(x: u32) -> u32 {
    let x = x.wrapping_mul(0x9e37_79b1);
    (x ^ x >> 15).wrapping_mul(0x85eb_ca6b) >> 16
}

pub struct Table<'a, C: Combine> {
    thread: Thread,
    combine: C,
    /// Empty for a private table; else a power of two, and as many as `slots`.
    tags: &'a [SharedAtomic<u32>],
    slots: &'a [SharedAtomic<C::Partial>],
    cells: &'a [Atomic<C::Cell>],
    copies_log: u32,
    /// Which of a cell's slots this thread uses.
    copy: u32,
}

impl<'a, C: Combine> Table<'a, C> {
    #[inline(always)]
    pub fn new(
        thread: Thread,
        combine: C,
        window: Window,
        copies_log: u32,
        memories: &Memories<'a, C>,
    ) -> Self {
        let Memories { tags, slots, target, .. } = *memories;
        // Lanes with copies of their own share no bank. Warps that do keep a row's cells together.
        let (owner, len) = match tags.len() as u32 {
            0 => (thread.in_block(), window.len << copies_log),
            len => (thread.warp().index(), len),
        };
        Self {
            thread,
            combine,
            tags: &tags[..tags.len() as u32 as usize],
            slots: &slots[..len as usize],
            cells: &target[window.start as usize..][..window.len as usize],
            copies_log,
            copy: owner as u32 & ((1 << copies_log) - 1),
        }
    }

    #[inline(always)]
    pub fn is_private(&self) -> bool {
        self.tags.is_empty()
    }

    #[inline(always)]
    fn is_identity(&self, value: C::Partial) -> bool {
        to_bits(value) == to_bits(self.combine.identity())
    }

    #[inline(always)]
    pub fn clear(&self) {
        let identity = self.combine.identity();
        each(self.thread, self.slots.len() as u32, |i| self.slots[i as usize].store(identity));
        each(self.thread, self.tags.len() as u32, |i| self.tags[i as usize].store(NONE));
        self.thread.block().sync();
    }

    #[inline(always)]
    pub fn put_private(&self, key: u32, value: C::Partial) {
        // `NONE` lands beyond the end.
        if let Some(slot) = self.slots.get((key << self.copies_log | self.copy) as usize) {
            self.combine.gather(slot, value);
        }
    }

    #[inline(always)]
    pub fn put(&self, key: u32, value: C::Partial) {
        let Some(cell) = self.cells.get(key as usize).filter(|_| !self.is_identity(value)) else {
            return;
        };
        let mut slot = key << self.copies_log | self.copy;
        if !self.is_private() {
            let line = (key >> 5).wrapping_add(self.copy << 27).wrapping_mul(0x9e37_79b1);
            slot = key.wrapping_add(line.rotate_left(16) ^ line >> 22);
            slot &= self.tags.len() as u32 - 1;
            let tag = &self.tags[slot as usize];
            let mut owner = tag.load();
            if owner == NONE {
                owner = tag.compare_exchange(NONE, key).err().unwrap_or(key);
            }
            if owner != key {
                return self.combine.deliver(cell, value);
            }
        }
        self.combine.gather(&self.slots[slot as usize], value);
    }

    #[inline(always)]
    pub fn flush(&self) {
        let (thread, cells, slots) = (self.thread, self.cells, self.slots);
        thread.block().sync();
        let (len, shift) = match self.is_private() {
            true => (cells.len(), self.copies_log),
            false => (slots.len(), 0),
        };
        for half_log in (0..shift).rev() {
            each(thread, (len as u32) << half_log, |i| {
                let low = ((i >> half_log) << shift | i & ((1 << half_log) - 1)) as usize;
                let other = slots[low + (1 << half_log)].load();
                slots[low].store(self.combine.merge(slots[low].load(), other));
            });
            thread.block().sync();
        }
        each(thread, len as u32, |i| {
            let value = slots[(i << shift) as usize].load();
            if !self.is_identity(value) {
                let key = self.tags.get(i as usize).map_or(i, |tag| tag.load());
                self.combine.deliver(&cells[key as usize], value);
            }
        });
    }
}
