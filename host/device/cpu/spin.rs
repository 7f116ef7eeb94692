//! Telling an endless spin from a long one.
//!
//! A block is stuck if, for `longest_wait`, every atomic that it reads is one that it has read
//! before, with the same value. Recording the values is slow, so it starts only after the block has
//! spun for a grace period. Any progress stops the recording, and starts a new grace period.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// A block that reads more atomics than this is taken to be making progress.
const MOST_ATOMICS: usize = 1 << 20;
const LONGEST_GRACE_PERIOD: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct SpinDetector {
    /// The value last read at each address, or `None` during the grace period.
    values: Option<HashMap<usize, u64>>,
    /// The first pause of the grace period, or the first since the block read a new atomic.
    since: Option<Instant>,
}

impl SpinDetector {
    /// Whether [`read`](Self::read) must be called for each atomic read.
    pub fn is_recording(&self) -> bool {
        self.values.is_some()
    }

    pub fn read(&mut self, address: usize, bits: u64) {
        let Some(values) = &mut self.values else { return };
        match values.insert(address, bits) {
            Some(before) if before == bits => {}
            None if values.len() <= MOST_ATOMICS => self.since = None,
            _ => *self = Self::default(),
        }
    }

    /// Notes that a spinning thread pauses, and tells whether the block is stuck.
    pub fn pause(&mut self, now: Instant, longest_wait: Duration) -> bool {
        let elapsed = now - *self.since.get_or_insert(now);
        if self.is_recording() {
            return elapsed > longest_wait;
        }
        if elapsed > LONGEST_GRACE_PERIOD.min(longest_wait / 4) {
            *self = Self { values: Some(HashMap::new()), since: None };
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a block is called stuck within a minute, if poll `n` reads `poll(n)`.
    fn is_stuck(poll: impl Fn(usize) -> (usize, u64)) -> bool {
        let mut spins = SpinDetector::default();
        let start = Instant::now();
        (0..600).any(|turn| {
            (256 * turn..256 * (turn + 1)).map(&poll).for_each(|(at, bits)| spins.read(at, bits));
            spins.pause(start + Duration::from_millis(100) * turn as u32, Duration::from_secs(10))
        })
    }

    #[test]
    fn a_loop_over_any_number_of_unchanging_atomics_is_stuck() {
        for atomics in [1, 2, 3, 5, 6, 7, 255, 257, 10_000] {
            assert!(is_stuck(|n| (n % atomics, 7)), "{atomics}");
        }
    }

    #[test]
    fn a_flag_that_flips_and_a_scan_of_new_cells_are_progress() {
        assert!(!is_stuck(|n| (0, (n / 5000 % 2) as u64)));
        assert!(!is_stuck(|n| (n, 0)));
    }
}
