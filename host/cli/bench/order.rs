//! Scans, filters and sorts.

use super::harness::{Bench, random_at, verify};
use anyhow::{Result, ensure};
use warpwise::{ops, prelude::*};

const SIDE: usize = 1 << 14;

pub fn run(bench: &Bench) -> Result<()> {
    for bits in [16, 20, 28] {
        bench.row(&format!("cumsum f32 2^{bits}"), || cumsum(bench, [1, 1 << bits], 1))?;
    }
    for axis in [0, 1] {
        bench.row(&format!("cumsum f32 16384^2 axis {axis}"), || {
            cumsum(bench, [SIDE, SIDE], axis)
        })?;
    }
    for bits in [16, 20, 28] {
        bench.row(&format!("filter f32 2^{bits} half"), || filter(bench, 1 << bits))?;
    }
    let random = |shape: &[usize]| bench.random::<f32>(1, shape);
    for bits in [16, 20, 26] {
        bench.row(&format!("sort f32 2^{bits}"), || sort(bench, &random(&[1 << bits])?))?;
        bench.row(&format!("argsort f32 2^{bits}"), || argsort(bench, &random(&[1 << bits])?))?;
    }
    bench.row("sort f32 2^26 sorted", || sort(bench, &random(&[1 << 26])?.sorted()?))?;
    bench.row("sort f32 2^26 constant", || sort(bench, &bench.device.full(0.5, [1 << 26])?))?;
    for (name, shape) in [("2^21x32", [1 << 21, 32]), ("2^16x1024", [1 << 16, 1024])] {
        bench.row(&format!("sort f32 {name}"), || sort(bench, &random(&shape)?))?;
    }
    bench.row("segment_sum f32 2^28 even", || segment_sum(bench, 256))?;
    bench.row("segment_sum f32 2^28 one holds most", || segment_sum(bench, 1))
}

fn cumsum(bench: &Bench, shape @ [_, columns]: [usize; 2], axis: usize) -> Result<f64> {
    let x = bench.random::<f32>(1, &shape)?;
    let ms = bench.time(|| x.cumsum(axis))?;
    // `verify` goes through the elements in order, so each line's sum can carry on from its last look.
    let lines = std::cell::RefCell::new(vec![(0, 0.0); shape[1 - axis]]);
    let expected = |index: usize| {
        let at = [index / columns, index % columns];
        let (taken, sum) = &mut lines.borrow_mut()[at[1 - axis]];
        let step = if axis == 0 { columns } else { 1 };
        *sum += (*taken..=at[axis])
            .map(|i| f64::from(random_at::<f32>(1, index - (at[axis] - i) * step)))
            .sum::<f64>();
        *taken = at[axis] + 1;
        *sum
    };
    verify(&x.cumsum(axis)?, 1e-7, expected).map(|()| ms)
}

fn filter(bench: &Bench, len: usize) -> Result<f64> {
    let x = bench.random::<f32>(1, &[len])?;
    let mask = ops::lt.map((&x, 0.5))?;
    let ms = bench.time(|| x.filter(&mask))?;
    let expected =
        Vec::from_iter((0..len).map(|i| random_at::<f32>(1, i)).filter(|value| *value < 0.5));
    let kept = x.filter(&mask)?;
    ensure!(
        kept.len() == expected.len(),
        "it kept {} elements, not {}",
        kept.len(),
        expected.len()
    );
    verify(&kept, 0.0, |i| expected[i].into()).map(|()| ms)
}

/// Fails unless each row of `sorted` rises, and its bits add up as those of the same row of `keys` do.
fn verify_sorted(keys: &Array<f32>, sorted: &Array<f32>) -> Result<()> {
    let last = keys.rank() - 1;
    let rises = ops::le.map((sorted.t().slice(s![..-1])?, sorted.t().slice(s![1..])?))?;
    ensure!(rises.all(None)?.item()?, "the result is not in order");
    let totals = |of: &Array<f32>| of.components::<u32>()?.sum(last)?.to_vec();
    ensure!(totals(keys)? == totals(sorted)?, "the result has other keys");
    Ok(())
}

fn sort(bench: &Bench, keys: &Array<f32>) -> Result<f64> {
    let ms = bench.time(|| keys.sorted())?;
    verify_sorted(keys, &keys.sorted()?).map(|()| ms)
}

fn argsort(bench: &Bench, keys: &Array<f32>) -> Result<f64> {
    let ms = bench.time(|| keys.argsort())?;
    verify_sorted(keys, &keys.gather(&keys.argsort()?)?).map(|()| ms)
}

/// 2²⁰ segments of `len` elements each, but for the last, which takes the rest.
fn segment_sum(bench: &Bench, len: usize) -> Result<f64> {
    let x = bench.random::<f32>(1, &[1 << 28])?;
    let offsets = Vec::from_iter((0..1 << 20).map(|i| i * len).chain([x.len()]));
    let on_device = bench.device.array(&offsets, [offsets.len()])?;
    let ms = bench.time(|| x.segment_sum(&on_device))?;
    let expected =
        |i: usize| (offsets[i]..offsets[i + 1]).map(|i| f64::from(random_at::<f32>(1, i))).sum();
    verify(&x.segment_sum(&on_device)?, 1e-7, expected).map(|()| ms)
}
