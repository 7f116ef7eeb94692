use crate::Point;
use warpwise_gpu::prelude::*;

#[broadcast(T = [u8, u16, i32, f64])]
pub fn mix<T: Number>(a: T, b: T, c: T) -> (T, f32) {
    (if a < b { c } else { a }, a.cast::<f32>() + 2.0 * b.cast::<f32>() - c.cast::<f32>())
}

#[broadcast]
pub fn double(x: f32) -> f32 {
    2.0 * x
}

#[broadcast]
pub fn count_in(x: f32, total: &[Atomic<f32>]) {
    total[0].add(x + 1.0);
}

#[broadcast]
pub fn visit(
    Position([i, j, k]): Position<3>,
    x: u8,
    visits: &[Atomic<u32>],
    shape: [usize; 3],
) -> usize {
    let flat = (i * shape[1] + j) * shape[2] + k;
    visits[flat].add(1);
    flat + usize::from(x)
}

#[broadcast]
pub fn remainder(a: i32, b: i32) -> i32 {
    a % b // <- remainder
}

#[broadcast]
pub fn thirteen(
    a: f32,
    b: f64,
    c: u8,
    d: i16,
    e: bool,
    f: f16,
    g: bf16,
    h: u64,
    i: i32,
    j: f32,
    k: f32,
    table: &[f64],
    l: usize,
) -> f64 {
    let floats = [a.into(), b, f.cast(), g.cast(), j.into(), k.into(), table[l]];
    let integers = [c.into(), d.into(), e.into(), h as i64, i64::from(i)];
    floats.iter().sum::<f64>() + integers.iter().sum::<i64>() as f64
}

#[broadcast]
pub fn stretch(point: Point, by: f32) -> (Point, f32) {
    let Point(x, y, z) = point;
    (Point(x * by, y * by, z * by), (x * x + y * y + z * z).sqrt())
}

/// Counts the elements that are not `(row + column) % 256`, as `ops::add` makes them.
#[broadcast]
pub fn audit(Position([row, column]): Position<2>, got: u8, wrong: &[Atomic<u64>]) {
    if got != (row + column) as u8 {
        wrong[0].add(1);
    }
}
