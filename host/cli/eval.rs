//! `warpwise eval`: a formula over `.npy` files.

use crate::npy::{self, Any, Stored, with_array};
use crate::output::Output;
use crate::progress;
use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::error::ErrorKind;
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use warpwise::formula::{self, Compilation, Input};
use warpwise::{Array, Device, Formula, Scalar};

/// Evaluate a formula of any size over arrays
#[derive(clap::Args)]
#[command(
    override_usage = "warpwise eval [OPTIONS] <FORMULA|-f FILE> [NAME=FILE.npy|NAME=NUMBER]... \
                      -o <OUT.npy>",
    after_help = "\
Examples:
  warpwise eval 'a*x + y' x=x.npy y=y.npy a=2 -o z.npy
  warpwise eval 'r = hypot(x, y); where(r < 1, 1, 0)' x=column.npy y=row.npy --sum all -o n.npy
  warpwise eval -f generated.txt q=q.npy --sum 0 -o totals.npy

Operators:  + - * / % ^ **  < <= > >= == !=
Functions:  where sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log
            log1p log2 log10 sqrt cbrt pow hypot erf abs sign floor ceil min max

Arrays broadcast as in NumPy. The result is float32 if every array's type converts to that without
loss, and float64 otherwise or if there is no array."
)]
pub struct Options {
    /// The formula, unless -f gives it
    #[arg(allow_hyphen_values = true, required_unless_present = "file")]
    formula: Option<String>,

    /// Each input: an array in a file, or a number
    #[arg(value_name = "NAME=FILE.npy|NAME=NUMBER")]
    inputs: Vec<String>,

    /// Read the formula from this UTF-8 file, or from standard input if it is `-`
    #[arg(short, long)]
    file: Option<PathBuf>,

    /// Sum the result: all of it, or along one axis (-1 is the last)
    #[arg(long, value_name = "all|AXIS", value_parser = parse_sum, allow_negative_numbers = true)]
    sum: Option<Sum>,

    /// Where to write the result; `-` is standard output
    #[arg(short, long, value_name = "OUT.npy")]
    pub output: PathBuf,
}

#[derive(Clone, Copy)]
enum Sum {
    All,
    Along(isize),
}

fn parse_sum(text: &str) -> Result<Sum, &'static str> {
    match text {
        "all" => Ok(Sum::All),
        _ => text.parse().map(Sum::Along).map_err(|_| "give `all` or the number of an axis"),
    }
}

fn wrong_usage(cause: String) -> ! {
    let message = format!("{cause}\n\nFor more information, try 'warpwise eval --help'.\n");
    clap::Error::raw(ErrorKind::InvalidValue, message).exit()
}

impl Options {
    /// Each input's name and value. With `-f`, the first argument is one too.
    pub fn bindings(&self) -> Vec<(&str, &str)> {
        // A formula may start with `-`, so clap takes an unknown option for one.
        if let Some(option) = self.formula.as_ref().filter(|text| text.starts_with("--")) {
            wrong_usage(format!("unexpected argument `{option}`"));
        }
        let mut seen = HashSet::new();
        let first = self.formula.iter().filter(|_| self.file.is_some());
        let mut bindings = Vec::new();
        for argument in first.chain(&self.inputs) {
            match argument.split_once('=').map(|(name, value)| (name.trim(), value)) {
                Some((name, _)) if !seen.insert(name) => {
                    wrong_usage(format!("input `{name}` is given twice"))
                }
                Some((name, value)) if is_long_and_inexact(value.trim()) => wrong_usage(format!(
                    "input `{name}` has the integer {value}, which f64 cannot hold exactly: \
                     write it with a `.` if it may be rounded"
                )),
                Some((name, value)) if !name.is_empty() && !value.is_empty() => {
                    bindings.push((name, value));
                }
                _ => wrong_usage(format!(
                    "`{argument}` is not NAME=FILE.npy or NAME=NUMBER; give one formula, in quotes \
                     or with -f"
                )),
            }
        }
        bindings
    }
}

