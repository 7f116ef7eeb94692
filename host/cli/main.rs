//! The `warpwise` command.

mod bench;
mod big;
mod check;
mod eval;
mod histogram;
mod npy;
mod progress;
mod scatter;

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use std::process::ExitCode;
use warpwise::Device;

/// GPU kernels in Rust whose atomics, barriers and broadcasts do what they say.
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Examples:
  warpwise check --device gpu
  warpwise eval 'a*x + y' x=x.npy y=y.npy a=2 -o z.npy
  warpwise bench axpy

`warpwise COMMAND --help` has more. A failure exits with 1, and wrong usage with 2."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Where to run
    #[arg(long, global = true, value_enum, default_value_t = Choice::Auto)]
    device: Choice,
}

#[derive(Subcommand)]
enum Command {
    /// Run the five cases that fail on other GPU stacks, and check their results
    #[command(after_help = "Example:\n  warpwise check --device gpu")]
    Check,
    Eval(eval::Options),
    Scatter(scatter::Options),
    Histogram(histogram::Options),
    Bench(bench::Options),
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    /// The first GPU, or else the CPU
    Auto,
    /// The first GPU, and never the CPU
    Gpu,
    /// The CPU device
    Cpu,
}

impl Choice {
    fn open(self) -> Result<Device> {
        let device = progress::during("opening the device", || match self {
            Self::Auto => Device::auto(),
            Self::Gpu => Device::gpu(0),
            Self::Cpu => Ok(Device::cpu()),
        })?;
        match device.fallback_reason() {
            Some(why) => eprintln!("device: {device}, as there is {why}"),
            None => eprintln!("device: {device}"),
        }
        Ok(device)
    }
}

fn run(Arguments { command, device }: Arguments) -> Result<()> {
    match command {
        Command::Check => check::run(&device.open()?),
        Command::Eval(options) => {
            // Wrong usage comes before any other error.
            let bindings = options.bindings();
            eval::run(&device.open()?, &options, &bindings)
        }
        Command::Scatter(options) => scatter::run(&device.open()?, &options),
        Command::Histogram(options) => histogram::run(&device.open()?, &options),
        Command::Bench(options) => bench::run(&device.open()?, options),
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
