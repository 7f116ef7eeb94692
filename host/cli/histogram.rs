//! `warpwise histogram`.

use crate::npy::{self, Any, with_array};
use crate::output::Output;
use crate::progress::during;
use anyhow::Result;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use warpwise::scatter::Bins;
use warpwise::{Array, Device, Number};

/// Count values into even bins, as numpy.histogram does
#[derive(clap::Args)]
#[command(after_help = "\
Each bin holds its lower edge, and the last also holds HIGH. NaN and values outside the range are
left out. Counts are int64. Sums of float32 weights are float32, and of any others float64.

Examples:
  warpwise histogram x.npy --bins 100 --range -3 3 -o counts.npy
  warpwise histogram radius.npy --bins 64 --range 0 1 --weights mass.npy -o profile.npy")]
pub struct Options {
    /// The values, of any shape
    #[arg(value_name = "X.npy")]
    samples: PathBuf,

    /// The number of bins
    #[arg(long, value_name = "N")]
    bins: NonZeroUsize,

    /// The first and the last edge
    #[arg(long, required = true, action = clap::ArgAction::Set, num_args = 2)]
    #[arg(value_names = ["LOW", "HIGH"], allow_hyphen_values = true)]
    range: Vec<f64>,

    /// Sum these, one for each value, in place of counting
    #[arg(long, value_name = "W.npy")]
    weights: Option<PathBuf>,

    /// Where to write the result; `-` is standard output
    #[arg(short, long, value_name = "OUT.npy")]
    pub output: PathBuf,
}

pub fn run(device: &Device, options: &Options, output: &Output) -> Result<()> {
    let bins = &Bins::even(options.bins.get(), options.range[0], options.range[1])?;
    match npy::load(device, &options.samples)? {
        Any::Bool(samples) => histogram(&samples.cast::<u8>()?, bins, options, output),
        Any::I8(samples) => histogram(&samples, bins, options, output),
        Any::I16(samples) => histogram(&samples, bins, options, output),
        Any::I32(samples) => histogram(&samples, bins, options, output),
        Any::I64(samples) => histogram(&samples, bins, options, output),
        Any::U8(samples) => histogram(&samples, bins, options, output),
        Any::U16(samples) => histogram(&samples, bins, options, output),
        Any::U32(samples) => histogram(&samples, bins, options, output),
        Any::U64(samples) => histogram(&samples, bins, options, output),
        Any::F16(samples) => histogram(&samples, bins, options, output),
        Any::F32(samples) => histogram(&samples, bins, options, output),
        Any::F64(samples) => histogram(&samples, bins, options, output),
    }
}

fn histogram<T: Number>(
    samples: &Array<T>,
    bins: &Bins,
    options: &Options,
    output: &Output,
) -> Result<()> {
    let sums = match &options.weights {
        None => Any::I64(during("counting", || samples.histogram(bins))?.cast()?),
        Some(path) => {
            let weights = npy::load(samples.device(), path)?;
            during("summing", || weighted(samples, bins, weights))?
        }
    };
    with_array!(sums, sums => npy::save(&sums, output))
}

fn weighted<T: Number>(samples: &Array<T>, bins: &Bins, weights: Any) -> warpwise::Result<Any> {
    match weights {
        Any::F32(weights) => samples.weighted_histogram(bins, &weights).map(Any::F32),
        Any::F64(weights) => samples.weighted_histogram(bins, &weights).map(Any::F64),
        other => weighted(samples, bins, Any::F64(with_array!(other, weights => weights.cast()?))),
    }
}
