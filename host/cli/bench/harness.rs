//! What every benchmark uses: selection by name, timing, random inputs and checking.

use crate::progress;
use anyhow::{Context, Result, ensure};
use std::cell::Cell;
use std::io::Write;
use std::time::Instant;
use warpwise::prelude::*;
use warpwise::{Number, Scalar};
use warpwise_checks::bench::uniform;

/// Time the benchmark workloads, and check their results
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  warpwise bench
  warpwise bench 'sum 16384' --tsv > ours.tsv")]
pub struct Options {
    /// Run only the workloads whose names start with this
    #[arg(default_value = "", hide_default_value = true)]
    prefix: String,

    /// Print rows of workload, "warpwise" and milliseconds, with tabs between
    #[arg(long)]
    tsv: bool,
}

pub struct Bench<'a> {
    pub device: &'a Device,
    options: Options,
    ran: Cell<bool>,
}

impl<'a> Bench<'a> {
    pub fn new(device: &'a Device, options: Options) -> Self {
        Self { device, options, ran: Cell::new(false) }
    }

    /// Fails if no workload was selected.
    pub fn finish(self) -> Result<()> {
        ensure!(self.ran.get(), "no workload's name starts with `{}`", self.options.prefix);
        Ok(())
    }

    pub fn wants(&self, name: &str) -> bool {
        name.starts_with(&self.options.prefix)
    }

    /// If the workload is wanted, has `measure` set it up, time it and check it, and prints the
    /// milliseconds that it returns.
    pub fn row(&self, name: &str, measure: impl FnOnce() -> Result<f64>) -> Result<()> {
        if !self.wants(name) {
            return Ok(());
        }
        self.ran.set(true);
        let ms = progress::during(name, measure).with_context(|| format!("`{name}` failed"))?;
        Ok(match self.options.tsv {
            true => writeln!(std::io::stdout(), "{name}\twarpwise\t{ms:.5}"),
            false => writeln!(std::io::stdout(), "{name:<52}{ms:>12.4} ms"),
        }?)
    }

    /// The milliseconds for each of `repeats` back-to-back calls and one synchronisation.
    pub fn batch<R>(
        &self,
        repeats: usize,
        call: &mut impl FnMut() -> warpwise::Result<R>,
    ) -> Result<f64> {
        let start = Instant::now();
        for _ in 0..repeats {
            call()?;
        }
        self.device.synchronize()?;
        Ok(start.elapsed().as_secs_f64() * 1e3 / repeats as f64)
    }

    /// The median of 7 batches of about 20 ms, after a warm-up. A call over 300 ms is timed once.
    pub fn time<R>(&self, mut call: impl FnMut() -> warpwise::Result<R>) -> Result<f64> {
        self.batch(1, &mut call)?;
        let single = self.batch(1, &mut call)?;
        if single > 300.0 {
            return Ok(single);
        }
        let repeats = ((20.0 / single) as usize).clamp(1, 200);
        let mut batches: Vec<_> =
            (0..7).map(|_| self.batch(repeats, &mut call)).collect::<Result<_>>()?;
        batches.sort_by(f64::total_cmp);
        Ok(batches[3])
    }

    /// Random values on the device. [`random_at`] gives any of them on the host.
    pub fn random<T: Random>(&self, seed: u64, shape: &[usize]) -> Result<Array<T>> {
        let mut flat = self.device.zeros([shape.iter().product()])?;
        Broadcast::<(T,)>::map_into(uniform, &mut flat, (seed, T::SCALE))?;
        Ok(flat.into_shape(shape)?)
    }
}

/// The types of random arrays, whose values are in `[0, SCALE)`.
pub trait Random: Number + warpwise::gpu::__private::Listed<uniform, 0> {
    const SCALE: f32 = 1.0;
}

impl Random for f32 {}
impl Random for warpwise::f16 {}
impl Random for u8 {
    const SCALE: f32 = 100.0;
}

pub fn random_at<T: Random>(seed: u64, index: usize) -> T {
    uniform::call(warpwise::gpu::Position([index]), seed, T::SCALE)
}

/// Checks about 100,000 elements spread over `array`, and the last, against `expected`. An error
/// may be `tolerance` times the expected value, or times 1 if that is larger.
pub fn verify<T: Scalar>(
    array: &Array<T>,
    tolerance: f64,
    expected: impl Fn(usize) -> f64,
) -> Result<()> {
    let len = array.len();
    let flat = array.reshape([len])?;
    let step = (len / 100_000) | 1;
    let spread = (0..len).step_by(step).zip(flat.slice(s![..;step])?.to_vec()?);
    for (index, got) in spread.chain([(len - 1, flat.slice(s![-1])?.item()?)]) {
        let (got, expected) = (got.cast::<f64>(), expected(index));
        let close =
            got == expected || (got - expected).abs() <= tolerance * expected.abs().max(1.0);
        ensure!(close, "element {index} is {got}, not {expected}");
    }
    Ok(())
}
