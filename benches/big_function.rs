//! The program that `big_function.sh` builds around a very large function.

use my_kernels::{NAME, big};
use std::time::Instant;
use warpwise::formula::Compilation;
use warpwise::{Result, prelude::*};

warpwise::include_kernels!("my-kernels");

/// The milliseconds that one call takes, and its result.
fn timed(device: &Device, call: &impl Fn() -> Result<Array<f32>>) -> Result<(f64, Array<f32>)> {
    device.synchronize()?;
    let start = Instant::now();
    let result = call()?;
    device.synchronize().map(|()| (start.elapsed().as_secs_f64() * 1e3, result))
}

/// Prints the time of the first call and the median of seven more, and returns the result.
fn report(device: &Device, who: &str, call: impl Fn() -> Result<Array<f32>>) -> Result<Vec<f32>> {
    let (first, result) = timed(device, &call)?;
    let mut times = (0..7).map(|_| Ok(timed(device, &call)?.0)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    println!("{NAME} first result\t{who}\t{first:.1}\n{NAME}\t{who}\t{:.3}", times[3]);
    result.to_vec()
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let len = if device.is_gpu() { 1_000_000 } else { 100 };
    let input = |seed: usize| {
        let values = (0..len).map(|i| ((i * 7919 + seed * 104_729) % 1009) as f32 / 1009.0);
        device.array(&values.collect::<Vec<_>>(), [len])
    };
    let x = (0..8).map(input).collect::<Result<Vec<_>>>()?;
    let function = || big.map((&x[0], &x[1], &x[2], &x[3], &x[4], &x[5], &x[6], &x[7]));
    let got = report(&device, "warpwise", function)?;

    let formula = Formula::parse(include_str!("terms.txt"))?.with_compilation(Compilation::Wait);
    let names = ["x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"];
    let wanted = report(&device, "formula", || formula.eval(names.into_iter().zip(&x)))?;
    let error = got.iter().zip(&wanted).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    assert!(got.iter().all(|it| it.is_finite()) && error < 1e-2, "the two differ by {error}");
    Ok(())
}
