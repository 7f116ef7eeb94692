//! Merging the partials of all the threads on a line, in a fixed order.
//!
//! A block merges its own with a butterfly of warp shuffles, and then through shared memory. If
//! several blocks split the line, each stores its result and takes a ticket from an atomic counter.
//! The block with the last ticket loads those results, and runs the same block-wide merge on them.

use super::Reduction;
use super::assignment::{Assignment, THREADS};
use crate::arch::opaque;
use crate::prelude::*;
use crate::unroll::unroll;

/// The partials that a thread of the last block loads at a time. Summing 2²⁸ values on an H100,
/// 4 was 1% slower, and 16 was level.
const BATCH: usize = 8;
const BATCH_BYTES: usize = 128;

pub struct Scratch<'a, V> {
    /// Each block's result for each of its lines.
    pub block_partials: &'a [Cell<V>],
    /// For each group, how many blocks have finished. It wraps back to zero for the next launch.
    pub tickets: &'a [Atomic<u32>],
    pub thread_partials: &'a [SharedCell<V>; THREADS],
}

/// Calls `store` in one thread of the grid for each line, with the line's number among that
/// thread's `LINES` and the merge of all its partials.
#[inline(always)]
pub fn merge_lines<T, R: Reduction<T>, const LINES: usize>(
    thread: Thread,
    reduction: R,
    block: Assignment,
    mut partials: [R::State; LINES],
    scratch: &Scratch<R::State>,
    store: impl Fn(usize, R::State),
) {
    let (line, offset) = (block.line(thread) as usize, block.offset(thread));
    let slot = |split: u32, i: usize| {
        let tile = (block.group * block.splits + split) * LINES as u32 + i as u32;
        (tile * block.tile_lines()) as usize
    };
    // The last block goes round twice, so that there is one copy of the block-wide merge.
    let mut is_second_round = false;
    loop {
        let is_final = is_second_round || block.splits == 1;
        // Hiding the count keeps this loop rolled. Rotating the array keeps it in registers.
        let lines = if LINES == 1 { 1 } else { opaque(LINES as i64) as u32 };
        for i in 0..lines {
            let i = i as usize;
            let mine = partials[0];
            unroll!(j < LINES => partials[j] = partials[(j + 1) % LINES]);
            let total =
                in_block(thread, reduction, block.along_mask, mine, scratch.thread_partials);
            match (offset, is_final) {
                (0, true) => store(i, total),
                (0, false) => scratch.block_partials[slot(block.split, i) + line].set(total),
                _ => {}
            }
        }
        if is_final || !is_last_block(thread, block, scratch.tickets) {
            return;
        }
        let group = &scratch.block_partials[..slot(block.splits, 0)];
        let mut rest = group.get(slot(offset, 0) + line..).unwrap_or_default();
        is_second_round = true;
        partials = [reduction.identity(); LINES];
        // Larger states get a shorter batch, to keep it in registers.
        let taken = (BATCH_BYTES / size_of::<R::State>().max(1)).clamp(LINES, BATCH);
        while !rest.is_empty() {
            // Every other block has ended, so only batching hides the latency of these loads.
            let mut batch = [reduction.identity(); BATCH];
            unroll!(i < BATCH => if i < taken {
                let at = i / LINES * LINES * THREADS + i % LINES * block.tile_lines() as usize;
                if let Some(slot) = rest.get(at) {
                    batch[i] = slot.get();
                }
            });
            unroll!(i < BATCH => if i < taken {
                partials[i % LINES] = reduction.merge(partials[i % LINES], batch[i]);
            });
            rest = rest.get(taken * THREADS..).unwrap_or_default();
        }
    }
}

/// Gives the first thread on each line the merge of all this block's partials for that line.
#[inline(always)]
fn in_block<T, R: Reduction<T>>(
    thread: Thread,
    reduction: R,
    along_mask: u32,
    mut mine: R::State,
    shared: &[SharedCell<R::State>; THREADS],
) -> R::State {
    if along_mask & 31 != 0 {
        unroll!(bit < 5 => if along_mask >> bit & 1 == 1 {
            mine = reduction.merge(mine, thread.warp().shuffle_xor(mine, 1 << bit));
        });
    }
    if along_mask >= 32 {
        let me = thread.in_block() % THREADS;
        shared[me].set(mine);
        thread.block().sync();
        if me as u32 & along_mask == 0 {
            unroll!(warp < 8 => if warp != 0 && (32 * warp) as u32 & !along_mask == 0 {
                mine = reduction.merge(mine, shared[me | (32 * warp)].get());
            });
        }
        thread.block().sync();
    }
    mine
}

/// Takes a ticket, and tells whether every other block of the group has stored its partials.
#[inline(always)]
fn is_last_block(thread: Thread, block: Assignment, tickets: &[Atomic<u32>]) -> bool {
    let last = block.splits - 1;
    let ticket = || tickets[block.group as usize].order(AcqRel).fetch_wrapping_inc(last);
    thread.block().sync();
    thread.block().sync_any(thread.in_block() == 0 && ticket() == last)
}
