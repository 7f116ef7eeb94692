//! Barriers and collectives of a block.

use super::Meeting;
use super::rake::Rake;
use super::scratch::Scratch;
use crate::{Element, Thread, Warp, arch};

/// The threads that share memory and can wait for one another: 1 to 1,024 of them.
///
/// The n-th sync or collective of each thread meets the n-th of every other, wherever it stands in
/// the source. Every thread must make them, and agree on their kind.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn meet(thread: Thread, ranks: &[Cell<usize>]) {
///     let (block, i, add) = (thread.block(), thread.in_block(), |a: usize, b| a + b);
///     assert_eq!((block.index(), block.count(), block.size()), (0, 1, 4));
///     assert_eq!(block.sync_count(i > 0), 3);
///     assert!(block.sync_any(i > 0) && !block.sync_all(i > 0));
///     assert_eq!(block.broadcast(10 * i, 2), 20);
///     assert_eq!(block.reduce(i, add), 6);
///     assert_eq!(block.reduce_to_first(i, add), (i == 0).then_some(6));
///     assert_eq!(block.inclusive_scan(1, add), i + 1);
///     ranks[i].set(block.exclusive_scan(i, 100, add));
///     block.sync();
///     assert_eq!(ranks[3].get(), 103);
/// }
///
/// let mut ranks = Device::cpu().zeros([4])?;
/// meet.launch(Grid::blocks(1, 4), &mut ranks)?;
/// assert_eq!(ranks.to_vec()?, [100, 100, 101, 103]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Block(pub(crate) Thread);

impl Block {
    /// This block's index in the grid.
    #[inline(always)]
    pub fn index(self) -> usize {
        arch::block() as usize
    }

    /// The threads in each block.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.0.block_size() as usize
    }

    /// The blocks in the grid.
    #[inline(always)]
    pub fn count(self) -> usize {
        arch::blocks() as usize
    }

    /// Waits for the block, and makes its earlier writes visible to it. So does every other
    /// collective of a block.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        arch::sync::block(Meeting::Sync);
    }

    /// Syncs, and counts the threads that pass `true`.
    #[inline(always)]
    #[track_caller]
    pub fn sync_count(self, vote: bool) -> usize {
        arch::sync::count(Meeting::SyncCount, vote) as usize
    }

    /// Syncs, and tells whether any thread passes `true`.
    #[inline(always)]
    #[track_caller]
    pub fn sync_any(self, vote: bool) -> bool {
        arch::sync::count(Meeting::SyncAny, vote) != 0
    }

    /// Syncs, and tells whether every thread passes `true`.
    #[inline(always)]
    #[track_caller]
    pub fn sync_all(self, vote: bool) -> bool {
        arch::sync::count(Meeting::SyncAll, !vote) == 0
    }

    /// The value of thread `from`, for the whole block.
    #[inline(always)]
    #[track_caller]
    pub fn broadcast<T: Element>(self, value: T, from: usize) -> T {
        let (scratch, size) = (Scratch::get(), self.size());
        assert!(from == 0 || from < size, "there is no thread {from} in a block of {size}");
        arch::sync::block(Meeting::Broadcast);
        if self.0.in_block() == from {
            scratch.between[0].set(value);
        }
        arch::sync::block(Meeting::Broadcast);
        scratch.between[0].get()
    }

    /// Combines every thread's value, in thread order, and gives all threads the result. `op` must
    /// be associative; the grouping is the same on every run and both devices.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let scratch = Scratch::get();
        if let Some(total) = self.gather(Meeting::Reduce, value, &op) {
            scratch.between[0].set(total);
        }
        arch::sync::block(Meeting::Reduce);
        scratch.between[0].get()
    }

    /// As [`reduce`](Self::reduce), but only thread 0 gets the result, which is a little faster.
    #[inline(always)]
    #[track_caller]
    pub fn reduce_to_first<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> Option<T> {
        let total = self.gather(Meeting::ReduceToFirst, value, &op);
        arch::sync::block(Meeting::ReduceToFirst);
        total
    }

    /// A reduction up to its second barrier.
    #[inline(always)]
    #[track_caller]
    fn gather<T: Element>(self, at: Meeting, value: T, op: &impl Fn(T, T) -> T) -> Option<T> {
        if let Some(rake) = Rake::new(self.0) {
            return rake.gather(at, value, op);
        }
        let (warp, scratch) = (self.0.warp(), Scratch::get());
        let part = warp.reduce_first(at, value, warp.size(), op);
        if self.0.lane() == 0 {
            scratch.before[warp.index() % Warp::LANES].set(part);
        }
        arch::sync::block(at);
        if warp.index() != 0 {
            return None;
        }
        let total = warp.reduce_first(at, self.part(&scratch), self.warps(), op);
        (self.0.lane() == 0).then_some(total)
    }

    /// Combines the values of threads `0..=thread`. `op` must be associative.
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Element>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        if let Some(rake) = Rake::new(self.0) {
            return rake.inclusive_scan(value, &op);
        }
        let in_warp = self.0.warp().scan_first(Meeting::Scan, value, Warp::LANES, &op);
        match self.earlier_warps(in_warp, &op) {
            Some(earlier) => op(earlier, in_warp),
            None => in_warp,
        }
    }

    /// Combines `initial` and the values of threads `0..thread`. `op` must be associative.
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Element>(self, value: T, initial: T, op: impl Fn(T, T) -> T) -> T {
        if let Some(rake) = Rake::new(self.0) {
            return rake.exclusive_scan(value, initial, &op);
        }
        let warp = self.0.warp();
        let in_warp = warp.scan_first(Meeting::Scan, value, Warp::LANES, &op);
        let before = warp.earlier(Meeting::Scan, in_warp, 1);
        let start = self.earlier_warps(in_warp, &op).map_or(initial, |all| op(initial, all));
        if self.0.lane() == 0 { start } else { op(start, before) }
    }

    /// Given each warp's inclusive scan, combines the warps before this one.
    #[inline(always)]
    #[track_caller]
    fn earlier_warps<T: Element>(self, in_warp: T, op: &impl Fn(T, T) -> T) -> Option<T> {
        let (warp, scratch, at) = (self.0.warp(), Scratch::get(), Meeting::Scan);
        if self.0.lane() == warp.size() - 1 {
            scratch.before[warp.index() % Warp::LANES].set(in_warp);
        }
        arch::sync::block(at);
        if warp.index() == 0 {
            let so_far = warp.scan_first(at, self.part(&scratch), self.warps(), op);
            scratch.between[self.0.lane()].set(so_far);
        }
        arch::sync::block(at);
        match warp.index() {
            0 => None,
            index => Some(scratch.between[(index - 1) % Warp::LANES].get()),
        }
    }

    #[inline(always)]
    fn warps(self) -> usize {
        self.size().div_ceil(Warp::LANES)
    }

    /// What warp `lane` left, or zero in the lanes beyond the last warp.
    #[inline(always)]
    #[track_caller]
    fn part<T: Element>(self, scratch: &Scratch<T>) -> T {
        let lane = self.0.lane();
        if lane < self.warps() { scratch.before[lane].get() } else { T::zeroed() }
    }
}
