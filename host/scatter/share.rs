//! The passes of a reproducible scatter, one at a time, for an input that is divided among devices.
//!
//! If every share uses the fixed point of the whole input's length and the largest scales of all shares,
//! their limbs add up to the limbs of the undivided input.

use super::indices::{Check, Indices};
use super::job::Job;
pub use super::job::fixed_point;
use super::kernels::FindScales;
use super::rows::{row_shape, row_width};
use super::types::Index;
use crate::elementwise::{flat, recast};
use crate::storage::Storage;
use crate::{
    Array, ArrayBase, Device, Element, Grid, Launch, Number, RealOrComplex, Result, View, ViewMut,
};
use warpwise_gpu::__private::with_word;
use warpwise_gpu::kernels::scatter::{Fixed, round_sums};

/// Some of a scatter's values and indices. `R` is a float.
pub struct Share<'a, I, R> {
    indices: Indices<'a, I>,
    values: View<'a, R>,
    /// The numbers in a row.
    width: usize,
    /// The shape of the result.
    pub shape: Vec<usize>,
}

impl<'a, I: Index, R: Number> Share<'a, I, R> {
    pub fn new<T: RealOrComplex<Real = R>>(
        values: &'a ArrayBase<T, impl Storage>,
        indices: &'a ArrayBase<I, impl Storage>,
        size: usize,
    ) -> Result<Self> {
        let row = row_shape(indices.shape(), values.shape())?;
        Ok(Self {
            width: row_width(row, size_of::<T>() / size_of::<R>())?,
            shape: [&[size], row].concat(),
            indices: Indices::new(indices, size)?,
            values: recast(&flat(values)?)?,
        })
    }

    /// The number of indices.
    pub fn len(&self) -> usize {
        self.indices.len()
    }

    /// Each cell's scale. It waits, to check the indices.
    pub fn scales(&self, fixed: Fixed) -> Result<Array<u32>> {
        let Self { indices, width, .. } = self;
        // A new cell holds +0, whose scale is 1.
        let mut scales = indices.device().full(1, [self.shape[0], *width])?;
        indices.checking(Check::Wait("scatter"), *width, &scales.buffer.clone(), |bad_index| {
            let mut job = Job { indices, width: *width, bad_index };
            with_word!(const { size_of::<R>() }, B in [2: u16, 4: u32, _: u64] => {
                job.run(FindScales::<B> { target: &mut scales, values: &recast(&self.values)?, fixed })
            })
        })?;
        Ok(scales)
    }

    /// A row of cells for each limb. It does not wait, and [`scales`](Self::scales) has checked the indices.
    pub fn limbs(&self, fixed: Fixed, scales: &[u32]) -> Result<Array<i64>> {
        let Self { indices, width, .. } = self;
        let device = indices.device();
        let mut sums = device.zeros([fixed.limbs as usize, scales.len()])?;
        if !self.values.is_empty() {
            let scales = device.array(scales, [scales.len()])?;
            let mut job = Job { indices, width: *width, bad_index: &mut device.zeros([1])? };
            with_word!(const { size_of::<R>() }, B in [2: u16, 4: u32, _: u64] => {
                job.add_digits::<B>(fixed, &recast(&self.values)?, &scales, &mut sums)?;
            });
        }
        Ok(sums)
    }
}

/// The result, from the scales and the limbs of all shares. `T` is made of floats of type `R`.
pub fn round<T: Element, R: Number>(
    device: &Device,
    shape: &[usize],
    fixed: Fixed,
    (scales, limbs): (&[u32], &[i64]),
) -> Result<Array<T>> {
    let result = device.zeros(shape)?;
    let scales = device.array(scales, [scales.len()])?;
    let limbs = device.array(limbs, [limbs.len()])?;
    with_word!(const { size_of::<R>() }, B in [2: u16, 4: u32, _: u64] => {
        let target: ViewMut<B> = recast(&result)?;
        Launch::<(B,)>::launch(round_sums, Grid::resident(), (fixed, &scales, &limbs, target))?;
    });
    Ok(result)
}
