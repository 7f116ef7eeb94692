//! One OS thread's map for keys that it looks up at every access.

/// A hash table with linear probing, written out because `HashMap` is slow in an unoptimised build. It has
/// at least four times as many slots as keys.
pub struct Memo<V> {
    slots: Box<[Option<(usize, V)>]>,
    keys: usize,
    /// The bits of a hash that are not part of a slot's index. Working them out would take a call.
    spare_bits: u32,
}

impl<V: Copy> Memo<V> {
    pub fn new() -> Self {
        Self { slots: Box::new([None; 64]), keys: 0, spare_bits: 58 }
    }

    /// The value of `key`, if it is in the first slot that it could have. Most keys are.
    #[inline(always)]
    pub fn peek(&self, key: usize) -> Option<V> {
        // A debug build would check the box's pointer again for each field that is matched in place.
        let slot = self.slots[self.first_slot(key)];
        match slot {
            Some((found, value)) if found == key => Some(value),
            _ => None,
        }
    }

    /// The value of `key`, which `first` gives if it has none.
    #[inline(never)]
    pub fn get(&mut self, key: usize, first: impl FnOnce() -> V) -> V {
        if let Some((_, value)) = self.slots[self.slot(key)] {
            return value;
        }
        let value = first();
        self.set(key, value);
        value
    }

    pub fn set(&mut self, key: usize, value: V) {
        self.keys += usize::from(self.slots[self.slot(key)].replace((key, value)).is_none());
        if 4 * self.keys > self.slots.len() {
            let larger = vec![None; 4 * self.slots.len()].into();
            self.spare_bits -= 2;
            for (key, value) in std::mem::replace(&mut self.slots, larger).into_iter().flatten() {
                self.slots[self.slot(key)] = Some((key, value));
            }
        }
    }

    #[inline(always)]
    fn first_slot(&self, key: usize) -> usize {
        ((key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.spare_bits) as usize
    }

    /// The slot that has `key`, or the empty one where it belongs.
    fn slot(&self, key: usize) -> usize {
        let mut index = self.first_slot(key);
        while matches!(self.slots[index], Some((found, _)) if found != key) {
            index = (index + 1) % self.slots.len();
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_keeps_its_value_as_the_table_grows() {
        let (mut memo, mut random) = (Memo::new(), fastrand::Rng::with_seed(1));
        let keys = Vec::from_iter((0..5000).map(|_| random.usize(..)));
        for (value, &key) in keys.iter().enumerate() {
            assert_eq!((memo.peek(key), memo.get(key, || 0)), (None, 0));
            memo.set(key, value);
        }
        for (value, &key) in keys.iter().enumerate() {
            assert_eq!(memo.get(key, || unreachable!()), value);
            assert!(memo.peek(key).is_none_or(|found| found == value));
        }
    }
}
