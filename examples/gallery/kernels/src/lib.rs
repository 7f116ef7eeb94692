//! The examples' kernels.
#![no_std]
#![forbid(unsafe_code)]

pub mod atoms;

use warpwise_gpu::prelude::*;
use warpwise_gpu::reduce::Sum;

/// Shares a particle's charge among the four nodes around it, on a periodic grid of `side` × `side`.
#[broadcast]
pub fn deposit(x: f32, y: f32, charge: f32, side: usize, nodes: &[Atomic<f64>]) {
    for (node, part) in parts(x, y, charge, side) {
        atomic!(nodes[node] += part);
    }
}

/// As [`deposit`], with the same bits in any order. A charge may be up to 2¹.
#[broadcast]
pub fn deposit_exactly(x: f32, y: f32, charge: f32, side: usize, nodes: &[Atomic<ExactSum<1>>]) {
    for (node, part) in parts(x, y, charge, side) {
        atomic!(nodes[node] += part);
    }
}

/// Each of the four nodes, with its part of the charge.
#[inline(always)]
fn parts(x: f32, y: f32, charge: f32, side: usize) -> [(usize, f64); 4] {
    let (column, row) = (x as usize, y as usize);
    let (right, down) = (f64::from(x.fract()), f64::from(y.fract()));
    let node = |row: usize, column: usize| row % side * side + column % side;
    let charge = f64::from(charge);
    [
        (node(row, column), charge * (1.0 - down) * (1.0 - right)),
        (node(row, column + 1), charge * (1.0 - down) * right),
        (node(row + 1, column), charge * down * (1.0 - right)),
        (node(row + 1, column + 1), charge * down * right),
    ]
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

/// Minus the Laplacian of `p`, which is zero on the boundary, and a term of its product with `p`.
#[broadcast(reduce = Sum)]
pub fn laplace(Position(at): Position<2>, p: &Tensor<f64, 2>) -> (f64, f64) {
    let Some(p) = p.window_around::<3, 3>(at) else { return (0.0, 0.0) };
    let q = 4.0 * p[[1, 1]] - (p[[1, 0]] + p[[1, 2]] + p[[0, 1]] + p[[2, 1]]);
    (q, p[[1, 1]] * q)
}

/// The solution and the residual after a step along `p`, and a term of the residual's square.
#[broadcast(reduce = Sum)]
pub fn descend(x: f64, r: f64, p: f64, q: f64, rr: f64, pq: f64) -> (f64, f64, f64) {
    let r = r - rr / pq * q;
    (x + rr / pq * p, r, r * r)
}

/// The next direction, which is conjugate to the earlier ones.
#[broadcast]
pub fn turn(p: f64, r: f64, rr: f64, next_rr: f64) -> f64 {
    r + next_rr / rr * p
}
