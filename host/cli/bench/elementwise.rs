//! Broadcasts: the plain ones, and awkward shapes and types.

use super::harness::{Bench, Random, random_at, verify};
use crate::check::{SERIES_TOLERANCE, series_reference};
use anyhow::Result;
use warpwise::prelude::*;
use warpwise::{f16, ops};
use warpwise_checks::bench::{axpy, scale_and_shift};
use warpwise_checks::cases::{series36, series36_loop};

const SIDE: usize = 1 << 14;
const LEN: usize = SIDE * SIDE;

fn at(seed: u64, index: usize) -> f32 {
    random_at(seed, index)
}

pub fn run(bench: &Bench) -> Result<()> {
    bench.row("copy 2^28", || {
        let (x, mut z) = (bench.random::<f32>(1, &[LEN])?, bench.device.zeros([LEN])?);
        let ms = bench.time(|| z.assign(&x))?;
        verify(&z, 0.0, |i| at(1, i).into()).map(|()| ms)
    })?;
    bench.row("axpy 2^28", || {
        let (x, y) = (bench.random(1, &[SIDE, SIDE])?, bench.random(2, &[SIDE, SIDE])?);
        let mut z = bench.device.zeros([SIDE, SIDE])?;
        let ms = bench.time(|| axpy.map_into(&mut z, (&x, &y)))?;
        verify(&z, 0.0, |i| (2.0 * at(1, i) + at(2, i)).into()).map(|()| ms)
    })?;
    bench.row("x*col+row 16384^2", || stretched(bench, SIDE, SIDE))?;
    bench.row("x+y^T 16384^2", || transposed(bench, SIDE, SIDE))?;
    bench.row("series36 1000^2", || series(bench, |x| series36.map(x)))?;
    bench.row("series36 loop 1000^2", || series(bench, |x| series36_loop.map(x)))?;
    bench.row("call overhead", || {
        let x = bench.random::<f32>(1, &[1024])?;
        let ms = bench.time(|| &x + &x)?;
        verify(&(&x + &x)?, 0.0, |i| (2.0 * at(1, i)).into()).map(|()| ms)
    })?;

    bench.row("awkward x*col+row 10^7x3", || stretched(bench, 10_000_000, 3))?;
    bench.row("awkward x*col+row 16383^2", || stretched(bench, SIDE - 1, SIDE - 1))?;
    bench.row("awkward x+y^T 10^7x3", || transposed(bench, 10_000_000, 3))?;
    bench.row("awkward x+y^T 3x10^7", || transposed(bench, 3, 10_000_000))?;
    bench.row("awkward x+y^T 16383^2", || transposed(bench, SIDE - 1, SIDE - 1))?;
    bench.row("awkward x+y 2^28-1", || add::<f32>(bench, LEN - 1, 0))?;
    bench.row("awkward x[1:]+y 2^28", || add::<f32>(bench, LEN, 1))?;
    bench.row("awkward x+y u8 2^28", || add::<u8>(bench, LEN, 0))?;
    bench.row("awkward x[1:]+y u8 2^28", || add::<u8>(bench, LEN, 1))?;
    bench.row("awkward x+y f16 2^28", || add::<f16>(bench, LEN, 0))
}

fn stretched(bench: &Bench, rows: usize, columns: usize) -> Result<f64> {
    let (x, mut z) = (bench.random(1, &[rows, columns])?, bench.device.zeros([rows, columns])?);
    let (column, row) = (bench.random(2, &[rows, 1])?, bench.random(3, &[1, columns])?);
    let ms = bench.time(|| scale_and_shift.map_into(&mut z, (&x, &column, &row)))?;
    verify(&z, 0.0, |i| (at(1, i) * at(2, i / columns) + at(3, i % columns)).into()).map(|()| ms)
}

fn transposed(bench: &Bench, rows: usize, columns: usize) -> Result<f64> {
    let (x, y) = (bench.random::<f32>(1, &[rows, columns])?, bench.random(2, &[columns, rows])?);
    let mut z = bench.device.zeros([rows, columns])?;
    let ms = bench.time(|| ops::add.map_into(&mut z, (&x, y.t())))?;
    verify(&z, 0.0, |i| (at(1, i) + at(2, i % columns * rows + i / columns)).into()).map(|()| ms)
}

fn series(bench: &Bench, map: fn(&Array<f32>) -> warpwise::Result<Array<f32>>) -> Result<f64> {
    let x = bench.random(1, &[1000, 1000])?;
    let ms = bench.time(|| map(&x))?;
    verify(&map(&x)?, SERIES_TOLERANCE, |i| series_reference(at(1, i))).map(|()| ms)
}

fn add<T: Random>(bench: &Bench, len: usize, offset: usize) -> Result<f64> {
    let (x, y) = (bench.random::<T>(1, &[len + offset])?, bench.random::<T>(2, &[len])?);
    let (x, mut z) = (x.slice(s![offset..])?, bench.device.zeros::<T>([len])?);
    let ms = bench.time(|| Broadcast::<(T,)>::map_into(ops::add, &mut z, (&x, &y)))?;
    verify(&z, 0.0, |i| (random_at::<T>(1, i + offset) + random_at(2, i)).cast()).map(|()| ms)
}
