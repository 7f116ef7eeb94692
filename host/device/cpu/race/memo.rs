//! One OS thread's copy of a map that the launch keeps under a lock.

use hashbrown::HashMap;

/// A direct-mapped cache stands in front, because hashing is slow in an unoptimised build. It grows to
/// have at least four times as many slots as there are keys.
pub struct Memo<V> {
    recent: Box<[Option<(usize, V)>]>,
    /// The bits of a hash that are not part of a slot's index.
    spare_bits: u32,
    all: HashMap<usize, V>,
}

impl<V: Copy> Memo<V> {
    pub fn new() -> Self {
        Self { recent: Box::new([None; 64]), spare_bits: 58, all: HashMap::new() }
    }

    /// The value of `key`, if it has been asked for lately.
    #[inline(always)]
    pub fn recent(&self, key: usize) -> Option<V> {
        let slot = self.recent[self.slot(key)];
        match slot {
            Some((found, value)) if found == key => Some(value),
            _ => None,
        }
    }

    #[inline(never)]
    pub fn get(&mut self, key: usize, look_up: impl FnOnce() -> V) -> V {
        let value = *self.all.entry(key).or_insert_with(look_up);
        if 4 * self.all.len() > self.recent.len() {
            self.recent = vec![None; 4 * self.recent.len()].into();
            self.spare_bits -= 2;
        }
        self.recent[self.slot(key)] = Some((key, value));
        value
    }

    #[inline(always)]
    fn slot(&self, key: usize) -> usize {
        ((key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.spare_bits) as usize
    }
}
