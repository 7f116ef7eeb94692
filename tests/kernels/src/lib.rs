//! The kernels of the test suite that need no checked mode. A `// <- name` comment marks a line that a
//! test expects in an error.
#![no_std]
#![allow(missing_docs)]

pub mod atomics;
pub mod barriers;
pub mod broadcasts;
pub mod exact;
pub mod faults;
pub mod fused;
pub mod maths;
pub mod printing;
pub mod races;
pub mod safety;
pub mod scans;
pub mod shaped;

use warpwise_gpu::bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[bytemuck(crate = "warpwise_gpu::bytemuck")]
#[repr(C, align(8))]
pub struct Best {
    pub value: f32,
    pub index: u32,
}

/// Neither a word nor aligned to its size.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[bytemuck(crate = "warpwise_gpu::bytemuck")]
#[repr(C)]
pub struct Point(pub f32, pub f32, pub f32);
