//! The five failures that `warpwise check` runs, written as a user would first write them.

use warpwise_gpu::prelude::*;

/// 1. The integer `1` goes into an `f32` cell.
#[kernel]
pub fn add_integer(cell: &[Atomic<f32>]) {
    for _ in 0..4 {
        atomic!(cell[0] += 1);
    }
}

/// 2. An `f64` goes into an `f32` cell.
#[kernel]
pub fn add_double(thread: Thread, buffer: &[Atomic<f32>]) {
    buffer[thread.in_block()].add(1.0_f64);
}

/// 3. An atomic inside a broadcast.
#[broadcast]
pub fn deposit(i: usize, v: f32, sums: &[Atomic<f32>]) {
    atomic!(sums[i] += v);
}

/// The threads of a block in case 4.
pub const MIXED_THREADS: usize = 256;

enum Held {
    Float(f32),
    Integer(i32),
}

/// 4. Odd threads hold a float and even threads an integer, so the code is split by type around
///    the barrier. Each thread ends with its right-hand neighbour's value.
#[kernel]
pub fn split_by_type(thread: Thread, out: &[Cell<f32>], ring: &[SharedCell<f32>; MIXED_THREADS]) {
    fn pass_left<T: Number>(thread: Thread, value: T, ring: &[SharedCell<f32>]) -> f32 {
        ring[thread.in_block()].set(value.cast());
        thread.block().sync();
        ring[(thread.in_block() + 1) % ring.len()].get()
    }
    let i = thread.index();
    let held = if i % 2 == 1 { Held::Float(i as f32 + 0.5) } else { Held::Integer(-(i as i32)) };
    out[i].set(match held {
        Held::Float(value) => pass_left(thread, value, ring),
        Held::Integer(value) => pass_left(thread, value, ring),
    });
}

/// 4. The same, with a barrier written in both arms of an `if`.
#[kernel]
pub fn both_arms(thread: Thread, out: &[Cell<f32>], ring: &[SharedCell<f32>; MIXED_THREADS]) {
    let (i, me) = (thread.index(), thread.in_block());
    if i % 2 == 1 {
        ring[me].set(i as f32 + 0.5);
        thread.block().sync();
        out[i].set(ring[(me + 1) % MIXED_THREADS].get());
    } else {
        ring[me].set(-(i as f32));
        thread.block().sync();
        out[i].set(ring[me + 1].get());
    }
}

/// 5. The sum of cos(kx)·sin(x) for k = 1 to 36, written out.
#[broadcast]
#[rustfmt::skip]
pub fn series36(x: f32) -> f32 {
    (1.0 * x).cos() * x.sin() + (2.0 * x).cos() * x.sin() + (3.0 * x).cos() * x.sin()
        + (4.0 * x).cos() * x.sin() + (5.0 * x).cos() * x.sin() + (6.0 * x).cos() * x.sin()
        + (7.0 * x).cos() * x.sin() + (8.0 * x).cos() * x.sin() + (9.0 * x).cos() * x.sin()
        + (10.0 * x).cos() * x.sin() + (11.0 * x).cos() * x.sin() + (12.0 * x).cos() * x.sin()
        + (13.0 * x).cos() * x.sin() + (14.0 * x).cos() * x.sin() + (15.0 * x).cos() * x.sin()
        + (16.0 * x).cos() * x.sin() + (17.0 * x).cos() * x.sin() + (18.0 * x).cos() * x.sin()
        + (19.0 * x).cos() * x.sin() + (20.0 * x).cos() * x.sin() + (21.0 * x).cos() * x.sin()
        + (22.0 * x).cos() * x.sin() + (23.0 * x).cos() * x.sin() + (24.0 * x).cos() * x.sin()
        + (25.0 * x).cos() * x.sin() + (26.0 * x).cos() * x.sin() + (27.0 * x).cos() * x.sin()
        + (28.0 * x).cos() * x.sin() + (29.0 * x).cos() * x.sin() + (30.0 * x).cos() * x.sin()
        + (31.0 * x).cos() * x.sin() + (32.0 * x).cos() * x.sin() + (33.0 * x).cos() * x.sin()
        + (34.0 * x).cos() * x.sin() + (35.0 * x).cos() * x.sin() + (36.0 * x).cos() * x.sin()
}

/// 5. The same as a loop.
#[broadcast]
pub fn series36_loop(x: f32) -> f32 {
    (1..=36).map(|k| (k as f32 * x).cos() * x.sin()).sum()
}
