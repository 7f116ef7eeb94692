//! The CPU device: the real kernels, with threads as coroutines and blocks across cores.

mod block;
mod diagnose;
mod grid;
mod memory;
mod panic;
mod race;
mod stacks;

use super::{Code, Geometry, Limits};
use crate::{Error, Result};
use grid::Grid;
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

/// A block has the shared memory that it has on an H100.
pub(super) fn limits() -> Limits {
    Limits { processors: rayon::current_num_threads(), shared: 227 * 1024 }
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
        // SAFETY: the caller's promise.
        let grid = unsafe { Grid::new(code, geometry, arguments, self.options) };
        let (grid, Geometry { blocks, threads, .. }) = (&grid, geometry);
        if code.cooperative {
            let _all = stacks::Permit::take(blocks * threads);
            std::thread::scope(|scope| {
                for index in 0..blocks {
                    scope.spawn(move || block::run(grid, [index]));
                }
            });
        } else {
            let work = |order: &mut dyn Iterator<Item = usize>| {
                let _mine = stacks::Permit::take(threads);
                block::run(grid, order);
            };
            if let Some(seed) = self.options.seed {
                let mut order: Vec<_> = (0..blocks).collect();
                fastrand::Rng::with_seed(seed).shuffle(&mut order);
                work(&mut order.into_iter());
            } else {
                let workers = blocks.min(limits().processors);
                rayon::in_place_scope(|scope| {
                    (1..workers).for_each(|_| scope.spawn(|_| work(&mut grid.blocks(workers))));
                    work(&mut grid.blocks(workers));
                });
            }
        }
        grid.outcome.get().map_or(Ok(()), |error: &Error| Err(error.clone()))
    }
}
