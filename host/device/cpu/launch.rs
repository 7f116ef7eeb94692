//! Spreading the blocks of a launch over OS threads.

use super::block::Block;
use super::grid::Grid;
use super::options::CpuOptions;
use super::{overflow, panic, stacks, workers};
use crate::Result;
use crate::device::{CellArray, Code, Geometry};
use std::thread::Scope;

/// Runs the launch to its end.
///
/// # Safety
/// The first of `arguments` points to the kernel's arguments, bound for this geometry.
pub unsafe fn run(
    code: &Code,
    geometry: Geometry,
    arguments: (*const (), &[CellArray]),
    options: CpuOptions,
) -> Result<()> {
    panic::install_hook();
    overflow::install_handler();
    // SAFETY: the caller's promise.
    let grid = unsafe { Grid::new(code, geometry, arguments, options) };
    if code.cooperative {
        run_cooperative(&grid);
    } else if std::thread::panicking() {
        // A destructor is launching during a panic. On this OS thread, the scheduler would mistake
        // that panic for the kernel's.
        std::thread::scope(|scope| _ = spawn(scope, &grid, || run_independent(&grid)));
    } else {
        run_independent(&grid);
    }
    grid.finish()
}

/// Gives each block an OS thread, so that they can wait for one another.
fn run_cooperative(grid: &Grid) {
    let Geometry { blocks, threads, .. } = grid.geometry;
    let _permit = stacks::Permit::take(blocks * threads);
    std::thread::scope(|scope| {
        for index in 0..blocks {
            let run = move || {
                Block::run(grid, [index]);
                grid.block_ended(index as u32);
            };
            if !spawn(scope, grid, run) {
                return grid.block_ended(index as u32);
            }
        }
    });
}

/// Runs the blocks on this OS thread, and on any of rayon's that are idle.
fn run_independent(grid: &Grid) {
    let run = |order: &mut dyn Iterator<Item = usize>| {
        let _permit = stacks::Permit::take(grid.geometry.threads);
        Block::run(grid, order);
    };
    if let Some(seed) = grid.options.seed {
        return run(&mut grid.shuffled_blocks(seed));
    }
    let workers = grid.geometry.blocks.min(rayon::current_num_threads());
    workers::share(workers - 1, &|| {
        // A rayon worker can steal this task while it unwinds from another. It must not help then.
        if !std::thread::panicking() {
            run(&mut grid.claim_blocks(workers));
        }
    });
}

/// Starts an OS thread, or fails the launch and returns false.
fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    grid: &Grid,
    work: impl FnOnce() + Send + 'scope,
) -> bool {
    let spawned = std::thread::Builder::new().spawn_scoped(scope, work);
    spawned.inspect_err(|error| grid.fail_for_lack_of("OS thread", error)).is_ok()
}
