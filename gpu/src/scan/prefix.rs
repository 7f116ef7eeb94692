//! The state of all that comes before a thread's run: a scan within the block, and a look-back.
//!
//! The usual decoupled look-back merges whichever totals happen to be ready, so its floats differ from
//! run to run. This one follows a fixed tree. With `K` up to 32, `K` tiles form a group and `K` groups a
//! supergroup. A tile merges the earlier tiles of its group, then the earlier groups of its supergroup,
//! and then one total for all the earlier supergroups.
//!
//! Each tile publishes one state for each of its lines. That is its own total; or, if it ends a group, the
//! group's; or, if it ends a supergroup, the total of the whole line so far. Only that last kind waits
//! for another of its kind, so the chain of waits is short.
//!
//! A state is published as 64-bit atomics, each with 32 of its bits and a flag. So it needs no fence.

use super::plan::{MOST_CHAINED_LINES, THREADS};
use super::tile::{Run, Tile};
use crate::element::map_words;
use crate::prelude::*;
use crate::reduce::Reduction;
use bytemuck::Zeroable;
use core::marker::PhantomData;

pub const WARPS: usize = THREADS / Warp::LANES;
/// A block keeps a state for each warp, and then one for each line.
pub const STATES: usize = WARPS + MOST_CHAINED_LINES;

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
    /// The published states: for each line, one for each tile along it.
    pub slots: &'a [Atomic<u64>],
    pub states: &'a [SharedCell<R::State>; STATES],
    pub cuts: &'a [SharedCell<u32>; WARPS],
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
                self.states[warp.index() % WARPS].set(in_warp.state);
                self.cuts[warp.index() % WARPS].set(in_warp.is_cut.into());
            }
            self.thread.block().sync();
            for back in 0..run.rank as usize / 32 {
                let other = (warp.index() - 1 - back) % WARPS;
                let is_cut = SEGMENTED && self.cuts[other].get() != 0;
                before = self.merge(Partial { state: self.states[other].get(), is_cut }, before);
            }
        }
        if tile.plan.depth > 1 {
            let line = &self.states[WARPS + run.line as usize % MOST_CHAINED_LINES];
            // The last lanes on each line look back.
            if run.rank + 32 >= threads {
                let total = self.last_of(self.merge(before, total), lanes);
                let first_slot = (tile.first_line + run.line) as usize * tile.plan.depth as usize;
                let earlier = self.look_back(first_slot, tile.depth, total, lanes);
                if run.rank == threads - 1 {
                    line.set(earlier.state);
                }
            }
            self.thread.block().sync();
            before = self.merge(Partial { state: line.get(), is_cut: false }, before);
        }
        before.state
    }

    /// The merge of the `depth` tiles before this one, whose own total is `own`. `lanes` is `K`.
    #[inline(always)]
    fn look_back(
        &self,
        first_slot: usize,
        depth: u32,
        mut own: Partial<R::State>,
        lanes: u32,
    ) -> Partial<R::State> {
        let (lane, bits) = (self.lane() & (lanes - 1), lanes.trailing_zeros());
        let (mut before, mut has_published) = (self.identity(), false);
        // Each round takes the tiles in units of 2^`shift`: singly, in groups, and in supergroups.
        let mut shift = 0;
        loop {
            let (unit, is_top) = (depth >> shift, shift == 2 * bits);
            let wanted = if is_top { unit.min(1) } else { unit & (lanes - 1) };
            if !has_published && !is_top && wanted != lanes - 1 {
                self.publish(first_slot + depth as usize, own, lane);
                has_published = true;
            }
            if wanted != 0 {
                let mut theirs = self.identity();
                if lane < wanted {
                    let last_tile = ((unit - wanted + lane + 1) << shift) - 1;
                    theirs = self.await_slot(first_slot + last_tile as usize);
                }
                let earlier = self.last_of(self.scan(theirs, lanes), lanes);
                (before, own) = (self.merge(earlier, before), self.merge(earlier, own));
            }
            if is_top {
                if !has_published {
                    self.publish(first_slot + depth as usize, own, lane);
                }
                return before;
            }
            shift += bits;
        }
    }

    #[inline(always)]
    fn words(&self, slot: usize) -> impl Iterator<Item = &Atomic<u64>> {
        let count = const { slot_words::<R::State>() };
        self.slots.get(slot * count..(slot + 1) * count).unwrap_or_default().iter()
    }

    #[inline(always)]
    fn publish(&self, slot: usize, partial: Partial<R::State>, lane: u32) {
        if lane == 0 {
            let (flags, mut words) =
                (IS_READY | if partial.is_cut { IS_CUT } else { 0 }, self.words(slot));
            map_words(partial.state, |bits| {
                if let Some(word) = words.next() {
                    word.store(flags | u64::from(bits));
                }
                bits
            });
        }
    }

    #[inline(always)]
    fn await_slot(&self, slot: usize) -> Partial<R::State> {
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

    /// What the last lane of this one's group has.
    #[inline(always)]
    fn last_of(&self, mine: Partial<R::State>, lanes: u32) -> Partial<R::State> {
        self.shuffled(mine, self.lane() | (lanes - 1))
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
