//! Scatters, gathers and histograms.

use super::harness::{Bench, random_at, verify};
use anyhow::Result;
use rayon::prelude::*;
use std::cell::OnceCell;
use warpwise::prelude::*;
use warpwise::scatter::{Bins, Op};
use warpwise_checks::scatter::{draw, pattern, plain};

const COUNT: usize = 1 << 26;

/// The name, the pattern, whether it is sorted afterwards, and the cells.
const CASES: [(&str, u32, bool, usize); 14] = [
    ("uniform", pattern::UNIFORM, false, 1),
    ("uniform", pattern::UNIFORM, false, 1 << 8),
    ("uniform", pattern::UNIFORM, false, 1 << 12),
    ("uniform", pattern::UNIFORM, false, 1 << 16),
    ("uniform", pattern::UNIFORM, false, 1 << 20),
    ("uniform", pattern::UNIFORM, false, 1 << 24),
    ("sorted", pattern::UNIFORM, true, 1 << 20),
    ("skewed", pattern::SKEWED, false, 1 << 20),
    ("scrambled", pattern::SCRAMBLED, false, 1 << 20),
    // These suit plain atomics best.
    ("sorted", pattern::UNIFORM, true, 1 << 24),
    ("narrow", pattern::NARROW, false, 1 << 24),
    ("cyclic", pattern::CYCLIC, false, 1 << 16),
    ("cyclic", pattern::CYCLIC, false, 1 << 20),
    ("cyclic", pattern::CYCLIC, false, 1 << 26),
];
/// The peers run this many of the cases, from the first.
const SHARED_CASES: usize = 9;

pub fn run(bench: &Bench) -> Result<()> {
    for (number, (name, pattern, sorted, cells)) in CASES.into_iter().enumerate() {
        let made = OnceCell::new();
        let row = |name: String, op: Option<Op>| {
            bench.row(&name, || {
                if made.get().is_none() {
                    _ = made.set(Input::new(bench, pattern, sorted, [COUNT, cells, 1])?);
                }
                made.get().expect("it is set above").time(bench, op)
            })
        };
        let name = format!("2^26 {name} {cells}");
        let shared = number < SHARED_CASES;
        let family = if shared { "scatter_add" } else { "awkward scatter_add" };
        row(format!("{family} {name}"), Some(Op::Add))?;
        if shared && cells > 1 {
            row(format!("{family} {name} deterministic"), Some(Op::ReproducibleAdd))?;
        }
        if cells >= 1 << 16 {
            row(format!("plain atomics {name}"), None)?;
        }
    }
    for rows in [1 << 12, 1 << 18] {
        let input = || Input::new(bench, pattern::UNIFORM, false, [1 << 20, rows, 128]);
        let name = format!("2^20x128 uniform {rows}");
        bench.row(&format!("scatter_rows {name}"), || input()?.time(bench, Some(Op::Add)))?;
        bench.row(&format!("gather_rows {name}"), || gather(bench, &input()?))?;
    }
    for bins in [256, 4096] {
        bench.row(&format!("histogram 2^28 {bins}"), || histogram(bench, bins))?;
    }
    Ok(())
}

struct Input {
    indices: Array<i32>,
    values: Array<f32>,
    /// The right result, row-major.
    sums: Vec<f64>,
    shape: [usize; 2],
}

impl Input {
    fn new(bench: &Bench, pattern: u32, sorted: bool, sizes: [usize; 3]) -> Result<Self> {
        let [count, rows, width] = sizes;
        let mut indices = bench.device.zeros([count])?;
        draw.map_into(&mut indices, (pattern, rows as u32))?;
        let mut on_host = indices.to_vec()?;
        if sorted {
            on_host.par_sort_unstable();
            indices = bench.device.array(&on_host, [count])?;
        }
        let values = bench.random::<f32>(1, &[count, width])?;
        let mut sums = vec![0.0; rows * width];
        for (index, row) in on_host.iter().zip(values.to_vec()?.chunks(width)) {
            let cells = sums[*index as usize * width..].iter_mut();
            cells.zip(row).for_each(|(sum, value)| *sum += f64::from(*value));
        }
        Ok(Self { indices, values, sums, shape: [rows, width] })
    }

    /// Times a scatter in place, as the peers do, or with no `op` one plain atomic for each value.
    fn time(&self, bench: &Bench, op: Option<Op>) -> Result<f64> {
        let scatter = |target: &mut Array<f32>| match op {
            Some(op) => target.scatter_from(&self.indices, &self.values, op),
            None => plain.launch(Grid::threads(COUNT), (&self.indices, &self.values, target)),
        };
        let mut target = bench.device.zeros(self.shape)?;
        let ms = bench.time(|| scatter(&mut target))?;
        target.fill(0.0)?;
        scatter(&mut target)?;
        let tolerance = match op {
            Some(Op::ReproducibleAdd) => 6e-8,
            Some(_) => 1e-4,
            // The running sum of a frequent index grows so large that each addition loses many
            // bits.
            None => 1e-2,
        };
        verify(&target, tolerance, |cell| self.sums[cell]).map(|()| ms)
    }
}

fn gather(bench: &Bench, input: &Input) -> Result<f64> {
    let table = bench.random::<f32>(2, &input.shape)?;
    let width = input.shape[1];
    let ms = bench.time(|| table.gather(&input.indices))?;
    let indices = input.indices.to_vec()?;
    let source = |i: usize| indices[i / width] as usize * width + i % width;
    let expected = |i| random_at::<f32>(2, source(i)).into();
    verify(&table.gather(&input.indices)?, 0.0, expected).map(|()| ms)
}

fn histogram(bench: &Bench, count: usize) -> Result<f64> {
    let len = 1 << 28;
    let bins = Bins::even(count, 0.0, 1.0)?;
    let x = bench.random::<f32>(1, &[len])?;
    let ms = bench.time(|| x.histogram(&bins))?;
    let tally = |part: usize| {
        let mut counts = vec![0_u32; count];
        for i in part << 22..(part + 1) << 22 {
            // The product is exact, as `count` is a power of two.
            counts[(random_at::<f32>(1, i) * count as f32) as usize] += 1;
        }
        counts
    };
    let parts: Vec<_> = (0..len >> 22).into_par_iter().map(tally).collect();
    let expected = |bin: usize| parts.iter().map(|part| f64::from(part[bin])).sum();
    verify(&x.histogram(&bins)?, 0.0, expected).map(|()| ms)
}
