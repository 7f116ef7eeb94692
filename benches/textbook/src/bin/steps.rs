//! Times whole steps: fused sums, conjugate gradients, depositions and transfers.

use gallery::{SIDE, spiral};
use gallery_kernels::{deposit, deposit_exactly};
use std::mem::swap;
use textbook::{Bench, report};
use textbook_kernels::steps::*;
use warpwise::gpu::reduce::Sum;
use warpwise::{Result, prelude::*};

warpwise::include_kernels!("gallery-kernels");
warpwise::include_kernels!("textbook-kernels");

fn main() -> Result<()> {
    let bench = Bench::from_arguments()?;
    [sums, depositions, solvers, transfers].iter().try_for_each(|group| group(&bench))
}

fn sums(bench: &Bench) -> Result<()> {
    let n = bench.size(4096, 1 << 28);
    let (x, y, mut sum) = (bench.noise([n], 1)?, bench.noise([n], 2)?, bench.device.zeros([])?);
    let ms = bench.time(|| squared_error.reduce(Sum, (None, &mut sum), (&x, &y)))?;
    report("fused sum of squares 2^28", ms, &sum, 1)?;

    let n = bench.size(64, 1 << 15);
    let (column, row, mut sums) =
        (bench.noise([n, 1], 1)?, bench.noise([n], 2)?, bench.device.zeros([n])?);
    let ms = bench.time(|| gauss.reduce(Sum, (1, &mut sums), (&column, &row)))?;
    report("fused pairwise sum 32768^2", ms, &sums, 1)
}

/// The `deposition` example with exact sums. Its peer is the same with plain atomics.
fn depositions(bench: &Bench) -> Result<()> {
    const NAME: &str = "exact deposition 2*10^6";
    let particles = spiral(&bench.device, bench.size(1000, 2_000_000))?;
    let column = |i: usize| particles.slice(s![.., i]);
    let (x, y, charge) = (column(0)?, column(1)?, column(2)?);
    let mut plain = bench.device.zeros([SIDE, SIDE])?;
    let ms = bench.time(|| {
        plain.fill(0.0)?;
        deposit.for_each((&x, &y, &charge, SIDE, &mut plain))
    })?;
    println!("{NAME}\tatomic_f64\t{ms:.5}");
    let mut exact = bench.device.zeros([SIDE, SIDE])?;
    let ms = bench.time(|| {
        exact.fill(Default::default())?;
        deposit_exactly.for_each((&x, &y, &charge, SIDE, &mut exact))
    })?;
    report(NAME, ms, &exact.to_f64()?, 1)
}

/// A system on a periodic cube. Its vectors have four values to a row.
struct System {
    right_side: Array<f32>,
    side: Array<u32>,
    steps: usize,
}

fn solvers(bench: &Bench) -> Result<()> {
    type Solver = fn(&System, &mut Array<f32>) -> Result<()>;
    for side in [bench.size(4, 64), bench.size(8, 256)] {
        let shape = [side * side * side / 4, 4];
        let (right_side, steps) = (bench.noise(shape, 1)?, bench.size(4, 100));
        let system = System { right_side, side: bench.device.full(side as u32, [])?, steps };
        let mut solutions = Vec::new();
        for (name, solve) in [("cg", two_launches as Solver), ("plain cg", three_launches)] {
            let mut x = bench.device.zeros(shape)?;
            let mut recording = bench.device.record(|| solve(&system, &mut x))?;
            let ms = bench.time(|| recording.run(1))?;
            report(&format!("{name} 100 steps {side}^3"), ms, &x, 1)?;
            solutions.push(x);
        }
        let difference = (&solutions[0] - &solutions[1])?.norm(None)?.item()?;
        assert!(
            difference < 1e-4 * solutions[0].norm(None)?.item()?,
            "the two differ by {difference}"
        );
    }
    Ok(())
}

fn flat(x: &mut Array<f32>) -> Result<ViewMut<'_, f32>> {
    let len = x.len();
    x.view_mut().reshape([len])
}

/// Conjugate gradients as a textbook has them, with one value to each call of a function.
fn three_launches(system: &System, x: &mut Array<f32>) -> Result<()> {
    let (mut r, mut p) = (system.right_side.to_array()?, system.right_side.to_array()?);
    let (mut q, mut rr) = (x.device().zeros(x.shape())?, r.dot(&r, None)?);
    x.fill(0.0)?;
    for _ in 0..system.steps {
        let pq = helmholtz.map_reduce(flat(&mut q)?, Sum, None, (&p, &system.side))?;
        let next = descend.update_reduce(&mut r, Sum, None, (&q, &rr, &pq))?;
        turn.update_all((&mut *x, &mut p), (&r, &rr, &pq, &next))?;
        rr = next;
    }
    Ok(())
}

/// The same arithmetic, with each step's last launch merged into the next step's first.
fn two_launches(system: &System, solution: &mut Array<f32>) -> Result<()> {
    let (device, mut r) = (solution.device(), system.right_side.to_array()?);
    let zeros = || device.zeros::<f32>(solution.shape());
    let (mut x, mut p, mut q, mut next_x, mut next_p) =
        (zeros()?, zeros()?, zeros()?, zeros()?, zeros()?);
    // The first direction is the residual, whatever these two are.
    let (mut old, mut pq) = (device.full(1.0, [])?, device.full(1.0, [])?);
    let mut rr = r.dot(&r, None)?;
    for _ in 0..system.steps {
        let outputs =
            (next_x.view_mut().structs()?, next_p.view_mut().structs()?, q.view_mut().structs()?);
        let inputs = (x.structs()?, p.structs()?, r.structs()?, &old, &pq, &rr, &system.side);
        pq = turn_and_helmholtz.map_reduce(outputs, Sum, None, inputs)?;
        swap(&mut x, &mut next_x);
        swap(&mut p, &mut next_p);
        old = descend.update_reduce(&mut r, Sum, None, (&q, &rr, &pq))?;
        swap(&mut old, &mut rr);
    }
    turn.map_into((solution, &mut next_p), (&x, &p, &r, &old, &pq, &rr))
}

fn transfers(bench: &Bench) -> Result<()> {
    let (device, n) = (&bench.device, bench.size(4096, 1 << 28));
    let (x, mut y) = (bench.noise([n], 1)?, device.zeros([n])?);
    let (host, mut pinned) = (x.to_vec()?, device.pinned(n)?);
    let rows = [
        ("upload 1 GiB", bench.time(|| device.array(&host, [n]).map(drop))?),
        ("download 1 GiB", bench.time(|| x.to_vec().map(drop))?),
        ("download 1 GiB pinned", bench.time(|| x.copy_to_pinned(&mut pinned))?),
        ("upload 1 GiB pinned", bench.time(|| y.copy_from_pinned(&pinned))?),
    ];
    let difference = (&y - &device.array(&host, [n])?)?.count_nonzero(None)?;
    assert_eq!(difference.item()?, 0, "a copy has changed some values");
    rows.iter().try_for_each(|(name, ms)| report(name, *ms, &difference, 1))
}
