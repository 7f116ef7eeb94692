//! Short rows: a merge sort in shared memory, with as many rows to a block as fit.
//!
//! Each row is padded to a power of two. A thread keeps its keys in registers, and tracks the slot that
//! each has reached. To merge two sorted runs, every key finds by binary search how many keys of the
//! other run go before it. Ties go to the left run, so the sort is stable, and the padding stays last.

use super::rows::Rows;
use crate::prelude::*;
use crate::unroll::unroll;

pub const MERGE_THREADS: usize = 512;
const KEYS: usize = 8;
/// The slots of a block, and so the longest row.
pub const MERGE_SLOTS: usize = MERGE_THREADS * KEYS;

/// Either of `sorted` and `positions` may be empty.
#[kernel(W = [u32, u64], threads = 512, min_blocks = 2)]
pub fn merge_sort<W: Integer>(
    thread: Thread,
    rows: Rows,
    keys: &[W],
    sorted: &[Cell<W>],
    positions: &[Cell<usize>],
    shared: &[SharedCell<W>; MERGE_SLOTS],
) {
    let (block, len) = (thread.block(), rows.len as u32);
    let padded = len.next_power_of_two();
    let bits = padded.trailing_zeros();
    // The probes of a binary search are a power of two apart. This spreads them over the banks.
    let cell = |slot: u32| &shared[(slot ^ (slot / 32 % 32)) as usize % MERGE_SLOTS];
    let home = |i: usize| (thread.in_block() + i * MERGE_THREADS) as u32;
    let row_of = |slot: u32| block.index() * (MERGE_SLOTS >> bits) + (slot >> bits) as usize;
    let index_of = |slot: u32| match slot & (padded - 1) {
        column if column < len => row_of(slot) * len as usize + column as usize,
        _ => usize::MAX,
    };

    let (mut ranks, mut slots) = ([W::HIGHEST; KEYS], [0; KEYS]);
    unroll!(on_gpu i < KEYS => {
        slots[i] = home(i);
        if let Some(key) = keys.get(index_of(home(i))) {
            ranks[i] = rows.order.rank(*key);
        }
    });
    let mut run = 1;
    while run < padded {
        let mut found = [0; KEYS];
        unroll!(on_gpu i < KEYS => {
            cell(slots[i]).set(ranks[i]);
            found[i] = (slots[i] ^ run) & !(run - 1);
        });
        block.sync();
        // The steps halve down to 1, and then there is one more of 1.
        let mut span = run;
        while span != 0 {
            let step = span.div_ceil(2);
            unroll!(on_gpu i < KEYS => {
                let other = cell(found[i] + step - 1).get();
                if (other < ranks[i]) | ((other == ranks[i]) & (slots[i] & run != 0)) {
                    found[i] += step;
                }
            });
            span /= 2;
        }
        unroll!(on_gpu i < KEYS => {
            slots[i] = (slots[i] & !run) + found[i] - ((slots[i] ^ run) & !(run - 1));
        });
        block.sync();
        run *= 2;
    }

    // Each slot learns where its key came from, so that neighbouring threads write neighbouring results.
    unroll!(on_gpu i < KEYS => cell(slots[i]).set(home(i).cast()));
    block.sync();
    for slot in (0..KEYS).map(home) {
        let (from, to) = (cell(slot).get().cast::<u32>(), index_of(slot));
        if let Some((cell, key)) = sorted.get(to).zip(keys.get(index_of(from))) {
            cell.set(*key);
        }
        if let Some(cell) = positions.get(to) {
            cell.set(row_of(slot) * rows.position_step as usize + (from & (padded - 1)) as usize);
        }
    }
}
