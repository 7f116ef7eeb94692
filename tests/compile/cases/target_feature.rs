use warpwise_gpu::prelude::*;

// Calling it on a processor without the feature would be undefined behaviour.
#[kernel]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "sve"))]
fn wide() {}

fn main() {}
