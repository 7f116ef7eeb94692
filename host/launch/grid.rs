//! The size of a launch, as the caller gives it.

use crate::device::{Geometry, Queue};
use crate::geometry::Shape;
use crate::{Error, Result};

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
    /// The blocks along each of the first `rank` axes. The other counts are 1.
    Tiles {
        counts: [usize; 3],
        rank: usize,
    },
    /// Tiles that cannot cover their shape, which has this rank.
    BadTiles {
        tile: [usize; 3],
        rank: usize,
        shape_rank: usize,
    },
}

impl Grid {
    /// `blocks` blocks of `threads` threads.
    pub fn blocks(blocks: usize, threads: usize) -> Self {
        Self { extent: Extent::Blocks(blocks), block_size: Some(threads) }
    }

    /// At least `count` threads, in whole blocks of a size that suits the kernel. The kernel
    /// must skip the threads beyond its data.
    pub fn threads(count: usize) -> Self {
        Self { extent: Extent::Threads(count), block_size: None }
    }

    /// A block for each tile of `shape`, which has the tile's rank: 1, 2 or 3. The last tiles may
    /// overhang the shape. The kernel's `threads` gives the size of a block, and its
    /// [`ThreadPosition`](warpwise_gpu::ThreadPosition) says which tile it has.
    ///
    /// A tile may be larger than a block, if each thread handles several elements.
    pub fn tiles<const N: usize>(shape: impl AsRef<[usize]>, tile: [usize; N]) -> Self {
        const { assert!(matches!(N, 1..=3), "a grid has 1 to 3 axes") };
        let shape = shape.as_ref();
        let padded =
            |len: &dyn Fn(usize) -> usize| [0, 1, 2].map(|i| if i < N { len(i) } else { 1 });
        let extent = if shape.len() == N && !tile.contains(&0) {
            Extent::Tiles { counts: padded(&|axis| shape[axis].div_ceil(tile[axis])), rank: N }
        } else {
            Extent::BadTiles { tile: padded(&|axis| tile[axis]), rank: N, shape_rank: shape.len() }
        };
        Self { extent, block_size: None }
    }

    /// As many threads as run at once: for loops over `Thread::share_of`, and cooperative kernels.
    pub fn resident() -> Self {
        Self { extent: Extent::Resident, block_size: None }
    }

    /// The same, with this many threads in each block.
    pub fn block_size(self, threads: usize) -> Self {
        Self { block_size: Some(threads), ..self }
    }

    /// The blocks along each axis, if the grid is made of tiles.
    pub(super) fn tile_counts(self) -> Result<Option<Shape>> {
        match self.extent {
            Extent::Tiles { counts, rank } => Ok(Some(counts[..rank].into())),
            Extent::BadTiles { tile, rank, shape_rank } => Err(Error::Shape(format!(
                "tiles of {:?} cannot cover a shape of rank {shape_rank}",
                &tile[..rank]
            ))),
            _ => Ok(None),
        }
    }

    /// The launch configuration for the queue's kernel, with `shared` bytes of shared memory.
    pub(crate) fn resolve(self, queue: &Queue, shared: usize) -> Result<Geometry> {
        let total = if let Extent::Threads(count) = self.extent { Some(count) } else { None };
        let threads = self.block_size.map_or_else(|| queue.best_threads(shared, total), Ok)?;
        let blocks = match self.extent {
            Extent::Blocks(blocks) => blocks,
            Extent::Threads(count) => count.div_ceil(threads.max(1)),
            Extent::Resident => queue.resident_blocks(threads, shared)?,
            Extent::Tiles { counts, .. } => counts.into_iter().fold(1, usize::saturating_mul),
            // `tile_counts` has refused it.
            Extent::BadTiles { .. } => 0,
        };
        Ok(Geometry { blocks, threads, shared })
    }
}
