use warpwise::gpu::{prelude::*, reduce::*};
use warpwise::prelude::*;

#[broadcast(reduce = Sum)]
pub fn square(x: f32) -> f32 {
    x * x
}

#[broadcast(reduce = Max)]
pub fn is_positive(x: f32) -> bool {
    x > 0.0
}

#[kernel(reduce = Sum)]
pub fn not_a_broadcast() {}

fn main() {
    let x = Device::cpu().zeros::<f32>([4]).unwrap();
    _ = square.reduce(Max, None, &x);
}
