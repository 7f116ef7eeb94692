//! Values that one OS thread makes, and that any may use until the launch ends.

use crate::device::lock;
use std::sync::Mutex;

/// The most values in a batch. Batches double up to this, so a small launch allocates little.
const LARGEST_BATCH: usize = 4096;

/// It owns the values, which never move.
pub struct Arena<T>(Mutex<Vec<Vec<T>>>);

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

/// One OS thread's way to add to an arena. It takes the lock only to hand over a batch.
pub struct Batch<'a, T> {
    arena: &'a Arena<T>,
    values: Vec<T>,
    /// How many more values fit. `values` must never grow past that, as they would move.
    room: usize,
}

impl<'a, T> Batch<'a, T> {
    pub fn new(arena: &'a Arena<T>) -> Self {
        Self { arena, values: Vec::new(), room: 0 }
    }

    /// Gives the value's exposed address. It may be read, as through `&T`, until the arena is dropped.
    #[inline(always)]
    pub fn add(&mut self, value: T) -> usize {
        if self.room == 0 {
            self.room = (2 * self.values.len()).clamp(16, LARGEST_BATCH);
            self.hand_over(Vec::with_capacity(self.room));
        }
        self.room -= 1;
        self.values.push_mut(value) as *mut T as usize
    }

    fn hand_over(&mut self, next: Vec<T>) {
        if !self.values.is_empty() {
            lock(&self.arena.0).push(std::mem::take(&mut self.values));
        }
        self.values = next;
    }
}

impl<T> Drop for Batch<'_, T> {
    fn drop(&mut self) {
        self.hand_over(Vec::new());
    }
}
