//! `warpwise check`: the five cases, against references computed on the host.

use crate::big::{self, BigExpression, INPUTS};
use crate::progress;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::io::Write;
use std::time::Instant;
use warpwise::prelude::*;
use warpwise_checks::cases::*;

/// What a case should give and what it gave, and how far apart those may be.
struct Outcome {
    expected: Vec<f64>,
    got: Vec<f64>,
    tolerance: f64,
}

impl Outcome {
    fn exact(expected: Vec<f64>, got: &Array<f32>) -> Result<Self> {
        Ok(Self {
            expected,
            got: got.to_vec()?.into_iter().map(f64::from).collect(),
            tolerance: 0.0,
        })
    }

    /// The index of the element that is furthest off, and whether all are within the tolerance.
    fn worst(&self) -> (usize, bool) {
        let errors =
            self.expected.iter().zip(&self.got).map(|(expected, got)| (expected - got).abs());
        let (at, error) = errors.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        (at, self.expected.len() == self.got.len() && error <= self.tolerance)
    }
}

type Case = fn(&Device) -> Result<Outcome>;

const CASES: &[(&str, Case)] = &[
    ("1  integer 1 into an f32 cell", integer_operand),
    ("2  f64 into f32 cells, 3906 x 256 threads", double_operand),
    ("3  atomic inside a broadcast", atomic_in_broadcast),
    ("4a barrier in code split by type", |device| {
        neighbours(device, |grid, out| split_by_type.launch(grid, out))
    }),
    ("4b barrier in both arms of an if", |device| {
        neighbours(device, |grid, out| both_arms.launch(grid, out))
    }),
    ("5a 36 terms, written out", |device| series(device, |x| series36.map(x))),
    ("5b 36 terms, as a loop", |device| series(device, |x| series36_loop.map(x))),
    ("5c 10,000 irregular terms, from text", irregular_terms),
];

pub fn run(device: &Device) -> Result<()> {
    let mut failures = 0;
    for (name, case) in CASES {
        let start = Instant::now();
        let outcome = progress::during(name, || case(device));
        let time = start.elapsed().as_secs_f64() * 1e3;
        let (text, ok) =
            outcome.map_or_else(|error| (format!("{error:#}"), false), |it| describe(&it));
        let verdict = if ok { "ok" } else { "MISMATCH" };
        writeln!(std::io::stdout(), "{name:<42} {text:<62} {time:>7.1} ms  {verdict}")?;
        failures += usize::from(!ok);
    }
    ensure!(failures == 0, "{failures} of {} checks failed", CASES.len());
    Ok(())
}

/// All the values if they are few, else the worst of them.
fn describe(outcome: &Outcome) -> (String, bool) {
    let Outcome { expected, got, .. } = outcome;
    let (at, ok) = outcome.worst();
    if expected.len() <= 2 || expected.len() != got.len() {
        return (format!("expected {expected:?}, got {got:?}"), ok);
    }
    let len = got.len();
    let [expected, got] = [expected[at] as f32, got[at] as f32];
    (format!("expected {expected:?}, got {got:?} (worst of {len})"), ok)
}

fn integer_operand(device: &Device) -> Result<Outcome> {
    let mut cell = device.zeros([1])?;
    add_integer.launch(Grid::blocks(1, 1), &mut cell)?;
    Outcome::exact(vec![4.0], &cell)
}

fn double_operand(device: &Device) -> Result<Outcome> {
    let (blocks, threads) = (3906, 256);
    let mut buffer = device.zeros([threads])?;
    add_double.launch(Grid::blocks(blocks, threads), &mut buffer)?;
    Outcome::exact(vec![blocks as f64; threads], &buffer)
}

fn atomic_in_broadcast(device: &Device) -> Result<Outcome> {
    let values = [1.0, 2.0, 3.0];
    let (column, row) = (device.array(&[0, 1], [2, 1])?, device.array(&values, [1, 3])?);
    let mut sums = device.zeros([2])?;
    deposit.for_each((&column, &row, &mut sums))?;
    Outcome::exact(vec![values.map(f64::from).iter().sum(); 2], &sums)
}

fn neighbours(
    device: &Device,
    launch: fn(Grid, &mut Array<f32>) -> warpwise::Result<()>,
) -> Result<Outcome> {
    let (blocks, threads) = (8, MIXED_THREADS);
    let mut out = device.full(f32::NAN, [blocks * threads])?;
    launch(Grid::blocks(blocks, threads), &mut out)?;
    let held = |i: usize| if i % 2 == 1 { i as f64 + 0.5 } else { -(i as f64) };
    let right_of = |i: usize| i / threads * threads + (i + 1) % threads;
    Outcome::exact((0..out.len()).map(right_of).map(held).collect(), &out)
}

/// Rounding `k·x` to `f32` moves a term by up to 2e-6, and each addition rounds by up to 2e-7.
pub const SERIES_TOLERANCE: f64 = 5e-5;

/// The series in closed form: the sum of cos(kx) is sin(36.5x) / (2 sin(x/2)) - 1/2.
pub fn series_reference(x: f32) -> f64 {
    let x = f64::from(x);
    (36.5 * x).sin() * (x / 2.0).cos() - x.sin() / 2.0
}

fn series(
    device: &Device,
    map: fn(&Array<f32>) -> warpwise::Result<Array<f32>>,
) -> Result<Outcome> {
    let x: Vec<f32> = (0..1_000_000).map(|i| i as f32 / 1e6).collect();
    let y = map(&device.array(&x, [1000, 1000])?)?;
    let exact = Outcome::exact(x.into_iter().map(series_reference).collect(), &y)?;
    Ok(Outcome { tolerance: SERIES_TOLERANCE, ..exact })
}

fn irregular_terms(device: &Device) -> Result<Outcome> {
    let big = BigExpression::new(10_000);
    let mut random = fastrand::Rng::with_seed(1);
    let points: Vec<_> = (0..4096).map(|_| std::array::from_fn(|_| random.f32())).collect();
    let upload = |input: usize| {
        let values: Vec<f32> = points.iter().map(|x: &[f32; INPUTS]| x[input]).collect();
        device.array(&values, [values.len()])
    };
    let inputs: Vec<_> = (0..INPUTS).map(upload).collect::<Result<_, _>>()?;
    let got = big::eval(&Formula::parse(&big.text())?, &inputs)?.to_vec()?;
    let got = got.into_iter().map(f64::from).collect();
    let expected = points.par_iter().map(|x| big.value(x.map(f64::from))).collect();
    Ok(Outcome { expected, got, tolerance: big.tolerance() })
}

#[cfg(test)]
mod tests {
    use super::Outcome;

    #[test]
    fn a_wrong_missing_or_nan_value_is_a_mismatch() {
        let passes = |got: &[f64]| {
            Outcome { expected: vec![1.0, 2.0], got: got.into(), tolerance: 0.1 }.worst().1
        };
        assert!(passes(&[1.0, 2.05]));
        assert!(!passes(&[1.0, 2.2]) && !passes(&[1.0]) && !passes(&[-f64::NAN, 2.0]));
    }
}
