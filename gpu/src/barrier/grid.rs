//! The barrier of a whole grid.

use crate::{Thread, arch};
use core::fmt;
use core::marker::PhantomData;

/// A grid whose blocks all run at once. A `#[kernel]` that names it as a parameter is launched
/// cooperatively, and a grid too large for that is refused before the launch.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn normalise(thread: Thread, grid: Cooperative, x: &[Cell<f32>], sum: &[Atomic<f32>]) {
///     sum[0].add(thread.share_of(x.len()).map(|i| x[i].get()).sum::<f32>());
///     grid.sync();
///     for i in thread.share_of(x.len()) {
///         x[i].set(x[i].get() / sum[0].load());
///     }
/// }
///
/// let device = Device::cpu();
/// let (mut x, mut sum) = (device.array(&[1.0, 2.0, 5.0], [3])?, device.zeros([1])?);
/// normalise.launch(Grid::blocks(2, 2), (&mut x, &mut sum))?;
/// assert_eq!(x.to_vec()?, [0.125, 0.25, 0.625]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Cooperative(pub(crate) PhantomData<Thread>);

impl Cooperative {
    /// Waits for every thread of the grid, and makes their earlier writes visible to it.
    #[inline(always)]
    #[track_caller]
    pub fn sync(self) {
        arch::sync::grid();
    }
}

impl fmt::Debug for Cooperative {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Cooperative").finish_non_exhaustive()
    }
}
