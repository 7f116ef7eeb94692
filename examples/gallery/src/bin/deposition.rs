//! Particle-in-cell charge deposition: atomics inside a broadcast.

use anyhow::{Result, ensure};
use gallery_kernels::deposit;
use std::f32::consts::PI;
use warpwise::prelude::*;

warpwise::include_kernels!("gallery-kernels");

const SIDE: usize = 256;
const PARTICLES: usize = 2_000_000;

/// A particle of one of two spiral arms, which have opposite charges.
fn particle(random: &mut fastrand::Rng) -> [f32; 3] {
    let (along, positive) = (random.f32().sqrt(), random.bool());
    let angle = 3.0 * PI * along + if positive { 0.0 } else { PI };
    let mut place = |direction: f32| {
        let blur = random.f32() + random.f32() + random.f32() - 1.5;
        SIDE as f32 * (0.5 + 0.42 * along * direction + 0.04 * blur)
    };
    [place(angle.cos()), place(angle.sin()), if positive { 1.25 } else { -1.0 }]
}

fn main() -> Result<()> {
    let (device, mut random) = (Device::auto()?, fastrand::Rng::with_seed(1));
    let particles: Vec<_> = (0..PARTICLES).flat_map(|_| particle(&mut random)).collect();
    let particles = device.array(&particles, [PARTICLES, 3])?;
    let column = |i: usize| particles.slice(s![.., i]);

    let mut nodes = device.zeros::<f64>([SIDE, SIDE])?;
    deposit.for_each((column(0)?, column(1)?, column(2)?, SIDE, &mut nodes))?;

    let carried = column(2)?.cast::<f64>()?.sum(None)?.item()?;
    let deposited = nodes.sum(None)?.item()?;
    println!(
        "{PARTICLES} particles carry {carried}, and the grid holds {deposited:.6}, on {device}"
    );
    ensure!((deposited - carried).abs() < 1e-6, "charge was not conserved");
    gallery::draw(&nodes)
}
