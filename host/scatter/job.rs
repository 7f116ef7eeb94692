//! The launches of one scatter.

use super::indices::Indices;
use super::kernels::{Add, AddDigits, Common, Extreme, FindScales, FloatBits, IndexType, Scatter};
use super::plan::{self, Keys, Planner, Work};
use super::types::{Index, Op, Value};
use crate::elementwise::recast;
use crate::{Array, Broadcast, Error, Grid, Launch, Result, View, ViewMut, s};
use warpwise_gpu::__private::{Class, with_word};
use warpwise_gpu::kernels::scatter::{Fixed, MOST_LIMBS, Rows, first_scale, probe, round_sums};
use warpwise_gpu::kernels::support::cast;

pub struct Job<'a, I> {
    pub indices: &'a Indices<'a, I>,
    /// The elements of a row.
    pub width: usize,
    /// Set to 1 on a bad index.
    pub bad_index: &'a mut Array<u32>,
}

impl<I: Index> Job<'_, I> {
    /// Both arrays are flat.
    pub fn combine<T: Value>(&mut self, op: Op, values: View<T>, target: ViewMut<T>) -> Result<()> {
        match op {
            Op::Min | Op::Max => self.run(Extreme::<T::__ExtremeAs> {
                target: recast(&target)?,
                values: recast(&values)?,
                largest: op == Op::Max,
            }),
            Op::ReproducibleAdd if const { T::CLASS.is_float() } => {
                let fixed = fixed_point(T::CLASS, self.indices.len())?;
                with_word!(const { size_of::<T>() }, B in [2: u16, 4: u32, _: u64] => {
                    self.add_reproducibly::<B>(fixed, recast(&values)?, recast(&target)?)
                })
            }
            Op::Add | Op::ReproducibleAdd => self.add(values, target),
        }
    }

    fn add<T: Value>(&mut self, values: View<T>, mut target: ViewMut<T>) -> Result<()> {
        let values = recast(&values)?;
        if const { matches!(T::CLASS, Class::F16 | Class::Bf16) } {
            let totals = target.cast::<f32>()?;
            self.run(Add::<T::__AddAs> { target: recast(&totals)?, values })?;
            Broadcast::<(f32, T)>::map_into(cast, &mut target, &totals)
        } else {
            self.run(Add::<T::__AddAs> { target: recast(&target)?, values })
        }
    }

    fn add_reproducibly<B: FloatBits>(
        &mut self,
        fixed: Fixed,
        values: View<B>,
        target: ViewMut<B>,
    ) -> Result<()> {
        let values = &values;
        let mut sums = target.device().zeros::<i64>([fixed.limbs as usize, target.len()])?;
        let mut scales = Broadcast::<(B,)>::map(first_scale, (&target, fixed))?;
        self.run(FindScales { target: &mut scales, values, fixed })?;
        self.add_digits(fixed, values, &scales, &mut sums)?;
        Launch::<(B,)>::launch(round_sums, Grid::resident(), (fixed, &scales, &sums, target))
    }

    /// `sums` has a row of cells for each limb.
    pub fn add_digits<B: FloatBits>(
        &mut self,
        fixed: Fixed,
        values: &View<B>,
        scales: &Array<u32>,
        sums: &mut Array<i64>,
    ) -> Result<()> {
        (0..fixed.limbs).try_for_each(|limb| {
            let target = sums.view_mut().slice(s![limb as usize])?;
            self.run(AddDigits { target, values, fixed, scales, limb })
        })
    }

    /// Plans one kernel's launches, and queues them.
    pub fn run<S: Scatter>(&mut self, scatter: S) -> Result<()> {
        let device = self.indices.device();
        let work = Work {
            elements: self.indices.len() * self.width,
            cells: self.indices.reach() * self.width,
            element_bytes: size_of::<I>() + S::SIZES.value,
            slot_bytes: S::SIZES.slot,
            cell_bytes: S::SIZES.cell,
            keys: if self.width == 1 { Keys::Indices } else { Keys::Rows },
        };
        let planner = Planner { work, limits: device.limits(), tuning: device.tuning().scatter };
        match self.width {
            1 => with_word!(const { size_of::<I>() }, W in [4: u32, _: u64] => {
                self.launch::<W>(scatter, &planner)
            }),
            _ => self.launch::<Rows>(scatter, &planner),
        }
    }

    fn launch<K: IndexType>(&mut self, mut scatter: impl Scatter, planner: &Planner) -> Result<()> {
        let launches = planner.launches();
        let tallies = match launches[0].needs_probe() {
            true => self.probe(planner)?,
            false => self.indices.device().unfilled(&[0])?,
        };
        for plan::Launch { plan, blocks, tags, slots } in launches {
            scatter.launch(Common::<K> {
                grid: Grid::blocks(blocks, planner.tuning.threads),
                plan,
                tallies: &tallies,
                tags,
                slots,
                bounds: self.indices.bounds(self.width),
                words: self.indices.words()?,
                bad_index: self.bad_index,
            })?;
        }
        Ok(())
    }

    /// Queues the probe, and returns its tallies.
    fn probe(&self, planner: &Planner) -> Result<Array<u32>> {
        let plan::Probe { blocks, gap, slots } = planner.probe();
        let grid = Grid::blocks(blocks, planner.tuning.threads);
        let mut tallies = self.indices.device().zeros::<u32>([2])?;
        with_word!(const { size_of::<I>() }, W in [4: u32, _: u64] => {
            let arguments = (self.indices.words::<W>()?, gap, slots, &mut tallies);
            Launch::<(W,)>::launch(probe, grid, arguments)?;
        });
        Ok(tallies)
    }
}

/// The fixed point for `count` values and the cell's own.
pub fn fixed_point(class: Class, count: usize) -> Result<Fixed> {
    let (exponent_bits, fraction_bits) = match class {
        Class::F16 => (5, 10),
        Class::Bf16 => (8, 7),
        Class::F32 => (8, 23),
        _ => (11, 52),
    };
    let precision = fraction_bits + 1;
    let carry_bits = (count + 1).ilog2() + 1;
    let digit_bits = 63_u32.saturating_sub(carry_bits).max(1);
    // Twice the precision rounds any sum of two correctly. For more terms, the truncated bits
    // add up to less than a quarter of the largest term's rounding error.
    let kept_bits = (2 * precision + 2).max(precision + carry_bits + 3);
    let limbs = kept_bits.div_ceil(digit_bits).max(2);
    if limbs as usize > MOST_LIMBS {
        return Err(Error::Invalid(format!("{count} values are too many for a reproducible sum")));
    }
    Ok(Fixed { fraction_bits, exponent_bits, digit_bits, limbs })
}
