//! Counting samples into bins.

use super::bins::Bins;
use super::plan::{self, Keys, Planner, Sizes, Work};
use super::ruler::edges_and_ruler;
use crate::elementwise::{flat, recast};
use crate::storage::Storage;
use crate::{
    Array, ArrayBase, Device, Error, Float, Grid, Launch, Number, Result, View, bf16, f16,
};
use warpwise_gpu::__private::{Class, Listed, with_word};
use warpwise_gpu::kernels::scatter::{Ruler, histogram, weighted_histogram};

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
        let (edges, ruler) = bins.upload::<T>(self.device())?;
        let samples = Samples { samples: flat(self)?, edges, ruler };
        let mut counts = self.device().zeros::<u64>([bins.count()])?;
        samples.run(bins, Counts(&mut counts))?;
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
        check_match("weights", weights.shape(), self.shape())?;
        let (edges, ruler) = bins.upload::<T>(self.device())?;
        let weights = flat(weights)?;
        let samples = Samples { samples: flat(self)?, edges, ruler };
        let mut sums = self.device().zeros::<f64>([bins.count()])?;
        samples.run(bins, WeightedSums { sums: &mut sums, weights })?;
        sums.cast()
    }
}

/// Fails unless `what` has the shape of the samples.
pub(super) fn check_match(what: &str, shape: &[usize], samples: &[usize]) -> Result<()> {
    match shape == samples {
        true => Ok(()),
        false => Err(Error::Shape(format!(
            "{what} of shape {shape:?} do not match samples of shape {samples:?}"
        ))),
    }
}

impl Bins {
    /// The edges as the kernels take them, for samples of `T`.
    pub(crate) fn upload<T: Number>(&self, device: &Device) -> Result<(Array<T::Edge>, Ruler)> {
        let (edges, ruler) = edges_and_ruler::<T>(&self.edges::<T>()?)?;
        Ok((device.constant(&edges, &[edges.len()])?, ruler))
    }
}

/// A histogram's input, on the device.
struct Samples<'a, T: Number> {
    samples: View<'a, T>,
    edges: Array<T::Edge>,
    ruler: Ruler,
}

impl<T: Number> Samples<'_, T> {
    /// Picks the kernels' type. The ruler accounts for the sign of an integer of 32 or 64 bits.
    fn run(&self, bins: &Bins, target: impl Target) -> Result<()> {
        if const { matches!(T::CLASS, Class::Bf16) } {
            self.run_as::<bf16, _>(bins, target)
        } else if const { T::CLASS.is_float() } {
            with_word!(const { size_of::<T>() }, K in [2: f16, 4: f32, _: f64] => {
                self.run_as::<K, _>(bins, target)
            })
        } else if const { matches!(T::CLASS, Class::Signed) } {
            with_word!(const { size_of::<T>() }, K in [1: i8, 2: i16, 4: u32, _: u64] => {
                self.run_as::<K, _>(bins, target)
            })
        } else {
            with_word!(const { size_of::<T>() }, K in [1: u8, 2: u16, 4: u32, _: u64] => {
                self.run_as::<K, _>(bins, target)
            })
        }
    }

    fn run_as<K: SampleType, H: Target>(&self, bins: &Bins, mut target: H) -> Result<()> {
        if self.samples.is_empty() {
            return Ok(());
        }
        let work = Work {
            elements: self.samples.len(),
            cells: bins.count(),
            element_bytes: size_of::<T>() + H::SIZES.value,
            slot_bytes: H::SIZES.slot,
            cell_bytes: H::SIZES.cell,
            keys: Keys::Bins,
        };
        let device = self.samples.device();
        let planner = Planner { work, limits: device.limits(), tuning: device.tuning().scatter };
        let input = Samples::<K> {
            samples: recast(&self.samples)?,
            edges: recast(&self.edges)?,
            ruler: self.ruler,
        };
        planner.launches().into_iter().try_for_each(|launch| {
            target.launch(Grid::blocks(launch.blocks, planner.tuning.threads), launch, &input)
        })
    }
}

/// A type of sample that has kernels of its own.
trait SampleType: Number + Listed<histogram, 0> + Listed<weighted_histogram, 0> {}

impl<T: Number + Listed<histogram, 0> + Listed<weighted_histogram, 0>> SampleType for T {}

/// What a histogram fills, and the kernel that fills it.
trait Target {
    const SIZES: Sizes;

    fn launch<K: SampleType>(
        &mut self,
        grid: Grid,
        launch: plan::Launch,
        input: &Samples<K>,
    ) -> Result<()>;
}

struct Counts<'a>(&'a mut Array<u64>);

impl Target for Counts<'_> {
    const SIZES: Sizes = Sizes::of::<(), u32, u64>();

    fn launch<K: SampleType>(
        &mut self,
        grid: Grid,
        launch: plan::Launch,
        input: &Samples<K>,
    ) -> Result<()> {
        let plan::Launch { plan, tags, slots, .. } = launch;
        let Samples { samples, edges, ruler } = input;
        let arguments = (plan, tags, slots, &mut *self.0, samples, *ruler, edges);
        Launch::<(K,)>::launch(histogram, grid, arguments)
    }
}

struct WeightedSums<'a, W> {
    sums: &'a mut Array<f64>,
    weights: View<'a, W>,
}

impl<W: Float> Target for WeightedSums<'_, W> {
    const SIZES: Sizes = Sizes::of::<W, f64, f64>();

    fn launch<K: SampleType>(
        &mut self,
        grid: Grid,
        launch: plan::Launch,
        input: &Samples<K>,
    ) -> Result<()> {
        let plan::Launch { plan, tags, slots, .. } = launch;
        let Samples { samples, edges, ruler } = input;
        let arguments = (plan, tags, slots, &mut *self.sums, samples, *ruler, edges, &self.weights);
        Launch::<(K, W)>::launch(weighted_histogram, grid, arguments)
    }
}
