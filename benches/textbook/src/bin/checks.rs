//! What the CPU device's race checks cost: milliseconds with none, with `check_races`, and with
//! `check_global_races`. Each kernel has 2²⁰ threads, or takes 2²⁰ turns at a lock.

use std::time::Instant;
use warpwise::gpu::prelude::*;
use warpwise::prelude::*;
use warpwise::{CpuOptions, Result};

const N: usize = 1 << 20;
/// How many turns each thread takes, in a kernel that takes several.
const TURNS: usize = 16;
const CELLS: usize = 4096;

#[kernel]
fn write(thread: Thread, x: &[f32], y: &[Cell<f32>]) {
    y[thread.index()].set(2.0 * x[thread.index()]);
}

#[kernel]
fn update(thread: Thread, x: &[f32], y: &[Cell<f32>]) {
    let i = thread.index();
    y[i].set(0.5 * y[i].get() + x[i]);
}

/// Half of a red-black sweep, so each cell that it reads has two readers.
#[kernel]
fn relax(thread: Thread, y: &[Cell<f32>]) {
    let i = thread.index();
    if i % 2 == 1 && i + 1 < N {
        y[i].set(0.5 * (y[i - 1].get() + y[i + 1].get()));
    }
}

#[broadcast]
fn permute(Position([i]): Position<1>, x: f32, y: &[Cell<f32>]) {
    y[i * 4097 % N].set(x);
}

#[broadcast]
fn deposit(x: f32, bins: &[Atomic<u32>]) {
    bins[x as usize * 31 % 4096].add(1);
}

#[kernel(threads = 256)]
fn tally(thread: Thread, bins: &[Atomic<u32>], table: &[SharedAtomic<u32>; 256]) {
    let me = thread.in_block();
    table[me].store(0);
    thread.block().sync();
    (0..8).for_each(|item| table[(thread.index() * 31 + item * 7) % 251].add(1));
    thread.block().sync();
    bins[me].add(table[me].load());
}

#[kernel(threads = 256)]
fn smooth(thread: Thread, x: &[f32], y: &[Cell<f32>], tile: &[SharedCell<f32>; 256]) {
    let me = thread.in_block();
    tile[me].set(x[thread.index()]);
    thread.block().sync();
    y[thread.index()].set((0..16).map(|step| tile[(me + step) % 256].get()).sum());
}

#[kernel]
fn locked(thread: Thread, locks: &[Atomic<u32>], y: &[Cell<f32>]) {
    let i = thread.index() * 31 % CELLS;
    thread.wait_until(|| locks[i].order(Acquire).swap(1) == 0);
    y[i].set(y[i].get() + 1.0);
    locks[i].order(Release).store(0);
}

/// Each of `count` locks guards many cells, so a cell's last holder is seldom the lock's.
#[kernel]
fn striped(thread: Thread, count: usize, locks: &[Atomic<u32>], y: &[Cell<f32>]) {
    for turn in 0..TURNS {
        let i = (thread.index() * 31 + turn * 977) % CELLS;
        thread.wait_until(|| locks[i % count].order(Acquire).swap(1) == 0);
        y[i].set(y[i].get() + 1.0);
        locks[i % count].order(Release).store(0);
    }
}

#[kernel]
fn readers(thread: Thread, locks: &[Atomic<u32>], y: &[Cell<f32>]) {
    for turn in 0..TURNS {
        let i = (thread.index() * 31 + turn * 977) % 64;
        thread.wait_until(|| locks[i].order(Acquire).swap(1) == 0);
        let value = y[i].get();
        if (thread.index() + turn).is_multiple_of(53) {
            y[i].set(value + 1.0);
        }
        locks[i].order(Release).store(0);
    }
}

