//! The cell of each element, from an array of indices.

use super::tile::Tile;
use crate::prelude::*;
use crate::scatter::slice32::Slice32;
use crate::scatter::window::{NONE, Window};
use crate::unroll::unroll;

pub trait Keys {
    /// What is prefetched for an element, one iteration ahead, and its size.
    type Raw: Copy;
    const BYTES: usize;

    /// The number of elements.
    fn len(&self) -> usize;
    fn load<const N: usize>(&self, tile: Tile<N>) -> [Self::Raw; N];
    /// The keys. Those beyond the last element may be anything.
    fn resolve<const N: usize>(
        &self,
        tile: Tile<N>,
        raw: [Self::Raw; N],
        window: Window,
    ) -> [u32; N];
}

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Bounds {
    /// The largest good index. Indices are read as unsigned, which puts negative ones above it.
    pub last: u64,
    /// The elements of a row: at most 2³¹ in a scatter.
    pub width: u64,
    /// For [`Rows`]: log₂ of the words in an index.
    pub words_log: u64,
}

/// How indices are read: `u32` or `u64` for one to each value, or [`Rows`].
pub trait Indexing: 'static {
    type Word: Integer;
    const ROWS: bool = false;
}

/// An index of one or two words for each row of values.
pub enum Rows {}

impl Indexing for u32 {
    type Word = u32;
}

impl Indexing for u64 {
    type Word = u64;
}

impl Indexing for Rows {
    type Word = u32;
    const ROWS: bool = true;
}

pub struct Indices<'a, K: Indexing> {
    pub words: &'a [K::Word],
    pub bounds: Bounds,
    /// Set to 1 on a bad index. The host then runs [`first_bad`].
    pub bad_index: &'a [Atomic<u32>],
}

impl<K: Indexing> Indices<'_, K> {
    /// Reports a bad index, given the largest that this thread has read.
    #[inline(always)]
    fn check(&self, largest: u64) {
        if let Some(flag) = self.bad_index.first().filter(|_| largest > self.bounds.last) {
            flag.store(1);
        }
    }

    #[inline(always)]
    #[allow(unused_assignments, reason = "the last unrolled step still advances")]
    fn resolve_rows<const N: usize>(&self, tile: Tile<N>, window: Window) -> [u32; N] {
        let width = (self.bounds.width as u32).max(1);
        let words_log = self.bounds.words_log as u32;
        let first_row = tile.start / width as usize;
        let words = self.words.get(first_row << words_log..).unwrap_or_default();
        let words = Slice32::new(words, 0, words.len().min(1 << 30) as u32);
        let word = |at| words.get(at).map_or(0, |word| word.cast::<u64>());

        // A lane divides once, and then steps by a warp's width in rows and columns.
        let skipped = (tile.start - first_row * width as usize) as u32 + tile.lane;
        let hop = (Warp::LANES as u32 / width, Warp::LANES as u32 % width);
        let (mut row, mut column) = (skipped / width, skipped % width);
        let mut keys = [NONE; N];
        let mut largest = 0;
        unroll!(on_gpu i < N => {
            let high = if words_log == 0 { 0 } else { word(2 * row + 1) };
            let index = word(row << words_log) | high << 32;
            let cell = index.wrapping_mul(width.into()).wrapping_add(column.into());
            keys[i] = if index <= self.bounds.last { window.key(cell) } else { NONE };
            largest = Ord::max(largest, index);
            (row, column) = (row + hop.0, column + hop.1);
            if column >= width {
                (row, column) = (row + 1, column - width);
            }
        });
        self.check(largest);
        keys
    }
}

impl<K: Indexing> Keys for Indices<'_, K> {
    type Raw = K::Word;
    const BYTES: usize = size_of::<K::Word>();

    #[inline(always)]
    fn len(&self) -> usize {
        let Bounds { width, words_log, .. } = self.bounds;
        if K::ROWS { (self.words.len() >> words_log) * width as usize } else { self.words.len() }
    }

    #[inline(always)]
    fn load<const N: usize>(&self, tile: Tile<N>) -> [K::Word; N] {
        if const { K::ROWS } { [K::Word::ZERO; N] } else { tile.load(self.words) }
    }

    #[inline(always)]
    fn resolve<const N: usize>(
        &self,
        tile: Tile<N>,
        raw: [K::Word; N],
        window: Window,
    ) -> [u32; N] {
        if const { K::ROWS } {
            return self.resolve_rows(tile, window);
        }
        let mut keys = [NONE; N];
        let mut largest = K::Word::ZERO;
        unroll!(on_gpu i < N => {
            largest = Ord::max(largest, raw[i]);
            keys[i] = match const { size_of::<K::Word>() } {
                4 => window.key32(raw[i].cast()),
                _ => window.key(raw[i].cast()),
            };
        });
        self.check(largest.cast());
        keys
    }
}

/// Lowers `first` to the position of each index above `last`.
#[broadcast(I = [u32, u64], adjacent)]
pub fn first_bad<I: Integer>(
    Position([position]): Position<1>,
    index: I,
    last: u64,
    first: &[Atomic<usize>],
) {
    if index.cast::<u64>() > last && position < first[0].load() {
        first[0].min(position);
    }
}

/// If `bad_index` is set, fails with the first index above `last`. It is one block. `_to_poison` is
/// an empty view of the array that the failure must poison.
#[kernel(I = [u32, u64], threads = 256)]
pub fn check_indices<I: Integer>(
    thread: Thread,
    bad_index: &[u32; 1],
    indices: &[I],
    is_signed: bool,
    last: u64,
    size: usize,
    _to_poison: &[Cell<u8>],
) {
    if bad_index[0] == 0 {
        return;
    }
    let mine = thread.share_of(indices.len()).find(|i| indices[*i].cast::<u64>() > last);
    let position = thread.block().reduce(mine.unwrap_or(usize::MAX), Ord::min);
    let Some(index) = indices.get(position).filter(|_| thread.in_block() == 0) else { return };
    let (index, spare_bits) = (index.cast::<u64>(), 64 - 8 * size_of::<I>());
    let signed = ((index << spare_bits) as i64) >> spare_bits;
    assert!(!is_signed, "index {signed} at position {position} is out of range for size {size}");
    panic!("index {index} at position {position} is out of range for size {size}");
}
