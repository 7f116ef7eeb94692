//! The cell of each element of a histogram.

use super::keys::Keys;
use super::tile::Tile;
use crate::prelude::*;
use crate::scatter::binning::{Binning, Ruler};
use crate::scatter::window::{NONE, Window};
use crate::unroll::unroll;

pub struct Bins<'a, T: Number> {
    samples: &'a [T],
    binning: Binning<'a, T>,
}

impl<'a, T: Number> Bins<'a, T> {
    #[inline(always)]
    pub fn new(samples: &'a [T], ruler: Ruler, edges: &'a [T::Edge]) -> Self {
        Self { samples, binning: Binning { ruler, edges } }
    }
}

impl<T: Number> Keys for Bins<'_, T> {
    type Raw = T;
    // A wide integer takes more registers on its way to a bin than a float of its size.
    const BYTES: usize =
        if T::CLASS.is_float() || size_of::<T>() < 4 { size_of::<T::Edge>() } else { 8 };

    #[inline(always)]
    fn len(&self) -> usize {
        self.samples.len()
    }

    #[inline(always)]
    fn load<const N: usize>(&self, tile: Tile<N>) -> [T; N] {
        tile.load(self.samples)
    }

    #[inline(always)]
    fn resolve<const N: usize>(&self, _: Tile<N>, raw: [T; N], window: Window) -> [u32; N] {
        let mut keys = [NONE; N];
        unroll!(on_gpu i < N => keys[i] = self.binning.key(raw[i], window));
        keys
    }
}

/// The cell of each point in a table of bins, or the cell after the last if it is in none.
#[kernel(T = Float)]
pub fn cell_of_point<T: Float>(
    thread: Thread,
    rulers: [Ruler; 2],
    row_edges: &[T::Edge],
    column_edges: &[T::Edge],
    x: &[T],
    y: &[T],
    cells: &[Cell<u32>],
) {
    let (i, window) = (thread.index(), Window { start: 0, len: NONE });
    let Some(((x, y), cell)) = x.get(i).zip(y.get(i)).zip(cells.get(i)) else { return };
    let row = Binning { ruler: rulers[0], edges: row_edges }.key(*x, window);
    let column = Binning { ruler: rulers[1], edges: column_edges }.key(*y, window);
    let (rows, columns) = (row_edges.len() as u32, column_edges.len() as u32);
    cell.set(if row == NONE || column == NONE { rows * columns } else { row * columns + column });
}
