//! One OS thread's copy of a map that the launch keeps under a lock.

use hashbrown::HashMap;

const RECENT: usize = 64;

/// A direct-mapped cache stands in front, because hashing is slow in an unoptimised build.
pub struct Memo<V> {
    recent: [Option<(usize, V)>; RECENT],
    all: HashMap<usize, V>,
}

impl<V: Copy> Memo<V> {
    pub fn new() -> Self {
        Self { recent: [None; RECENT], all: HashMap::new() }
    }

    /// The value of `key`, if it has been asked for lately.
    #[inline(always)]
    pub fn recent(&self, key: usize) -> Option<V> {
        match self.recent[slot(key)] {
            Some((found, value)) if found == key => Some(value),
            _ => None,
        }
    }

    #[inline(never)]
    pub fn get(&mut self, key: usize, look_up: impl FnOnce() -> V) -> V {
        let value = *self.all.entry(key).or_insert_with(look_up);
        self.recent[slot(key)] = Some((key, value));
        value
    }
}

#[inline(always)]
fn slot(key: usize) -> usize {
    ((key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - const { RECENT.ilog2() })) as usize
}
