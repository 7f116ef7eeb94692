use warpwise_gpu::prelude::*;

#[kernel]
fn count(cells: &[Atomic<u32>], x: f32) {
    cells[0].add(x);
}

fn main() {}
