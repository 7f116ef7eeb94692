//! Finding an endless spin with one word of state, for checked mode.
//!
//! One of a thread's atomic reads is the anchor, and the reads from one sight of the anchor to the
//! next are a lap. The thread is stuck for as long as each lap has the same checksum. When the
//! checksum changes or the anchor does not come back, the next read becomes the anchor.

/// The most reads in a lap.
const LONGEST_LAP: u16 = 4096;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(8))]
pub struct Spin {
    anchor: u16,
    /// The reads of this lap, and their checksum.
    reads: u16,
    sum: u8,
    /// The checksum of the last lap, which is odd, or 0 if there was none.
    last: u8,
    /// When the anchor was chosen, on the caller's clock.
    since: u16,
}

impl Spin {
    /// It takes the next read for its anchor.
    pub const NEW: Self = Self { anchor: 0, reads: LONGEST_LAP, sum: 0, last: 0, since: 0 };

    /// Whether the latest read was the anchor. That happens at least once in each longest lap.
    #[inline(always)]
    pub fn is_at_anchor(self) -> bool {
        self.reads == 0
    }

    /// Notes a read. If that ends a lap like the one before, it gives the time since the first.
    #[inline(always)]
    pub fn read(&mut self, address: usize, bits: u64, now: impl Fn() -> u16) -> Option<u16> {
        let mix = |x: u32| (x ^ x >> 15).wrapping_mul(0x9e37_79b1);
        let hash = mix(mix(mix(address as u32) ^ bits as u32) ^ (bits >> 32) as u32);
        let digest = (hash >> 16) as u16;
        if self.reads == LONGEST_LAP {
            *self = Self { anchor: digest, reads: 0, since: now(), ..Self::NEW };
        } else if digest != self.anchor {
            (self.reads, self.sum) = (self.reads + 1, self.sum.wrapping_add((hash >> 8) as u8));
        } else if self.last == 0 || self.last == self.sum | 1 {
            let repeats = self.last != 0;
            (self.reads, self.last, self.sum) = (0, self.sum | 1, 0);
            return repeats.then(|| now().wrapping_sub(self.since));
        } else {
            *self = Self::NEW;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Spin;

    /// The longest that the thread seemed stuck, if read `n` is at time `n / 100`.
    fn longest(read: impl Fn(usize) -> (usize, u64)) -> u16 {
        let mut spin = Spin::NEW;
        let each = |n| spin.read(read(n).0, read(n).1, || (n / 100) as u16);
        (0..200_000).filter_map(each).max().unwrap_or(0)
    }

    #[test]
    fn a_loop_over_unchanging_atomics_is_stuck() {
        for atomics in [1, 2, 3, 5, 6, 7, 1000, 4096] {
            assert!(longest(|n| (4 * (n % atomics), 0)) > 1500, "{atomics}");
        }
        assert!(longest(|n| ([0, 4, 0, 8][n % 4], 0)) > 1500);
    }

    #[test]
    fn even_a_scan_of_new_cells_meets_an_anchor_now_and_then() {
        let mut spin = Spin::NEW;
        let is_anchor = |n: &usize| spin.read(4 * n, 0, || 0).is_none() && spin.is_at_anchor();
        assert!((0..40_960).filter(is_anchor).count() >= 10);
    }

    #[test]
    fn a_changing_value_or_a_new_cell_beside_a_flag_is_progress() {
        assert!(longest(|n| (4 * (n % 3), if n % 3 == 2 { n as u64 } else { 0 })) < 2);
        assert!(longest(|n| (if n % 2 == 0 { 0 } else { 4 * n }, 0)) < 2);
        assert!(longest(|n| (0, (n / 1000 % 2) as u64)) <= 10);
    }
}
