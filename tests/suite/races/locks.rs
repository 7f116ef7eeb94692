//! Locks that guard many cells, so that a cell's last holder is far back among the lock's.

use crate::support::*;
use warpwise::gpu::prelude::*;
use warpwise::prelude::*;
use warpwise::{CpuOptions, Result};

const CELLS: usize = 4096;
const LOCKS: usize = 8;
const TURNS: usize = 16;
const BLOCKS: usize = 32;
const STYLES: u32 = 4;

/// The `culprit` makes its last update after it has unlocked.
#[kernel]
fn striped(thread: Thread, style: u32, culprit: usize, locks: &[Atomic<u32>], cells: &[Cell<u32>]) {
    for turn in 0..TURNS {
        let index = (thread.index() * 31 + turn * 977) % CELLS;
        let (lock, inner) = (&locks[index % LOCKS], &locks[LOCKS + index % 3]);
        let update = || cells[index].set(cells[index].get() + 1);
        let is_late = thread.index() == culprit && turn == TURNS - 1;
        if style < 2 {
            thread.wait_until(|| lock.order(Acquire).swap(1) == 0);
        } else {
            thread.wait_until(|| lock.swap(1) == 0);
            fence(scope::Device, Acquire);
        }
        if !is_late {
            update();
        }
        if style == 1 {
            thread.wait_until(|| inner.order(Acquire).swap(1) == 0);
            inner.order(Release).store(0);
        }
        if style >= 2 {
            fence(scope::Device, Release);
        }
        match style {
            2 => lock.store(0),
            3 => _ = lock.swap(0),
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
        for style in 0..STYLES {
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
    let Some(text) = stderr_of(|| run_striped(&device, 0, 300)) else { return };
    assert!(
        text.contains("has a race on global memory") && text.contains("44 of block 1"),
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
