//! `warpwise scatter`.

use crate::npy::{self, Any, AnyOrComplex, Stored};
use crate::output::Output;
use anyhow::{Result, bail};
use clap::ValueEnum;
use std::path::PathBuf;
use warpwise::scatter::{Op, Value};
use warpwise::{Array, Device};

/// Combine values into the cells that their indices name
#[derive(clap::Args)]
#[command(after_help = "\
Each cell starts at the operation's identity: 0, the largest value, or the smallest.
The result has the type of the values. Booleans and integers under 32 bits become 64-bit.
Complex numbers can only be added.

Examples:
  warpwise scatter --index node.npy --values message.npy --size 1000 -o sums.npy
  warpwise scatter --index cell.npy --values depth.npy --size 4096 --op min -o nearest.npy")]
pub struct Options {
    /// Integers from 0 to N - 1
    #[arg(long, value_name = "I.npy")]
    index: PathBuf,

    /// One value, or one row of values, for each index
    #[arg(long, value_name = "V.npy")]
    values: PathBuf,

    /// The number of cells, or rows, in the result
    #[arg(long, value_name = "N")]
    size: usize,

    /// How the values of one cell combine
    #[arg(long, value_enum, default_value_t = Operation::Add)]
    op: Operation,

    /// Make sums give the same bits on every run and device, for any order of the input
    #[arg(long)]
    reproducible: bool,

    /// Where to write the result; `-` is standard output
    #[arg(short, long, value_name = "OUT.npy")]
    pub output: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Operation {
    Add,
    Min,
    Max,
}

enum Indices {
    I32(Array<i32>),
    I64(Array<i64>),
    U32(Array<u32>),
    U64(Array<u64>),
}

pub fn run(device: &Device, options: &Options, output: &Output) -> Result<()> {
    let indices = match npy::load(device, &options.index)? {
        Any::I8(narrow) => Indices::I32(narrow.cast()?),
        Any::I16(narrow) => Indices::I32(narrow.cast()?),
        Any::I32(indices) => Indices::I32(indices),
        Any::I64(indices) => Indices::I64(indices),
        Any::U8(narrow) => Indices::U32(narrow.cast()?),
        Any::U16(narrow) => Indices::U32(narrow.cast()?),
        Any::U32(indices) => Indices::U32(indices),
        Any::U64(indices) => Indices::U64(indices),
        // `numpy.array([])` holds floats.
        Any::F64(none) if none.is_empty() => Indices::I64(none.cast()?),
        Any::Bool(_) => {
            bail!("indices must be integers, not booleans: {}", options.index.display())
        }
        _ => bail!("indices must be integers, not floats: {}", options.index.display()),
    };
    let values = match npy::load_real_or_complex(device, &options.values)? {
        AnyOrComplex::Real(values) => values,
        AnyOrComplex::C64(values) => return scatter(&indices, &values, options, output),
        AnyOrComplex::C128(values) => return scatter(&indices, &values, options, output),
    };
    match values {
        Any::Bool(narrow) => scatter(&indices, &narrow.cast::<i64>()?, options, output),
        Any::I8(narrow) => scatter(&indices, &narrow.cast::<i64>()?, options, output),
        Any::I16(narrow) => scatter(&indices, &narrow.cast::<i64>()?, options, output),
        Any::U8(narrow) => scatter(&indices, &narrow.cast::<u64>()?, options, output),
        Any::U16(narrow) => scatter(&indices, &narrow.cast::<u64>()?, options, output),
        Any::I32(values) => scatter(&indices, &values, options, output),
        Any::I64(values) => scatter(&indices, &values, options, output),
        Any::U32(values) => scatter(&indices, &values, options, output),
        Any::U64(values) => scatter(&indices, &values, options, output),
        Any::F16(values) => scatter(&indices, &values, options, output),
        Any::F32(values) => scatter(&indices, &values, options, output),
        Any::F64(values) => scatter(&indices, &values, options, output),
    }
}

fn scatter<T: Stored<Real: Value>>(
    indices: &Indices,
    values: &Array<T>,
    options: &Options,
    output: &Output,
) -> Result<()> {
    let op = match options.op {
        Operation::Add if options.reproducible => Op::ReproducibleAdd,
        Operation::Add => Op::Add,
        Operation::Min => Op::Min,
        Operation::Max => Op::Max,
    };
    let result = crate::progress::during("scattering", || match indices {
        Indices::I32(indices) => values.scatter(indices, options.size, op),
        Indices::I64(indices) => values.scatter(indices, options.size, op),
        Indices::U32(indices) => values.scatter(indices, options.size, op),
        Indices::U64(indices) => values.scatter(indices, options.size, op),
    })?;
    npy::save(&result, output)
}
