//! Privatization: the table in shared memory where a block accumulates values for the target.
//!
//! A **private table** has a slot for every cell of the window. If there is room it has several
//! copies of each, so that the threads of a warp do not contend. The flush merges the copies in a
//! tree.
//!
//! A window too large for that gets a direct-mapped **cache**, with a tag for each slot and no
//! eviction. The first cell to claim a slot keeps it, and any other that hashes to it uses global
//! atomics. Frequent indices tend to arrive first, so they get the slots. Flushing a slot costs one
//! global atomic, as its first value would have, so a cache never adds to them. The remaining
//! shared memory holds the window's first cells, which need no tags.

use super::slice32::Slice32;
use super::window::{NONE, Window};
use crate::element::to_bits;
use crate::monoid::AtomicMonoid;
use crate::prelude::*;

/// A monoid over `V` that merges into a table's slots, of `V`, and into the target's cells, of `C`.
pub trait Accumulate<V, C>: AtomicMonoid<V, Value = V> + AtomicMonoid<C> {}

impl<V, C, M: AtomicMonoid<V, Value = V> + AtomicMonoid<C>> Accumulate<V, C> for M {}

/// The memory that a block accumulates in.
pub struct Storage<'a, V, C> {
    pub tags: &'a [SharedAtomic<u32>],
    pub slots: &'a [SharedAtomic<V>],
    pub target: &'a [Atomic<C>],
}

/// A block-stride loop over `0..len`.
#[inline(always)]
pub fn block_stride(thread: Thread, len: u32, mut f: impl FnMut(u32)) {
    let mut i = thread.in_block() as u32;
    while i < len {
        f(i);
        i += thread.block().size() as u32;
    }
}

pub struct Table<'a, V, C, M> {
    thread: Thread,
    pub monoid: M,
    /// The key that owns each of the last slots. A cache has a power of two, and a private table
    /// none.
    tags: Slice32<'a, SharedAtomic<u32>>,
    slots: Slice32<'a, SharedAtomic<V>>,
    cells: Slice32<'a, Atomic<C>>,
    copies: u32,
    /// Which of a cell's slots this thread uses. Lanes that use different copies have no bank
    /// conflict.
    copy: u32,
}

impl<'a, V: Number, C: Number, M: Accumulate<V, C>> Table<'a, V, C, M> {
    #[inline(always)]
    pub fn new(
        thread: Thread,
        monoid: M,
        window: Window,
        copies: u32,
        storage: &Storage<'a, V, C>,
    ) -> Self {
        let Storage { tags, slots, target } = *storage;
        let len = if tags.is_empty() { window.len * copies } else { slots.len() as u32 };
        Self {
            thread,
            monoid,
            tags: Slice32::new(tags, 0, tags.len() as u32),
            slots: Slice32::new(slots, 0, len),
            cells: Slice32::new(target, window.start as usize, window.len),
            copies,
            copy: thread.in_block() as u32 & (copies - 1),
        }
    }

    #[inline(always)]
    pub fn is_private(&self) -> bool {
        self.tags.len() == 0
    }

    /// The slots that belong to the window's first cells.
    #[inline(always)]
    fn untagged(&self) -> u32 {
        self.slots.len() - self.tags.len()
    }

    /// Such a value is never merged into the target, so the identity must be exact: −0 for a sum.
    #[inline(always)]
    fn is_identity(&self, value: V) -> bool {
        to_bits(value) == to_bits(self.monoid.identity())
    }

    #[inline(always)]
    pub fn clear(&self) {
        block_stride(self.thread, self.slots.len(), |i| {
            self.slots.at(i).store(self.monoid.identity())
        });
        block_stride(self.thread, self.tags.len(), |i| self.tags.at(i).store(NONE));
        self.thread.block().sync();
    }

    #[inline(always)]
    pub fn put(&self, key: u32, value: V) {
        if self.is_private() { self.put_private(key, value) } else { self.put_cached(key, value) }
    }

    #[inline(always)]
    pub fn put_private(&self, key: u32, value: V) {
        // The slot of `NONE` is out of bounds.
        if let Some(slot) = self.slots.get(key.wrapping_mul(self.copies).wrapping_add(self.copy)) {
            self.monoid.merge_into(slot, value);
        }
    }

    #[inline(always)]
    pub fn put_cached(&self, key: u32, value: V) {
        let Some(cell) = self.cells.get(key).filter(|_| !self.is_identity(value)) else { return };
        let mut slot = key;
        if key >= self.untagged() {
            // Neighbouring cells get neighbouring slots, so that their flush coalesces.
            let line = (key >> 5).wrapping_mul(0x9e37_79b1) >> 16;
            let tagged = key.wrapping_add(line) & self.tags.len().wrapping_sub(1);
            let Some(tag) = self.tags.get(tagged) else { return };
            let mut owner = tag.load();
            if owner == NONE {
                owner = tag.compare_exchange(NONE, key).err().unwrap_or(key);
            }
            if owner != key {
                return self.monoid.merge_into(cell, value);
            }
            slot = self.untagged() + tagged;
        }
        if let Some(slot) = self.slots.get(slot) {
            self.monoid.merge_into(slot, value);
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
        // Each round halves the copies of each cell.
        for half_log in (0..shift).rev() {
            block_stride(*thread, len << half_log, |i| {
                let low = (i >> half_log) << shift | i & ((1 << half_log) - 1);
                let (slot, other) = (slots.at(low), slots.at(low + (1 << half_log)));
                slot.store(self.monoid.merge(slot.load(), other.load()));
            });
            thread.block().sync();
        }
        block_stride(*thread, len, |i| {
            let value = slots.at(i << shift).load();
            if !self.is_identity(value) {
                let key =
                    self.tags.get(i.wrapping_sub(self.untagged())).map_or(i, |tag| tag.load());
                self.monoid.merge_into(cells.at(key), value);
            }
        });
        thread.block().sync();
    }
}
