//! Reading an array of exact sums.

use super::flat::{flat, recast};
use crate::storage::Storage;
use crate::{Array, ArrayBase, ExactSum, Grid, Launch, Result, View};
use warpwise_gpu::kernels::support::round_exact_sums;

impl<const E: i32, S: Storage> ArrayBase<ExactSum<E>, S> {
    /// The nearest `f64` to each total.
    ///
    /// ```
    /// use warpwise::{Device, ExactSum};
    ///
    /// let sums = Device::auto()?.zeros::<ExactSum<0>>([2])?;
    /// assert_eq!(sums.to_f64()?.to_vec()?, [0.0, 0.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn to_f64(&self) -> Result<Array<f64>> {
        let units: View<[u64; 2]> = recast(&flat(self)?)?;
        let mut totals = self.device().unfilled(self.shape())?;
        let arguments = (units, ExactSum::<E>::__UNIT, &mut totals);
        round_exact_sums.launch(Grid::resident(), arguments)?;
        Ok(totals)
    }
}
