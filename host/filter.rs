//! Keeping what a mask picks. The kernels' module says how.

use crate::elementwise::{flat, recast};
use crate::geometry::Layout;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Element, Error, Grid, Launch, Result, Scalar, View, ViewMut, s};
use warpwise_gpu::__private::{Class, with_word};
use warpwise_gpu::kernels::filter::{CHUNK, compact, pack};

impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// The elements or rows where `mask` is true, in order: NumPy's `self[mask]`. The shape of `self` is
    /// that of `mask`, and then that of a row, which may be `[]`.
    ///
    /// It waits for the device, to learn the size of the result.
    ///
    /// ```
    /// use warpwise::{ops, prelude::*};
    ///
    /// let device = Device::auto()?;
    /// let x = device.array(&[5, -1, -2, 8], [2, 2])?;
    /// let is_positive = ops::gt.map((&x, 0))?;
    /// assert_eq!(x.filter(&is_positive)?.to_vec()?, [5, 8]);
    /// assert_eq!(is_positive.nonzero()?.to_vec()?, [0, 3]);
    ///
    /// let rows = x.filter(&device.array(&[false, true], [2])?)?;
    /// assert_eq!((rows.shape(), rows.to_vec()?), (&[1, 2][..], vec![-2, 8]));
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn filter(&self, mask: &ArrayBase<bool, impl Storage>) -> Result<Array<T>> {
        let Some(row) = self.shape().strip_prefix(mask.shape()) else {
            return Err(Error::Shape(format!(
                "a mask of shape {:?} does not match shape {:?}: there must be one element, or one row, \
                 for each flag",
                mask.shape(),
                self.shape()
            )));
        };
        let picked = Picked::by(mask.view(), "filter")?;
        let source = flat(self)?;
        let row_bytes = row.iter().product::<usize>() * size_of::<T>();
        let starts = source.buffer.address | source.address();
        if !matches!(row_bytes, 1 | 2 | 4 | 8) || !starts.is_multiple_of(row_bytes) {
            return source
                .reshape([&[mask.len()], row].concat())?
                .gather_queued(&picked.positions()?);
        }
        let kept = self.device().unfilled::<T>(&[&[picked.count], row].concat())?;
        with_word!(row_bytes, W in [1: u8, 2: u16, 4: u32, _: u64] => {
            Launch::<(W,)>::launch(compact, picked.grid(), picked.arguments::<W>(recast(&source)?, recast(&kept)?))
        })?;
        Ok(kept)
    }
}

impl<T: Scalar, S: Storage> ArrayBase<T, S> {
    /// The positions of the elements that are true or not zero, counted in row-major order: NumPy's
    /// `flatnonzero`. It waits for the device. [`filter`](Self::filter) has the example.
    pub fn nonzero(&self) -> Result<Array<usize>> {
        let mask = match const { matches!(T::CLASS, Class::Bool) } {
            true => self.retyped(),
            false => self.cast::<bool>()?.retyped(),
        };
        Picked::by(mask, "nonzero")?.positions()
    }
}

/// A mask as bits, and how many are set up to the end of each chunk and in all.
struct Picked {
    words: Array<u32>,
    ends: Array<u64>,
    count: usize,
}

impl Picked {
    fn by(mask: View<bool>, call: &'static str) -> Result<Self> {
        let (device, chunks) = (mask.device(), mask.len().div_ceil(CHUNK));
        let reason =
            "the size of its result depends on the data, so use `ops::select` or `argsort`";
        device.refuse_in_recording(call, reason)?;
        let bytes: View<u8> = recast(&flat(&mask)?)?;
        let mut words = device.unfilled(&[chunks * CHUNK / 32])?;
        let mut counts = device.unfilled::<u32>(&[chunks])?;
        pack.launch(Grid::threads(words.len()), (bytes, &mut words, &mut counts))?;
        let ends = counts.cumsum(0)?;
        let count = if chunks == 0 { 0 } else { ends.slice(s![-1])?.item()? as usize };
        Ok(Self { words, ends, count })
    }

    fn grid(&self) -> Grid {
        Grid::threads(self.words.len())
    }

    fn arguments<'a, W>(
        &'a self,
        source: View<'a, W>,
        kept: ViewMut<'a, W>,
    ) -> (&'a Array<u32>, &'a Array<u64>, View<'a, W>, ViewMut<'a, W>) {
        (&self.words, &self.ends, source, kept)
    }

    fn positions(&self) -> Result<Array<usize>> {
        let positions = self.words.device().unfilled::<usize>(&[self.count])?;
        let none = View::<u64>::new(self.ends.buffer.clone(), Layout::new::<u64>(&[0])?);
        Launch::<(u64,)>::launch(compact, self.grid(), self.arguments(none, recast(&positions)?))?;
        Ok(positions)
    }
}
