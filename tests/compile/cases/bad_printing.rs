use warpwise_gpu::prelude::*;
use warpwise_gpu::print::println;

#[kernel]
pub fn wrong(thread: Thread, width: usize) {
    println!("{thread:?}");
    println!("{:width$}", 1);
    println!("{} {}", width);
}

fn main() {}
