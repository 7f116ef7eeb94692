//! Collectives of the 32 threads of a warp.

use super::Meeting;
use crate::arch::{self, Shuffle};
use crate::element::map_words;
use crate::unroll::unroll;
use crate::{Element, Thread};

/// Up to 32 consecutive threads of a block; the last warp of a block may have fewer.
///
/// Every thread of the warp must make the same collective calls in the same order, though not from
/// the same place in the source.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn meet(thread: Thread, seen: &[Cell<[usize; 4]>]) {
///     let (warp, i, add) = (thread.warp(), thread.lane(), |a: usize, b| a + b);
///     assert_eq!((warp.index(), warp.size(), Warp::LANES), (0, 4, 32));
///     assert_eq!(warp.ballot(i > 0), 0b1110);
///     assert!(warp.any(i > 0) && !warp.all(i > 0));
///     assert_eq!(warp.matching(i % 2), 0b0101 << (i % 2));
///     assert_eq!((warp.broadcast(i, 2), warp.reduce(i, add)), (2, 6));
///     assert_eq!((warp.inclusive_scan(1, add), warp.exclusive_scan(1, 0, add)), (i + 1, i));
///     let (up, down) = (warp.shuffle_up(i, 1), warp.shuffle_down(i, 1));
///     seen[i].set([up, down, warp.shuffle_xor(i, 1), warp.shuffle(i, 3 - i)]);
///     warp.sync();
///     assert_eq!(seen[0].get(), [0, 1, 1, 3]);
/// }
///
/// let mut seen = Device::cpu().zeros([4])?;
/// meet.launch(Grid::blocks(1, 4), &mut seen)?;
/// assert_eq!(seen.to_vec()?[2], [1, 3, 3, 1]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Warp(pub(crate) Thread);

impl Warp {
    /// The threads in a full warp.
    pub const LANES: usize = 32;

