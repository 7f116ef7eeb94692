//! The inputs of the scatter workloads, and what they are measured against.

use crate::bench::hash;
use warpwise_gpu::prelude::*;

pub mod pattern {
    pub const UNIFORM: u32 = 0;
    /// Log-uniform: about Zipf with exponent 1.
    pub const SKEWED: u32 = 1;
    /// 0, 1, 2 and so on, round and round.
    pub const CYCLIC: u32 = 2;
    /// Uniform over the first sixteenth of the cells.
    pub const NARROW: u32 = 3;
    /// Skewed, with the busy cells far apart.
    pub const SCRAMBLED: u32 = 4;
}

#[broadcast]
pub fn draw(Position([position]): Position<1>, pattern: u32, cells: u32) -> i32 {
    let fraction = (hash(position, 7) >> 11) as f64 / (1_u64 << 53) as f64;
    let skewed = || Float::powf(f64::from(cells) + 1.0, fraction) as u32 - 1;
    let cell = match pattern {
        pattern::SKEWED => skewed(),
        pattern::SCRAMBLED => hash(skewed() as usize, 8) as u32 % cells,
        pattern::CYCLIC => position as u32 % cells,
        pattern::NARROW => (fraction * f64::from(cells / 16)) as u32,
        _ => (fraction * f64::from(cells)) as u32,
    };
    cell.min(cells - 1) as i32
}

/// One plain atomic for each element.
#[kernel]
pub fn plain(thread: Thread, indices: &[i32], values: &[f32], sums: &[Atomic<f32>]) {
    if let Some(index) = indices.get(thread.index()) {
        sums[*index as usize].add(values[thread.index()]);
    }
}
