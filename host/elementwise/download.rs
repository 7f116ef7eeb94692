//! Copies to the host. A view that is not contiguous is first copied on its device.

use crate::device::Buffer;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Device, Element, Error, Result};
use warpwise_gpu::__private::checked;

/// Copies to the host, or to another device.
///
/// ```
/// use warpwise::{Device, s};
///
/// let x = Device::auto()?.array(&[0.5, 1.5, 2.5, 3.5], [2, 2])?;
/// assert_eq!(x.to_device(&Device::cpu())?.to_vec()?, [0.5, 1.5, 2.5, 3.5]);
/// assert_eq!(x.slice(s![1, 0])?.item()?, 2.5);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// The elements in row-major order. It waits for the work that makes them, and fails if that
    /// failed.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.download(Buffer::check_poison)
    }

    /// The elements in row-major order, if their buffer passes `check`, which waits for them.
    pub(super) fn download(&self, check: fn(&Buffer) -> Result<()>) -> Result<Vec<T>> {
        if !self.is_contiguous() {
            return self.to_array()?.download(check);
        }
        check(&self.buffer)?;
        let len = self.len();
        let size = size_of::<T>();
        let mut bits = Vec::<T::Bits>::new();
        bits.try_reserve_exact(len).map_err(|_| {
            Error::Invalid(format!("the host has no room for a copy of {} bytes", len * size))
        })?;
        // SAFETY: the capacity is `len` elements, the read fills them, and `Bits` accepts any.
        unsafe {
            self.buffer.read(self.layout.offset * size, bits.as_mut_ptr().cast(), len * size)?;
            bits.set_len(len);
        }
        Ok(bits.into_iter().map(checked).collect())
    }

    /// As [`to_vec`](Self::to_vec), with the shape.
    pub fn to_ndarray(&self) -> Result<ndarray::ArrayD<T>> {
        let array = ndarray::ArrayD::from_shape_vec(self.shape(), self.to_vec()?);
        array.map_err(|error| Error::Shape(format!("shape {:?}: {error}", self.shape())))
    }

    /// The only element, as [`to_vec`](Self::to_vec) would give it.
    pub fn item(&self) -> Result<T> {
        self.layout.check_len(1)?;
        Ok(self.to_vec()?[0])
    }

    /// A row-major copy on `device`, by way of the host.
    pub fn to_device(&self, device: &Device) -> Result<Array<T>> {
        device.array(&self.to_vec()?, self.shape())
    }
}
