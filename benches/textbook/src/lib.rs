//! The timing that the two programs share. Each prints `workload<TAB>warpwise<TAB>ms<TAB>checksum`.

use std::time::Instant;
use textbook_kernels::noise;
use warpwise::{Number, Result, prelude::*};

/// The device, and the size to run at.
pub struct Bench {
    /// The first GPU or, for a small run, any device.
    pub device: Device,
    is_small: bool,
}

impl Bench {
    /// With the argument `small`, each workload runs once, at a size for the CPU.
    pub fn from_arguments() -> Result<Self> {
        let is_small = std::env::args().any(|argument| argument == "small");
        let device = if is_small { Device::auto()? } else { Device::gpu(0)? };
        eprintln!("on {device}");
        Ok(Self { device, is_small })
    }

    /// The size for this run.
    pub fn size(&self, small: usize, large: usize) -> usize {
        if self.is_small { small } else { large }
    }

    /// Values from 0 to 1.
    pub fn noise<const N: usize>(&self, shape: [usize; N], seed: u32) -> Result<Array<f32>> {
        noise.map_on(&self.device, [shape.iter().product()], (seed,))?.into_shape(shape)
    }

    /// The median of 7 batches of about 20 ms, in milliseconds for each call.
    pub fn time(&self, mut call: impl FnMut() -> Result<()>) -> Result<f64> {
        let mut batch = |repeats: usize| -> Result<f64> {
            let start = Instant::now();
            (0..repeats).try_for_each(|_| call())?;
            self.device.synchronize()?;
            Ok(start.elapsed().as_secs_f64() * 1e3 / repeats as f64)
        };
        let first = batch(1)?;
        if self.is_small {
            return Ok(first);
        }
        let repeats = ((20.0 / batch(1)?) as usize).clamp(1, 200);
        let mut times = (0..7).map(|_| batch(repeats)).collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        Ok(times[3])
    }
}

/// Prints a row. Its checksum weighs the elements by position, with weights from 1 to `period`.
pub fn report<T: Number>(name: &str, ms: f64, result: &Array<T>, period: usize) -> Result<()> {
    let weigh = |(i, x): (usize, &T)| x.cast::<f64>() * (i % period + 1) as f64;
    let sum: f64 = result.to_vec()?.iter().enumerate().map(weigh).sum();
    println!("{name}\twarpwise\t{ms:.5}\t{sum:.6e}");
    Ok(())
}
