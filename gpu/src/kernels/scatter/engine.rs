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
#[derive(Clone, Copy)]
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

/// The cells `start..end`, of which each pass over the input covers `pass_len`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: u64,
    pub end: u64,
    pub pass_len: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Plan {
    /// The second is used if the probe's `tally` is above `most`. So the input picks the strategy,
    /// and the host does not wait to hear of it.
    pub spans: [Span; 2],
    pub tally: u32,
    pub most: u32,
    /// A pass is cut into this many windows. As many neighbouring blocks read the same elements,
    /// and keep one each.
    pub parts: u32,
    /// The slots of each cell in a private table: a power of two.
    pub copies: u32,
    /// Whether to merge runs of equal keys.
    pub merge: u32,
    pub unused: u32,
}

pub struct Memories<'a, C: Combine> {
    pub tallies: &'a [u32],
    pub tags: &'a [SharedAtomic<u32>],
    pub slots: &'a [SharedAtomic<C::Partial>],
    pub target: &'a [Atomic<C::Cell>],
}

/// Combines each value into its cell. Blocks are whole warps.
#[inline(always)]
pub fn run<K: Keys, V: Values<Value = C::Partial>, C: Combine>(
    thread: Thread,
    plan: &Plan,
    keys: K,
    values: V,
    combine: C,
    memories: Memories<C>,
) {
    let above = memories.tallies.get(plan.tally as usize).is_some_and(|count| *count > plan.most);
    let span = if above { plan.spans[1] } else { plan.spans[0] };
    let parts = plan.parts.max(1);
    let part_len = (span.pass_len as u32).div_ceil(parts);
    let mut start = span.start + u64::from(thread.block().index() as u32 % parts * part_len);
    while start < span.end && part_len > 0 {
        let window = Window { start, len: (span.end - start).min(part_len.into()) as u32 };
        let table = Table::new(thread, combine, window, plan.copies, &memories);
        // Each thread has up to 64 bytes on their way while it works on as many.
        if const { K::BYTES + V::BYTES <= 4 } {
            pass::<16, K, V, C>(thread, plan, &keys, &values, window, table);
        } else if const { K::BYTES + V::BYTES + size_of::<C::Partial>() <= 12 } {
            pass::<8, K, V, C>(thread, plan, &keys, &values, window, table);
        } else {
            pass::<4, K, V, C>(thread, plan, &keys, &values, window, table);
        }
        start += u64::from(part_len * parts);
    }
}

#[inline(always)]
fn pass<const N: usize, K: Keys, V: Values<Value = C::Partial>, C: Combine>(
    thread: Thread,
    plan: &Plan,
    keys: &K,
    values: &V,
    window: Window,
    table: Table<C>,
) {
    let (block, parts, combine) = (thread.block(), plan.parts.max(1), table.combine);
    let team = block.index() as u32 / parts;
    let step = block.count() as u32 / parts * (block.size() * N) as u32;
    let start = team as usize * block.size() * N + thread.warp().index() * Warp::LANES * N;
    let mut share = Share::<N> { start, lane: thread.lane() as u32 };
    let (mut raw_keys, mut raw_values) = (keys.load(share), values.load(share));
    table.clear();
    while share.start < keys.len() {
        let (mut cells, within) = (keys.resolve(share, raw_keys, window), share.within(keys.len()));
        if within < Share::<N>::SPAN {
            let mine = within.saturating_sub(share.lane).div_ceil(Warp::LANES as u32);
            unrolled::<N>(|i| cells[i] = if (i as u32) < mine { cells[i] } else { NONE });
        }
        let mut amounts = [combine.identity(); N];
        unrolled::<N>(
            #[inline(always)]
            |i| amounts[i] = values.resolve(raw_values[i], cells[i], window),
        );
        share.start += step as usize;
        (raw_keys, raw_values) = (keys.load(share), values.load(share));

        if plan.merge != 0 && has_long_runs(thread, cells[0]) {
            unrolled::<N>(
                #[inline(always)]
                |i| (cells[i], amounts[i]) = merge_runs(thread, combine, cells[i], amounts[i]),
            );
        }
        if table.is_private() {
            unrolled::<N>(
                #[inline(always)]
                |i| table.put_private(cells[i], amounts[i]),
            );
        } else {
            unrolled::<N>(
                #[inline(always)]
                |i| table.put_cached(cells[i], amounts[i]),
            );
        }
    }
    table.flush();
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
    key: u32,
    mut value: C::Partial,
) -> (u32, C::Partial) {
    let (warp, lane) = (thread.warp(), thread.lane());
    let leads = key != warp.shuffle_up(key, 1) || lane == 0;
    let ends = warp.ballot(leads) >> 1 | 1 << 31;
    let ahead = ends >> lane;
    unrolled::<5>(
        #[inline(always)]
        |step| {
            let other = warp.shuffle_down(value, 1 << step);
            if ahead & ((1 << (1 << step)) - 1) == 0 {
                value = combine.merge(value, other);
            }
        },
    );
    (if leads { key } else { NONE }, value)
}
