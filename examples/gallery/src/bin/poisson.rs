//! Poisson's equation by conjugate gradients: sums fused with their functions, and a recorded step.

use anyhow::{Result, ensure};
use gallery_kernels::{descend, laplace, turn};
use warpwise::gpu::reduce::Sum;
use warpwise::prelude::*;

warpwise::include_kernels!("gallery-kernels");

const SIDE: usize = 128;
const MOST_STEPS: usize = 1000;
/// The steps between two looks at the residual, each of which waits for the device.
const BURST: usize = 20;

/// The solution at a node, and minus its Laplacian. It is cubic along each axis, so the five-point
/// stencil is exact for it.
fn exact(node: usize) -> (f64, f64) {
    let spacing = 1.0 / (SIDE - 1) as f64;
    let [x, y] = [node % SIDE, node / SIDE].map(|i| i as f64 * spacing);
    let (f, g) = (x * (1.0 - x) * (1.0 - 2.0 * x), y * (1.0 - y * y));
    let is_inside = [node % SIDE, node / SIDE].iter().all(|i| (1..SIDE - 1).contains(i));
    let source = (6.0 - 12.0 * x) * g + 6.0 * y * f;
    if is_inside { (f * g, source * spacing * spacing) } else { (0.0, 0.0) }
}

fn main() -> Result<()> {
    let (device, shape) = (Device::auto()?, [SIDE, SIDE]);
    let (solution, source): (Vec<_>, Vec<_>) = (0..SIDE * SIDE).map(exact).unzip();
    let (mut r, mut p) = (device.array(&source, shape)?, device.array(&source, shape)?);
    let (mut x, mut q) = (device.zeros(shape)?, device.zeros(shape)?);
    let mut rr = r.dot(&r, None)?;

    let mut step = device.record(|| {
        let pq = laplace.map_reduce(&mut q, Sum, None, &p)?;
        let next_rr = descend.update_reduce((&mut x, &mut r), Sum, None, (&p, &q, &rr, &pq))?;
        turn.update(&mut p, (&r, &rr, &next_rr))?;
        rr.assign(&next_rr)
    })?;
    let (goal, mut steps) = (1e-20 * rr.item()?, 0);
    while rr.item()? > goal && steps < MOST_STEPS {
        step.run(BURST)?;
        steps += BURST;
    }

    let solution = device.array(&solution, shape)?;
    let error = (&x - &solution)?.norm(None)?.item()? / solution.norm(None)?.item()?;
    println!("after {steps} steps the relative error is {error:e}, on {device}");
    ensure!(error < 1e-9, "that is too far from the exact solution");
    gallery::draw(&x)
}
