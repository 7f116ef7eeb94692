//! Two-dimensional histograms: a kernel finds each point's cell, and a scatter adds into the cells.

use super::bins::{Bins, MOST_BINS};
use super::histogram::check_match;
use super::ruler::edges_and_ruler;
use super::types::Op;
use crate::elementwise::{converted, flat};
use crate::storage::Storage;
use crate::{Array, ArrayBase, Element, Error, Float, Grid, Launch, Number, Result, View, s};
use warpwise_gpu::__private::with_word;
use warpwise_gpu::kernels::scatter::cell_of_point;

impl<T: Number, S: Storage> ArrayBase<T, S> {
    /// How many of the points `(self, y)` lie in each cell of a table, as `numpy.histogram2d` counts them. The
    /// rows are the first bins, and the columns the second. As there, the edges are those for `f64`.
    ///
    /// ```
    /// use warpwise::{Device, scatter::Bins};
    ///
    /// let device = Device::auto()?;
    /// let (x, y) = (device.array(&[0.1, 0.9, 0.9, 5.0], [4])?, device.array(&[0.0, 2.5, 3.0, 0.0], [4])?);
    /// let bins = [&Bins::even(2, 0.0, 1.0)?, &Bins::even(3, 0.0, 3.0)?];
    /// assert_eq!(x.histogram2d(&y, bins)?.to_vec()?, [1, 0, 0, 0, 0, 2]);
    /// assert_eq!(x.weighted_histogram2d(&y, bins, &y)?.to_vec()?, [0.0, 0.0, 0.0, 0.0, 0.0, 5.5]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn histogram2d(
        &self,
        y: &ArrayBase<T, impl Storage>,
        bins: [&Bins; 2],
    ) -> Result<Array<u64>> {
        let cells = Cells::of(self.view(), y.view(), bins)?;
        cells.table(cells.of_points.bincount_queued(cells.count_with_outside())?)
    }

    /// As [`histogram2d`](Self::histogram2d), with the weights of
    /// [`weighted_histogram`](Self::weighted_histogram).
    pub fn weighted_histogram2d<W: Float>(
        &self,
        y: &ArrayBase<T, impl Storage>,
        bins: [&Bins; 2],
        weights: &ArrayBase<W, impl Storage>,
    ) -> Result<Array<W>> {
        check_match("weights", weights.shape(), self.shape())?;
        let cells = Cells::of(self.view(), y.view(), bins)?;
        let weights: View<f64> = converted(weights)?;
        cells
            .table(weights.scatter_queued(
                &cells.of_points,
                cells.count_with_outside(),
                Op::Add,
            )?)?
            .cast()
    }
}

/// The bin of each sample, as a weighted histogram finds it. A sample in none gets `bins.count()`.
pub(crate) fn bin_of_each<T: Number>(
    samples: View<T>,
    bins: &Bins,
    weights_shape: &[usize],
) -> Result<Array<u32>> {
    check_match("weights", weights_shape, samples.shape())?;
    let rows = Bins::from_edges(bins.edges::<T>()?)?;
    let one_column = Bins::from_edges([f64::NEG_INFINITY, f64::INFINITY])?;
    Cells::of(samples.view(), samples.view(), [&rows, &one_column]).map(|cells| cells.of_points)
}

/// The cell of each point in a table of `shape`. One more cell, the last, takes the points outside it.
struct Cells {
    of_points: Array<u32>,
    shape: [usize; 2],
}

impl Cells {
    fn of<T: Number>(x: View<T>, y: View<T>, bins: [&Bins; 2]) -> Result<Self> {
        check_match("second coordinates", y.shape(), x.shape())?;
        let (device, shape @ [rows, columns]) = (x.device(), bins.map(Bins::count));
        if rows * columns > MOST_BINS {
            return Err(Error::Invalid(format!(
                "a histogram has up to {MOST_BINS} bins, not {rows} by {columns}"
            )));
        }
        let mut of_points = device.unfilled(x.shape())?;
        with_word!(const { size_of::<T>() < 4 || T::CLASS.is_float() && size_of::<T>() == 4 }, F in [true: f32, false: f64] => {
            let upload = |bins: &Bins| {
                let (edges, ruler) = edges_and_ruler::<F>(&bins.edges::<f64>()?)?;
                Ok::<_, Error>((device.constant(&edges, &[edges.len()])?, ruler))
            };
            let ((row_edges, row_ruler), (column_edges, column_ruler)) = (upload(bins[0])?, upload(bins[1])?);
            let (x, y): (View<F>, View<F>) = (converted(&x)?, converted(&y)?);
            let rulers = [row_ruler, column_ruler];
            let arguments = (rulers, &row_edges, &column_edges, flat(&x)?, flat(&y)?, &mut of_points);
            Launch::<(F,)>::launch(cell_of_point, Grid::threads(x.len()), arguments)
        })?;
        Ok(Self { of_points, shape })
    }

    fn count_with_outside(&self) -> usize {
        self.shape[0] * self.shape[1] + 1
    }

    /// The totals without that of the points outside.
    fn table<U: Element>(&self, totals: Array<U>) -> Result<Array<U>> {
        totals.slice(s![..-1])?.reshape(self.shape)?.to_array()
    }
}
