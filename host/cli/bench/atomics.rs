//! One atomic operation at a time, spread over many cells and crowded into few.

use super::harness::{Bench, verify};
use anyhow::Result;
use warpwise::prelude::*;
use warpwise::{Number, f16};
use warpwise_checks::bench::{atomic_adds, atomic_maxima, turn};

const ROUNDS: u32 = 16;

/// How many threads work on how many cells. `benches/atomics.cu` has the same loads.
struct Load {
    name: &'static str,
    threads: u32,
    cells: usize,
    /// The number of addresses at which the cells are timed. The row gives the mean.
    placements: usize,
}

/// No cell gets over 2,048 additions, which `f16` can count.
const LOADS: [Load; 2] = [
    Load { name: "spread", threads: 1 << 22, cells: 1 << 22, placements: 1 },
    Load { name: "contended", threads: 1 << 15, cells: 256, placements: 16 },
];

/// The bytes from one placement of the cells to the next. With few cells, the time is that of the
/// busiest L2 slice, and the cells' address decides how they map to slices. Sixteen of these steps
/// visit every 256-byte offset in 4 KiB, so the mean does not depend on the allocator's address.
const PLACEMENT_STEP: usize = 4096 + 256;

type Launcher<T> = fn(Grid, (u32, u32, &mut ViewMut<T>)) -> warpwise::Result<()>;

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
    let step = PLACEMENT_STEP / size_of::<T>();
    LOADS.into_iter().try_for_each(|Load { name: load, threads, cells, placements }| {
        bench.row(&format!("atomic {name} {load}"), || {
            let mask = cells as u32 - 1;
            let grid = Grid::blocks(threads as usize / 256, 256);
            let stride = step.max(cells);
            let call = || {
                let mut array = bench.device.zeros([placements * stride])?;
                for start in (0..placements).map(|place| place * stride) {
                    let mut place = array.view_mut().slice(s![start..start + cells])?;
                    launch(grid, (ROUNDS, mask, &mut place))?;
                }
                Ok(array)
            };
            let ms = bench.time(call)? / placements as f64;

            let mut expected = vec![0; stride];
            for (thread, round) in (0..ROUNDS).flat_map(|r| (0..threads).map(move |t| (t, r))) {
                let (cell, value) = turn(thread, round, mask);
                expected[cell] = apply(expected[cell], value);
            }
            let wrapped = |i: usize| warpwise::Scalar::cast::<T>(expected[i % stride]).cast();
            verify(&call()?, 0.0, wrapped).map(|()| ms)
        })
    })
}
