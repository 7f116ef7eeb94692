//! Copies: within a device, to another type, and back to the host.

use super::storage::{Storage, Writable};
use super::{Array, ArrayBase, View, ViewMut};
use crate::device::Buffer;
use crate::{Broadcast, Device, Element, Error, Result, Scalar};
use warpwise_gpu::__private::{checked, with_word};
use warpwise_gpu::kernels::support::{cast, copy};

/// Copies.
///
/// ```
/// use warpwise::{Device, ndarray::array, s};
///
/// let x = Device::auto()?.array(&[0.5, 1.5, 2.5, 3.5], [2, 2])?;
/// assert_eq!(x.t().to_array()?.strides(), [2, 1]);
/// assert_eq!(x.cast::<u8>()?.to_ndarray()?, array![[0, 1], [2, 3]].into_dyn());
/// assert_eq!(x.to_device(&Device::cpu())?.to_vec()?, [0.5, 1.5, 2.5, 3.5]);
/// assert_eq!(x.slice(s![1, 0])?.item()?, 2.5);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// The same memory with one more axis, over the words of each element.
    fn words<W: Element, New: Storage>(&self) -> ArrayBase<W, New> {
        let (mut layout, count) = (self.layout.clone(), size_of::<T>() / size_of::<W>());
        layout.strides.iter_mut().for_each(|stride| *stride *= count as isize);
        layout.offset *= count;
        layout.push(count, 1);
        ArrayBase::new(self.buffer.clone(), layout)
    }

    /// A row-major copy on the same device.
    pub fn to_array(&self) -> Result<Array<T>> {
        let mut array = self.device().unfilled(self.shape())?;
        array.assign(self).map(|()| array)
    }

    /// A row-major copy on `device`, by way of the host.
    pub fn to_device(&self, device: &Device) -> Result<Array<T>> {
        device.array(&self.to_vec()?, self.shape())
    }

    /// A copy with each element converted as [`Scalar::cast`] does.
    pub fn cast<U: Scalar>(&self) -> Result<Array<U>>
    where
        T: Scalar,
    {
        Broadcast::<(T, U)>::map(cast, self)
    }

    /// The elements in row-major order. It waits for the work that makes them, and fails if that
    /// failed.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.download(Buffer::vouch)
    }

    /// The elements in row-major order, if their buffer passes `check`, which waits for them.
    pub(super) fn download(&self, check: fn(&Buffer) -> Result<()>) -> Result<Vec<T>> {
        if !self.is_contiguous() {
            return self.to_array()?.download(check);
        }
        check(&self.buffer)?;
        let (len, size) = (self.len(), size_of::<T>());
        let mut bits = Vec::<T::Bits>::new();
        bits.try_reserve_exact(len).map_err(|_| {
            Error::Invalid(format!("the host has no room for a copy of {} bytes", len * size))
        })?;
        // SAFETY: there is room for `len` elements, the read fills them, and `Bits` accepts any.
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
}

/// Writes.
///
/// ```
/// let device = warpwise::Device::auto()?;
/// let mut x = device.zeros([2, 2])?;
/// x.assign(&device.array(&[1, 2], [2])?)?;
/// assert_eq!(x.to_vec()?, [1, 2, 1, 2]);
/// x.fill(7)?;
/// assert_eq!(x.to_vec()?, [7; 4]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Element, S: Writable> ArrayBase<T, S> {
    /// Copies in the elements of `source`, broadcast to this shape.
    pub fn assign(&mut self, source: &ArrayBase<T, impl Storage>) -> Result<()> {
        let source = source.view().broadcast(self.shape())?;
        with_word!(const { align_of::<T>() }, W => {
            let (to, from): (ViewMut<W>, View<W>) = (self.words(), source.words());
            copy.map_into(to, from)
        })
    }

    /// Sets every element.
    pub fn fill(&mut self, value: T) -> Result<()> {
        if size_of::<T>() != align_of::<T>() {
            return self.assign(&self.device().array(&[value], [])?);
        }
        with_word!(const { align_of::<T>() }, W => {
            let to: ViewMut<W> = self.words();
            copy.map_into(to, (bytemuck::cast::<T, W>(value),))
        })
    }
}
