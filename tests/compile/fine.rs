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

#[derive(Clone, Copy, warpwise_gpu::bytemuck::Pod, warpwise_gpu::bytemuck::Zeroable)]
#[bytemuck(crate = "warpwise_gpu::bytemuck")]
#[repr(C)]
struct Private(u32);

macro_rules! with_threads {
    ($threads:literal) => {
        #[allow(private_interfaces)]
        #[kernel(threads = $threads)]
        pub fn hides(r#gen: u32, parameter: u32, tile: &[SharedCell<Private>; 4]) {
            tile[0].set(Private(r#gen + parameter));
        }
    };
}

with_threads!(256u32);

fn main() {
    assert_eq!(wave::call(0.0_f32), 0.0);
}
