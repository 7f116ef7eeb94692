//! Formulas, from text.

use super::harness::{Bench, random_at, verify};
use crate::big::{self, BigExpression, INPUTS};
use anyhow::{Result, ensure};
use std::time::Instant;
use warpwise::formula::Compilation;
use warpwise::prelude::*;
use warpwise::scatter::Bins;

const SIDE: usize = 1000;

type Reference = fn([f64; INPUTS]) -> f64;

/// Formulas that numexpr accepts. `benches/numexpr_peer.py` has the same ones.
const SMALL: &[(&str, &str, Reference)] = &[
    ("2*x+y", "2*x0 + x1", |[x, y, ..]| 2.0 * x + y),
    (
        "polynomial",
        "((0.25*x0 + 0.75)*x0 - 1.5)*x0**2 - 2*x1**3 + x0*x1/(1.5 + x2)",
        |[x, y, z, ..]| ((0.25 * x + 0.75) * x - 1.5) * x * x - 2.0 * y * y * y + x * y / (1.5 + z),
    ),
    ("where", "where(x0 > x1, sqrt(x0**2 + x1**2), abs(x2 - 0.5))", |[x, y, z, ..]| {
        if x > y { x.hypot(y) } else { (z - 0.5).abs() }
    }),
    ("sin cos exp", "sin(x0)**2 + cos(x1)*exp(-x2)", |[x, y, z, ..]| {
        x.sin().powi(2) + y.cos() * (-z).exp()
    }),
];

pub fn run(bench: &Bench) -> Result<()> {
    for terms in [1000, 10_000] {
        bench.row(&format!("big {terms} first result"), || {
            first(bench, terms, Compilation::Background)
        })?;
        bench.row(&format!("big {terms} 1000^2"), || {
            steady(bench, terms, Compilation::Background)
        })?;
        if bench.device.is_gpu() {
            bench.row(&format!("formula {terms} tape 1000^2"), || {
                steady(bench, terms, Compilation::Off)
            })?;
            bench.row(&format!("formula {terms} compile"), || {
                first(bench, terms, Compilation::Wait)
            })?;
        }
    }
    bench.row("gradient 300 first result", || gradient(bench, true))?;
    bench.row("gradient 300 1000^2", || gradient(bench, false))?;
    bench.row("fused formula histogram 2^28", || histogram(bench))?;
    bench.row("formula pairwise sum 32768^2", || pairwise_sum(bench))?;
    bench.row("formula 2*x+y 2^28", || {
        let shape = [1 << 14, 1 << 14];
        let (x, y) = (bench.random::<f32>(1, &shape)?, bench.random::<f32>(2, &shape)?);
        let eval = |formula: &Formula| formula.eval([("x", &x), ("y", &y)]);
        let formula = Formula::parse("2*x + y")?;
        eval(&formula.with_compilation(Compilation::Wait))?;
        let ms = bench.time(|| eval(&formula))?;
        let expected = |i| (2.0 * random_at::<f32>(1, i) + random_at::<f32>(2, i)).into();
        verify(&eval(&formula)?, 0.0, expected).map(|()| ms)
    })?;
    for (name, text, reference) in SMALL {
        bench.row(&format!("formula f64 {name} 2^22"), || double(bench, text, *reference))?;
    }
    bench.row("formula f64 50 terms 2^22", || {
        let big = BigExpression::new(50);
        double(bench, &big.text(), |x| big.value(x))
    })?;
    Ok(())
}

fn point(index: usize) -> [f64; INPUTS] {
    std::array::from_fn(|seed| random_at::<f32>(seed as u64, index).into())
}

fn double(bench: &Bench, text: &str, reference: impl Fn([f64; INPUTS]) -> f64) -> Result<f64> {
    let input = |seed| Ok(bench.random::<f32>(seed, &[1 << 22])?.cast::<f64>()?);
    let inputs: Vec<_> = (0..INPUTS as u64).map(input).collect::<Result<_>>()?;
    let formula = Formula::parse(text)?;
    let eval = |formula: &Formula| formula.eval(big::NAMES.iter().zip(&inputs));
    eval(&formula.with_compilation(Compilation::Wait))?;
    let ms = bench.time(|| eval(&formula))?;
    verify(&eval(&formula)?, 1e-14, |index| reference(point(index))).map(|()| ms)
}

fn inputs(bench: &Bench) -> Result<Vec<Array<f32>>> {
    (0..INPUTS as u64).map(|seed| bench.random(seed, &[SIDE, SIDE])).collect()
}

/// From the text to the finished result, with the inputs already on the device.
fn first(bench: &Bench, terms: usize, compilation: Compilation) -> Result<f64> {
    let big = BigExpression::new(terms);
    let inputs = inputs(bench)?;
    let text = big.text();
    bench.device.synchronize()?;
    let start = Instant::now();
    let formula = Formula::parse(&text)?.with_compilation(compilation);
    let result = big::eval(&formula, &inputs)?;
    bench.device.synchronize()?;
    let ms = start.elapsed().as_secs_f64() * 1e3;
    check(&big, &result).map(|()| ms)
}

