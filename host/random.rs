//! Arrays of random numbers.

use crate::elementwise::recast;
use crate::geometry::Layout;
use crate::{Array, Device, Error, Float, Grid, Integer, Launch, Result, ViewMut};
use std::ops::{Bound, RangeBounds};
use warpwise_gpu::__private::{Class, with_word};
use warpwise_gpu::kernels::random::{random_floats, random_integers};

/// New arrays of random numbers, from [`Random`](warpwise_gpu::Random). An element depends only on the seed and
/// on its position in row-major order. So give each array a seed of its own.
///
/// ```
/// let device = warpwise::Device::auto()?;
/// let x = device.random_uniform::<f32>(1, [100, 100])?;
/// assert!((x.mean(None)?.item()? - 0.5).abs() < 0.01);
/// assert_eq!(device.random_uniform::<f32>(1, [3])?.to_vec()?, x.to_vec()?[..3]);
/// assert!((device.random_normal::<f64>(2, [10_000])?.std(None)?.item()? - 1.0).abs() < 0.03);
/// assert_eq!(device.random_integers(3, 1..=6, [100])?.unique()?.to_vec()?, [1, 2, 3, 4, 5, 6]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl Device {
    /// Values in [0, 1), with the same bits on both devices. They are those of `Random::new(seed, 0)`, in order.
    pub fn random_uniform<T: Float>(
        &self,
        seed: u64,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array<T>> {
        self.random_floats(seed, false, shape.as_ref())
    }

    /// Values of mean 0 and variance 1. They are the pairs of `Random::new(seed, 0)`, in order. The two devices
    /// differ by the rounding of their logarithms, sines and cosines.
    pub fn random_normal<T: Float>(
        &self,
        seed: u64,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array<T>> {
        self.random_floats(seed, true, shape.as_ref())
    }

    fn random_floats<T: Float>(
        &self,
        seed: u64,
        is_normal: bool,
        shape: &[usize],
    ) -> Result<Array<T>> {
        let values = self.unfilled::<T>(shape)?;
        let blocks: ViewMut<u128> = recast(&values)?;
        let offset = blocks.len() * size_of::<u128>() / size_of::<T>();
        let tail = Layout { offset, ..Layout::new::<T>(&[values.len() - offset])? };
        let tail = ViewMut::<T>::new(values.buffer.clone(), tail);
        let grid = Grid::threads((blocks.len() + 1).div_ceil(BLOCKS_PER_THREAD));
        Launch::<(T,)>::launch(random_floats, grid, (seed, is_normal, blocks, tail))?;
        Ok(values)
    }

    /// Integers from `range`, with no bias, and the same on both devices. Element `i` is drawn from
    /// `Random::new(seed, i)`. An empty range is an error.
    pub fn random_integers<T: Integer>(
        &self,
        seed: u64,
        range: impl RangeBounds<T>,
        shape: impl AsRef<[usize]>,
    ) -> Result<Array<T>> {
        let end = |bound: Bound<&T>, farthest: T, inward: i128| {
            let wide = |value: T| match T::CLASS {
                Class::Signed => i128::from(value.cast::<i64>()),
                _ => i128::from(value.cast::<u64>()),
            };
            match bound {
                Bound::Included(value) => wide(*value),
                Bound::Excluded(value) => wide(*value) + inward,
                Bound::Unbounded => wide(farthest),
            }
        };
        let (low, high) =
            (end(range.start_bound(), T::LOWEST, 1), end(range.end_bound(), T::HIGHEST, -1));
        if low > high {
            return Err(Error::Invalid(format!(
                "the range {low}..{} has no integer to draw",
                high + 1
            )));
        }
        let values = self.unfilled::<T>(shape.as_ref())?;
        with_word!(const { size_of::<T>() }, W in [1: u8, 2: u16, 4: u32, _: u64] => {
            let words: ViewMut<W> = recast(&values)?;
            let grid = Grid::threads(words.len().div_ceil(BLOCKS_PER_THREAD));
            Launch::<(W,)>::launch(random_integers, grid, (seed, low as u64, (high - low) as u64, words))
        })?;
        Ok(values)
    }
}

/// The blocks of Philox that a thread makes, so that they share the work on the key.
const BLOCKS_PER_THREAD: usize = 8;
