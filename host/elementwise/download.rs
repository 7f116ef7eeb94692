//! Copies to the host. A view that is not contiguous is first copied on its device.

use crate::device::{Buffer, prefer_huge_pages, takes_any_bits};
use crate::geometry::Layout;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Device, Element, Error, Pinned, Result};
use bytemuck::Pod;
use warpwise_gpu::__private::checked;

/// Copies to the host, or to another device.
///
/// ```
/// use warpwise::{Device, s};
///
/// let x = Device::auto()?.array(&[0.5, 1.5, 2.5, 3.5], [2, 2])?;
/// assert_eq!(x.to_device(&Device::cpu())?.to_vec()?, [0.5, 1.5, 2.5, 3.5]);
/// assert_eq!(x.slice(s![1, 0])?.item()?, 2.5);
///
/// let mut column = [0.0; 2];
/// x.slice(s![.., 1])?.copy_to_slice(&mut column)?;
/// assert_eq!(column, [1.5, 3.5]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// The elements in row-major order. It waits for the work that makes them, and fails if that
    /// failed.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.device().refuse_host_access("to_vec")?;
        self.download(Buffer::check_poison)
    }

    /// The elements in row-major order, if their buffer passes `check`, which waits for them.
    pub(super) fn download(&self, check: fn(&Buffer) -> Result<()>) -> Result<Vec<T>> {
        if !self.is_contiguous() {
            return self.to_array()?.download(check);
        }
        let (len, part) = (self.len(), self.part());
        let mut bits = Vec::<T::Bits>::new();
        bits.try_reserve_exact(len).map_err(|_| {
            Error::Invalid(format!("the host has no room for a copy of {} bytes", part.len()))
        })?;
        prefer_huge_pages(bits.as_mut_ptr().cast(), part.len());
        // SAFETY: the capacity is `len` elements, the read fills them, and `Bits` accepts any.
        unsafe {
            self.buffer.read(part, bits.as_mut_ptr().cast(), check)?;
            bits.set_len(len);
        }
        Ok(bits.into_iter().map(checked).collect())
    }

    /// As [`to_vec`](Self::to_vec), with the shape.
    pub fn to_ndarray(&self) -> Result<ndarray::ArrayD<T>> {
        self.device().refuse_host_access("to_ndarray")?;
        let array = ndarray::ArrayD::from_shape_vec(self.shape(), self.to_vec()?);
        array.map_err(|error| Error::Shape(format!("shape {:?}: {error}", self.shape())))
    }

    /// The only element, as [`to_vec`](Self::to_vec) would give it.
    pub fn item(&self) -> Result<T> {
        self.device().refuse_host_access("item")?;
        self.layout.check_len(1)?;
        Ok(self.to_vec()?[0])
    }

    /// As [`to_vec`](Self::to_vec), into a slice that has as many elements.
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
        self.device().refuse_host_access("copy_to_slice")?;
        self.layout.check_len(values.len())?;
        if !takes_any_bits::<T>() {
            return self.to_vec().map(|checked| values.copy_from_slice(&checked));
        }
        if !self.is_contiguous() {
            return self.to_array()?.copy_to_slice(values);
        }
        // SAFETY: the slice is as long, and its elements may have any bits.
        unsafe { self.buffer.read(self.part(), values.as_mut_ptr().cast(), Buffer::check_poison) }
    }

    /// Starts a copy in row-major order, into pinned memory that has as many elements. It comes after
    /// all queued work, and overlaps with later launches until one writes this array.
    pub fn copy_to_pinned(&self, pinned: &mut Pinned<T>) -> Result<()>
    where
        T: Pod,
    {
        self.check_pinned(pinned, "copy_to_pinned")?;
        if !self.is_contiguous() {
            return self.to_array()?.copy_to_pinned(pinned);
        }
        // SAFETY: the pinned memory is borrowed for writing, and has elements of the same type.
        unsafe { self.buffer.start_copy(self.part(), &pinned.buffer, false) }
    }

    /// Fails unless `call` can copy between this array and `pinned`.
    pub(super) fn check_pinned(&self, pinned: &Pinned<T>, call: &'static str) -> Result<()>
    where
        T: Pod,
    {
        self.device().refuse_host_access(call)?;
        if pinned.buffer.device != *self.device() {
            let why = "the pinned memory is another device's: make it with this array's `device().pinned`";
            return Err(Error::Invalid(why.into()));
        }
        self.layout.check_len(pinned.len())
    }

    /// A row-major copy on `device`. Between two GPUs it skips the host where the driver allows.
    pub fn to_device(&self, device: &Device) -> Result<Array<T>> {
        [self.device(), device].iter().try_for_each(|it| it.refuse_host_access("to_device"))?;
        if !self.is_contiguous() {
            return self.to_array()?.to_device(device);
        }
        match self.buffer.copy_to(self.part(), device)? {
            Some(buffer) => Ok(Array::new(buffer, Layout::new::<T>(self.shape())?)),
            None => device.array(&self.to_vec()?, self.shape()),
        }
    }
}
