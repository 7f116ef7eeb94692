use warpwise_gpu::prelude::*;

#[kernel]
fn square(cells: &[Atomic<u32>]) {
    atomic!(cells[0] = cells[0] * cells[0]);
    atomic!(cells[0] = 1 - cells[0]);
    atomic!(cells[0] == 1);
}

fn main() {}
