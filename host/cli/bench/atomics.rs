//! One atomic operation at a time, spread over many cells and crowded into few.

use super::{Bench, verify};
use anyhow::Result;
use warpwise::gpu::kernels::bench::{atomic_adds, atomic_maxima, turn};
use warpwise::prelude::*;
use warpwise::{Number, f16};

const ROUNDS: u32 = 16;

/// The name, the threads and the cells. No cell gets over 2,048 additions, which `f16` can count.
const LOADS: [(&str, u32, u32); 2] = [("spread", 1 << 22, 1 << 22), ("contended", 1 << 15, 256)];

type Launcher<T> = fn(Grid, (u32, u32, &mut Array<T>)) -> warpwise::Result<()>;

pub fn run(bench: &Bench) -> Result<()> {
    let count = |count: u32, _| count + 1;
    rows::<f32>(bench, "f32 add", |grid, it| atomic_adds.launch(grid, it), count)?;
    rows::<f64>(bench, "f64 add", |grid, it| atomic_adds.launch(grid, it), count)?;
    rows::<f16>(bench, "f16 add", |grid, it| atomic_adds.launch(grid, it), count)?;
    rows::<u32>(bench, "u32 add", |grid, it| atomic_adds.launch(grid, it), count)?;
    rows::<u8>(bench, "u8 add", |grid, it| atomic_adds.launch(grid, it), count)?;
    rows::<f32>(bench, "f32 max", |grid, it| atomic_maxima.launch(grid, it), u32::max)
}

/// Each timed call zeroes the cells first, or a maximum would have nothing left to do.
fn rows<T: Number>(
    bench: &Bench,
    name: &str,
    launch: Launcher<T>,
    apply: fn(u32, u32) -> u32,
) -> Result<()> {
    LOADS.into_iter().try_for_each(|(load, threads, cells)| {
        bench.row(&format!("atomic {name} {load}"), || {
            let call = || {
                let mut array = bench.device.zeros([cells as usize])?;
                let grid = Grid::blocks(threads as usize / 256, 256);
                launch(grid, (ROUNDS, cells - 1, &mut array)).map(|()| array)
            };
            let (ms, mut expected) = (bench.time(call)?, vec![0; cells as usize]);
            for (thread, round) in (0..ROUNDS).flat_map(|r| (0..threads).map(move |t| (t, r))) {
                let (cell, value) = turn(thread, round, cells - 1);
                expected[cell] = apply(expected[cell], value);
            }
            let wrapped = |cell: usize| warpwise::Scalar::cast::<T>(expected[cell]).cast();
            verify(&call()?, 0.0, wrapped).map(|()| ms)
        })
    })
}
