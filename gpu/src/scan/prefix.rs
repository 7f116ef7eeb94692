//! The state of all that comes before a thread's run: a scan within the block, and a look-back.
//!
//! The usual decoupled look-back merges whichever totals happen to be ready, so its floats differ from
//! run to run. This one follows a fixed tree. With `K` up to 32, `K` tiles form a group and `K` groups a
//! supergroup. A tile looks back in two *rounds*, which different warps can make at once. Round 0 merges
//! the earlier tiles of its group. Round 1 merges one total for all the earlier supergroups, and the
//! earlier groups of its own.
//!
//! Each tile publishes one state for each of its lines. That is its own total; or, if it ends a group, the
//! group's; or, if it ends a supergroup, the total of the whole line so far. Only that last kind waits
//! for another of its kind, so the chain of waits is short.
//!
//! A state is published as 64-bit atomics, each with 32 of its bits and a flag. So it needs no fence.

use super::plan::{MOST_CHAINED_LINES, THREADS};
use super::tile::{Run, Tile};
use crate::arch;
use crate::element::map_words;
use crate::prelude::*;
use crate::reduce::Reduction;
use bytemuck::Zeroable;
use core::marker::PhantomData;

const WARPS: usize = THREADS / Warp::LANES;
/// A block keeps a state for each warp, and then one for each round of each line.
pub const STATES: usize = WARPS + 2 * MOST_CHAINED_LINES;

/// A block sleeps before it polls if the tile before its own has only just started, and a GPU is full of
/// others that wait. That is so with fewer tiles than `NARROW` side by side, and more than `DEEP` in a row.
const NARROW: u32 = 128;
const DEEP: u32 = 1024;

const IS_READY: u64 = 1 << 32;
const IS_CUT: u64 = 1 << 33;

/// The atomics that hold one published state: as many as `map_words` has words.
pub const fn slot_words<S>() -> usize {
    assert!(
        matches!(size_of::<S>(), 1..=128) && align_of::<S>() <= 16,
        "a scan's state must have 1 to 128 bytes, aligned to at most 16"
    );
    size_of::<S>() >> (size_of::<S>() | 4).trailing_zeros()
}

/// The state of some consecutive elements.
#[derive(Clone, Copy)]
pub struct Partial<S> {
    pub state: S,
    /// Whether a segment ends among them. Then `state` is that of the elements after the last such end.
    pub is_cut: bool,
}

/// Without `SEGMENTED`, nothing is ever cut, and the flags cost nothing.
pub struct Prefixes<'a, T, R: Reduction<T>, const SEGMENTED: bool> {
    pub thread: Thread,
    pub reduction: R,
    /// The published states: for each depth, one for each line. So a tile's are side by side.
    pub slots: &'a [Atomic<u64>],
    pub states: &'a [SharedCell<R::State>; STATES],
    pub cuts: &'a [SharedCell<u32>; STATES],
    pub element: PhantomData<T>,
}

