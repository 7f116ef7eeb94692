//! Where a block gathers values before they go to the target.
//!
//! A private table has slots for every cell of the window. A cache has a tag for each slot: the
//! first cell to ask keeps the slot, and any other that hashes to it goes straight to the target.
//! Busy cells ask early, and a slot's flush stands for the value that claimed it, so a cache never
//! adds to the atomics on the target. The room that is left goes to the window's first cells, which
//! need no tags.

use super::combine::Combine;
use super::engine::{Memories, NONE, Window};
use super::short::Short;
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
    pub combine: C,
    /// Empty for a private table; else a power of two, and for the last of `slots`.
    tags: Short<'a, SharedAtomic<u32>>,
    slots: Short<'a, SharedAtomic<C::Partial>>,
    cells: Short<'a, Atomic<C::Cell>>,
    copies: u32,
    /// Which of a cell's slots this thread uses. Lanes with copies of their own share no bank.
    copy: u32,
}

impl<'a, C: Combine> Table<'a, C> {
    #[inline(always)]
    pub fn new(
        thread: Thread,
        combine: C,
        window: Window,
        copies: u32,
        memories: &Memories<'a, C>,
    ) -> Self {
        let Memories { tags, slots, target, .. } = *memories;
        let len = if tags.is_empty() { window.len * copies } else { slots.len() as u32 };
        Self {
            thread,
            combine,
            tags: Short::new(tags, 0, tags.len() as u32),
            slots: Short::new(slots, 0, len),
            cells: Short::new(target, window.start as usize, window.len),
            copies,
            copy: thread.in_block() as u32 & (copies - 1),
        }
    }

    #[inline(always)]
    pub fn is_private(&self) -> bool {
        self.tags.len() == 0
    }

    #[inline(always)]
    fn untagged(&self) -> u32 {
        self.slots.len() - self.tags.len()
    }

    #[inline(always)]
    fn is_identity(&self, value: C::Partial) -> bool {
        to_bits(value) == to_bits(self.combine.identity())
    }

    #[inline(always)]
    pub fn clear(&self) {
        each(self.thread, self.slots.len(), |i| self.slots.at(i).store(self.combine.identity()));
        each(self.thread, self.tags.len(), |i| self.tags.at(i).store(NONE));
        self.thread.block().sync();
    }

    #[inline(always)]
    pub fn put_private(&self, key: u32, value: C::Partial) {
        // `NONE` lands beyond the end.
        if let Some(slot) = self.slots.get(key.wrapping_mul(self.copies).wrapping_add(self.copy)) {
            self.combine.gather(slot, value);
        }
    }

    #[inline(always)]
    pub fn put_cached(&self, key: u32, value: C::Partial) {
        let Some(cell) = self.cells.get(key).filter(|_| !self.is_identity(value)) else { return };
        let mut slot = key;
        if key >= self.untagged() {
            // Neighbouring cells get neighbouring slots, so that their flush is cheap.
            let line = (key >> 5).wrapping_mul(0x9e37_79b1) >> 16;
            let place = key.wrapping_add(line) & self.tags.len().wrapping_sub(1);
            let Some(tag) = self.tags.get(place) else { return };
            let mut owner = tag.load();
            if owner == NONE {
                owner = tag.compare_exchange(NONE, key).err().unwrap_or(key);
            }
            if owner != key {
                return self.combine.deliver(cell, value);
            }
            slot = self.untagged() + place;
        }
        if let Some(slot) = self.slots.get(slot) {
            self.combine.gather(slot, value);
        }
    }

    #[inline(always)]
    pub fn flush(&self) {
        let Self { thread, cells, slots, .. } = self;
        thread.block().sync();
        let (len, shift) = match self.is_private() {
            true => (cells.len(), self.copies.trailing_zeros()),
            false => (slots.len(), 0),
        };
        for half_log in (0..shift).rev() {
            each(*thread, len << half_log, |i| {
                let low = (i >> half_log) << shift | i & ((1 << half_log) - 1);
                let (slot, other) = (slots.at(low), slots.at(low + (1 << half_log)));
                slot.store(self.combine.merge(slot.load(), other.load()));
            });
            thread.block().sync();
        }
        each(*thread, len, |i| {
            let value = slots.at(i << shift).load();
            if !self.is_identity(value) {
                let key =
                    self.tags.get(i.wrapping_sub(self.untagged())).map_or(i, |tag| tag.load());
                self.combine.deliver(cells.at(key), value);
            }
        });
        thread.block().sync();
    }
}
