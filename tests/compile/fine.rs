#![forbid(unsafe_code)]
#![deny(warnings)]
use warpwise_gpu::prelude::*;

#[kernel]
pub fn tally(thread: Thread, cells: &[Atomic<f32>]) {
    atomic!(cells[thread.index()] += 1);
}

#[broadcast(T = Float)]
pub fn wave<T: Float>(x: T) -> T {
    x.sin()
}

fn main() {
    assert_eq!(wave::call(0.0_f32), 0.0);
}
