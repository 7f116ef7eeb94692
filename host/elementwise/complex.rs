//! What only arrays of complex numbers can do.

use crate::storage::Storage;
use crate::{Array, ArrayBase, Broadcast, Complex, Float, Result, View, ops};
use ndarray::SliceInfoElem;
use warpwise_gpu::kernels::support::conjugate;

/// Complex arrays also have `+ - * /`, negation, `sum`, and scatters that add.
///
/// ```
/// use warpwise::{Complex, Device};
///
/// let z = Device::auto()?.full(Complex::new(3.0_f32, 4.0), [])?;
/// assert_eq!(z.abs()?.item()?, 5.0);
/// assert_eq!((&z * &z.conj()?)?.item()?, Complex::new(25.0, 0.0));
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Float, S: Storage> ArrayBase<Complex<T>, S> {
    /// The magnitude of each element. It overflows only where the result does.
    pub fn abs(&self) -> Result<Array<T>> {
        let parts: View<T> = self.pieces();
        let part = |index| {
            let mut items = vec![SliceInfoElem::from(..); self.rank()];
            items.push(SliceInfoElem::Index(index));
            parts.slice(items)
        };
        Broadcast::<(T,)>::map(ops::hypot, (part(0)?, part(1)?))
    }

    /// The complex conjugate of each element.
    pub fn conj(&self) -> Result<Array<Complex<T>>> {
        Broadcast::<(T,)>::map(conjugate, self)
    }
}
