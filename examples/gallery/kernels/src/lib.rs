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

/// One step of the heat equation at the middle of a window.
#[broadcast]
pub fn diffuse(u: &Window<f32, 3, 3>, rate: f32) -> f32 {
    let around = u[[1, 0]] + u[[1, 2]] + u[[0, 1]] + u[[2, 1]];
    u[[1, 1]] + rate * (around - 4.0 * u[[1, 1]])
}

/// A node of `u` with a border of one node around it, which repeats the opposite edges.
#[broadcast]
pub fn wrap(Position([row, column]): Position<2>, u: &Tensor<f32, 2>) -> f32 {
    let [rows, columns] = u.shape();
    u[[(row + rows - 1) % rows, (column + columns - 1) % columns]]
}
