//! Launching a `#[kernel]`.

mod arguments;

pub(crate) use arguments::Binder;
pub use arguments::{Argument, Arguments};

use crate::device::{Code, Geometry, Queue};
use crate::{Device, Result};
use warpwise_gpu::__private::{Entry, Kernel, UnsafeKernel};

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

/// The methods of a `#[kernel]`'s handle. `G` is its type arguments, inferred from the call.
///
/// ```
/// use warpwise::{gpu::prelude::*, prelude::*};
///
/// #[kernel]
/// pub fn tally(thread: Thread, step: f64, buffer: &[Atomic<f32>]) {
///     buffer[thread.in_block()].add(step);
/// }
///
/// let mut buffer = Device::cpu().zeros([2])?;
/// tally.launch(Grid::blocks(10, 2), (0.5, &mut buffer))?;
/// assert_eq!(buffer.to_vec()?, [5.0, 5.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Launch<G>: Kernel<G> + Sized {
    /// Queues the kernel on the device that its arrays are on.
    ///
    /// If a thread panics, the error comes from this call or from the next read or
    /// [`synchronize`](Device::synchronize), and the arrays passed as `&mut` are poisoned.
    fn launch(self, grid: Grid, arguments: impl Arguments<Self::Arguments>) -> Result<()> {
        // SAFETY: a `Kernel` asks nothing of its caller.
        unsafe { launch::<G, Self>(None, grid, arguments) }
    }

    /// As [`launch`](Self::launch), for a kernel that may take no array.
    ///
    /// ```
    /// use warpwise::{gpu::prelude::*, prelude::*};
    ///
    /// #[kernel]
    /// pub fn at_most(thread: Thread, limit: usize) {
    ///     assert!(thread.grid_size() <= limit);
    /// }
    ///
    /// assert!(at_most.launch_on(&Device::cpu(), Grid::blocks(2, 4), (8,)).is_ok());
    /// assert!(at_most.launch_on(&Device::cpu(), Grid::blocks(2, 4), (7,)).is_err());
    /// ```
    fn launch_on(
        self,
        device: &Device,
        grid: Grid,
        arguments: impl Arguments<Self::Arguments>,
    ) -> Result<()> {
        // SAFETY: a `Kernel` asks nothing of its caller.
        unsafe { launch::<G, Self>(Some(device), grid, arguments) }
    }
}

impl<G, K: Kernel<G>> Launch<G> for K {}

/// The methods of the handle of a `#[kernel]` that is an `unsafe fn`.
///
/// ```
/// use warpwise::{gpu::prelude::*, prelude::*};
///
/// /// # Safety
/// /// `out` has a cell for each thread.
/// #[kernel]
/// pub unsafe fn number(thread: Thread, out: &[Cell<usize>]) {
///     // SAFETY: the caller's promise.
///     unsafe { out.get_unchecked(thread.index()) }.set(thread.index());
/// }
///
/// let mut out = Device::cpu().zeros([4])?;
/// // SAFETY: there are four threads.
/// unsafe { number.launch(Grid::blocks(2, 2), &mut out) }?;
/// assert_eq!(out.to_vec()?, [0, 1, 2, 3]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait UnsafeLaunch<G>: UnsafeKernel<G> + Sized {
    /// As [`Launch::launch`].
    ///
    /// # Safety
    /// What the kernel asks of its caller holds for every thread, until the launch ends.
    unsafe fn launch(self, grid: Grid, arguments: impl Arguments<Self::Arguments>) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { launch::<G, Self>(None, grid, arguments) }
    }

    /// As [`Launch::launch_on`].
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn launch_on(
        self,
        device: &Device,
        grid: Grid,
        arguments: impl Arguments<Self::Arguments>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { launch::<G, Self>(Some(device), grid, arguments) }
    }
}

impl<G, K: UnsafeKernel<G>> UnsafeLaunch<G> for K {}

/// # Safety
/// What the kernel asks of its caller holds.
unsafe fn launch<G, K: Entry<G>>(
    device: Option<&Device>,
    grid: Grid,
    arguments: impl Arguments<K::Arguments>,
) -> Result<()> {
    let mut binder = Binder::new(device.cloned(), K::SHARED);
    let arguments = arguments.bind(&mut binder)?;
    binder.device("launch_on")?.submit(&Code::of::<G, K>(), &binder.uses, &mut |queue| {
        // SAFETY: the binder made these arguments, and counted their buffers and shared memory.
        unsafe { queue.launch(grid.resolve(queue, binder.shared)?, arguments) }
    })
}
