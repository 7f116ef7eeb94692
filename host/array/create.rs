//! New arrays that need no kernel.

use super::base::Array;
use crate::device::Buffer;
use crate::geometry::Layout;
use crate::{Device, Element, Result};

/// New arrays. A shape of `[]` has rank 0 and one element.
///
/// ```
/// let device = warpwise::Device::auto()?;
/// assert_eq!(device.array(&[1, 2, 3, 4], [2, 2])?.t().to_vec()?, [1, 3, 2, 4]);
/// assert_eq!(device.zeros::<f32>([2])?.to_vec()?, [0.0, 0.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl Device {
    /// An array that the caller must fill before anything reads it.
    pub(crate) fn unfilled<T: Element>(&self, shape: &[usize]) -> Result<Array<T>> {
        let layout = Layout::new::<T>(shape)?;
        Ok(Array::new(Buffer::for_output::<T>(self, layout.len())?, layout))
    }

    /// A copy of `values`, which are in row-major order.
    pub fn array<T: Element>(&self, values: &[T], shape: impl AsRef<[usize]>) -> Result<Array<T>> {
        self.refuse_host_access("Device::array")?;
        self.constant(values, shape.as_ref())
    }

    /// As [`array`](Self::array), for values that nothing will change. A recording can have those.
    pub(crate) fn constant<T: Element>(&self, values: &[T], shape: &[usize]) -> Result<Array<T>> {
        let layout = Layout::new::<T>(shape)?;
        layout.check_len(values.len())?;
        Ok(Array::new(Buffer::holding(self, bytemuck::cast_slice(values))?, layout))
    }

    /// A copy of an `ndarray` array or view, in any layout.
    ///
    /// ```
    /// use warpwise::{Device, ndarray::array};
    ///
    /// let host = array![[1, 2], [3, 4]];
    /// let copy = Device::auto()?.from_ndarray(&host.t())?;
    /// assert_eq!(copy.to_ndarray()?, host.t().into_dyn());
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn from_ndarray<T: Element, D: ndarray::Dimension>(
        &self,
        array: &ndarray::ArrayRef<T, D>,
    ) -> Result<Array<T>> {
        self.refuse_host_access("from_ndarray")?;
        let rows = array.as_standard_layout();
        self.array(rows.as_slice().unwrap_or_default(), array.shape())
    }

    /// An array of zeros.
    pub fn zeros<T: Element>(&self, shape: impl AsRef<[usize]>) -> Result<Array<T>> {
        let layout = Layout::new::<T>(shape.as_ref())?;
        Ok(Array::new(Buffer::zeroed::<T>(self, layout.len())?, layout))
    }
}