    /// This warp's index in its block.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.in_block() / Self::LANES
    }

    /// The threads in this warp.
    #[inline(always)]
    pub fn size(self) -> usize {
        match self.0.block_size() {
            whole if whole % 32 == 0 => Self::LANES,
            threads => (threads - (arch::thread() & !31)).min(32) as usize,
        }
    }

    /// Waits for the warp, and makes its earlier writes visible to it. No other collective here
    /// orders memory.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        arch::sync::warp();
    }

    /// A bit for each lane that passes `true`.
    #[inline(always)]
    #[track_caller]
    pub fn ballot(self, vote: bool) -> u32 {
        arch::sync::ballot(Meeting::WarpBallot, vote)
    }

    /// Whether any lane passes `true`.
    #[inline(always)]
    #[track_caller]
    pub fn any(self, vote: bool) -> bool {
        arch::sync::ballot(Meeting::WarpAny, vote) != 0
    }

    /// Whether every lane passes `true`.
    #[inline(always)]
    #[track_caller]
    pub fn all(self, vote: bool) -> bool {
        arch::sync::ballot(Meeting::WarpAll, !vote) == 0
    }

    /// A bit for each lane whose value has the same bits as this lane's.
    #[inline(always)]
    #[track_caller]
    pub fn matching<T: Element>(self, value: T) -> u32 {
        let (mut lanes, site) = (u32::MAX >> (Self::LANES - self.size()), arch::site());
        map_words(value, |word| {
            lanes &= match const { size_of::<T>() } {
                1 => arch::sync::matching_byte(site, word),
                _ => arch::sync::matching(site, word),
            };
            word
        });
        lanes
    }

    /// The value from `by` lanes away and `true`, if that lane is below `lanes`; else this lane's
    /// own and `false`.
    #[inline(always)]
    #[track_caller]
    fn exchange<T: Element>(
        self,
        at: Meeting,
        how: Shuffle,
        value: T,
        by: usize,
        lanes: usize,
    ) -> (T, bool) {
        let (site, mut exists) = (arch::site(), false);
        let other = map_words(value, |mut word| {
            (word, exists) = arch::sync::shuffle(site, at, how, word, by as u32, lanes as u32);
            word
        });
        (other, exists)
    }

    #[inline(always)]
    #[track_caller]
    fn shuffle_as<T: Element>(self, at: Meeting, how: Shuffle, value: T, by: usize) -> T {
        // The hardware reads five bits of the distance; 32 and beyond leave every warp.
        let (other, _) = self.exchange(at, how, value, by % Self::LANES, self.size());
        if by < Self::LANES { other } else { value }
    }

    /// The value of lane `from`, which may differ from lane to lane. A lane that the warp lacks is
    /// a kernel error.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle<T: Element>(self, value: T, from: usize) -> T {
        self.pick(Meeting::WarpShuffle, value, from)
    }

    /// The value of lane `from`, for the whole warp.
    #[inline(always)]
    #[track_caller]
    pub fn broadcast<T: Element>(self, value: T, from: usize) -> T {
        self.pick(Meeting::WarpBroadcast, value, from)
    }

    #[inline(always)]
    #[track_caller]
    fn pick<T: Element>(self, at: Meeting, value: T, from: usize) -> T {
        let size = self.size();
        assert!(from == 0 || from < size, "there is no lane {from} in a warp of {size}");
        self.exchange(at, Shuffle::Index, value, from, Self::LANES).0
    }

    /// The value from `by` lanes below, or this lane's own if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_up<T: Element>(self, value: T, by: usize) -> T {
        self.shuffle_as(Meeting::WarpShuffleUp, Shuffle::Up, value, by)
    }

    /// The value from `by` lanes above, or this lane's own if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_down<T: Element>(self, value: T, by: usize) -> T {
        self.shuffle_as(Meeting::WarpShuffleDown, Shuffle::Down, value, by)
    }

    /// The value from lane `lane ^ mask`, or this lane's own if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn shuffle_xor<T: Element>(self, value: T, mask: usize) -> T {
        self.shuffle_as(Meeting::WarpShuffleXor, Shuffle::Xor, value, mask)
    }

    /// Combines every lane's value, in lane order, and gives all lanes the result. `op` must be
    /// associative; the grouping is the same on every run and both devices.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let total = self.reduce_first(Meeting::WarpReduce, value, self.size(), &op);
        self.exchange(Meeting::WarpReduce, Shuffle::Index, total, 0, Self::LANES).0
    }

    /// Combines the values of lanes `0..=lane`. `op` must be associative.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        self.scan_first(Meeting::WarpScan, value, Self::LANES, &op)
    }

    /// Combines `initial` and the values of lanes `0..lane`. `op` must be associative.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Element>(self, value: T, initial: T, op: impl Fn(T, T) -> T) -> T {
        let before = self.earlier(Meeting::WarpScan, self.inclusive_scan(value, &op), 1);
        if self.0.lane() == 0 { initial } else { op(initial, before) }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn earlier<T: Element>(self, at: Meeting, value: T, by: usize) -> T {
        self.exchange(at, Shuffle::Up, value, by, Self::LANES).0
    }

    /// Leaves in lane 0 the combination of the first `lanes` values. A needless step costs less
    /// than a test at run time, so it is left out only where the block's size is fixed.
    #[inline(always)]
    #[track_caller]
    pub(super) fn reduce_first<T: Element>(
        self,
        at: Meeting,
        mut value: T,
        lanes: usize,
        op: &impl Fn(T, T) -> T,
    ) -> T {
        unroll!(step < 5 => {
            if self.0.is_size_fixed && 1 << step >= lanes {
                return value;
            }
            if let (other, true) = self.exchange(at, Shuffle::Down, value, 1 << step, lanes) {
                value = op(value, other);
            }
        });
        value
    }

    /// An inclusive scan of the first `lanes` values.
    #[inline(always)]
    #[track_caller]
    pub(super) fn scan_first<T: Element>(
        self,
        at: Meeting,
        mut value: T,
        lanes: usize,
        op: &impl Fn(T, T) -> T,
    ) -> T {
        unroll!(step < 5 => {
            if self.0.is_size_fixed && 1 << step >= lanes {
                return value;
            }
            let (other, exists) = self.exchange(at, Shuffle::Up, value, 1 << step, Self::LANES);
            if exists & (self.0.lane() < lanes) {
                value = op(other, value);
            }
        });
        value
    }
}