/// The time of one call, after any compiling has finished.
fn steady(bench: &Bench, terms: usize, compilation: Compilation) -> Result<f64> {
    let big = BigExpression::new(terms);
    let inputs = inputs(bench)?;
    let formula = Formula::parse(&big.text())?.with_compilation(compilation);
    if compilation != Compilation::Off && bench.device.is_gpu() {
        big::eval(&formula.with_compilation(Compilation::Wait), &inputs)?;
    }
    let ms = bench.time(|| big::eval(&formula, &inputs))?;
    check(&big, &big::eval(&formula, &inputs)?).map(|()| ms)
}

/// Checks 1,002 elements, from the first to the last.
fn check(big: &BigExpression, result: &Array<f32>) -> Result<()> {
    for (index, got) in result.to_vec()?.into_iter().enumerate().step_by(SIDE - 1) {
        let (got, expected) = (f64::from(got), big.value(point(index)));
        ensure!(
            (got - expected).abs() <= big.tolerance(),
            "element {index} is {got}, not {expected}"
        );
    }
    Ok(())
}

/// The derivatives of 300 terms by each input: from the text if `is_first`, or else for each later call.
fn gradient(bench: &Bench, is_first: bool) -> Result<f64> {
    let (big, inputs) = (BigExpression::new(300), inputs(bench)?);
    let text = big.text();
    let eval = |gradient: &Formula| {
        gradient.eval_named(gradient.results().skip(1), big::NAMES.iter().zip(&inputs))
    };
    bench.device.synchronize()?;
    let start = Instant::now();
    let gradient = Formula::parse(&text)?.gradient(big::NAMES)?;
    let mut slopes = eval(&gradient)?;
    bench.device.synchronize()?;
    let mut ms = start.elapsed().as_secs_f64() * 1e3;
    if !is_first {
        eval(&gradient.with_compilation(Compilation::Wait))?;
        ms = bench.time(|| eval(&gradient))?;
        slopes = eval(&gradient)?;
    }
    for (input, slope) in slopes.iter().enumerate() {
        for (index, got) in slope.to_vec()?.into_iter().enumerate().step_by(SIDE - 1) {
            let value = |step: f64| {
                let mut x = point(index);
                x[input] += step;
                big.value(x)
            };
            let (got, expected) = (f64::from(got), (value(1e-5) - value(-1e-5)) / 2e-5);
            ensure!(
                (got - expected).abs() <= big.tolerance(),
                "slope {input} at {index} is {got}, not {expected}"
            );
        }
    }
    Ok(ms)
}

/// The invariant mass of two particles, counted in 256 bins.
fn histogram(bench: &Bench) -> Result<f64> {
    let (x, y) = (bench.random::<f32>(1, &[1 << 28])?, bench.random::<f32>(2, &[1 << 28])?);
    let formula = Formula::parse("sqrt(2*x*y*(cosh(x - y) - cos(3*x + y)))")?;
    let bins = Bins::even(256, 0.0, 3.0)?;
    let count = |formula: &Formula| formula.bind([("x", &x), ("y", &y)]).histogram(&bins);
    count(&formula.with_compilation(Compilation::Wait))?;
    let ms = bench.time(|| count(&formula))?;
    let unfused = formula.eval([("x", &x), ("y", &y)])?.histogram(&bins)?;
    ensure!(
        count(&formula)?.to_vec()? == unfused.to_vec()?,
        "the counts are not those of the whole result"
    );
    Ok(ms)
}

/// The work of `fused pairwise sum` in `benches/textbook`, from text.
fn pairwise_sum(bench: &Bench) -> Result<f64> {
    const LEN: usize = 1 << 15;
    let (x, y) = (bench.random::<f32>(1, &[LEN, 1])?, bench.random::<f32>(2, &[LEN])?);
    let formula = Formula::parse("exp(-50*(x - y)^2)")?;
    let sum = |formula: &Formula| formula.bind([("x", &x), ("y", &y)]).sum(1);
    sum(&formula.with_compilation(Compilation::Wait))?;
    let ms = bench.time(|| sum(&formula))?;
    for (row, got) in sum(&formula)?.to_vec()?.into_iter().enumerate().step_by(SIDE) {
        let term = |column| {
            (-50.0 * f64::from(random_at::<f32>(1, row) - random_at::<f32>(2, column)).powi(2))
                .exp()
        };
        let (got, expected) = (f64::from(got), (0..LEN).map(term).sum::<f64>());
        ensure!((got - expected).abs() <= 1e-6 * expected, "sum {row} is {got}, not {expected}");
    }
    Ok(ms)
}
