//! New arrays.

use super::Array;
use crate::device::Buffer;
use crate::geometry::Layout;
use crate::{Broadcast, Device, Element, Error, Number, Result, Scalar, ops};
use warpwise_gpu::__private::Class;
use warpwise_gpu::kernels::support::{count, linspace};

/// New arrays. A shape of `[]` has rank 0 and one element.
///
/// ```
/// let device = warpwise::Device::auto()?;
/// assert_eq!(device.array(&[1, 2, 3, 4], [2, 2])?.t().to_vec()?, [1, 3, 2, 4]);
/// assert_eq!(device.zeros::<f32>([2])?.to_vec()?, [0.0, 0.0]);
/// assert_eq!(device.full(true, [])?.item()?, true);
/// assert_eq!(device.arange(5, 0, -2)?.to_vec()?, [5, 3, 1]);
/// assert_eq!(device.linspace(0.0, 1.0, 3)?.to_vec()?, [0.0, 0.5, 1.0]);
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
        let layout = Layout::new::<T>(shape.as_ref())?;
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
        let rows = array.as_standard_layout();
        self.array(rows.as_slice().unwrap_or_default(), array.shape())
    }

    /// An array of zeros.
    pub fn zeros<T: Element>(&self, shape: impl AsRef<[usize]>) -> Result<Array<T>> {
        let layout = Layout::new::<T>(shape.as_ref())?;
        Ok(Array::new(Buffer::zeroed(self, layout.len() * size_of::<T>())?, layout))
    }

    /// An array with `value` everywhere.
    pub fn full<T: Element>(&self, value: T, shape: impl AsRef<[usize]>) -> Result<Array<T>> {
        let mut array = self.unfilled(shape.as_ref())?;
        array.fill(value).map(|()| array)
    }

    /// `start`, `start + step`, and so on, up to but not including `end`.
    pub fn arange<T: Number>(&self, start: T, end: T, step: T) -> Result<Array<T>> {
        let [from, to, by] = [start, end, step].map(T::cast::<f64>);
        if by == 0.0 || ![from, to, by].iter().all(|value| value.is_finite()) {
            return Err(Error::Invalid(format!("cannot count from {start} to {end} by {step}")));
        }
        if T::CLASS.is_float() {
            // Rounding can put the last values at `end`, so find the first that is not short of it.
            let (mut len, mut most) = (0, ((to - from) / by).ceil() as usize);
            while len < most {
                let middle = len.midpoint(most);
                let value = (from + middle as f64 * by).cast::<T>().cast::<f64>();
                match (to - value) * by.signum() > 0.0 {
                    true => len = middle + 1,
                    false => most = middle,
                }
            }
            let mut array = self.unfilled(&[len])?;
            return linspace.map_into(&mut array, (from, by, usize::MAX, 0.0)).map(|()| array);
        }
        let [from, to, by] = [start, end, step].map(|value| match T::CLASS {
            Class::Signed => i128::from(value.cast::<i64>()),
            _ => i128::from(value.cast::<u64>()),
        });
        let len = (((to - from) * by.signum()).max(0) as u128).div_ceil(by.unsigned_abs());
        let mut array = self.unfilled(&[len as usize])?;
        count.map_into(&mut array, (from as u64, by as u64)).map(|()| array)
    }

    /// `len` evenly spaced values from `start` to `end`, both finite and included. They are worked
    /// out in `f64` and then cast.
    pub fn linspace<T: Number>(&self, start: T, end: T, len: usize) -> Result<Array<T>> {
        let (from, to, last) = (start.cast::<f64>(), end.cast::<f64>(), len.max(2) - 1);
        if !(from.is_finite() && to.is_finite()) {
            return Err(Error::Invalid(format!("cannot space values from {start} to {end}")));
        }
        // The span of two finite values can overflow. That of their halves cannot.
        let halved = (to - from).is_infinite();
        let (from, to) = if halved { (from / 2.0, to / 2.0) } else { (from, to) };
        let mut array = self.unfilled(&[len])?;
        linspace.map_into(&mut array, (from, (to - from) / last as f64, last, to))?;
        if halved {
            ops::mul.update(&mut array, (2_u8.cast::<T>(),))?;
        }
        Ok(array)
    }
}
