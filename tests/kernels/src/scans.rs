//! Operators for scans, and random numbers inside a broadcast.

use warpwise_gpu::Random;
use warpwise_gpu::bytemuck::{Pod, Zeroable, bytes_of};
use warpwise_gpu::prelude::*;
use warpwise_gpu::reduce::Reduction;

/// A polynomial hash, which any change of order spoils. Its state, element and result all differ in size.
#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "warpwise_gpu::bytemuck")]
#[repr(C)]
pub struct Hash {
    /// An element that it panics on.
    pub forbidden: u32,
}

impl Reduction<u32> for Hash {
    /// The factor, the hash and the count.
    type State = [u32; 3];
    type Output = [u32; 2];

    fn identity(self) -> [u32; 3] {
        [1, 0, 0]
    }
    fn map(self, value: u32) -> [u32; 3] {
        assert!(value != self.forbidden, "forbidden"); // <- forbidden
        [1_000_003, value, 1]
    }
    fn merge(self, [a, b, m]: [u32; 3], [c, d, n]: [u32; 3]) -> [u32; 3] {
        [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d), m + n]
    }
    fn finish(self, [_, hash, count]: [u32; 3]) -> [u32; 2] {
        [hash, count]
    }
}

warpwise_gpu::scan_kernels!(Hash for [u32]);

/// The latest element whose first byte is not zero. The two sizes are an odd one and the largest.
#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "warpwise_gpu::bytemuck")]
#[repr(C)]
pub struct Latest;

impl<T: Element + Pod> Reduction<T> for Latest {
    type State = T;
    type Output = T;

    fn identity(self) -> T {
        T::zeroed()
    }
    fn map(self, value: T) -> T {
        self.merge(T::zeroed(), value)
    }
    fn merge(self, left: T, right: T) -> T {
        if bytes_of(&right)[0] == 0 { left } else { right }
    }
    fn finish(self, state: T) -> T {
        state
    }
}

warpwise_gpu::scan_kernels!(Latest for [[u8; 3], [u64; 16]]);

/// The first block of Philox for a key and a counter.
#[broadcast]
pub fn philox([seed, stream, block]: [u64; 3]) -> [u32; 4] {
    let mut random = Random::at(seed, stream, block);
    core::array::from_fn(|_| random.bits())
}

/// Draws of each width, which straddle the blocks.
#[broadcast]
pub fn draws(Position([i]): Position<1>, seed: u64, count: u64) -> (f32, f64, u64) {
    let mut random = Random::new(seed, i as u64);
    (random.uniform(), random.uniform(), random.below(count))
}
