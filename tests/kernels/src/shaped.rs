//! Tensors, fixed arrays, windows, structs of slices, and grids with axes.
#![allow(clippy::needless_range_loop)]

use warpwise_gpu::prelude::*;
use warpwise_gpu::unroll;

#[broadcast(T = [u8, i32, f64])]
pub fn read_at<T: Element>(Position(at): Position<3>, from: &Tensor<T, 3>) -> T {
    from[at] // <- read_at
}

#[broadcast]
pub fn write_at(Position(at): Position<2>, value: i32, to: &Tensor<Cell<i32>, 2>) {
    to[at].set(value);
}

#[broadcast]
pub fn count_pairs(row: usize, column: usize, counts: &Tensor<Atomic<u32>, 2>) {
    if let Some(count) = counts.get([row, column]) {
        count.add(1);
    }
}

#[broadcast]
pub fn convolve(patch: &Window<i32, 2, 3>, weights: &[[i32; 3]; 2]) -> i32 {
    let mut sum = 0;
    unroll!(i < 2 => {
        for j in 0..3 {
            sum += weights[i][j] * patch[[i, j]];
        }
    });
    sum
}

#[broadcast(adjacent)]
pub fn pick(row: &Window<i32, 3>, which: usize) -> i32 {
    row[which] // <- pick
}

#[broadcast]
pub fn corners(cube: &Window<i32, 2, 2, 2>) -> (i32, i32) {
    (cube[[1, 0, 0]] - cube[[0, 0, 0]], cube[[0, 1, 1]] - cube[[0, 0, 0]])
}

/// With elements this small, a thread takes its windows one after another.
#[broadcast]
pub fn diagonal(patch: &Window<i8, 2, 2>) -> i8 {
    patch[[1, 1]] - patch[[0, 0]]
}

/// The window's first element, centre and last element, or -1 at the boundary.
#[broadcast]
pub fn around(Position(at): Position<3>, u: &Tensor<i32, 3>) -> [i32; 3] {
    let Some(near) = u.window_around::<1, 4, 3>(at) else { return [-1; 3] };
    [near[[0, 0, 0]], near[[0, 2, 1]], near[[0, 3, 2]]]
}

/// Adds 1 to the three cells around each centre, or counts a miss.
#[broadcast]
pub fn splat(centre: usize, cells: &Tensor<Atomic<u32>, 1>, misses: &[Atomic<u32>; 1]) {
    match cells.window_around::<3>([centre]) {
        Some(near) => (0..3).for_each(|i| near[i].add(1)),
        None => misses[0].add(1),
    }
}

type Tally = SharedAtomic<u32>;

/// Passed arrays before and after an allocated one, which goes by an alias.
#[kernel(threads = 32)]
pub fn weigh(thread: Thread, weights: &[u32; 4], tallies: &[[Tally; 2]; 2], out: &[Cell<u32>; 4]) {
    let (i, block) = (thread.in_block(), thread.block());
    let tally = &tallies[i / 2 % 2][i % 2];
    if i < 4 {
        tally.store(0);
    }
    block.sync();
    tally.add(weights[i % 4]);
    block.sync();
    if i < 4 {
        out[i].set(tally.load());
    }
}

#[derive(Fields)]
pub struct Csr<'a, T: Number> {
    starts: &'a [u32],
    columns: &'a [u32],
    values: &'a Tensor<T, 1>,
    scale: T,
}

impl<T: Number> Csr<'_, T> {
    fn row_times(&self, row: usize, x: &[T]) -> T {
        let entries = self.starts[row] as usize..self.starts[row + 1] as usize;
        let term = |k| self.values[[k]] * x[self.columns[k] as usize]; // <- row_times
        self.scale * entries.map(term).fold(T::ZERO, |sum, term| sum + term)
    }
}

#[broadcast(T = [i32, f32])]
pub fn sparse_map<T: Number>(Position([row]): Position<1>, matrix: &Csr<'_, T>, x: &[T]) -> T {
    matrix.row_times(row, x)
}

#[kernel]
pub fn sparse_kernel(thread: Thread, matrix: &Csr<'_, i32>, x: &[i32], y: &[Cell<i32>]) {
    thread.share_of(y.len()).for_each(|row| y[row].set(matrix.row_times(row, x)));
}

/// It pads the tiles that overhang with zeros.
#[kernel(TILE = [4, 16], T = [i32, f32], threads = [TILE, TILE])]
pub fn matmul<T: Number, const TILE: usize>(
    thread: Thread,
    at: ThreadPosition<2>,
    a: &Tensor<T, 2>,
    b: &Tensor<T, 2>,
    c: &Tensor<Cell<T>, 2>,
    tiles: &[[[SharedCell<T>; TILE]; TILE]; 2],
) {
    let ([y, x], [row, column], mut sum) = (at.in_block, at.in_grid, T::ZERO);
    for start in (0..a.shape()[1]).step_by(TILE) {
        tiles[0][y][x].set(*a.get([row, start + x]).unwrap_or(&T::ZERO));
        tiles[1][y][x].set(*b.get([start + y, column]).unwrap_or(&T::ZERO));
        thread.block().sync();
        for k in 0..TILE {
            sum = sum + tiles[0][y][k].get() * tiles[1][k][x].get();
        }
        thread.block().sync();
    }
    if let Some(cell) = c.get(at.in_grid) {
        cell.set(sum);
    }
}

/// Every access is checked, and the builder moves the checks ahead of the stores to the tile.
#[kernel(threads = [2, 8])]
pub fn transpose(
    thread: Thread,
    at: ThreadPosition<2>,
    from: &Tensor<f32, 2>,
    to: &Tensor<Cell<f32>, 2>,
    tile: &[[SharedCell<f32>; 9]; 8],
) {
    let ([top, left], [y, x]) = (at.block.map(|i| 8 * i), at.in_block);
    for j in [0, 2, 4, 6] {
        tile[y + j][x].set(from[[top + y + j, left + x]]); // <- transpose
    }
    thread.block().sync();
    for j in [0, 2, 4, 6] {
        to[[left + y + j, top + x]].set(tile[x][y + j].get());
    }
}

#[kernel(threads = [2, 3, 4])]
pub fn place(at: ThreadPosition<3>, out: &Tensor<Cell<[[usize; 3]; 2]>, 3>) {
    out[at.in_grid].set([at.block, at.in_block]);
}

/// What it reads from shared memory is an index, or must be a valid `bool`.
#[kernel(threads = 32)]
pub fn follow(
    thread: Thread,
    next: &[u32],
    out: &[Cell<u32>],
    flags: &[Cell<bool>],
    tile: &[SharedCell<u32>; 32],
    odd: &[SharedCell<bool>; 32],
) {
    let i = thread.in_block();
    tile[i].set(next[i]);
    odd[i].set(next[i] % 2 == 1);
    thread.block().sync();
    out[i].set(next[tile[31 - i].get() as usize]);
    flags[i].set(odd[31 - i].get());
}

#[broadcast]
pub fn count_calls(total: &[Atomic<u32>]) {
    total[0].add(1);
}

#[broadcast]
pub fn number(Position([row, column]): Position<2>, width: usize) -> usize {
    row * width + column
}

#[broadcast]
pub fn exchange(a: i32, b: f32, offset: i32) -> (i32, f32) {
    (b as i32 + offset, a as f32)
}
