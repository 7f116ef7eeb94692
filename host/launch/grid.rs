//! The size of a launch, as the caller gives it.

use crate::Result;
use crate::device::{Geometry, Queue};

/// How many threads a launch has.
///
/// ```
/// use warpwise::{gpu::prelude::*, prelude::*};
///
/// #[kernel]
/// pub fn count(threads: &[Atomic<u32>]) {
///     threads[0].add(1);
/// }
///
/// let threads_in = |grid| {
///     let mut threads = Device::cpu().zeros([1])?;
///     count.launch(grid, &mut threads)?;
///     threads.item()
/// };
/// assert_eq!(threads_in(Grid::blocks(3, 50))?, 150);
/// assert_eq!(threads_in(Grid::threads(100).block_size(64))?, 128);
/// assert_eq!(threads_in(Grid::resident().block_size(32))? % 32, 0);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Grid {
    extent: Extent,
    block_size: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    Blocks(usize),
    Threads(usize),
    Resident,
}

impl Grid {
    /// `blocks` blocks of `threads` threads.
    pub fn blocks(blocks: usize, threads: usize) -> Self {
        Self { extent: Extent::Blocks(blocks), block_size: Some(threads) }
    }

    /// At least `count` threads, in whole blocks of the size with the best occupancy. The kernel
    /// must skip the threads beyond its data.
    pub fn threads(count: usize) -> Self {
        Self { extent: Extent::Threads(count), block_size: None }
    }

    /// As many threads as run at once: for loops over `Thread::share_of`, and cooperative kernels.
    pub fn resident() -> Self {
        Self { extent: Extent::Resident, block_size: None }
    }

    /// The same, with this many threads in each block.
    pub fn block_size(self, threads: usize) -> Self {
        Self { block_size: Some(threads), ..self }
    }

    /// The launch configuration for the queue's kernel, with `shared` bytes of shared memory.
    pub(crate) fn resolve(self, queue: &Queue, shared: usize) -> Result<Geometry> {
        let threads = self.block_size.map_or_else(|| queue.best_threads(shared), Ok)?;
        let blocks = match self.extent {
            Extent::Blocks(blocks) => blocks,
            Extent::Threads(count) => count.div_ceil(threads.max(1)),
            Extent::Resident => queue.resident_blocks(threads, shared)?,
        };
        Ok(Geometry { blocks, threads, shared })
    }
}
