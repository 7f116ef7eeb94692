//! The arguments of `warpwise eval`.

use super::number::is_long_and_inexact;
use clap::error::ErrorKind;
use std::collections::HashSet;
use std::path::PathBuf;
use warpwise::formula::Syntax;

/// Evaluate a formula of any size over arrays
#[derive(clap::Args)]
#[command(
    override_usage = "warpwise eval [OPTIONS] <FORMULA|-f FILE> [NAME=FILE.npy|NAME=NUMBER]... \
                      -o <OUT.npy|OUT.npz>",
    after_help = "\
Examples:
  warpwise eval 'a*x + y' x=x.npy y=y.npy a=2 -o z.npy
  warpwise eval 'r = hypot(x, y); where(r < 1, 1, 0)' x=column.npy y=row.npy --sum all -o n.npy
  warpwise eval -f generated.c --inputs state.npz -o rates.npz
  warpwise eval '(a*x - y)^2' --inputs data.npz a=1.5 --gradient a --sum all -o fit.npz

Operators:  + - * / % ^ **  < <= > >= == !=  & | ~  && || !  ?:
Functions:  where sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log
            log1p log2 log10 sqrt cbrt pow hypot erf erfc gamma lgamma besselj bessely abs sign
            floor ceil trunc round min max, and more in the manual

Arrays broadcast as in NumPy. Without --precision, the result is float32 if every array's type converts
to that without loss, and float64 otherwise or if there is no array."
)]
pub struct Options {
    /// The formula, unless -f gives it
    #[arg(allow_hyphen_values = true, required_unless_present = "file")]
    pub(super) formula: Option<String>,

    /// Each input: an array in a file, or a number
    #[arg(value_name = "NAME=FILE.npy|NAME=NUMBER")]
    inputs: Vec<String>,

    /// Read the formula from this UTF-8 file, or from standard input if it is `-`
    #[arg(short, long)]
    pub(super) file: Option<PathBuf>,

    /// The formula's language. By default it goes by the file's extension, or is plain arithmetic
    #[arg(long, value_name = "c|julia|python", value_parser = parse_syntax)]
    syntax: Option<Syntax>,

    /// The type of the arithmetic and of the results
    #[arg(long, ignore_case = true)]
    pub(super) precision: Option<Precision>,

    /// Take each input that is not given by name from this archive
    #[arg(long = "inputs", value_name = "FILE.npz")]
    pub(super) archive: Option<PathBuf>,

    /// The values to write. `all` is what the code returns, or else assigns and never reads. The default is
    /// all for an .npz output, and otherwise the last
    #[arg(long, value_name = "A,B,...|all", value_delimiter = ',', value_parser = parse_name)]
    pub(super) results: Vec<String>,

    /// Write `value`, and `d_A`, `d_B`, ...: the derivatives of its sum, each with the shape of its input
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', value_parser = parse_name)]
    pub(super) gradient: Vec<String>,

    /// Sum the result: all of it, or along one axis (-1 is the last)
    #[arg(long, value_name = "all|AXIS", value_parser = parse_sum, allow_negative_numbers = true)]
    pub(super) sum: Option<Sum>,

    /// Where to write the result; `-` is standard output. Several results need .npz
    #[arg(short, long, value_name = "OUT.npy|OUT.npz")]
    pub output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Precision {
    F32,
    F64,
}

fn parse_syntax(text: &str) -> Result<Syntax, &'static str> {
    match &*text.to_lowercase() {
        "c" | "c++" => Ok(Syntax::C),
        "julia" => Ok(Syntax::Julia),
        "python" => Ok(Syntax::Python),
        _ => Err("the languages are `c` (with C++), `julia` and `python`"),
    }
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    Some(text.trim()).filter(|name| !name.is_empty()).map(String::from).ok_or("a name is empty")
}

#[derive(Clone, Copy)]
pub enum Sum {
    All,
    Along(isize),
}

fn parse_sum(text: &str) -> Result<Sum, &'static str> {
    match text {
        "all" => Ok(Sum::All),
        _ => text.parse().map(Sum::Along).map_err(|_| "give `all` or the number of an axis"),
    }
}

pub fn wrong_usage(cause: String) -> ! {
    let message = format!("{cause}\n\nFor more information, try 'warpwise eval --help'.\n");
    clap::Error::raw(ErrorKind::InvalidValue, message).exit()
}

impl Options {
    pub(super) fn syntax(&self) -> Option<Syntax> {
        self.syntax.or_else(|| Syntax::from_extension(self.file.as_ref()?))
    }

    pub(super) fn writes_archive(&self) -> bool {
        self.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("npz"))
    }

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
