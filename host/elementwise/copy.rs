//! Copies within a device, and conversions.
//!
//! A copy moves each element as one or more unsigned words of its alignment. So a kernel for each
//! size of word serves every element type.

use crate::storage::{Storage, Writable};
use crate::{Array, ArrayBase, Broadcast, Element, Result, Scalar, View, ViewMut};
use warpwise_gpu::__private::with_word;
use warpwise_gpu::kernels::support::{cast, copy};

/// Copies.
///
/// ```
/// use warpwise::{Device, ndarray::array};
///
/// let x = Device::auto()?.array(&[0.5, 1.5, 2.5, 3.5], [2, 2])?;
/// assert_eq!(x.t().to_array()?.strides(), [2, 1]);
/// assert_eq!(x.cast::<u8>()?.to_ndarray()?, array![[0, 1], [2, 3]].into_dyn());
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// A row-major copy on the same device.
    pub fn to_array(&self) -> Result<Array<T>> {
        let mut array = self.device().unfilled(self.shape())?;
        array.assign(self).map(|()| array)
    }

    /// A copy with each element converted as [`Scalar::cast`] does.
    pub fn cast<U: Scalar>(&self) -> Result<Array<U>>
    where
        T: Scalar,
    {
        Broadcast::<(T, U)>::map(cast, self)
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
            let (to, from): (ViewMut<W>, View<W>) = (self.pieces(), source.pieces());
            copy.map_into(to, from)
        })
    }

    /// Sets every element.
    pub fn fill(&mut self, value: T) -> Result<()> {
        if size_of::<T>() != align_of::<T>() {
            return self.assign(&self.device().constant(&[value], &[])?);
        }
        with_word!(const { align_of::<T>() }, W => {
            let to: ViewMut<W> = self.pieces();
            copy.map_into(to, (bytemuck::cast::<T, W>(value),))
        })
    }
}
