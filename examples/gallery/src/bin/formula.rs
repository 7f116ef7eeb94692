//! A generated formula of 10,000 lines, drawn as an image: the field of many point sources.

use anyhow::{Result, ensure};
use std::f64::consts::TAU;
use std::time::Instant;
use warpwise::prelude::*;

const SIDE: usize = 400;
const SOURCES: usize = 10_000;
const WAVENUMBER: f64 = 70.0;

/// The place and phase of a source. They lie on a five-lobed curve round the picture.
fn source(index: usize) -> [f64; 3] {
    let angle = TAU * index as f64 / SOURCES as f64;
    let radius = 1.7 + 0.15 * (5.0 * angle).cos();
    [radius * angle.cos(), radius * angle.sin(), 5.0 * angle]
}

fn main() -> Result<()> {
    let line = |[a, b, phase]: [f64; 3]| {
        let distance = format!("sqrt((x - {a})^2 + (y - {b})^2)");
        format!("cos({WAVENUMBER}*{distance} + {phase}) / {distance}")
    };
    let text = (0..SOURCES).map(source).map(line).collect::<Vec<_>>().join(" +\n");

    let device = Device::auto()?;
    let (x, start) = (device.linspace(-1.0_f32, 1.0, SIDE)?, Instant::now());
    let y = x.to_array()?.into_shape([SIDE, 1])?;
    let field = Formula::parse(&text)?.eval([("x", &x), ("y", &y)])?;
    let (values, places) = (field.to_vec()?, x.to_vec()?);
    println!("{} bytes of text to an image in {:.2?}, on {device}", text.len(), start.elapsed());

    // The same sum in f64, at some of the pixels. Each term of the f32 one is off by about 1e-5.
    for pixel in (0..values.len()).step_by(1237) {
        let (x, y) = (f64::from(places[pixel % SIDE]), f64::from(places[pixel / SIDE]));
        let term = |[a, b, phase]: [f64; 3]| {
            let distance = (x - a).hypot(y - b);
            (WAVENUMBER * distance + phase).cos() / distance
        };
        let (exact, got) = ((0..SOURCES).map(source).map(term).sum::<f64>(), values[pixel]);
        ensure!((f64::from(got) - exact).abs() < 0.1, "pixel {pixel} is {got}, not {exact}");
    }
    gallery::draw(&field)
}
