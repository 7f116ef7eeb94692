//! Kernels that are wrong on purpose, built in checked mode. A `// <- name` comment marks the line
//! that the error must give, and `// <~ name` a second line that its text must have.
#![no_std]
#![allow(missing_docs)]

use warpwise_gpu::prelude::*;

#[kernel]
pub fn returns_before_sync(thread: Thread) {
    if thread.in_block() != 5 {
        thread.block().sync(); // <- returns_before_sync
    }
}

#[kernel]
pub fn one_sync_too_many(thread: Thread) {
    for _ in 0..3 + usize::from(thread.in_block() == 9) {
        thread.block().sync(); // <- one_sync_too_many
    }
}

#[kernel]
pub fn warp_skips_reduce(thread: Thread) {
    if thread.warp().index() == 0 {
        thread.block().reduce(1, u32::max); // <- warp_skips_reduce
    }
}

#[kernel]
pub fn lane_skips_shuffle(thread: Thread) {
    if thread.in_block() != 37 {
        thread.warp().shuffle_down(1, 1); // <- lane_skips_shuffle
    }
}

#[kernel]
pub fn lane_skips_ballot(thread: Thread) {
    if thread.in_block() != 3 {
        thread.warp().ballot(true); // <- lane_skips_ballot
    }
}

#[kernel]
pub fn sync_meets_count(thread: Thread) {
    if thread.in_block() < 32 {
        thread.block().sync(); // <- sync_meets_count
    } else {
        thread.block().sync_count(true); // <~ sync_meets_count
    }
}

#[kernel]
pub fn reduce_meets_scan(thread: Thread) {
    if thread.in_block() < 32 {
        thread.block().reduce(1, u32::max); // <- reduce_meets_scan
    } else {
        thread.block().inclusive_scan(1, u32::max); // <~ reduce_meets_scan
    }
}

#[kernel]
pub fn shuffle_meets_vote(thread: Thread) {
    if thread.lane() < 16 {
        thread.warp().shuffle_xor(1, 1); // <- shuffle_meets_vote
    } else {
        thread.warp().any(true); // <~ shuffle_meets_vote
    }
}

#[kernel]
pub fn warp_sync_meets_block_sync(thread: Thread) {
    if thread.in_block() == 2 {
        thread.warp().sync(); // <- warp_sync_meets_block_sync
    } else {
        thread.block().sync(); // <~ warp_sync_meets_block_sync
    }
}

#[kernel]
pub fn block_skips_grid_sync(thread: Thread, grid: Cooperative) {
    if thread.block().index() != 1 {
        grid.sync(); // <- block_skips_grid_sync
    }
}

#[kernel]
pub fn waits_for_nobody(thread: Thread, flag: &[SharedAtomic<u32>; 1]) {
    flag[0].store(0);
    thread.wait_until(|| flag[0].load() == 1); // <- waits_for_nobody
}

#[kernel]
pub fn spins_for_nobody(flag: &[SharedAtomic<u32>; 1]) {
    flag[0].store(0);
    while flag[0].load() == 0 {} // <- spins_for_nobody
}

/// The loop has a bound, of many seconds, so that a GPU is not lost if the spin goes unnoticed.
#[kernel]
pub fn spins_on_three(flags: &[SharedAtomic<u32>; 3]) {
    flags.iter().for_each(|flag| flag.store(0));
    let is_set = |_| flags[0].load() + flags[1].load() + flags[2].load() != 0; // <- spins_on_three
    (0..50_000_000_u32).any(is_set);
}

#[kernel]
pub fn shuffles_from_a_missing_lane(thread: Thread) {
    thread.warp().shuffle(1, 32); // <- shuffles_from_a_missing_lane
}

// Only the CPU device finds the rest.

#[kernel]
pub fn reads_unwritten(thread: Thread, tile: &[SharedCell<u32>; 65]) {
    tile[thread.in_block()].set(1);
    thread.block().sync();
    tile[thread.in_block() + 1].get(); // <- reads_unwritten
}

#[kernel]
pub fn adds_to_unwritten(bins: &[SharedAtomic<u32>; 4]) {
    bins[2].add(1); // <- adds_to_unwritten
}

/// Only the first block writes, so a later one would see its leftovers.
#[kernel]
pub fn reads_another_blocks_value(thread: Thread, cell: &[SharedCell<u32>; 1]) {
    if thread.index() == 0 {
        cell[0].set(1);
    }
    thread.block().sync();
    cell[0].get(); // <- reads_another_blocks_value
}

#[kernel]
pub fn reads_a_neighbour(thread: Thread, tile: &[SharedCell<u32>; 64]) {
    tile[thread.in_block()].set(1); // <~ reads_a_neighbour
    tile[thread.in_block().saturating_sub(1)].get(); // <- reads_a_neighbour
}

#[kernel]
pub fn overwrites_too_soon(thread: Thread, tile: &[SharedCell<u32>; 64]) {
    tile[thread.in_block()].set(1);
    thread.block().sync();
    let next = tile[(thread.in_block() + 1).min(63)].get(); // <~ overwrites_too_soon
    tile[thread.in_block()].set(next); // <- overwrites_too_soon
}

#[kernel]
pub fn all_write_one_cell(thread: Thread, cell: &[SharedCell<usize>; 1]) {
    cell[0].set(thread.index()); // <- all_write_one_cell
}

#[kernel]
pub fn warp_sync_across_warps(thread: Thread, tile: &[SharedCell<u32>; 64]) {
    tile[thread.in_block()].set(1); // <~ warp_sync_across_warps
    thread.warp().sync();
    tile[thread.lane()].get(); // <- warp_sync_across_warps
}

/// Correct, to show that checked mode lets every kind of meeting through.
#[kernel]
pub fn innocent(thread: Thread, grid: Cooperative, out: &[Cell<u32>]) {
    let mut total = 0;
    for round in 0..300 {
        total += thread.block().reduce(1, |a, b| a + b) + thread.warp().ballot(true).count_ones();
        if round % 100 == 0 {
            grid.sync();
        }
    }
    out[thread.index()].set(total);
}
