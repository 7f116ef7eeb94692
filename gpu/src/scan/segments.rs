//! One thread's part in a reduction of segments.
//!
//! The thread whose run has a segment's last element stores that segment's result. Only the first
//! segment that ends in a run can have started before it, so only that one waits for the scan.

use super::prefix::{Partial, Prefixes};
use super::tile::{OUTPUT, Tile};
use crate::reduce::Reduction;
use crate::{Cell, Element};

/// The first offset from number `from` on that is above `position`: its number, and its value.
#[inline(always)]
fn next_offset(offsets: &[u64], from: usize, position: u64) -> (usize, u64) {
    let value = |number| offsets.get(number).copied().unwrap_or(u64::MAX);
    let (mut low, mut high) = (from, offsets.len());
    // Unless a segment is empty, the first probe finds it.
    let mut probe = low;
    while low < high {
        if value(probe) > position {
            high = probe
        } else {
            low = probe + 1
        }
        probe = low + (high - low) / 2;
    }
    (low, value(low))
}

/// Stores the result of each segment that ends in this thread's run, and of its share of the empty ones.
/// Offsets that are out of order give wrong results, and do no other harm.
#[inline(always)]
pub fn reduce<T: Element, R: Reduction<T>, const SEGMENTED: bool>(
    tile: &Tile<T, R::Output>,
    prefixes: &Prefixes<T, R, SEGMENTED>,
    offsets: &[u64],
    output: &[Cell<R::Output>],
) {
    let (reduction, run) = (prefixes.reduction, tile.run());
    let line_start = tile.line_start(run.line, OUTPUT);
    // The elements before the first offset are in no segment.
    let store = |end_number: usize, state| {
        let at = line_start + (end_number as i64 - 1) * tile.plan.along[OUTPUT];
        if let Some(cell) = output.get(at as usize).filter(|_| end_number != 0) {
            cell.set(reduction.finish(state));
        }
    };
    let threads = 1 << tile.plan.thread_bits;
    if tile.has_line(run.line) {
        let mut end_number = tile.depth as usize * threads + run.rank as usize + 1;
        while let Some([start, end]) = offsets.get(end_number - 1..=end_number) {
            if start == end {
                store(end_number, reduction.identity());
            }
            end_number += tile.plan.depth as usize * threads;
        }
    }
    let (first_end, mut end) = next_offset(offsets, 0, run.first);
    let (mut end_number, mut head, mut total) =
        (first_end, reduction.identity(), prefixes.identity());
    for i in 0..run.len {
        total.state = reduction.merge(total.state, reduction.map(tile.element(&run, i)));
        let next = run.first + u64::from(i) + 1;
        if next >= end {
            if total.is_cut {
                store(end_number, total.state)
            } else {
                head = total.state
            }
            total = Partial { state: reduction.identity(), is_cut: true };
            (end_number, end) = next_offset(offsets, end_number + 1, next);
        }
    }
    let before = prefixes.before(tile, &run, total);
    if total.is_cut {
        store(first_end, reduction.merge(before, head));
    }
}
