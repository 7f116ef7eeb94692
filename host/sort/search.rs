//! Searches of sorted keys, and the distinct values of an array.

use super::job::{Wanted, sort};
use crate::elementwise::{flat, recast};
use crate::storage::Storage;
use crate::{Array, ArrayBase, Broadcast, Error, Grid, Launch, Result, Scalar, View, ops, s};
use warpwise_gpu::__private::with_word;
use warpwise_gpu::kernels::sort::{Order, find_places, starts_group};

/// These compare as [`sorted`](Self::sorted) does.
///
/// ```
/// let device = warpwise::Device::auto()?;
/// let (x, wanted) = (device.array(&[5, 1, 5, 3], [4])?, device.array(&[5, 2], [2])?);
/// assert_eq!(x.sorted()?.searchsorted(&wanted)?.to_vec()?, [2, 1]);
/// assert_eq!(x.sorted()?.searchsorted_right(&wanted)?.to_vec()?, [4, 1]);
///
/// let (values, counts) = x.unique_counts()?;
/// assert_eq!((values.to_vec()?, counts.to_vec()?), (vec![1, 3, 5], vec![1, 1, 2]));
/// assert_eq!(x.unique()?.to_vec()?, [1, 3, 5]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Scalar, S: Storage> ArrayBase<T, S> {
    /// How many elements are below each of `keys`, which may have any shape. `self` has rank 1 and is in
    /// rising order. If it is not in order, each result is some number up to its length.
    pub fn searchsorted(&self, keys: &ArrayBase<T, impl Storage>) -> Result<Array<usize>> {
        self.search_for(keys.view(), false)
    }

    /// As [`searchsorted`](Self::searchsorted), but equal elements count too.
    pub fn searchsorted_right(&self, keys: &ArrayBase<T, impl Storage>) -> Result<Array<usize>> {
        self.search_for(keys.view(), true)
    }

    fn search_for(&self, keys: View<T>, is_right: bool) -> Result<Array<usize>> {
        if self.rank() != 1 {
            let shape = self.shape();
            return Err(Error::Shape(format!(
                "the array to search must have rank 1, not shape {shape:?}"
            )));
        }
        let mut places = self.device().unfilled(keys.shape())?;
        with_word!(const { size_of::<T>() }, W in [1: u8, 2: u16, 4: u32, _: u64] => {
            let (sorted, keys): (View<W>, View<W>) = (recast(&flat(self)?)?, recast(&flat(&keys)?)?);
            let grid = Grid::threads(keys.len());
            Launch::<(W,)>::launch(find_places, grid, (Order::of::<T>(false), is_right, sorted, keys, &mut places))
        })?;
        Ok(places)
    }

    /// The distinct values of the whole array, in rising order. All NaNs count as one value, and so do the
    /// two zeros. It waits for the device.
    pub fn unique(&self) -> Result<Array<T>> {
        let (sorted, is_first) = self.groups("unique")?;
        sorted.filter(&is_first)
    }

    /// The values of [`unique`](Self::unique), and how often each occurs.
    pub fn unique_counts(&self) -> Result<(Array<T>, Array<u64>)> {
        let (sorted, is_first) = self.groups("unique_counts")?;
        let starts: Array<u64> = is_first.nonzero()?.retyped();
        let mut counts = self.device().full(sorted.len() as u64, starts.shape())?;
        if !starts.is_empty() {
            counts.view_mut().slice(s![..-1])?.assign(&starts.slice(s![1..])?)?;
        }
        ops::sub.update(&mut counts, (&starts,))?;
        Ok((sorted.gather_queued(&starts)?, counts))
    }

    /// All the elements sorted, and whether each differs from the one before it.
    fn groups(&self, call: &'static str) -> Result<(Array<T>, Array<bool>)> {
        self.device().refuse_in_recording(call, "the size of its result depends on the data")?;
        let (sorted, _) = sort(&flat(self)?, false, Wanted::Keys)?;
        let mut is_first = self.device().unfilled(sorted.shape())?;
        with_word!(const { size_of::<T>() }, W in [1: u8, 2: u16, 4: u32, _: u64] => {
            let bits: View<W> = sorted.retyped();
            let grid = Grid::threads(bits.len());
            Launch::<(W,)>::launch(starts_group, grid, (Order::of::<T>(false), bits, &mut is_first))
        })?;
        Ok((sorted, is_first))
    }
}