#[kernel]
fn nested(thread: Thread, locks: &[Atomic<u32>], y: &[Cell<f32>]) {
    for turn in 0..TURNS {
        let from = (thread.index() * 31 + turn * 977) % CELLS;
        let to = (from + 1 + thread.index() % 29) % CELLS;
        for i in [from.min(to), from.max(to)] {
            thread.wait_until(|| locks[i].order(Acquire).swap(1) == 0);
        }
        y[from].set(y[from].get() - 1.0);
        y[to].set(y[to].get() + 1.0);
        locks[from].order(Release).store(0);
        locks[to].order(Release).store(0);
    }
}

#[kernel]
fn fenced(thread: Thread, locks: &[Atomic<u32>], y: &[Cell<f32>]) {
    for turn in 0..TURNS {
        let i = (thread.index() * 31 + turn * 977) % CELLS;
        thread.wait_until(|| locks[i].swap(1) == 0);
        fence(scope::Device, Acquire);
        y[i].set(y[i].get() + 1.0);
        fence(scope::Device, Release);
        locks[i].swap(0);
    }
}

#[kernel(threads = 256)]
fn by_block(thread: Thread, locks: &[Atomic<u32>], y: &[Cell<f32>]) {
    let (block, me) = (thread.block(), thread.in_block());
    for turn in 0..TURNS {
        let tile = (block.index() * 31 + turn * 977) % 16;
        if me == 0 {
            thread.wait_until(|| locks[tile].order(Acquire).swap(1) == 0);
        }
        block.sync();
        y[tile * 256 + me].set(y[tile * 256 + me].get() + 1.0);
        block.sync();
        if me == 0 {
            locks[tile].order(Release).store(0);
        }
    }
}

/// The best of five runs of each workload.
fn times(options: CpuOptions) -> Result<Vec<(&'static str, f64)>> {
    let (device, grid) = (Device::cpu_with(options), Grid::blocks(N / 256, 256));
    let x = device.arange(0.0, N as f32, 1.0)?;
    let (mut y, mut words) = (device.zeros([N])?, device.zeros([4096])?);
    let mut times = Vec::new();
    let mut time = |name, run: &mut dyn FnMut() -> Result<()>| -> Result<()> {
        let mut best = f64::INFINITY;
        for _ in 0..5 {
            let start = Instant::now();
            run()?;
            best = best.min(start.elapsed().as_secs_f64() * 1e3);
        }
        times.push((name, best));
        Ok(())
    };
    time("write", &mut || write.launch(grid, (&x, &mut y)))?;
    time("update", &mut || update.launch(grid, (&x, &mut y)))?;
    time("relax", &mut || relax.launch(grid, &mut y))?;
    time("permute", &mut || permute.for_each((&x, &mut y)))?;
    time("locked", &mut || locked.launch(grid, (&mut words, &mut y)))?;
    let fewer = Grid::blocks(N / TURNS / 256, 256);
    time("striped", &mut || striped.launch(fewer, (64, &mut words, &mut y)))?;
    time("one_lock", &mut || striped.launch(fewer, (1, &mut words, &mut y)))?;
    time("readers", &mut || readers.launch(fewer, (&mut words, &mut y)))?;
    time("nested", &mut || nested.launch(fewer, (&mut words, &mut y)))?;
    time("fenced", &mut || fenced.launch(fewer, (&mut words, &mut y)))?;
    time("by_block", &mut || by_block.launch(fewer, (&mut words, &mut y)))?;
    time("deposit", &mut || deposit.for_each((&x, &mut words)))?;
    time("tally", &mut || tally.launch(grid, &mut words))?;
    time("smooth", &mut || smooth.launch(grid, (&x, &mut y)))?;
    Ok(times)
}

fn main() -> Result<()> {
    let off = CpuOptions::default().check_races(false);
    let (none, plain) = (times(off)?, times(off.check_races(true))?);
    let strict = times(off.check_global_races(true))?;
    println!("workload\tnone\tcheck_races\tcheck_global_races");
    for (((name, none), (_, plain)), (_, strict)) in none.iter().zip(plain).zip(strict) {
        println!("{name}\t{none:.1}\t{plain:.1}\t{strict:.1}");
    }
    Ok(())
}
