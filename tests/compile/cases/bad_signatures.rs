#[allow(unused_imports)]
use warpwise_gpu::prelude::*;

#[kernel]
fn writes(out: &mut [f32]) {}

#[kernel]
fn returns() -> f32 {
    1.0
}

#[broadcast]
fn syncs(thread: Thread) {}

#[broadcast]
fn unlisted<T: Float>(x: T) -> T {
    x
}

#[kernel]
fn keeps(x: &'static [f32]) {}

#[broadcast]
unsafe fn trusts(x: f32) -> f32 {
    x
}

#[kernel]
fn slides(patch: &Window<f32, 3>) {}

#[kernel(threads = [2, 2, 2, 2])]
fn four_axes() {}

#[kernel]
fn unsized_tile<const TILE: usize>() {}

#[derive(Fields)]
struct Owned {
    x: f32,
}

fn main() {}
