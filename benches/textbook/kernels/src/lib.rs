//! Thirteen textbook kernels in safe Rust. `benches/textbook.cu` has the same in CUDA C++.
//!
//! Those that multiply and add have `fma`, which is `nvcc`'s default.
#![no_std]
#![forbid(unsafe_code)]
#![allow(missing_docs, clippy::needless_range_loop)]

pub mod steps;

use warpwise_gpu::prelude::*;

fn mix(i: usize, seed: u32) -> u32 {
    let mut h = (i as u32).wrapping_mul(0x9E37_79B1).wrapping_add(seed.wrapping_mul(0x85EB_CA6B));
    h = (h ^ (h >> 15)).wrapping_mul(0x2C1B_3C6D);
    h = (h ^ (h >> 12)).wrapping_mul(0x297A_2D39);
    h ^ (h >> 15)
}

#[broadcast]
pub fn noise(Position([i]): Position<1>, seed: u32) -> f32 {
    (mix(i, seed) >> 8) as f32 / 16_777_216.0
}

/// Entry `i` of a list with `width` entries to a row, each within 2,048 of its row.
#[broadcast]
pub fn nearby(Position([i]): Position<1>, width: usize, rows: usize) -> u32 {
    ((i / width + 1 + mix(i, 9) as usize % 2048) % rows) as u32
}

#[kernel(TILE = [32], threads = [TILE, TILE], fma)]
pub fn matmul<const TILE: usize>(
    thread: Thread,
    at: ThreadPosition<2>,
    n: usize,
    a: &[f32],
    b: &[f32],
    c: &[Cell<f32>],
    tile_a: &[[SharedCell<f32>; TILE]; TILE],
    tile_b: &[[SharedCell<f32>; TILE]; TILE],
) {
    let ([y, x], [row, column]) = (at.in_block, at.in_grid);
    let mut sum = 0.0;
    for t in 0..n / TILE {
        tile_a[y][x].set(a[row * n + t * TILE + x]);
        tile_b[y][x].set(b[(t * TILE + y) * n + column]);
        thread.block().sync();
        for k in 0..TILE {
            sum += tile_a[y][k].get() * tile_b[k][x].get();
        }
        thread.block().sync();
    }
    c[row * n + column].set(sum);
}

/// 64 × 64 results to a block of 256 threads, 4 × 4 to a thread.
#[kernel(threads = [16, 16], min_blocks = 4, fma)]
pub fn matmul_registers(
    thread: Thread,
    at: ThreadPosition<2>,
    a: &Tensor<f32, 2>,
    b: &Tensor<f32, 2>,
    c: &Tensor<Cell<f32>, 2>,
    tile_a: &[[SharedCell<f32>; 16]; 64],
    tile_b: &[[SharedCell<f32>; 64]; 16],
) {
    let ([top, left], [y, x]) = (at.block.map(|i| 64 * i), at.in_block.map(|i| 4 * i));
    let mut sums = [[0.0_f32; 4]; 4];
    for t in (0..a.shape()[1] / 16).map(|t| 16 * t) {
        for part in 0..4 {
            let i = part * 256 + thread.in_block();
            tile_a[i / 16][i % 16].set(a[[top + i / 16, t + i % 16]]);
            tile_b[i / 64][i % 64].set(b[[t + i / 64, left + i % 64]]);
        }
        thread.block().sync();
        warpwise_gpu::unroll!(k < 16 => {
            for i in 0..4 {
                for j in 0..4 {
                    sums[i][j] += tile_a[y + i][k].get() * tile_b[k][x + j].get();
                }
            }
        });
        thread.block().sync();
    }
    for i in 0..4 {
        for j in 0..4 {
            c[[top + y + i, left + x + j]].set(sums[i][j]);
        }
    }
}

#[kernel(threads = 256, fma)]
pub fn nbody(
    thread: Thread,
    bodies: &Tensor<f32, 2>,
    pull: &[Cell<f32>],
    tile: &[SharedCell<[f32; 4]>; 256],
) {
    let body = |i: usize| [0, 1, 2, 3].map(|axis| bodies[[i, axis]]);
    let (me, mut sum) = (body(thread.index()), [0.0_f32; 3]);
    for start in (0..bodies.shape()[0]).step_by(256) {
        tile[thread.in_block()].set(body(start + thread.in_block()));
        thread.block().sync();
        for other in tile.iter().map(Cell::get) {
            let (dx, dy, dz) = (other[0] - me[0], other[1] - me[1], other[2] - me[2]);
            let inverse = 1.0 / (dx * dx + dy * dy + dz * dz + 0.01).sqrt();
            let scale = other[3] * inverse * inverse * inverse;
            sum = [sum[0] + dx * scale, sum[1] + dy * scale, sum[2] + dz * scale];
        }
        thread.block().sync();
    }
    pull[thread.index()].set(sum[0].abs() + sum[1].abs() + sum[2].abs());
}

#[broadcast(fma)]
pub fn stencil(Position(at): Position<3>, centre: f32, u: &Tensor<f32, 3>) -> f32 {
    let Some(u) = u.window_around::<3, 3, 3>(at) else { return centre };
    let sides = u[[1, 1, 0]] + u[[1, 1, 2]] + u[[1, 0, 1]] + u[[1, 2, 1]];
    0.4 * centre + 0.1 * (sides + u[[0, 1, 1]] + u[[2, 1, 1]])
}

