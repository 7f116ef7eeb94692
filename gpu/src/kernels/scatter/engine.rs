//! The loop that every scatter and histogram runs.

use super::combine::Combine;
use super::keys::Keys;
use super::share::{Share, unrolled};
use super::table::Table;
use super::values::Values;
use crate::prelude::*;
use bytemuck::{Pod, Zeroable};

/// The key of an element that goes nowhere. Any other key is a cell's place in the [`Window`].
pub const NONE: u32 = u32::MAX;

/// Merging costs five shuffles, so a warp does it only if it has no more runs than this.
const MOST_RUNS: u32 = 24;

/// Cells of the target. A block ignores the elements that go to others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Window {
    pub start: u64,
    pub len: u32,
}

impl Window {
    #[inline(always)]
    pub(super) fn key(self, cell: u64) -> u32 {
        let place = cell.wrapping_sub(self.start);
        if place < u64::from(self.len) { place as u32 } else { NONE }
    }

    /// The same, for a window that ends by 2³².
    #[inline(always)]
    pub(super) fn short_key(self, cell: u32) -> u32 {
        let place = cell.wrapping_sub(self.start as u32);
        if place < self.len { place } else { NONE }
    }
}

/// A launch does nothing unless the probe's `tally` is in `least..=most`. So the input picks the
/// strategy, and the host does not wait to hear of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Gate {
    pub tally: u32,
    pub least: u32,
    pub most: u32,
}

impl Gate {
    pub const OPEN: Self = Self { tally: 0, least: 0, most: u32::MAX };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Plan {
    pub window: Window,
    pub gate: Gate,
    /// The window is cut into this many parts of `part_len` cells. As many neighbouring blocks
    /// read the same elements, and keep one part each.
    pub parts: u32,
    pub part_len: u32,
    /// log₂ of the slots that one cell may have in a block's table.
    pub copies_log: u32,
    /// Whether to merge runs of equal keys.
    pub merge: u32,
}

pub struct Memories<'a, C: Combine> {
    pub tallies: &'a [u32],
    pub tags: &'a [SharedAtomic<u32>],
    pub slots: &'a [SharedAtomic<C::Partial>],
    pub target: &'a [Atomic<C::Cell>],
}

/// Combines each value into its cell, and tells whether this thread met a bad index. Blocks are
/// whole warps.
#[inline(always)]
pub fn run<K: Keys, V: Values<Value = C::Partial>, C: Combine>(
    thread: Thread,
    plan: &Plan,
    keys: K,
    values: V,
    combine: C,
    memories: Memories<C>,
) -> bool {
    let Gate { tally, least, most } = plan.gate;
    if memories.tallies.get(tally as usize).is_some_and(|count| !(least..=most).contains(count)) {
        return false;
    }
    // Each thread has up to 64 bytes on their way while it works on as many.
    if const { K::BYTES + V::BYTES <= 4 } {
        stream::<16, K, V, C>(thread, plan, keys, values, combine, memories)
    } else if const { K::BYTES + V::BYTES + size_of::<C::Partial>() <= 12 } {
        stream::<8, K, V, C>(thread, plan, keys, values, combine, memories)
    } else {
        stream::<4, K, V, C>(thread, plan, keys, values, combine, memories)
    }
}

#[inline(always)]
fn stream<const N: usize, K: Keys, V: Values<Value = C::Partial>, C: Combine>(
    thread: Thread,
    plan: &Plan,
    mut keys: K,
    values: V,
    combine: C,
    memories: Memories<C>,
) -> bool {
    let (block, parts) = (thread.block(), plan.parts.max(1));
    let (team, part) = (block.index() as u32 / parts, block.index() as u32 % parts);
    let skipped = part * plan.part_len;
    let window = Window {
        start: plan.window.start + u64::from(skipped),
        len: plan.window.len.saturating_sub(skipped).min(plan.part_len),
    };
    let table = Table::new(thread, combine, window, plan.copies_log, &memories);

    let step = (block.count() as u32 / parts) as usize * block.size() * N;
    let mut start = team as usize * block.size() * N + thread.warp().index() * Share::<N>::SPAN;
    let fetch = |keys: &K, start| {
        let share = Share::<N> { first: start + thread.lane() };
        (keys.load(share), values.load(share))
    };
    let mut next = fetch(&keys, start);
    table.clear();
    while start < keys.len() {
        let (share, (raw_keys, raw_values)) = (Share { first: start + thread.lane() }, next);
        start += step;
        next = fetch(&keys, start);

        let mut cells = keys.resolve(share, raw_keys, window);
        let within = share.within(keys.len()) as usize;
        if within < N {
            unrolled::<N>(|i| cells[i] = if i < within { cells[i] } else { NONE });
        }
        let mut amounts = [combine.identity(); N];
        unrolled::<N>(
            #[inline(always)]
            |i| amounts[i] = values.resolve(raw_values[i], cells[i], window),
        );

        let merge = plan.merge != 0 && has_long_runs(thread, cells[0]);
        if table.is_private() && !merge {
            unrolled::<N>(
                #[inline(always)]
                |i| table.put_private(cells[i], amounts[i]),
            );
            continue;
        }
        for _ in 0..N / 2 {
            let mut pair = [(cells[0], amounts[0]), (cells[1], amounts[1])];
            if merge {
                pair = [merge_runs(thread, combine, pair[0]), merge_runs(thread, combine, pair[1])];
            }
            table.put(pair[0].0, pair[0].1);
            table.put(pair[1].0, pair[1].1);
            // Shifting keeps the arrays in registers, and this loop rolled.
            unrolled::<N>(|i| (cells[i], amounts[i]) = (cells[(i + 2) % N], amounts[(i + 2) % N]));
        }
    }
    table.flush();
    keys.met_bad_index()
}

#[inline(always)]
fn has_long_runs(thread: Thread, key: u32) -> bool {
    let before = thread.warp().shuffle_up(key, 1);
    thread.warp().ballot(key != before || key == NONE).count_ones() < MOST_RUNS
}

/// Gives the first lane of each run of equal keys the whole run's value, and the others no key.
#[inline(always)]
fn merge_runs<C: Combine>(
    thread: Thread,
    combine: C,
    (key, mut value): (u32, C::Partial),
) -> (u32, C::Partial) {
    let (warp, lane) = (thread.warp(), thread.lane());
    let leads = key != warp.shuffle_up(key, 1) || lane == 0;
    let ends = warp.ballot(leads) >> 1 | 1 << 31;
    let followers = (ends >> lane).trailing_zeros();
    unrolled::<5>(
        #[inline(always)]
        |step| {
            let other = warp.shuffle_down(value, 1 << step);
            if followers >= 1 << step {
                value = combine.merge(value, other);
            }
        },
    );
    (if leads { key } else { NONE }, value)
}
