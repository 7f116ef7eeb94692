//! The workloads of `warpwise bench`. `benches/` has the same ones for the peers.

use warpwise_gpu::atomic::Operand;
use warpwise_gpu::prelude::*;

/// 64 well-mixed bits for each index and seed, the same on both devices.
#[inline(always)]
pub fn hash(index: usize, seed: u64) -> u64 {
    let mut x = (index as u64).wrapping_add(seed << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// Random values in `[0, scale)`.
#[broadcast(T = [u8, f16, f32])]
pub fn uniform<T: Number>(Position([index]): Position<1>, seed: u64, scale: f32) -> T {
    ((hash(index, seed) >> 40) as f32 / (1 << 24) as f32 * scale).cast()
}

#[broadcast]
pub fn axpy(x: f32, y: f32) -> f32 {
    2.0 * x + y
}

#[broadcast]
pub fn scale_and_shift(x: f32, column: f32, row: f32) -> f32 {
    x * column + row
}

/// The cell and the operand of one of a thread's atomic operations.
#[inline(always)]
pub fn turn(thread: u32, round: u32, mask: u32) -> (usize, u32) {
    let mixed = thread.wrapping_add(round.wrapping_mul(0x0001_0020));
    ((mixed & mask) as usize, mixed.wrapping_mul(0x9e37_79b1) >> 8)
}

#[kernel(T = [u8, u32, f16, f32, f64])]
pub fn atomic_adds<T: Number>(thread: Thread, rounds: u32, mask: u32, cells: &[Atomic<T>])
where
    i32: Operand<T>,
{
    for round in 0..rounds {
        cells[turn(thread.index() as u32, round, mask).0].add(1);
    }
}

#[kernel]
pub fn atomic_maxima(thread: Thread, rounds: u32, mask: u32, cells: &[Atomic<f32>]) {
    for round in 0..rounds {
        let (cell, value) = turn(thread.index() as u32, round, mask);
        cells[cell].max(value);
    }
}

/// Each thread ends with the total, over the rounds, of what a collective makes of `x + round`.
macro_rules! collectives {
    ($($name:ident: $method:ident $(.$then:ident())?;)*) => {$(
        #[kernel(threads = 256)]
        pub fn $name(thread: Thread, rounds: u32, x: &[f32], out: &[Cell<f32>]) {
            let (mine, mut total) = (x.get(thread.index()).copied().unwrap_or(0.0), 0.0);
            for round in 0..rounds {
                total += thread.block().$method(mine + round as f32, |a, b| a + b)$(.$then())?;
            }
            if let Some(out) = out.get(thread.index()) {
                out.set(total);
            }
        }
    )*};
}

collectives! {
    block_sums: reduce;
    block_sums_to_first: reduce_to_first.unwrap_or_default();
    block_scans: inclusive_scan;
}

/// `block_scans`, but an index beyond the arrays panics. This shows what that costs.
#[kernel(threads = 256)]
pub fn indexed_scans(thread: Thread, rounds: u32, x: &[f32], out: &[Cell<f32>]) {
    let (mine, mut total) = (x[thread.index()], 0.0);
    for round in 0..rounds {
        total += thread.block().inclusive_scan(mine + round as f32, |a, b| a + b);
    }
    out[thread.index()].set(total);
}

/// Turns each block's values round twice, with a barrier for each turn.
#[kernel]
pub fn two_barriers(
    thread: Thread,
    x: &[f32],
    out: &[Cell<f32>],
    first: &[SharedCell<f32>; 256],
    second: &[SharedCell<f32>; 256],
) {
    let (me, next) = (thread.in_block(), (thread.in_block() + 1) % 256);
    first[me].set(x[thread.index()]);
    thread.block().sync();
    second[me].set(first[next].get());
    thread.block().sync();
    out[thread.index()].set(second[next].get());
}
