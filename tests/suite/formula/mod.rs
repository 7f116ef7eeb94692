//! Formulas: their text, their inputs, and both ways of running them.

mod compiled;
mod gradient;
mod inputs;
mod large;
mod random;
mod sinks;
mod syntaxes;
mod text;

use warpwise::formula::Compilation;
use warpwise::{Device, Formula, Result};

/// The formula on the tape, and on a GPU also compiled.
fn ways(device: &Device, formula: &Formula) -> Vec<Formula> {
    let compiled = device.is_gpu().then_some(Compilation::Wait);
    [Compilation::Off]
        .into_iter()
        .chain(compiled)
        .map(|way| formula.with_compilation(way))
        .collect()
}

/// The value in `f64` of a formula over `x`.
fn at(device: &Device, formula: &Formula, x: f64) -> Result<f64> {
    formula.eval([("x", &device.array(&[x], [])?)])?.item()
}

/// Has sinks take blocks of at most this many bytes.
fn use_blocks_of(device: &Device, bytes: usize) {
    device
        .set_tuning(warpwise::__private::Tuning { formula_block_bytes: bytes, ..device.tuning() });
}
