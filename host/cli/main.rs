//! The `warpwise` command.

mod bench;
mod big;
mod check;
mod device;
mod eval;
mod histogram;
mod memory;
mod npy;
mod output;
mod progress;
mod scatter;

use anyhow::Result;
use clap::{Parser, Subcommand};
use output::Output;
use std::process::ExitCode;

warpwise::include_kernels!("warpwise-checks");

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

    /// Where to run: `gpu` is the first usable GPU, `gpu:N` the one with that number, and `auto` a
    /// GPU or else the CPU
    #[arg(long, global = true, value_name = "auto|gpu|gpu:N|cpu", default_value = "auto")]
    device: device::Choice,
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

/// The most characters of an error that are printed. One that quotes a shape can be of any length.
const LONGEST_ERROR: usize = 2000;

/// Usage errors are reported first, and a bad output path is reported before any work starts.
fn run(Arguments { command, device }: Arguments) -> Result<()> {
    match command {
        Command::Check => check::run(&device.open()?),
        Command::Eval(options) => {
            let bindings = options.bindings();
            let output = Output::new(&options.output)?;
            eval::run(&device.open()?, &options, &bindings, &output)
        }
        Command::Scatter(options) => {
            let output = Output::new(&options.output)?;
            scatter::run(&device.open()?, &options, &output)
        }
        Command::Histogram(options) => {
            let output = Output::new(&options.output)?;
            histogram::run(&device.open()?, &options, &output)
        }
        Command::Bench(options) => bench::run(&device.open()?, options),
    }
}

/// `text` without its middle, if it is too long.
fn shortened(text: String) -> String {
    let head = text.char_indices().nth(LONGEST_ERROR / 2);
    match (head, text.char_indices().nth_back(LONGEST_ERROR / 2)) {
        (Some((end, _)), Some((start, _))) if end < start => {
            format!("{} … {}", &text[..end], &text[start..])
        }
        _ => text,
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", shortened(format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}
