//! Deposits particles on every rank, and merges the grids. The result has the same bits on any number of ranks.

use anyhow::{Context, Result, ensure};
use gallery_kernels::deposit_exactly;
use warpwise::merge::Group;
use warpwise::scatter::Bins;
use warpwise::{ops, prelude::*};
use warpwise_mpi::mpi::{self, traits::Communicator};

warpwise::include_kernels!("gallery-kernels");

const SIDE: usize = 128;
const PARTICLES: usize = 300_000;

/// The charge at each node, the charge in each strip of the grid, and the total. `particles` is this rank's share.
fn measure(group: &Group, particles: View<f32>) -> warpwise::Result<Vec<f64>> {
    let x = ops::mul.map((particles.slice(s![.., 0])?, SIDE as f32))?;
    let y = ops::mul.map((particles.slice(s![.., 1])?, SIDE as f32))?;
    let charge = ops::mul_add.map((particles.slice(s![.., 2])?, 3.0, -1.5))?;
    let mut nodes = group.device().zeros([SIDE, SIDE])?;
    // If this fails on one rank, `check` tells the others why.
    group.check(deposit_exactly.for_each((&x, &y, &charge, SIDE, &mut nodes)))?;

    let (charge, strips) = (charge.cast::<f64>()?, Bins::even(16, 0.0, SIDE as f64)?);
    let nodes = group.add_arrays([&nodes])?.to_f64()?;
    let profile = group.weighted_histogram([(&x, &charge)], &strips)?;
    let total = group.sum([&charge])?;
    Ok([nodes.to_vec()?, profile.to_vec()?, total.to_vec()?].concat())
}

fn main() -> Result<()> {
    let universe = mpi::initialize().context("MPI was started before")?;
    let world = universe.world();
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let group = warpwise_mpi::group(&world)?;

    // The shares are uneven, and with three ranks or more the first is empty.
    let start = |rank: usize| match ranks {
        ..3 => PARTICLES * rank * rank / (ranks * ranks),
        _ => PARTICLES * rank.saturating_sub(1).pow(2) / (ranks - 1).pow(2),
    };
    let particles = group.device().random_uniform::<f32>(1, [PARTICLES, 3])?;
    let merged = measure(&group, particles.slice(s![start(rank)..start(rank + 1), ..])?)?;

    if rank == 0 {
        let alone = measure(&Group::new(group.device()), particles.view())?;
        let bits = |values: &[f64]| Vec::from_iter(values.iter().map(|value| value.to_bits()));
        ensure!(bits(&merged) == bits(&alone), "{ranks} ranks and one process differ");
        let (deposited, carried) =
            (merged[..SIDE * SIDE].iter().sum::<f64>(), alone[alone.len() - 1]);
        ensure!((deposited - carried).abs() < 1e-9, "charge was not conserved");
        println!("{ranks} ranks give the bits of one process; rank 0 is on {}", group.device());
        let mix =
            |digest: u64, word: &u64| (digest.rotate_left(23) ^ word).wrapping_mul(0x100_0000_01b3);
        println!("{:016x}", bits(&merged).iter().fold(0, mix));
    }
    Ok(())
}
