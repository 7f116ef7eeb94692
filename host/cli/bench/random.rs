//! Random numbers.

use super::harness::{Bench, verify};
use anyhow::Result;
use warpwise::gpu::Random;

const LEN: usize = 1 << 28;

pub fn run(bench: &Bench) -> Result<()> {
    let block = |index: usize| Random::at(1, 0, index as u64 / 4);
    bench.row("random uniform 2^28", || {
        let draw = || bench.device.random_uniform::<f32>(1, [LEN]);
        let expected = |i: usize| {
            let mut random = block(i);
            [(); 4].map(|()| random.uniform::<f32>())[i % 4].into()
        };
        verify(&draw()?, 0.0, expected).and_then(|()| bench.time(draw))
    })?;
    bench.row("random normal 2^28", || {
        let draw = || bench.device.random_normal::<f32>(1, [LEN]);
        let expected = |i: usize| {
            let mut random = block(i);
            [(); 2].map(|()| random.normal_pair::<f32>()).as_flattened()[i % 4].into()
        };
        verify(&draw()?, 1e-5, expected).and_then(|()| bench.time(draw))
    })
}
