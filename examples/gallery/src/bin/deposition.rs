//! Particle-in-cell charge deposition: atomics inside a broadcast.

use anyhow::{Result, ensure};
use gallery::{SIDE, spiral};
use gallery_kernels::{deposit, deposit_exactly};
use warpwise::{ops, prelude::*};

warpwise::include_kernels!("gallery-kernels");

const PARTICLES: usize = 2_000_000;

fn main() -> Result<()> {
    let device = Device::auto()?;
    let particles = spiral(&device, PARTICLES)?;
    let column = |i: usize| particles.slice(s![.., i]);

    let mut nodes = device.zeros::<f64>([SIDE, SIDE])?;
    deposit.for_each((column(0)?, column(1)?, column(2)?, SIDE, &mut nodes))?;

    let carried = column(2)?.cast::<f64>()?.sum(None)?.item()?;
    let deposited = nodes.sum(None)?.item()?;
    println!(
        "{PARTICLES} particles carry {carried}, and the grid holds {deposited:.6}, on {device}"
    );
    ensure!((deposited - carried).abs() < 1e-6, "charge was not conserved");

    // These sums have the same bits on every run, and on either device.
    let mut exact = device.zeros([SIDE, SIDE])?;
    deposit_exactly.for_each((column(0)?, column(1)?, column(2)?, SIDE, &mut exact))?;
    let difference = ops::sub.map((&exact.to_f64()?, &nodes))?;
    let largest = ops::abs.map(&difference)?.max(None)?.item()?;
    ensure!(largest < 1e-9, "plain and exact sums differ by {largest:e}");
    gallery::draw(&nodes)
}
