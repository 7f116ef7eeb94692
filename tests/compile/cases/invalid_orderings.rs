use warpwise_gpu::prelude::*;

#[kernel]
fn flag(cells: &[Atomic<u32>]) {
    cells[0].order(Release).load();
    cells[0].order(Acquire).store(1);
    fence(scope::Device, Relaxed);
}

fn main() {}