impl<T: Element, R: Reduction<T>, const SEGMENTED: bool> Prefixes<'_, T, R, SEGMENTED> {
    /// Given each thread's total, the state at the start of its run. The whole block must call it.
    #[inline(always)]
    pub fn before(
        &self,
        tile: &Tile<T, R::Output>,
        run: &Run,
        total: Partial<R::State>,
    ) -> R::State {
        let (warp, threads) = (self.thread.warp(), 1 << tile.plan.thread_bits);
        let lanes = threads.min(32);
        let in_warp = self.scan(total, lanes);
        let earlier = self.shuffled(in_warp, self.lane().wrapping_sub(1));
        let mut before = if run.rank.is_multiple_of(32) { self.identity() } else { earlier };
        if threads > 32 {
            if self.lane() == 31 {
                self.share(warp.index() % WARPS, in_warp);
            }
            self.thread.block().sync();
            for back in 0..run.rank as usize / 32 {
                before = self.merge(self.shared((warp.index() - 1 - back) % WARPS), before);
            }
        }
        if tile.plan.depth > 1 {
            before = self.merge(self.look_back(tile, run, self.merge(before, total)), before);
        }
        before.state
    }

    /// The merge of the tiles before this one on the run's line. `so_far` goes from the tile's start to
    /// the run's end, so the line's last thread has the tile's total.
    #[inline(always)]
    fn look_back(
        &self,
        tile: &Tile<T, R::Output>,
        run: &Run,
        so_far: Partial<R::State>,
    ) -> Partial<R::State> {
        let (depth, threads) = (tile.depth, 1 << tile.plan.thread_bits);
        // `K` is 2^`bits`: a round has a lane for each state that it may want.
        let bits = tile.plan.thread_bits.min(5);
        let last = (1 << bits) - 1;
        let (lane, has_total) = (self.lane() & last, run.rank == threads - 1);
        let lines = tile.plan.breadth.get() * (THREADS as u32 >> tile.plan.thread_bits);
        let slot = |depth: u32| depth * lines + tile.first_line + run.line;
        // The earlier tiles of this group, and the earlier groups of this supergroup.
        let (tiles, groups) = (depth & last, depth >> bits & last);
        let (ends_group, ends_supergroup) = (tiles == last, tiles == last && groups == last);
        let result_of =
            |round| WARPS + 2 * (run.line as usize % MOST_CHAINED_LINES) + round as usize;

        if has_total && !ends_group {
            self.publish(slot(depth), so_far);
        }
        // The line's last warp makes round 0, and its first makes round 1. They may be the same warp.
        for round in u32::from(run.rank + 32 < threads)..1 + u32::from(run.rank < 32) {
            let (wanted, shift) = match round {
                0 => (tiles, 0),
                _ => (groups + u32::from(depth >> bits > last), bits),
            };
            let mut earlier = self.identity();
            if wanted != 0 {
                if lane < wanted {
                    let last_tile = (((depth >> shift) - wanted + lane + 1) << shift) - 1;
                    if tile.plan.breadth.get() < NARROW && tile.plan.depth > DEEP {
                        arch::nap();
                    }
                    earlier = self.await_slot(slot(last_tile));
                }
                earlier = self.scan(earlier, last + 1);
            }
            if lane == last {
                self.share(result_of(round), earlier);
                if round == 0 && ends_group && !ends_supergroup {
                    self.publish(slot(depth), self.merge(earlier, so_far));
                }
            }
        }
        self.thread.block().sync();
        let earlier = self.merge(self.shared(result_of(1)), self.shared(result_of(0)));
        if has_total && ends_supergroup {
            self.publish(slot(depth), self.merge(earlier, so_far));
        }
        earlier
    }

    /// Leaves a partial for the block.
    #[inline(always)]
    fn share(&self, index: usize, partial: Partial<R::State>) {
        self.states[index].set(partial.state);
        if SEGMENTED {
            self.cuts[index].set(partial.is_cut.into());
        }
    }

    #[inline(always)]
    fn shared(&self, index: usize) -> Partial<R::State> {
        let is_cut = SEGMENTED && self.cuts[index].get() != 0;
        Partial { state: self.states[index].get(), is_cut }
    }

    #[inline(always)]
    fn words(&self, slot: u32) -> impl Iterator<Item = &Atomic<u64>> {
        let (count, slot) = (const { slot_words::<R::State>() }, slot as usize);
        self.slots.get(slot * count..(slot + 1) * count).unwrap_or_default().iter()
    }

    #[inline(always)]
    fn publish(&self, slot: u32, partial: Partial<R::State>) {
        let flags = IS_READY | if partial.is_cut { IS_CUT } else { 0 };
        let mut words = self.words(slot);
        map_words(partial.state, |bits| {
            if let Some(word) = words.next() {
                word.store(flags | u64::from(bits));
            }
            bits
        });
    }

    #[inline(always)]
    fn await_slot(&self, slot: u32) -> Partial<R::State> {
        let mut partial = self.identity();
        self.thread.wait_until(|| {
            let (mut flags, mut words) = (u64::MAX, self.words(slot));
            partial.state = map_words(R::State::zeroed(), |_| {
                let word = words.next().map_or(0, Atomic::load);
                flags &= word;
                word as u32
            });
            partial.is_cut = SEGMENTED && flags & IS_CUT != 0;
            flags & IS_READY != 0
        });
        partial
    }

    /// An inclusive scan within each aligned group of `lanes` lanes.
    #[inline(always)]
    fn scan(&self, mut mine: Partial<R::State>, lanes: u32) -> Partial<R::State> {
        let mut distance = 1;
        while distance < lanes {
            let earlier = self.shuffled(mine, self.lane().wrapping_sub(distance));
            if self.lane() & (lanes - 1) >= distance {
                mine = self.merge(earlier, mine);
            }
            distance *= 2;
        }
        mine
    }

    #[inline(always)]
    fn lane(&self) -> u32 {
        self.thread.lane() as u32
    }

    /// What lane `from` has. The lanes wrap round.
    #[inline(always)]
    fn shuffled(&self, mine: Partial<R::State>, from: u32) -> Partial<R::State> {
        let (warp, from) = (self.thread.warp(), from as usize % Warp::LANES);
        let is_cut = SEGMENTED && warp.ballot(mine.is_cut) >> from & 1 == 1;
        Partial { state: warp.shuffle(mine.state, from), is_cut }
    }

    #[inline(always)]
    pub fn identity(&self) -> Partial<R::State> {
        Partial { state: self.reduction.identity(), is_cut: false }
    }

    #[inline(always)]
    fn merge(&self, left: Partial<R::State>, right: Partial<R::State>) -> Partial<R::State> {
        match SEGMENTED && right.is_cut {
            true => right,
            false => Partial { state: self.reduction.merge(left.state, right.state), ..left },
        }
    }
}
