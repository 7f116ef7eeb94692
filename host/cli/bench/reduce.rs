//! Sums.

use super::harness::{Bench, Random, random_at, verify};
use anyhow::Result;
use rayon::prelude::*;

const SIDE: usize = 1 << 14;

pub fn run(bench: &Bench) -> Result<()> {
    let shapes = [
        ("sum 16384^2", [SIDE, SIDE]),
        ("awkward sum 16383^2", [SIDE - 1, SIDE - 1]),
        ("awkward sum 10^7x3", [10_000_000, 3]),
    ];
    for (name, shape) in shapes {
        for (label, axis) in [("None", None), ("0", Some(0)), ("1", Some(1))] {
            bench.row(&format!("{name} axis {label}"), || sum::<f32>(bench, shape, axis, 1e-7))?;
        }
    }
    bench.row("awkward sum u8 16384^2 axis None", || sum::<u8>(bench, [SIDE, SIDE], None, 0.0))?;
    bench.row("awkward sum f16 16384^2 axis 1", || {
        sum::<warpwise::f16>(bench, [SIDE, SIDE], Some(1), 5e-4)
    })
}

fn sum<T: Random>(
    bench: &Bench,
    shape: [usize; 2],
    axis: Option<usize>,
    tolerance: f64,
) -> Result<f64> {
    let (x, [rows, columns]) = (bench.random::<T>(1, &shape)?, shape);
    let ms = bench.time(|| x.sum(axis))?;
    let (count, step, gap) = match axis {
        None => (rows * columns, 1, 0),
        Some(0) => (rows, columns, 1),
        Some(_) => (columns, 1, columns),
    };
    let expected = |line: usize| {
        let element = |i| random_at::<T>(1, line * gap + i * step).cast::<f64>();
        (0..count).into_par_iter().with_min_len(1 << 16).map(element).sum()
    };
    verify(&x.sum(axis)?, tolerance, expected).map(|()| ms)
}