pub fn run(
    device: &Device,
    options: &Options,
    bindings: &[(&str, &str)],
    output: &Output,
) -> Result<()> {
    match evaluate(device, options, bindings)? {
        formula::Output::F32(result) => finish(&result, options, output),
        formula::Output::F64(result) => finish(&result, options, output),
    }
}

fn evaluate(
    device: &Device,
    options: &Options,
    bindings: &[(&str, &str)],
) -> Result<formula::Output> {
    let text = match &options.file {
        Some(path) => progress::during("reading the formula", || read_text(path))
            .with_context(|| format!("cannot read {}", path.display()))?,
        None => options.formula.clone().unwrap_or_default(),
    };
    let in_file = |error: warpwise::Error| match (&error, &options.file) {
        (warpwise::Error::Formula(_), Some(path)) => anyhow!("{}, {error}", path.display()),
        _ => error.into(),
    };
    let formula = progress::during("parsing", || Formula::parse(&text)).map_err(in_file)?;
    let formula = formula.with_compilation(Compilation::Off);
    drop(text);

    let used: HashSet<_> = formula.inputs().collect();
    // A file is read once, however many names it has and however its path is spelt.
    let identity = |path: &str| std::fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let mut files = HashMap::<PathBuf, usize>::new();
    let mut arrays = Vec::<Any>::new();
    let mut sources = Vec::new();
    for &(name, value) in bindings {
        if !used.contains(name) {
            eprintln!("warning: the formula has no input `{name}`");
        }
        let source = match number(value) {
            Some(number) => Source::Number(number),
            None => {
                let index = *files.entry(identity(value)).or_insert(arrays.len());
                if index == arrays.len() {
                    arrays.push(npy::load(device, Path::new(value))?);
                }
                Source::Array(index)
            }
        };
        sources.push((name, source));
    }
    let inputs = sources.into_iter().map(|(name, source)| match source {
        Source::Number(number) => (name, number),
        Source::Array(index) => (name, with_array!(&arrays[index], array => array.into())),
    });
    progress::during("computing", || formula.eval_on(device, inputs)).map_err(in_file)
}

/// The value of an input: a number, or one of the arrays that were read.
enum Source {
    Number(Input<'static>),
    Array(usize),
}

/// An integer stays one, so that the formula can refuse it if it would be rounded.
fn number(text: &str) -> Option<Input<'static>> {
    let text = text.trim();
    let integer =
        text.parse::<i64>().map(Input::from).or_else(|_| text.parse::<u64>().map(Input::from));
    integer.ok().filter(|_| text != "-0").or_else(|| text.parse::<f64>().ok().map(Input::from))
}

/// Whether this is an integer that is too long for [`number`] to keep as one, and would be rounded.
fn is_long_and_inexact(text: &str) -> bool {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text).trim_start_matches('0');
    let is_long = text.parse::<i64>().is_err() && text.parse::<u64>().is_err();
    let is_rounded = digits.parse().is_ok_and(|value: f64| format!("{value:.0}") != digits);
    is_long && is_rounded && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn read_text(path: &Path) -> Result<String> {
    let source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(std::io::stdin()),
        false => Box::new(std::fs::File::open(path)?),
    };
    let mut bytes = Vec::new();
    source.take(Formula::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= Formula::MAX_BYTES, "it is longer than the limit of 64 MiB");
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, ..] | [_, 0, ..]) {
        bail!("it looks like UTF-16: save it as UTF-8");
    }
    String::from_utf8(bytes).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + good.iter().filter(|byte| **byte == b'\n').count();
        anyhow!("line {line} is not UTF-8 text: save it as UTF-8")
    })
}

fn finish<T>(result: &Array<T>, options: &Options, output: &Output) -> Result<()>
where
    T: Scalar + Stored<Total = T>,
{
    let axis = match options.sum {
        None => return npy::save(result, output),
        Some(Sum::All) => None,
        Some(Sum::Along(axis)) => {
            let (rank, shape) = (result.rank() as isize, result.shape());
            ensure!(
                (-rank..rank).contains(&axis),
                "the result's shape {shape:?} has no axis {axis}"
            );
            Some(axis.rem_euclid(rank) as usize)
        }
    };
    npy::save(&progress::during("summing", || result.sum(axis))?, output)
}
