//! The launches of one scatter.

use super::flat::recast;
use super::indices::{Indices, with_index_word};
use super::plan::{Keys, Planner, Work};
use super::{Index, Op, Value};
use crate::{Array, Error, Grid, Launch, Result, View, ViewMut, bf16, f16, s};
use warpwise_gpu::__private::Class;
use warpwise_gpu::kernels::scatter::{self as kernels, Fixed, MOST_LIMBS, Rows};

pub struct Job<'a, I> {
    pub indices: &'a Indices<'a, I>,
    /// The elements of a row.
    pub width: usize,
    /// Set on a bad index.
    pub alarm: &'a mut Array<u32>,
}

/// Plans and launches a kernel. After its name come its type arguments but the first; then the
/// bytes of a value, of a table's slot and of a cell; then the target and its last arguments.
macro_rules! sweep {
    ($job:ident, $kernel:ident $(<$t:ty>)?, $bytes:expr, $target:expr $(, $argument:expr)*) => {{
        let planner = $job.planner($bytes);
        let sweeps = planner.sweeps();
        let tallies = $job.probe(&planner, sweeps[0].needs_probe())?;
        let (bounds, threads) = ($job.indices.bounds($job.width), planner.tuning.threads);
        for sweep in sweeps {
            macro_rules! launch {
                ($keys:ty, $word:ty) => {
                    Launch::<($keys, $($t,)?)>::launch(
                        kernels::$kernel,
                        Grid::blocks(sweep.blocks, threads),
                        (
                            sweep.plan, &tallies, sweep.tags, sweep.slots, &mut $target, bounds,
                            $job.indices.words::<$word>()?, &mut *$job.alarm, $($argument,)*
                        ),
                    )?
                };
            }
            match $job.width {
                1 => with_index_word!(I, W => launch!(W, W)),
                _ => launch!(Rows, u32),
            }
        }
    }};
}

/// Evaluates the first arm whose pattern matches the class and size of `T`. No other is compiled.
macro_rules! by_type {
    ($($class:pat, $size:pat => $body:expr,)*) => {
        $(if const { matches!((T::CLASS, size_of::<T>()), ($class, $size)) } { $body } else)* {
            unreachable!("`Value` is sealed")
        }
    };
}

