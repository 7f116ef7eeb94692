//! The warnings of plain `check_races`.

use crate::support::*;
use test_kernels::races::{self, BLOCKS, CELLS, THREADS};
use warpwise::CpuOptions;
use warpwise::gpu::prelude::*;
use warpwise::prelude::*;

fn plain() -> CpuOptions {
    CpuOptions::default().check_races(true)
}

#[test]
fn a_race_that_only_strict_checks_refuse_is_one_warning() {
    let Some(text) = stderr_of(|| {
        let grid = Grid::blocks(BLOCKS, THREADS);
        for options in [plain(), plain().seed(1)] {
            let device = Device::cpu_with(options);
            let (mut data, mut atomics) = (device.zeros([CELLS])?, device.zeros([CELLS])?);
            races::updates::counter.launch(grid, (false, &mut data, &mut atomics))?;
            races::fences::acquire_another_shared_flag
                .launch(grid, (false, &mut data, &mut atomics))?;
        }
        let unchecked = Device::cpu_with(plain().check_races(false));
        let arguments = (false, &mut unchecked.zeros([CELLS])?, &mut unchecked.zeros([CELLS])?);
        races::updates::histogram.launch(grid, arguments)
    }) else {
        return;
    };
    let [global, shared] = Vec::from_iter(text.lines())[..] else { panic!("{text}") };
    assert!(global.starts_with("warning: kernel `counter` has a race on global memory"), "{text}");
    assert!(global.contains("`data[0]`") && global.contains("check_global_races"), "{text}");
    assert!(shared.contains("a race on shared memory"), "{text}");
}

/// Only the second update races with the read.
#[kernel]
fn reads_a_counter(thread: Thread, grid: Cooperative, counts: &[Atomic<u32>]) {
    counts[0].add(1);
    grid.sync();
    if thread.index() == 0 {
        counts[0].add(1);
    } else {
        // SAFETY: both are transparent cells, and the CPU device makes each access to either atomically.
        unsafe { &*(&raw const counts[0]).cast::<Cell<u32>>() }.get();
    }
}

#[test]
fn an_atomic_access_before_a_grid_sync_does_not_hide_one_after_it() {
    let launch =
        || reads_a_counter.launch(Grid::blocks(1, 2), &mut Device::cpu_with(plain()).zeros([1])?);
    if let Some(text) = stderr_of(launch) {
        assert!(text.contains("`reads_a_counter` has a race on global memory"), "{text}");
    }
}

#[kernel]
fn writes_after_releasing(thread: Thread, flag: &[Atomic<u32>], cell: &[SharedCell<u32>; 1]) {
    if thread.index() == 0 {
        flag[0].order(Release).store(1);
        cell[0].set(1);
    } else {
        thread.wait_until(|| flag[0].order(Acquire).load() == 1);
        cell[0].get();
    }
}

#[test]
fn a_shared_race_with_no_release_between_is_still_an_error() {
    let mut flag = Device::cpu_with(plain()).zeros([1]).unwrap();
    assert_error(
        writes_after_releasing.launch(Grid::blocks(1, 2), &mut flag),
        &["a race on shared"],
    );
}

/// `mistake` leaves out a sync: 1 the one after clearing, and 2 or 3 the one before the flush.
#[kernel]
fn tallies(thread: Thread, mistake: u32, table: &[SharedAtomic<u32>; 64], out: &[Atomic<u32>]) {
    let (me, block) = (thread.in_block(), thread.block());
    table[me].store(0);
    block.sync();
    table[me].store(0); // <- clear
    if mistake != 1 {
        block.sync();
    }
    table[(me + 1) % 64].add(1); // <- update
    if mistake < 2 {
        block.sync();
    }
    match mistake {
        3 if me == 0 => out[0].add(table[0].load()), // <- single
        3 => {}
        _ => out[me].add(table[me].load()), // <- flush
    }
}

#[test]
fn a_table_that_lacks_a_sync_is_a_warning_with_both_lines() {
    let Some(text) = stderr_of(|| {
        let device = Device::cpu_with(plain().check_global_races(true));
        (0..4).try_for_each(|mistake| {
            eprintln!("mistake {mistake}");
            tallies.launch(Grid::blocks(3, 64), (mistake, &mut device.zeros([64])?))
        })
    }) else {
        return;
    };
    let place = |mark| format!("warnings.rs:{}:", marked_line(include_str!("warnings.rs"), mark));
    let ["mistake 0", "mistake 1", clear, "mistake 2", flush, "mistake 3", single] =
        Vec::from_iter(text.lines())[..]
    else {
        panic!("{text}")
    };
    for (warning, mark) in [(clear, "<- clear"), (flush, "<- flush"), (single, "<- single")] {
        assert!(warning.contains("a `SharedAtomic` that may lack a sync"), "{warning}");
        assert!(
            warning.contains(&place(mark)) && warning.contains(&place("<- update")),
            "{warning}"
        );
    }
}

#[kernel]
fn protocols(thread: Thread, cells: &[SharedAtomic<u32>; 9], guarded: &[SharedCell<u32>; 1]) {
    let me = thread.in_block() as u32;
    if me == 0 {
        cells.iter().for_each(|cell| cell.store(0));
        guarded[0].set(0);
    }
    thread.block().sync();
    // Spins: in `wait_until`, by hand, and on two cells.
    cells[0].add(1);
    thread.wait_until(|| cells[0].load() == 64);
    cells[1].add(1);
    while cells[1].load() < 64 {}
    cells[2 + me as usize % 2].add(1);
    while cells[2].load() + cells[3].load() < 64 {}
    // A CAS loop beside plain updates, and a look before an update.
    cells[4].add(1);
    let mut old = cells[4].load();
    while let Err(seen) = cells[4].compare_exchange(old, old.wrapping_mul(3)) {
        old = seen;
    }
    if me >= cells[5].load() {
        cells[5].max(me);
    }
    // A ticket lock, with fences.
    let ticket = cells[6].fetch_add(1);
    while cells[7].load() != ticket {}
    fence(scope::Block, Acquire);
    guarded[0].set(guarded[0].get() + 1);
    fence(scope::Block, Release);
    cells[7].add(1);
    // A flag that anyone may set.
    if cells[8].load() == 0 {
        cells[8].store(1);
    }
}

#[test]
fn locks_spins_and_cas_loops_get_no_warning() {
    let text = stderr_of(|| {
        for options in [plain()].into_iter().chain((0..8).map(|seed| plain().seed(seed))) {
            protocols.launch_on(&Device::cpu_with(options), Grid::blocks(2, 64), ())?;
        }
        Ok(())
    });
    assert_eq!(text.unwrap_or_default(), "");
}
