//! Heat diffusion on a periodic grid: a stencil over windows.

use anyhow::{Result, ensure};
use gallery_kernels::{diffuse, wrap};
use std::f64::consts::TAU;
use warpwise::prelude::*;

warpwise::include_kernels!("gallery-kernels");

const SIDE: usize = 256;
const STEPS: i32 = 200;
const RATE: f64 = 0.2;

/// A sum of waves after some steps. The stencil shrinks each wave by a known factor.
fn exact(steps: i32) -> Vec<f32> {
    let wave = |node: usize, (across, down): (f64, f64)| {
        let [kx, ky] = [across, down].map(|count| TAU * count / SIDE as f64);
        let factor = 1.0 + RATE * (2.0 * kx.cos() + 2.0 * ky.cos() - 4.0);
        factor.powi(steps) * (kx * (node % SIDE) as f64 + ky * (node / SIDE) as f64).sin()
    };
    let waves = [(1.0, 2.0), (3.0, -2.0), (-1.0, 5.0), (20.0, 13.0)];
    (0..SIDE * SIDE).map(|node| waves.iter().map(|k| wave(node, *k)).sum::<f64>() as f32).collect()
}

fn main() -> Result<()> {
    let device = Device::auto()?;
    let mut now = device.array(&exact(0), [SIDE, SIDE])?;
    for _ in 0..STEPS {
        let padded = wrap.map_in([SIDE + 2, SIDE + 2], &now)?;
        diffuse.map_into(&mut now, (padded.windows([3, 3])?, RATE as f32))?;
    }

    let difference = (&now - &device.array(&exact(STEPS), [SIDE, SIDE])?)?;
    let error = warpwise::ops::abs.map(&difference)?.max(None)?.item()?;
    println!("after {STEPS} steps the largest error is {error:e}, on {device}");
    ensure!(error < 1e-5, "that is too far from the exact solution");
    gallery::draw(&now)
}
