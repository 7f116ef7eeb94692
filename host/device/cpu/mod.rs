//! The CPU device: the real kernels, with threads as coroutines and blocks across cores.

mod block;
mod diagnose;
mod grid;
mod memory;
mod overflow;
mod panic;
mod race;
mod spin;
mod stacks;
mod workers;

use super::{Code, Geometry, Limits};
use crate::Result;
use grid::Grid;
use std::thread::Scope;
use std::time::Duration;

/// How the CPU device runs and checks kernels.
///
/// ```
/// use std::time::Duration;
/// use warpwise::{CpuOptions, Error, gpu::prelude::*, prelude::*};
///
/// #[kernel]
/// pub fn racy(thread: Thread, cell: &[SharedCell<usize>; 1]) {
///     cell[0].set(thread.index());
/// }
///
/// let options = CpuOptions::default().seed(7).longest_wait(Duration::from_secs(1));
/// let run = |options| racy.launch_on(&Device::cpu_with(options), Grid::blocks(1, 2), ());
/// assert!(matches!(run(options.check_races(true)), Err(Error::Kernel(_))));
/// assert!(run(options.check_races(false)).is_ok());
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct CpuOptions {
    seed: Option<u64>,
    check_races: bool,
    longest_wait: Duration,
}

impl Default for CpuOptions {
    fn default() -> Self {
        Self {
            seed: None,
            check_races: cfg!(debug_assertions),
            longest_wait: Duration::from_secs(10),
        }
    }
}

impl CpuOptions {
    /// Runs threads and blocks in an order that this seed picks, on one core, so that a bug which
    /// depends on the order can be replayed. The blocks of a cooperative launch still overlap.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Whether races on shared memory and reads of unwritten shared memory are errors. By default
    /// they are in debug builds.
    pub fn check_races(self, check_races: bool) -> Self {
        Self { check_races, ..self }
    }

    /// How long a block may spin on atomics that do not change before that is an error. The default
    /// is 10 seconds.
    pub fn longest_wait(self, longest_wait: Duration) -> Self {
        Self { longest_wait, ..self }
    }
}

pub(super) struct Cpu {
    options: CpuOptions,
    pub memory: memory::Memory,
}

/// The sizes are an H100's, so that the same kernels launch.
pub(super) fn limits() -> Limits {
    let processors = rayon::current_num_threads();
    Limits { processors, shared: 227 << 10, l2: 50 << 20, f64_slowdown: 2 }
}

/// Each block of a cooperative launch takes an OS thread, and each of its threads a stack.
pub(super) fn resident_blocks(threads: usize, cooperative: bool) -> usize {
    if cooperative { (8192 / threads).min(32) } else { limits().processors }
}

impl Cpu {
    pub fn new(options: CpuOptions) -> Self {
        Self { options, memory: memory::Memory::default() }
    }

    /// Runs the launch to its end.
    ///
    /// # Safety
    /// `arguments` points to the kernel's arguments, bound for this geometry.
    pub unsafe fn launch(
        &self,
        code: &Code,
        geometry: Geometry,
        arguments: *const (),
    ) -> Result<()> {
        panic::install_hook();
        overflow::install_handler();
        // SAFETY: the caller's promise.
        let grid = unsafe { Grid::new(code, geometry, arguments, self.options) };
        if code.cooperative {
            run_at_once(&grid);
        } else if std::thread::panicking() {
            // A destructor is launching, and the scheduler would take its panic for a kernel's.
            std::thread::scope(|scope| _ = spawn(scope, &grid, || run_in_turn(&grid)));
        } else {
            run_in_turn(&grid);
        }
        grid.finish()
    }
}

/// Gives each block an OS thread, so that they can wait for one another.
fn run_at_once(grid: &Grid) {
    let Geometry { blocks, threads, .. } = grid.geometry;
    let _all = stacks::Permit::take(blocks * threads);
    std::thread::scope(|scope| {
        for index in 0..blocks {
            let run = move || {
                block::run(grid, [index]);
                grid.end(index as u32);
            };
            if !spawn(scope, grid, run) {
                return grid.end(index as u32);
            }
        }
    });
}

/// Runs the blocks on this OS thread, and on any of rayon's that are idle.
fn run_in_turn(grid: &Grid) {
    let run = |order: &mut dyn Iterator<Item = usize>| {
        let _mine = stacks::Permit::take(grid.geometry.threads);
        block::run(grid, order);
    };
    if let Some(seed) = grid.options.seed {
        return run(&mut grid.shuffled_blocks(seed));
    }
    let count = grid.geometry.blocks.min(limits().processors);
    workers::share(count - 1, &|| {
        // A worker can take on tasks while it unwinds from one of its own.
        if !std::thread::panicking() {
            run(&mut grid.blocks(count));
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
