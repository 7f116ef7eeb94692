//! Counting samples into bins.

use super::Bins;
use super::flat::flat;
use super::plan::{Keys, Planner, Sweep, Work};
use crate::storage::Storage;
use crate::{Array, ArrayBase, Error, Float, Grid, Launch, Number, Result};
use warpwise_gpu::kernels::scatter::{self as kernels, Ruler};

impl<T: Number, S: Storage> ArrayBase<T, S> {
    /// How many elements lie in each bin, as `numpy.histogram` counts them. NaN and elements
    /// outside the edges are in none.
    ///
    /// ```
    /// use warpwise::{Device, scatter::Bins};
    ///
    /// let x = Device::auto()?.array(&[0.0, 0.4, 0.5, 1.0, 7.0, f32::NAN], [6])?;
    /// assert_eq!(x.histogram(&Bins::even(2, 0.0, 1.0)?)?.to_vec()?, [2, 2]);
    /// assert_eq!(x.histogram(&Bins::from_edges([0.5, 2.0, 10.0])?)?.to_vec()?, [2, 1]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn histogram(&self, bins: &Bins) -> Result<Array<u64>> {
        let (edges, ruler) = self.upload(bins)?;
        let (samples, mut counts) = (flat(self)?, self.device().zeros::<u64>([bins.count()])?);
        for (grid, Sweep { plan, tags, slots, .. }) in self.sweeps(bins, 0, 4) {
            let arguments = (plan, tags, slots, &mut counts, &samples, ruler, &edges);
            Launch::<(T,)>::launch(kernels::histogram, grid, arguments)?;
        }
        Ok(counts)
    }

    /// The sum of the weights in each bin. `weights` has the shape of `self`. They add in `f64`,
    /// in no fixed order, and are rounded once.
    ///
    /// ```
    /// use warpwise::{Device, scatter::Bins};
    ///
    /// let device = Device::auto()?;
    /// let (x, weights) = (device.array(&[1_u8, 9, 8], [3])?, device.array(&[0.5, 1.0, 2.0], [3])?);
    /// let sums = x.weighted_histogram(&Bins::even(2, 0.0, 10.0)?, &weights)?;
    /// assert_eq!(sums.to_vec()?, [0.5, 3.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn weighted_histogram<W: Float>(
        &self,
        bins: &Bins,
        weights: &ArrayBase<W, impl Storage>,
    ) -> Result<Array<W>> {
        if weights.shape() != self.shape() {
            let (weights, samples) = (weights.shape(), self.shape());
            return Err(Error::Shape(format!(
                "weights of shape {weights:?} do not match samples of shape {samples:?}"
            )));
        }
        let ((edges, ruler), weights) = (self.upload(bins)?, flat(weights)?);
        let (samples, mut sums) = (flat(self)?, self.device().zeros::<f64>([bins.count()])?);
        for (grid, Sweep { plan, tags, slots, .. }) in self.sweeps(bins, size_of::<W>(), 8) {
            let arguments = (plan, tags, slots, &mut sums, &samples, ruler, &edges, &weights);
            Launch::<(T, W)>::launch(kernels::weighted_histogram, grid, arguments)?;
        }
        sums.cast()
    }

    fn upload(&self, bins: &Bins) -> Result<(Array<T::Edge>, Ruler)> {
        let (edges, ruler) = super::ruler::rule::<T>(&bins.edges::<T>()?)?;
        Ok((self.device().array(&edges, [edges.len()])?, ruler))
    }

    fn sweeps(&self, bins: &Bins, weight_bytes: usize, slot_bytes: usize) -> Vec<(Grid, Sweep)> {
        if self.is_empty() {
            return Vec::new();
        }
        let work = Work {
            elements: self.len(),
            cells: bins.count(),
            element_bytes: size_of::<T>() + weight_bytes,
            slot_bytes,
            cell_bytes: 8,
            keys: Keys::Bins,
        };
        let (limits, tuning) = (self.device().limits(), self.device().tuning().scatter);
        let sweeps = Planner { work, limits, tuning }.sweeps().into_iter();
        sweeps.map(|sweep| (Grid::blocks(sweep.blocks, tuning.threads), sweep)).collect()
    }
}
