//! The reductions of arrays that are a function fused with a sum.

use super::traits::Fuse;
use crate::elementwise::converted;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Broadcast, Float, Number, Result, Scalar, View, ops};
use warpwise_gpu::__private::{Class, with_word};
use warpwise_gpu::kernels::moments::{Variance, deviation, is_nonzero, product};
use warpwise_gpu::reduce::Sum;

/// Evaluates `$body` with `$f` as the float that values of `$t` are worked on in.
macro_rules! with_float {
    ($t:ty, $f:ident => $body:expr) => {
        with_word!(const { matches!(<$t>::CLASS, Class::F16 | Class::Bf16 | Class::F32) }, $f in [true: f32, false: f64] => $body)
    };
}

/// Each takes an axis, or `None` for all of them, and gives the same bits on every run on one device.
/// With no elements or with a NaN, each gives what NumPy does.
///
/// `dot`, `norm`, `var` and `std` work on `f32`, `f64` and, for `dot`, 64-bit integers. They first
/// convert any other type into a temporary array, without the repeats of a broadcast view.
///
/// ```
/// let x = warpwise::Device::auto()?.array(&[3.0_f64, -4.0, 0.0, 0.0], [2, 2])?;
/// assert_eq!(x.dot(&x.t(), None)?.item()?, 9.0);
/// assert_eq!(x.norm(1)?.to_vec()?, [5.0, 0.0]);
/// assert_eq!((x.var(0)?.to_vec()?, x.std(0)?.to_vec()?), (vec![2.25, 4.0], vec![1.5, 2.0]));
/// assert_eq!(x.count_nonzero(None)?.item()?, 2);
/// assert_eq!((x.any(0)?.to_vec()?, x.all(1)?.to_vec()?), (vec![true, true], vec![true, false]));
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Scalar, S: Storage> ArrayBase<T, S> {
    /// The sum of the products with `other`, which broadcasts against this, as in NumPy's `vecdot`. It
    /// is never a matrix product. Integers multiply and add in 64 bits, and wrap.
    pub fn dot(
        &self,
        other: &ArrayBase<T, impl Storage>,
        axis: impl Into<Option<usize>>,
    ) -> Result<Array<T::Sum>>
    where
        T: Number,
    {
        macro_rules! dot_in {
            ($t:ty) => {{
                let (x, y): (View<$t>, View<$t>) = (converted(self)?, converted(other)?);
                converted(&Fuse::<($t,)>::reduce(product, Sum, axis.into(), (x, y))?)
            }};
        }
        if const { T::CLASS.is_float() } { with_float!(T, F => dot_in!(F)) } else { dot_in!(u64) }
    }

    /// The square root of the sum of squares. As in NumPy, it overflows if that sum does.
    pub fn norm(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Mean>> {
        with_float!(T, F => {
            let x: View<F> = converted(self)?;
            converted(&ops::sqrt.map(&x.dot(&x, axis)?)?)
        })
    }

    /// The mean of the squared deviations from the mean. It divides by the number of elements, not by
    /// one fewer. It reads them twice, so a large mean costs it no accuracy.
    pub fn var(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Mean>> {
        self.variance(axis.into(), false)
    }

    /// The square root of [`var`](Self::var).
    pub fn std(&self, axis: impl Into<Option<usize>>) -> Result<Array<T::Mean>> {
        self.variance(axis.into(), true)
    }

    fn variance(&self, axis: Option<usize>, is_root: bool) -> Result<Array<T::Mean>> {
        let variance = Variance { count: self.reduced_len(axis)? as f64, is_root: is_root.into() };
        with_float!(T, F => converted(&variance_of::<F>(converted(self)?, axis, variance)?))
    }

    /// How many elements are not zero. NaN counts, and −0 does not.
    pub fn count_nonzero(&self, axis: impl Into<Option<usize>>) -> Result<Array<u64>> {
        with_word!(const { size_of::<T>() }, W in [1: u8, 2: u16, 4: u32, _: u64] => {
            let (bits, mask): (View<W>, W) = (self.retyped(), W::MAX >> u8::from(T::CLASS.is_float()));
            Fuse::<(W,)>::reduce(is_nonzero, Sum, axis.into(), (bits, mask))
        })
    }

    /// Whether any element is not zero.
    pub fn any(&self, axis: impl Into<Option<usize>>) -> Result<Array<bool>> {
        ops::ne.map((&self.count_nonzero(axis)?, 0))
    }

    /// Whether no element is zero.
    pub fn all(&self, axis: impl Into<Option<usize>>) -> Result<Array<bool>> {
        let axis = axis.into();
        ops::eq.map((&self.count_nonzero(axis)?, self.reduced_len(axis)? as u64))
    }
}

fn variance_of<F: Float>(x: View<F>, axis: Option<usize>, variance: Variance) -> Result<Array<F>> {
    let mean: Array<F> = x.mean(axis)?.retyped();
    let mean = axis.map_or(Ok(mean.view()), |axis| mean.insert_axis(axis))?;
    Fuse::<(F,)>::reduce(deviation, variance, axis, (x, mean))
}
