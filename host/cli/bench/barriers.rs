//! Block collectives, and the CPU device's scheduler.

use super::harness::{Bench, random_at, verify};
use anyhow::Result;
use warpwise::prelude::*;
use warpwise_checks::bench::{
    block_scans, block_sums, block_sums_to_first, indexed_scans, two_barriers,
};

const THREADS: usize = 256;

type Launcher = fn(Grid, (u32, &Array<f32>, &mut Array<f32>)) -> warpwise::Result<()>;

pub fn run(bench: &Bench) -> Result<()> {
    // One round is bound by memory bandwidth. Many rounds are bound by the collective.
    for (label, len, rounds) in [("2^26", 1 << 26, 1), ("2^20 x64", 1 << 20, 64)] {
        bench.row(&format!("block reduce {label}"), || {
            collective(bench, len, rounds, |grid, it| block_sums.launch(grid, it), |_| THREADS)
        })?;
        bench.row(&format!("block reduce_to_first {label}"), || {
            let terms = |me| if me == 0 { THREADS } else { 0 };
            collective(bench, len, rounds, |grid, it| block_sums_to_first.launch(grid, it), terms)
        })?;
        bench.row(&format!("block scan {label}"), || {
            collective(bench, len, rounds, |grid, it| block_scans.launch(grid, it), |me| me + 1)
        })?;
        bench.row(&format!("block scan, indexed {label}"), || {
            collective(bench, len, rounds, |grid, it| indexed_scans.launch(grid, it), |me| me + 1)
        })?;
    }
    bench.row("two barriers 2^20", || {
        let (x, mut out) = (bench.random(1, &[1 << 20])?, bench.device.zeros([1 << 20])?);
        let grid = Grid::blocks(x.len() / THREADS, THREADS);
        let ms = bench.time(|| two_barriers.launch(grid, (&x, &mut out)))?;
        let source = |i: usize| i / THREADS * THREADS + (i + 2) % THREADS;
        verify(&out, 0.0, |i| random_at::<f32>(1, source(i)).into()).map(|()| ms)
    })
}

/// `terms` gives how many of its block's values are summed into a thread's result.
fn collective(
    bench: &Bench,
    len: usize,
    rounds: u32,
    launch: Launcher,
    terms: fn(usize) -> usize,
) -> Result<f64> {
    let (x, mut out) = (bench.random(1, &[len])?, bench.device.zeros([len])?);
    let ms = bench.time(|| launch(Grid::blocks(len / THREADS, THREADS), (rounds, &x, &mut out)))?;
    let rounds = f64::from(rounds);
    let first = |i: usize| i / THREADS * THREADS;
    let term = |i| rounds * (f64::from(random_at::<f32>(1, i)) + (rounds - 1.0) / 2.0);
    verify(&out, 1e-5, |i| (first(i)..).take(terms(i % THREADS)).map(term).sum()).map(|()| ms)
}