impl<I: Index> Job<'_, I> {
    fn planner(&self, [value_bytes, slot_bytes, cell_bytes]: [usize; 3]) -> Planner {
        let (indices, device) = (self.indices, self.indices.device());
        let work = Work {
            elements: indices.len() * self.width,
            cells: indices.reach() * self.width,
            element_bytes: size_of::<I>() + value_bytes,
            slot_bytes,
            cell_bytes,
            keys: if self.width == 1 { Keys::Indices } else { Keys::Rows },
        };
        Planner { work, limits: device.limits(), tuning: device.tuning().scatter }
    }

    /// The probe's tallies, or none.
    fn probe(&self, planner: &Planner, needed: bool) -> Result<Array<u32>> {
        let device = self.indices.device();
        if !needed {
            return device.unfilled(&[0]);
        }
        let (probe, mut tallies) = (planner.probe(), device.zeros::<u32>([2])?);
        let grid = Grid::blocks(probe.blocks, planner.tuning.threads);
        with_index_word!(I, W => {
            let arguments = (self.indices.words::<W>()?, probe.gap, probe.slots, &mut tallies);
            Launch::<(W,)>::launch(kernels::probe, grid, arguments)?;
        });
        Ok(tallies)
    }

    pub fn count(&mut self, mut target: ViewMut<u64>) -> Result<()> {
        sweep!(self, count, [0, 4, 8], target);
        Ok(())
    }

    /// Both arrays are flat.
    pub fn combine<T: Value>(&mut self, op: Op, values: View<T>, target: ViewMut<T>) -> Result<()> {
        match op {
            Op::Min | Op::Max => self.extreme(op == Op::Max, values, target),
            Op::ReproducibleAdd if const { T::CLASS.is_float() } => self.exact(values, target),
            Op::Add | Op::ReproducibleAdd => self.add(values, target),
        }
    }

    fn add<T: Value>(&mut self, values: View<T>, mut target: ViewMut<T>) -> Result<()> {
        macro_rules! add {
            ($t:ty, $total:ty, $totals:expr) => {{
                let (values, bytes): (View<$t>, _) = (recast(&values)?, size_of::<$total>());
                let mut totals: ViewMut<$total> = recast(&$totals)?;
                sweep!(self, add<$t>, [size_of::<T>(), bytes, bytes], totals, &values);
            }};
        }
        macro_rules! add_in_f32 {
            ($t:ty) => {{
                let totals = target.cast::<f32>()?;
                add!($t, f32, totals);
                let narrow = warpwise_gpu::kernels::support::cast;
                crate::Broadcast::<(f32, T)>::map_into(narrow, &mut target, &totals)?;
            }};
        }
        by_type! {
            Class::F16, _ => add_in_f32!(f16),
            Class::Bf16, _ => add_in_f32!(bf16),
            Class::F32, _ => add!(f32, f32, target),
            Class::F64, _ => add!(f64, f64, target),
            _, 4 => add!(u32, u32, target),
            _, 8 => add!(u64, u64, target),
        }
        Ok(())
    }

    fn extreme<T: Value>(&mut self, largest: bool, values: View<T>, to: ViewMut<T>) -> Result<()> {
        macro_rules! extreme {
            ($t:ty) => {{
                let (values, mut to): (View<$t>, ViewMut<$t>) = (recast(&values)?, recast(&to)?);
                sweep!(self, extreme<$t>, [size_of::<T>(); 3], to, &values, largest);
            }};
        }
        by_type! {
            Class::F16, _ => extreme!(f16),
            Class::Bf16, _ => extreme!(bf16),
            Class::F32, _ => extreme!(f32),
            Class::F64, _ => extreme!(f64),
            Class::Signed, 4 => extreme!(i32),
            Class::Signed, 8 => extreme!(i64),
            Class::Unsigned, 4 => extreme!(u32),
            Class::Unsigned, 8 => extreme!(u64),
        }
        Ok(())
    }

    fn exact<T: Value>(&mut self, values: View<T>, target: ViewMut<T>) -> Result<()> {
        let fixed = fixed_point(T::CLASS, self.indices.len())?;
        let (device, cells, bytes) = (target.device(), target.len(), size_of::<T>());
        let mut sums = device.zeros::<i64>([fixed.limbs as usize, cells])?;
        macro_rules! exact {
            ($b:ty) => {{
                let (values, target): (View<$b>, ViewMut<$b>) =
                    (recast(&values)?, recast(&target)?);
                let mut scales =
                    crate::Broadcast::<($b,)>::map(kernels::first_scale, (&target, fixed))?;
                sweep!(self, find_scales<$b>, [bytes, 4, 4], scales, &values, fixed);
                for limb in 0..fixed.limbs {
                    let mut sum = sums.view_mut().slice(s![limb as usize])?;
                    sweep!(
                        self,
                        add_digits<$b>,
                        [bytes, 8, 12],
                        sum,
                        &values,
                        fixed,
                        &scales,
                        limb
                    );
                }
                let arguments = (fixed, &scales, &sums, target);
                Launch::<($b,)>::launch(kernels::round_sums, Grid::resident(), arguments)
            }};
        }
        by_type! {
            Class::F16 | Class::Bf16, _ => exact!(u16),
            Class::F32, _ => exact!(u32),
            Class::F64, _ => exact!(u64),
        }
    }
}

/// The fixed point for `count` values and the cell's own.
fn fixed_point(class: Class, count: usize) -> Result<Fixed> {
    let (exponent_bits, fraction_bits) = match class {
        Class::F16 => (5, 10),
        Class::Bf16 => (8, 7),
        Class::F32 => (8, 23),
        _ => (11, 52),
    };
    let (precision, carry_bits) = (fraction_bits + 1, (count + 1).ilog2() + 1);
    let digit_bits = 63_u32.saturating_sub(carry_bits).max(1);
    // Twice the precision rounds any sum of two correctly. For more terms, all that is cut off
    // together stays under a quarter of one rounding of the largest.
    let kept_bits = (2 * precision + 2).max(precision + carry_bits + 3);
    let limbs = kept_bits.div_ceil(digit_bits).max(2);
    if limbs as usize > MOST_LIMBS {
        return Err(Error::Invalid(format!("{count} values are too many for a reproducible sum")));
    }
    Ok(Fixed { fraction_bits, exponent_bits, digit_bits, limbs })
}
