//! The loop that every scatter and histogram runs.
//!
//! For each window of the target, a block clears its table, runs a grid-stride loop in which each
//! warp takes one tile of the input at a time, and flushes the table. The loop is software-pipelined:
//! a warp loads its next tile before it issues the atomics of the current one.
//!
//! Where adjacent elements often have the same key, as in sorted input, the warp aggregates them: a
//! segmented reduction with shuffles leaves one atomic for each run of equal keys.

use super::keys::Keys;
use super::plan::Plan;
use super::tile::Tile;
use super::values::Values;
use crate::monoid::Monoid;
use crate::prelude::*;
use crate::scatter::table::{Accumulate, Storage, Table};
use crate::scatter::window::{NONE, Window};
use crate::unroll::unroll;

/// Aggregation costs five shuffles, so a warp does it only if it has fewer runs than this.
const MOST_RUNS: u32 = 24;

/// Merges each value into its cell. Blocks are whole warps. `tallies` is the probe's, or empty.
#[inline(always)]
pub fn run<K: Keys, V: Values, C: Number, M: Accumulate<V::Value, C>>(
    thread: Thread,
    plan: &Plan,
    tallies: &[u32],
    keys: K,
    values: V,
    monoid: M,
    storage: Storage<V::Value, C>,
) {
    let above = tallies.get(plan.tally as usize).is_some_and(|count| *count > plan.threshold);
    let span = if above { plan.spans[1] } else { plan.spans[0] };
    let parts = plan.parts.max(1);
    let part_len = (span.pass_len as u32).div_ceil(parts);
    let mut start = span.start + u64::from(thread.block().index() as u32 % parts * part_len);
    while start < span.end && part_len > 0 {
        let window = Window { start, len: (span.end - start).min(part_len.into()) as u32 };
        let table = Table::new(thread, monoid, window, plan.copies, &storage);
        // Each thread has up to 64 bytes of loads in flight, and as many in registers.
        if const { K::BYTES + V::BYTES <= 4 } {
            pass::<16, K, V, C, M>(thread, plan, &keys, &values, window, table);
        } else if const { K::BYTES + V::BYTES + size_of::<V::Value>() <= 12 } {
            pass::<8, K, V, C, M>(thread, plan, &keys, &values, window, table);
        } else {
            pass::<4, K, V, C, M>(thread, plan, &keys, &values, window, table);
        }
        start += u64::from(part_len * parts);
    }
}

/// One reading of the input, with `N` elements to each thread at a time.
#[inline(always)]
fn pass<const N: usize, K: Keys, V: Values, C: Number, M: Accumulate<V::Value, C>>(
    thread: Thread,
    plan: &Plan,
    keys: &K,
    values: &V,
    window: Window,
    table: Table<V::Value, C, M>,
) {
    let block = thread.block();
    let parts = plan.parts.max(1);
    let team = block.index() as u32 / parts;
    let step = block.count() as u32 / parts * (block.size() * N) as u32;
    let start = team as usize * block.size() * N + thread.warp().index() * Warp::LANES * N;
    let mut tile = Tile::<N> { start, lane: thread.lane() as u32 };
    let (mut raw_keys, mut raw_values) = (keys.load(tile), values.load(tile));
    table.clear();
    while tile.start < keys.len() {
        let mut cells = keys.resolve(tile, raw_keys, window);
        let within = tile.within(keys.len());
        if within < Tile::<N>::LEN {
            let mine = within.saturating_sub(tile.lane).div_ceil(Warp::LANES as u32);
            unroll!(on_gpu i < N => cells[i] = if (i as u32) < mine { cells[i] } else { NONE });
        }
        let mut amounts = [table.monoid.identity(); N];
        unroll!(on_gpu i < N => amounts[i] = values.resolve(raw_values[i], cells[i], window));
        tile.start += step as usize;
        (raw_keys, raw_values) = (keys.load(tile), values.load(tile));

        if plan.merge != 0 && has_long_runs(thread, cells[0]) {
            unroll!(on_gpu i < N => {
                (cells[i], amounts[i]) = aggregate(thread, table.monoid, cells[i], amounts[i]);
            });
        }
        if table.is_private() {
            unroll!(on_gpu i < N => table.put_private(cells[i], amounts[i]));
        } else {
            unroll!(on_gpu i < N => table.put_cached(cells[i], amounts[i]));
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
fn aggregate<M: Monoid>(
    thread: Thread,
    monoid: M,
    key: u32,
    mut value: M::Value,
) -> (u32, M::Value) {
    let warp = thread.warp();
    let lane = thread.lane();
    let is_head = key != warp.shuffle_up(key, 1) || lane == 0;
    // A bit for the last lane of each run.
    let ends = warp.ballot(is_head) >> 1 | 1 << 31;
    let ends_ahead = ends >> lane;
    unroll!(on_gpu step < 5 => {
        let other = warp.shuffle_down(value, 1 << step);
        if ends_ahead & ((1 << (1 << step)) - 1) == 0 {
            value = monoid.merge(value, other);
        }
    });
    (if is_head { key } else { NONE }, value)
}
