//! Launching a `#[kernel]`.

mod argument;
mod binder;
mod grid;
mod matching;

pub use argument::Argument;
pub(crate) use binder::Binder;
pub use grid::Grid;
pub use matching::Arguments;

use crate::device::Code;
use crate::{Device, Result};
use warpwise_gpu::__private::{Entry, Kernel, UnsafeKernel};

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
    binder.tiles = grid.tile_counts()?;
    let arguments = arguments.bind(&mut binder)?;
    let device = binder.device("use `launch_on`")?;
    binder.submit(device, (&Code::of::<G, K>(), &binder.uses), &mut |queue| {
        // SAFETY: the binder made these arguments, and counted their buffers and shared memory.
        unsafe { queue.launch(grid.resolve(queue, binder.shared)?, arguments) }
    })
}
