//! `warpwise eval`: a formula over `.npy` and `.npz` files.

mod inputs;
mod number;
mod options;

pub use options::Options;

use crate::npy;
use crate::output::Output;
use crate::progress;
use anyhow::{Context, Result, anyhow, ensure};
use inputs::{Inputs, read_text};
use options::{Precision, Sum, wrong_usage};
use std::collections::HashSet;
use std::io::Write;
use warpwise::formula::{self, Compilation};
use warpwise::{Device, Formula};

/// The most names that a message lists.
const MOST_LISTED: usize = 10;

pub fn run(
    device: &Device,
    options: &Options,
    bindings: &[(&str, &str)],
    output: &Output,
) -> Result<()> {
    let in_file = |error: anyhow::Error| match (error.downcast_ref(), &options.file) {
        (Some(warpwise::Error::Formula(_)), Some(path)) => anyhow!("{}, {error}", path.display()),
        _ => error,
    };
    let formula = parse(options).map_err(in_file)?;
    let chosen = choose(formula.clone(), options)?;
    let names = &chosen.names;
    if names.len() > 1 && !options.writes_archive() {
        wrong_usage(format!(
            "several results need an output whose name ends in .npz: {}",
            listed(names)
        ));
    }
    let inputs = Inputs::read(device, &formula, bindings, options.archive.as_deref())?;
    let evaluate = || evaluate(device, &chosen, &inputs, options);
    let results = progress::during("computing", evaluate).map_err(in_file)?;
    drop(inputs);
    npy::save_with(device, output, |file| match options.writes_archive() {
        true => npy::write_archive(file, names.iter().zip(&results), write),
        false => write(&results[0], file),
    })
}

fn write(result: &formula::Output, file: &mut dyn Write) -> Result<()> {
    match result {
        formula::Output::F32(array) => npy::write(array, file),
        formula::Output::F64(array) => npy::write(array, file),
    }
}

fn parse(options: &Options) -> Result<Formula> {
    let text = match &options.file {
        Some(path) => progress::during("reading the formula", || read_text(path))
            .with_context(|| format!("cannot read {}", path.display()))?,
        None => options.formula.clone().unwrap_or_default(),
    };
    let parse = || {
        options.syntax().map_or_else(|| Formula::parse(&text), |it| Formula::parse_as(&text, it))
    };
    Ok(progress::during("parsing", parse)?.with_compilation(Compilation::Off))
}

/// What to evaluate.
struct Chosen {
    /// It may be a gradient.
    formula: Formula,
    /// The results to write.
    names: Vec<String>,
    /// The results that are no derivatives, whose axes `--sum` counts.
    values: Vec<String>,
}

fn choose(formula: Formula, options: &Options) -> Result<Chosen> {
    let Options { results, gradient, .. } = options;
    let all = |formula: &Formula| formula.results().map(String::from).collect::<Vec<_>>();
    // With `--gradient a`, `--results d_a` chooses among the gradient's results.
    let is_derivative = |name: &String| {
        name.strip_prefix("d_").is_some_and(|it| gradient.iter().any(|input| input == it))
    };
    let is_value = |name: &String| {
        name == "value" && !gradient.is_empty() && !formula.results().any(|it| it == name)
    };
    let chooses_derivatives = results.iter().any(|name| is_derivative(name) || is_value(name));
    let names = match &results[..] {
        [only] if only == "all" => all(&formula),
        [] if options.writes_archive() && gradient.is_empty() => all(&formula),
        [_, ..] if !chooses_derivatives => results.clone(),
        _ => vec![formula.last_result().into()],
    };
    let mut seen = HashSet::new();
    if let Some(name) = results.iter().find(|name| !seen.insert(*name)) {
        wrong_usage(format!("result `{name}` is asked for twice"));
    }
    let chosen: HashSet<_> = names.iter().collect();
    let left_out: Vec<_> =
        all(&formula).into_iter().filter(|name| !chosen.contains(name)).collect();
    if !left_out.is_empty() {
        eprintln!(
            "note: this leaves out {}; `--results all` with an .npz output gives every result",
            listed(&left_out)
        );
    }
    let derivatives = match &names[..] {
        _ if gradient.is_empty() => return Ok(Chosen { formula, values: names.clone(), names }),
        [only] => progress::during("differentiating", || formula.gradient_of(only, gradient)),
        _ => progress::during("differentiating", || formula.jacobian(&names, gradient)),
    }?;
    let values = if names.len() == 1 { vec!["value".into()] } else { names };
    let names = if chooses_derivatives { results.clone() } else { all(&derivatives) };
    Ok(Chosen { formula: derivatives, names, values })
}

fn listed(names: &[String]) -> String {
    let first: Vec<_> = names.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

fn evaluate(
    device: &Device,
    chosen: &Chosen,
    inputs: &Inputs,
    options: &Options,
) -> Result<Vec<formula::Output>> {
    let Chosen { formula, names, values } = chosen;
    let evaluation = formula.bind(inputs.iter()).on(device);
    let sum = match options.sum {
        Some(Sum::Along(from_end @ ..0)) => {
            let shapes = evaluation.shapes(values)?;
            let shape = &shapes[0];
            ensure!(
                shapes.iter().all(|other| other.len() == shape.len()),
                "the results differ in rank, so no one axis is {from_end} in all: sum them one at a time"
            );
            let axis = shape.len().checked_add_signed(from_end);
            Some(Some(
                axis.with_context(|| {
                    format!("the result's shape {shape:?} has no axis {from_end}")
                })?,
            ))
        }
        Some(Sum::Along(axis)) => Some(Some(axis as usize)),
        Some(Sum::All) => Some(None),
        None => None,
    };
    macro_rules! results_of {
        ($evaluation:expr) => {{
            let evaluation = $evaluation;
            let results = sum.map_or_else(
                || evaluation.eval_named(names),
                |axis| evaluation.sum_named(axis, names),
            );
            Ok(results?.into_iter().map(Into::into).collect())
        }};
    }
    match options.precision {
        None => results_of!(evaluation),
        Some(Precision::F32) => results_of!(evaluation.precision::<f32>()),
        Some(Precision::F64) => results_of!(evaluation.precision::<f64>()),
    }
}
