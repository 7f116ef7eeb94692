//! Happens-before where it takes many threads, or `unsafe`.

use crate::support::*;
use warpwise::gpu::prelude::*;
use warpwise::prelude::*;
use warpwise::{CpuOptions, Result};

#[kernel]
fn mixes(thread: Thread, is_plain_first: bool, syncs: bool, counts: &[Atomic<u32>]) {
    // SAFETY: both are transparent cells, and the CPU device makes each access to either atomically.
    let plain = unsafe { &*(&raw const counts[0]).cast::<Cell<u32>>() };
    for is_plain in [is_plain_first, !is_plain_first] {
        match is_plain {
            true if thread.index() == 40 => _ = plain.get(),
            false if thread.index() != 40 => counts[0].add(1),
            _ => {}
        }
        if syncs { thread.block().sync() } else { thread.warp().sync() }
    }
}

#[test]
fn a_plain_access_races_with_an_atomic_one() -> Result<()> {
    for (seed, is_plain_first) in (0..8).map(|seed| (seed, seed % 2 == 0)) {
        let device = Device::cpu_with(CpuOptions::default().check_global_races(true).seed(seed));
        let run = |syncs| {
            mixes.launch(Grid::blocks(1, 64), (is_plain_first, syncs, &mut device.zeros([1])?))
        };
        run(true)?;
        assert_error(run(false), &["atomically wr", "thread 40 of block 0 read", "`counts[0]`"]);
    }
    Ok(())
}

const THREADS: usize = 1 << 17;

/// Each thread writes a cell and takes a ticket. All read a setting from the first, and the last reads every
/// cell. The `culprit` takes its ticket without a release.
#[kernel]
fn all_take_tickets(
    thread: Thread,
    culprit: usize,
    tickets: &[Atomic<u32>; 2],
    cells: &[Cell<u32>],
) {
    let (me, setting) = (thread.index(), &cells[THREADS]);
    cells[me].set(1);
    if tickets[1].swap(1) == 0 {
        setting.set(7);
        tickets[0].order(Release).add(1);
    }
    thread.wait_until(|| tickets[0].load() != 0);
    let ticket = match me == culprit {
        true => tickets[0].order(Acquire).fetch_add(1),
        false => tickets[0].order(AcqRel).fetch_add(1),
    };
    assert_eq!(setting.get(), 7);
    if ticket as usize == THREADS {
        assert_eq!(cells[..THREADS].iter().map(|cell| cell.get() as usize).sum::<usize>(), THREADS);
    }
}

/// Each thread moves a unit between two of many accounts, under both their locks.
#[kernel]
fn transfers(thread: Thread, locks: &[Atomic<u32>], accounts: &[Cell<i32>]) {
    let from = thread.index() * 7919 % accounts.len();
    let to = (from + 1 + thread.index() * 31 % 997) % accounts.len();
    for lock in [from.min(to), from.max(to)] {
        thread.wait_until(|| locks[lock].order(Acquire).swap(1) == 0);
    }
    for (account, change) in [(from, -1), (to, 1)] {
        accounts[account].set(accounts[account].get() + change);
        locks[account].order(Release).store(0);
    }
}

#[kernel]
fn counts_in_block(thread: Thread, counts: &[Atomic<u32>]) {
    let count = &counts[thread.block().index()];
    if thread.in_block() == 0 {
        count.store(0);
    }
    thread.block().sync();
    count.scope(scope::Block).add(1);
}

/// The checker warns if it runs out of steps, so silence shows that its work is linear.
#[test]
fn long_chains_of_releases_are_followed_exactly() {
    let text = stderr_of(|| {
        let (device, grid) = (cpu(), Grid::blocks(THREADS / 256, 256));
        let run = |culprit| {
            all_take_tickets
                .launch(grid, (culprit, &mut device.zeros([2])?, &mut device.zeros([THREADS + 1])?))
        };
        run(usize::MAX)?;
        assert_error(run(777), &["a race on global memory", "`cells[777]`"]);
        counts_in_block.launch(Grid::blocks(200, 1024), &mut device.zeros([200])?)?;
        let mut accounts = device.zeros([5000])?;
        transfers.launch(grid, (&mut device.zeros([5000])?, &mut accounts))?;
        assert_eq!(accounts.sum(None)?.item()?, 0);
        Ok(())
    });
    assert_eq!(text.unwrap_or_default(), "");
}

/// Each block writes a cell before it takes a ticket, and another after. The second block reads one of the
/// first's. The syncs move each access to another place in the block's runs of ticks.
#[kernel]
fn hands_over(
    thread: Thread,
    syncs: [u32; 2],
    reads_late_cell: bool,
    tickets: &[Atomic<u32>; 1],
    cells: &[Cell<u32>; 4],
) {
    let (block, me) = (thread.block(), thread.block().index());
    (0..syncs[0]).for_each(|_| block.sync());
    cells[2 * me].set(1);
    (0..syncs[1]).for_each(|_| block.sync());
    let is_second = tickets[0].order(AcqRel).fetch_add(1) == 1;
    cells[2 * me + 1].set(1);
    if is_second {
        cells[2 * (1 - me) + usize::from(reads_late_cell)].get();
    }
}

#[test]
fn a_release_covers_just_what_came_before_it_after_any_number_of_syncs() -> Result<()> {
    let device = cpu();
    for syncs in (0..260).flat_map(|before| [0, 1, 130].map(|between| [before, between])) {
        let run = |reads_late_cell| {
            let (mut tickets, mut cells) = (device.zeros([1])?, device.zeros([4])?);
            hands_over
                .launch(Grid::blocks(2, 1), (syncs, reads_late_cell, &mut tickets, &mut cells))
        };
        run(false)?;
        assert_error(run(true), &["a race on global memory"]);
    }
    Ok(())
}

/// Block 0 writes the cell, and the others read it. A grid sync comes before both, and may come between.
#[kernel]
fn shares_in_grid(thread: Thread, grid: Cooperative, syncs: u32, waits: bool, cell: &[Cell<u32>]) {
    (0..syncs).for_each(|_| thread.block().sync());
    grid.sync();
    if thread.index() == 0 {
        cell[0].set(1);
    }
    if waits {
        grid.sync();
    }
    cell[0].get();
}

#[test]
fn a_grid_sync_orders_nothing_that_comes_after_it() -> Result<()> {
    let device = cpu();
    for syncs in [0, 1, 2, 3, 9, 200] {
        let run = |waits| {
            shares_in_grid.launch(Grid::blocks(3, 1), (syncs, waits, &mut device.zeros([1])?))
        };
        run(true)?;
        assert_error(run(false), &["a race on global memory", "block 0"]);
    }
    Ok(())
}

/// Thread 32's read has no sync after it. Thousands of reads by the others do.
#[kernel]
fn one_reader_is_not_waited_for(thread: Thread, cell: &[SharedCell<u32>; 1]) {
    if thread.index() == 0 {
        cell[0].set(1);
    }
    thread.block().sync();
    if thread.index() == 32 {
        cell[0].get();
        return;
    }
    for _ in 0..100 {
        cell[0].get();
        thread.warp().sync();
    }
    if thread.index() == 0 {
        cell[0].set(2);
    }
}

#[test]
fn one_read_among_thousands_is_remembered() {
    for seed in 0..8 {
        let device = Device::cpu_with(CpuOptions::default().check_races(true).seed(seed));
        let launched = one_reader_is_not_waited_for.launch_on(&device, Grid::blocks(1, 33), ());
        assert_error(launched, &["a race on shared memory", "thread 32 read"]);
    }
}
