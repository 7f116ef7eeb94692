//! Host memory that a device can copy to and from while it runs kernels.

use crate::device::{Buffer, Use};
use crate::geometry::Layout;
use crate::{Device, Element, Result};
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// Pinned host memory, for copies that run at the speed of the bus and overlap with kernels.
///
/// [`copy_from_pinned`](crate::ArrayBase::copy_from_pinned) and
/// [`copy_to_pinned`](crate::ArrayBase::copy_to_pinned) return at once. The elements can be reached
/// only through calls that wait for those copies, and dropping it waits too.
///
/// ```
/// use warpwise::{ops, prelude::*};
///
/// let device = Device::auto()?;
/// let (mut host, mut x) = (device.pinned::<f32>(3)?, device.zeros([3])?);
/// host.as_mut_slice()?.copy_from_slice(&[1.0, 4.0, 9.0]);
/// x.copy_from_pinned(&host)?;
/// ops::sqrt.map(&x)?.copy_to_pinned(&mut host)?;
/// assert_eq!(host.as_slice()?, [1.0, 2.0, 3.0]);
/// host.clear_poison()?;
/// assert_eq!((host.len(), host.is_empty()), (3, false));
/// # Ok::<(), warpwise::Error>(())
/// ```
pub struct Pinned<T> {
    pub(crate) buffer: Arc<Buffer>,
    element: PhantomData<T>,
}

impl Device {
    /// `len` zeros in pinned host memory, for copies to and from this device. Pinning is slow, and the
    /// system cannot page that memory out, so keep a few of these and use them again.
    pub fn pinned<T: Element + Pod>(&self, len: usize) -> Result<Pinned<T>> {
        let bytes = Layout::new::<T>(&[len])?.len() * size_of::<T>();
        Ok(Pinned { buffer: Buffer::pinned(self, bytes)?, element: PhantomData })
    }
}

impl<T: Element + Pod> Pinned<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.bytes / size_of::<T>()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements. It waits for a copy into them, and fails if that came from a failed launch.
    pub fn as_slice(&self) -> Result<&[T]> {
        // SAFETY: no copy is writing them, and none can start while `self` is borrowed.
        self.settled(Use::Read).map(|elements| unsafe { &*elements })
    }

    /// As [`as_slice`](Self::as_slice), for writing. It also waits for the copies from them.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        // SAFETY: no copy is using them, and none can start while `self` is borrowed.
        self.settled(Use::Modify).map(|elements| unsafe { &mut *elements })
    }

    /// Accepts what a copy from a failed launch left here, as [`ArrayBase::clear_poison`] does.
    ///
    /// [`ArrayBase::clear_poison`]: crate::ArrayBase::clear_poison
    pub fn clear_poison(&mut self) -> Result<()> {
        self.buffer.clear_poison()
    }

    fn settled(&self, how: Use) -> Result<*mut [T]> {
        self.buffer.wait_for_copies(how)?;
        let start = std::ptr::with_exposed_provenance_mut(self.buffer.address);
        Ok(std::ptr::slice_from_raw_parts_mut(start, self.len()))
    }
}

/// Without the elements, which it would have to wait for.
impl<T: Element + Pod> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Pinned").field("len", &self.len()).finish_non_exhaustive()
    }
}
