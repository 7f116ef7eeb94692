//! The examples' kernels.
#![no_std]
#![forbid(unsafe_code)]

use warpwise_gpu::prelude::*;

/// Shares a particle's charge among the four nodes around it, on a periodic grid of `side` × `side`.
#[broadcast]
pub fn deposit(x: f32, y: f32, charge: f32, side: usize, nodes: &[Atomic<f64>]) {
    let (column, row) = (x as usize, y as usize);
    let (right, down) = (f64::from(x.fract()), f64::from(y.fract()));
    let node = |row: usize, column: usize| &nodes[row % side * side + column % side];
    let charge = f64::from(charge);
    atomic!(node(row, column) += charge * (1.0 - down) * (1.0 - right));
    atomic!(node(row, column + 1) += charge * (1.0 - down) * right);
    atomic!(node(row + 1, column) += charge * down * (1.0 - right));
    atomic!(node(row + 1, column + 1) += charge * down * right);
}

/// The side of the square that one block of [`diffuse`] updates, with a thread for each node.
pub const TILE: usize = 16;
const PADDED: usize = TILE + 2;

/// One step of the heat equation on a periodic grid whose `side` is a multiple of [`TILE`].
#[kernel]
pub fn diffuse(
    thread: Thread,
    side: usize,
    rate: f32,
    before: &[f32],
    after: &[Cell<f32>],
    tile: &[SharedCell<f32>; PADDED * PADDED],
) {
    let (block, tiles) = (thread.block(), side / TILE);
    let (top, left) = (block.index() / tiles * TILE, block.index() % tiles * TILE);

    // The block reads its square, and a border of one node, once.
    for i in (thread.in_block()..tile.len()).step_by(block.size()) {
        let (row, column) = (top + side + i / PADDED - 1, left + side + i % PADDED - 1);
        tile[i].set(before[row % side * side + column % side]);
    }
    block.sync();

    let (row, column) = (thread.in_block() / TILE, thread.in_block() % TILE);
    let i = (row + 1) * PADDED + column + 1;
    let around =
        tile[i - 1].get() + tile[i + 1].get() + tile[i - PADDED].get() + tile[i + PADDED].get();
    let here = tile[i].get();
    after[(top + row) * side + left + column].set(here + rate * (around - 4.0 * here));
}
