use warpwise_gpu::prelude::*;

#[kernel]
fn local(cells: &[Atomic<u32>]) {
    let _copy = cells[0];
}

#[kernel]
fn made() {
    let _zeroed: Atomic<u32> = warpwise_gpu::bytemuck::Zeroable::zeroed();
}

fn main() {}
