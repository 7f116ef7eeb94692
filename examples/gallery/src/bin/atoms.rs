//! Molecular dynamics with cell lists: random numbers, a filter, a sort, a scan and a histogram.

use anyhow::{Result, ensure};
use gallery_kernels::atoms::{CELLS, SIDE, Vector, cell_of, drift, kick, site};
use warpwise::gpu::reduce::Sum;
use warpwise::scatter::Bins;
use warpwise::{ops, prelude::*};

warpwise::include_kernels!("gallery-kernels");

const ROWS: usize = 32;
const STEPS: usize = 300;

fn main() -> Result<()> {
    let device = Device::auto()?;
    // A lattice with a fifth of its sites empty, and thermal velocities.
    let is_taken = ops::lt.map((&device.random_uniform::<f32>(1, [ROWS, ROWS])?, 0.8))?;
    let mut x = site.map_on(&device, [ROWS, ROWS], (ROWS,))?.filter(&is_taken)?;
    let mut v = device.random_normal::<f64>(2, [x.len(), 2])?.structs::<Vector>()?.to_array()?;
    let mut force = device.zeros(x.shape())?;

    let pixels = Bins::even(192, 0.0, SIDE)?;
    let (mut tracks, mut energies) = (device.zeros([192, 192])?, device.zeros([STEPS])?);
    for step in 0..STEPS {
        drift.update_all((&mut x, &mut v), (&force,))?;
        let cells = cell_of.map(&x)?;
        let order = cells.argsort()?;
        (x, v) = (x.gather_queued(&order)?, v.gather_queued(&order)?);
        let starts = cells.bincount_queued(CELLS * CELLS + 1)?.exclusive_cumsum(0)?;
        let energy = kick.update_reduce((&mut v, &mut force), Sum, None, (&x, &x, &starts))?;

        energies.view_mut().slice(s![step])?.assign(&energy)?;
        if step % 10 == 0 {
            let seen = x.field(|x| &x.im)?.histogram2d(&x.field(|x| &x.re)?, [&pixels; 2])?;
            ops::max.update(&mut tracks, (&seen,))?;
        }
    }

    let spread = (energies.max(None)?.item()? - energies.min(None)?.item()?) / x.len() as f64;
    println!(
        "over {STEPS} steps of {} atoms the energy of each varies by {spread:e}, on {device}",
        x.len()
    );
    ensure!(spread < 1e-3, "energy is not conserved");
    gallery::draw(&tracks)
}
