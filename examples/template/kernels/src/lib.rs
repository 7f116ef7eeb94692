#![no_std]
#![forbid(unsafe_code)]

use glam::Vec3;
use warpwise_gpu::prelude::*;

/// Runs once for each element.
#[broadcast]
pub fn kinetic_energy(mass: f32, velocity: Vec3) -> f32 {
    0.5 * mass * velocity.length_squared()
}

/// Runs once for each thread.
#[kernel]
pub fn count_above(thread: Thread, values: &[f32], limit: f32, count: &[Atomic<u32>]) {
    let above = values.get(thread.index()).is_some_and(|value| *value > limit);
    let in_block = thread.block().sync_count(above);
    if thread.in_block() == 0 {
        count[0].add(in_block);
    }
}