#[broadcast(fma)]
pub fn convolve(patch: &Window<f32, 5, 5>, weights: &[[f32; 5]; 5]) -> f32 {
    let mut sum = 0.0;
    for i in 0..5 {
        for j in 0..5 {
            sum += weights[i][j] * patch[[i, j]];
        }
    }
    sum
}

#[kernel(threads = [8, 32])]
pub fn transpose(
    thread: Thread,
    at: ThreadPosition<2>,
    from: &Tensor<f32, 2>,
    to: &Tensor<Cell<f32>, 2>,
    tile: &[[SharedCell<f32>; 33]; 32],
) {
    let ([top, left], [y, x]) = (at.block.map(|i| 32 * i), at.in_block);
    for j in [0, 8, 16, 24] {
        tile[y + j][x].set(from[[top + y + j, left + x]]);
    }
    thread.block().sync();
    for j in [0, 8, 16, 24] {
        to[[left + y + j, top + x]].set(tile[x][y + j].get());
    }
}

/// A sparse matrix in compressed rows.
#[derive(Fields)]
pub struct Csr<'a> {
    starts: &'a [u32],
    columns: &'a [u32],
    values: &'a [f64],
}

/// A warp to each row. A column that is out of range makes its row NaN.
#[kernel(threads = 256, fma)]
pub fn spmv(thread: Thread, a: &Csr<'_>, x: &[f64], y: &[Cell<f64>]) {
    let (row, mut sum) = (thread.index() / 32, 0.0);
    let (mut k, end) = (a.starts[row] as usize + thread.lane(), a.starts[row + 1] as usize);
    let (values, columns) = (&a.values[..end], &a.columns[..end]);
    while k < end {
        sum += values[k] * x.get(columns[k] as usize).map_or(f64::NAN, |x| *x);
        k += 32;
    }
    for by in [16, 8, 4, 2, 1] {
        sum += thread.warp().shuffle_down(sum, by);
    }
    if thread.lane() == 0 {
        y[row].set(sum);
    }
}

#[broadcast(fma)]
pub fn mandelbrot(Position([row, column]): Position<2>, n: f32) -> f32 {
    let (cy, cx) = (row as f32 / n * 2.0 - 1.0, column as f32 / n * 2.0 - 1.5);
    let (mut x, mut y, mut steps) = (0.0_f32, 0.0_f32, 0);
    while steps < 256 && x * x + y * y < 4.0 {
        (x, y, steps) = (x * x - y * y + cx, 2.0 * x * y + cy, steps + 1);
    }
    steps as f32
}

#[broadcast(fma)]
pub fn polynomial(x: f64, coefficients: &[f64]) -> f64 {
    coefficients.iter().fold(0.0, |sum, c| sum * x + c)
}

/// Lennard-Jones over a list of 64 neighbours, with half of each pair's energy given to the other.
#[broadcast(fma)]
pub fn pairs(
    Position([i]): Position<1>,
    positions: &Tensor<f64, 2>,
    neighbours: &Tensor<u32, 2>,
    energy: &[Atomic<f64>],
) {
    let mut mine = 0.0;
    for k in 0..64 {
        let j = neighbours[[k, i]] as usize % energy.len();
        let [dx, dy, dz] = [0, 1, 2].map(|axis| positions[[j, axis]] - positions[[i, axis]]);
        let inverse = 1.0 / (dx * dx + dy * dy + dz * dz + 1.0);
        let six = inverse * inverse * inverse;
        mine += 2.0 * six * (six - 1.0);
        energy[j].add(2.0 * six * (six - 1.0));
    }
    energy[i].add(mine);
}

#[broadcast]
pub fn insert(Position([i]): Position<1>, table: &[Atomic<u32>]) {
    let key = mix(i, 1) | 1;
    let mut slot = mix(key as usize, 2) as usize & (table.len() - 1);
    while table[slot].compare_exchange(0, key).is_err_and(|other| other != key) {
        slot = (slot + 1) & (table.len() - 1);
    }
}

#[kernel(threads = 1024)]
pub fn bitonic(thread: Thread, from: &[f32], to: &[Cell<f32>], keys: &[SharedCell<f32>; 1024]) {
    let (block, i) = (thread.block(), thread.in_block());
    keys[i].set(from[thread.index()]);
    block.sync();
    for size in 1..=10 {
        for step in (0..size).rev() {
            let j = i ^ (1 << step);
            if j > i {
                let (a, b) = (keys[i].get(), keys[j].get());
                if (a > b) == (i & (1 << size) == 0) {
                    keys[i].set(b);
                    keys[j].set(a);
                }
            }
            block.sync();
        }
    }
    to[thread.index()].set(keys[i].get() * i as f32);
}

#[kernel]
pub fn meet(thread: Thread, grid: Cooperative, rounds: u32, out: &[Cell<f32>]) {
    for _ in 0..rounds {
        grid.sync();
    }
    out[thread.index()].set(1.0);
}
