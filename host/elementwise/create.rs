//! New arrays that a kernel fills.

use crate::{Array, Broadcast, Device, Element, Error, Number, Result, Scalar, ops};
use warpwise_gpu::__private::Class;
use warpwise_gpu::kernels::support::{count, linspace};

/// New arrays of one value, or of evenly spaced values.
///
/// ```
/// let device = warpwise::Device::auto()?;
/// assert_eq!(device.full(true, [])?.item()?, true);
/// assert_eq!(device.arange(5, 0, -2)?.to_vec()?, [5, 3, 1]);
/// assert_eq!(device.linspace(0.0, 1.0, 3)?.to_vec()?, [0.0, 0.5, 1.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl Device {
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
            // Rounding can put the last values at `end`. So bisect for the first that reaches it.
            let mut len = 0;
            let mut most = ((to - from) / by).ceil() as usize;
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
        let (from, to) = (start.cast::<f64>(), end.cast::<f64>());
        let last = len.max(2) - 1;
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
