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

fn main() {}
