//! Fitting a model that is given as text: Newton's method with damping, on the formula's own derivatives.

use anyhow::{Result, ensure};
use warpwise::formula::Evaluation;
use warpwise::prelude::*;

const SIDE: usize = 200;
/// A ripple that fades with the distance from its centre.
const MODEL: &str = "r = hypot(x - x0, y - y0); model = height * exp(-r/reach) * cos(wave*r)";
const NAMES: [&str; 5] = ["x0", "y0", "height", "reach", "wave"];
const TRUTH: Parameters = [0.2, -0.1, 1.5, 0.6, 9.0];
const GUESS: Parameters = [0.1, 0.0, 1.0, 1.0, 8.0];
const NOISE: f64 = 0.05;

type Parameters = [f64; NAMES.len()];

/// The formula over `arrays`, with the parameters at these values.
fn at<'a>(
    formula: &Formula,
    arrays: &[(&str, &'a Array<f64>)],
    values: Parameters,
) -> Evaluation<'a, Array<f64>> {
    let evaluation = formula.bind(arrays.iter().copied());
    NAMES.iter().zip(values).fold(evaluation, |it, (name, value)| it.number(name, value))
}

/// Solves `matrix · x = right` by elimination, where the matrix is positive definite.
fn solve(mut matrix: [Parameters; NAMES.len()], mut right: Parameters) -> Option<Parameters> {
    for pivot in 0..right.len() {
        let (row, value) = (matrix[pivot], right[pivot]);
        if row[pivot] <= 0.0 {
            return None;
        }
        for other in (0..right.len()).filter(|other| *other != pivot) {
            let factor = matrix[other][pivot] / row[pivot];
            matrix[other].iter_mut().zip(row).for_each(|(cell, above)| *cell -= factor * above);
            right[other] -= factor * value;
        }
    }
    Some(std::array::from_fn(|at| right[at] / matrix[at][at]))
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let x = device.linspace(-1.0, 1.0, SIDE)?;
    let y = x.to_array()?.into_shape([SIDE, 1])?;
    let noise = device.random_normal(1, [SIDE, SIDE])?;
    let measure = Formula::parse(&format!("{MODEL}; model + {NOISE}*noise"))?;
    let data = at(&measure, &[("x", &x), ("y", &y), ("noise", &noise)], TRUTH).eval()?;
    let arrays = [("x", &x), ("y", &y), ("data", &data)];

    // Each parameter is one number, so its derivatives are summed over the data.
    let loss = Formula::parse(&format!("{MODEL}; (model - data)^2"))?;
    let slopes = NAMES.map(|name| format!("d_{name}"));
    let derivatives = loss.gradient(NAMES)?.jacobian(&slopes, NAMES)?;
    let (mut values, mut damping) = (GUESS, 1e3);
    let mut least = at(&loss, &arrays, values).sum(None)?.item()?;
    for _ in 0..30 {
        // For each parameter, the slope and then a row of second derivatives.
        let results = at(&derivatives, &arrays, values).eval_named(derivatives.results())?;
        let results = results.iter().map(Array::item).collect::<Result<Vec<_>, _>>()?;
        let row = |index: usize| &results[index * (1 + NAMES.len())..];
        let matrix = std::array::from_fn(|i| {
            std::array::from_fn(|j| row(i)[1 + j] + if i == j { damping } else { 0.0 })
        });
        let step = solve(matrix, std::array::from_fn(|i| row(i)[0])).unwrap_or_default();
        let next = std::array::from_fn(|i| values[i] - step[i]);
        let sum = at(&loss, &arrays, next).sum(None)?.item()?;
        (values, least, damping) =
            if sum < least { (next, sum, damping / 4.0) } else { (values, least, damping * 8.0) };
    }

    for ((name, got), truth) in NAMES.iter().zip(values).zip(TRUTH) {
        println!("{name} = {got:.4}, and is truly {truth}");
        ensure!((got - truth).abs() < 0.01, "`{name}` was not recovered");
    }
    gallery::draw(&at(&loss, &arrays, values).of("model").eval()?)
}
