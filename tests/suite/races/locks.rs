//! Locks that guard many cells, so that a cell's last holder is far back among the lock's.

use crate::support::*;
use warpwise::gpu::prelude::*;
use warpwise::prelude::*;
use warpwise::{CpuOptions, Result};

const CELLS: usize = 4096;
const LOCKS: usize = 8;
const TURNS: usize = 16;
const BLOCKS: usize = 32;

/// Ways to take a lock. `NESTED` takes and releases a second inside it.
const PLAIN: u32 = 0;
const NESTED: u32 = 1;
const FENCES_AND_STORE: u32 = 2;
const FENCES_AND_SWAP: u32 = 3;

/// The `culprit` makes its last update after it has unlocked.
#[kernel]
fn striped(thread: Thread, style: u32, culprit: usize, locks: &[Atomic<u32>], cells: &[Cell<u32>]) {
    for turn in 0..TURNS {
        let index = (thread.index() * 31 + turn * 977) % CELLS;
        let (lock, inner) = (&locks[index % LOCKS], &locks[LOCKS + index % 3]);
        let update = || cells[index].set(cells[index].get() + 1);
        let is_late = thread.index() == culprit && turn == TURNS - 1;
        let has_fences = matches!(style, FENCES_AND_STORE | FENCES_AND_SWAP);
        if !has_fences {
            thread.wait_until(|| lock.order(Acquire).swap(1) == 0);
        } else {
            thread.wait_until(|| lock.swap(1) == 0);
            fence(scope::Device, Acquire);
        }
        if !is_late {
            update();
        }
        if style == NESTED {
            thread.wait_until(|| inner.order(Acquire).swap(1) == 0);
            inner.order(Release).store(0);
        }
        if has_fences {
            fence(scope::Device, Release);
        }
        match style {
            FENCES_AND_STORE => lock.store(0),
            FENCES_AND_SWAP => _ = lock.swap(0),
            _ => lock.order(Release).store(0),
        }
        if is_late {
            update();
        }
    }
}

fn run_striped(device: &Device, style: u32, culprit: usize) -> Result<()> {
    let (mut locks, mut cells) = (device.zeros([LOCKS + 3])?, device.zeros([CELLS])?);
    striped.launch(Grid::blocks(BLOCKS, 256), (style, culprit, &mut locks, &mut cells))?;
    assert_eq!(cells.sum(None)?.item()? as usize, BLOCKS * 256 * TURNS);
    Ok(())
}

/// The checker warns if it runs out of steps, so silence shows that its work is linear.
#[test]
fn a_lock_over_many_cells_is_followed_exactly() {
    let text = stderr_of(|| {
        for style in [PLAIN, NESTED, FENCES_AND_STORE, FENCES_AND_SWAP] {
            run_striped(&cpu(), style, usize::MAX)?;
            // With no seed, the culprit could be the last to touch its cell.
            let seeded = Device::cpu_with(CpuOptions::default().check_global_races(true).seed(1));
            assert_error(run_striped(&seeded, style, 300), &["a race on global memory"]);
        }
        Ok(())
    });
    assert_eq!(text.unwrap_or_default(), "");
}

#[test]
fn one_late_update_among_many_gets_a_warning() {
    let device = Device::cpu_with(CpuOptions::default().check_races(true).seed(1));
    let Some(text) = stderr_of(|| run_striped(&device, PLAIN, 300)) else { return };
    assert!(
        text.contains("has a race on global memory") && text.contains("thread 44 of block 1 "),
        "{text}"
    );
}

/// Each thread waits for the one before, and reads what a thread far back wrote. Only a long search orders
/// those two. The last thread also reads a cell that the first wrote too late.
#[kernel]
fn relays(thread: Thread, flags: &[Atomic<u32>], cells: &[Cell<u32>], late: &[Cell<u32>; 1]) {
    let me = thread.index();
    if me > 0 {
        thread.wait_until(|| flags[me - 1].order(Acquire).load() == 1);
    }
    cells[me].set(if me < 100 { 1 } else { cells[me - 100].get() + 1 });
    flags[me].order(Release).store(1);
    if me == 0 {
        late[0].set(1);
    } else if me == flags.len() - 1 {
        late[0].get();
    }
}

#[test]
fn plain_checks_still_search_for_a_new_pair_of_lines_when_searches_are_costly() {
    let Some(text) = stderr_of(|| {
        let device = Device::cpu_with(CpuOptions::default().check_races(true));
        let (mut flags, mut cells) = (device.zeros([1024])?, device.zeros([1024])?);
        relays.launch(Grid::blocks(1, 1024), (&mut flags, &mut cells, &mut device.zeros([1])?))
    }) else {
        return;
    };
    let [warning] = Vec::from_iter(text.lines())[..] else { panic!("{text}") };
    assert!(warning.contains("a race on global memory") && warning.contains("`late[0]`"), "{text}");
}

/// The last thread, which is alone in its warp.
const LAST: usize = 992;

/// As [`relays`], but the last thread does not acquire.
#[kernel]
fn relays_in_shared(thread: Thread, flags: &[Atomic<u32>], cells: &[SharedCell<u32>; 1024]) {
    let me = thread.in_block();
    match me {
        0 => {}
        LAST => thread.wait_until(|| flags[me - 1].load() == 1),
        _ => thread.wait_until(|| flags[me - 1].order(Acquire).load() == 1),
    }
    cells[me].set(if me < 100 { 1 } else { cells[me - 100].get() + 1 });
    flags[me].order(Release).store(1);
}

#[test]
fn an_error_is_never_skipped_to_save_a_search() -> Result<()> {
    let device = Device::cpu_with(CpuOptions::default().check_races(true));
    let launched = relays_in_shared.launch(Grid::blocks(1, LAST + 1), &mut device.zeros([1024])?);
    assert_error(launched, &["a race on shared memory", "thread 992"]);
    Ok(())
}

const PRODUCERS: usize = 1 << 15;

/// The last producer sets a flag. One thread of the last block polls it again for each cell that it reads,
/// with a sync between if `syncs`.
#[kernel]
fn polls_again(thread: Thread, syncs: bool, atomics: &[Atomic<u32>; 3], cells: &[Cell<u32>]) {
    let [count, ready, own] = atomics;
    if thread.index() < PRODUCERS {
        cells[thread.index()].set(1);
        if count.order(AcqRel).fetch_add(1) as usize == PRODUCERS - 1 {
            ready.order(Release).store(1);
        }
    } else if thread.in_block() == 0 || syncs {
        own.order(Release).add(1);
        own.order(Acquire).load();
        for cell in cells {
            if thread.in_block() == 0 {
                thread.wait_until(|| ready.order(Acquire).load() == 1);
            }
            if syncs {
                thread.block().sync();
            }
            cell.get();
        }
    }
}

#[test]
fn acquiring_the_same_release_again_does_not_restart_a_search() {
    let text = stderr_of(|| {
        let (device, grid) = (cpu(), Grid::blocks(PRODUCERS / 2 + 1, 2));
        [false, true].into_iter().try_for_each(|syncs| {
            let (mut atomics, mut cells) = (device.zeros([3])?, device.zeros([PRODUCERS])?);
            polls_again.launch(grid, (syncs, &mut atomics, &mut cells))
        })
    });
    assert_eq!(text.unwrap_or_default(), "");
}
