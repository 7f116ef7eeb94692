//! The cell of each element, from an array of indices.

use super::engine::{NONE, Window};
use super::share::{Share, unrolled};
use crate::prelude::*;

pub trait Keys {
    /// What is read for an element a turn ahead, and its size.
    type Raw: Copy;
    const BYTES: usize;

    /// The number of elements.
    fn len(&self) -> usize;
    fn load<const N: usize>(&self, share: Share<N>) -> [Self::Raw; N];
    /// The keys. Those beyond the last element may be anything.
    fn resolve<const N: usize>(
        &mut self,
        share: Share<N>,
        raw: [Self::Raw; N],
        window: Window,
    ) -> [u32; N];

    fn met_bad_index(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Bounds {
    /// The largest good index. Indices are read as unsigned, which puts negative ones above it.
    pub last: u64,
    /// The elements of a row.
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
    words: &'a [K::Word],
    bounds: Bounds,
    /// The largest index so far.
    largest: K::Word,
    bad_row: bool,
}

impl<'a, K: Indexing> Indices<'a, K> {
    #[inline(always)]
    pub fn new(words: &'a [K::Word], bounds: Bounds) -> Self {
        Self { words, bounds, largest: K::Word::ZERO, bad_row: false }
    }

    #[inline(always)]
    fn rows(&self) -> usize {
        self.words.len() >> self.bounds.words_log
    }

    #[inline(always)]
    fn resolve_rows<const N: usize>(&mut self, share: Share<N>, window: Window) -> [u32; N] {
        let Bounds { last, width, words_log } = self.bounds;
        let (width, last_row) = (width.max(1) as usize, self.rows() - 1);
        let hop = (Warp::LANES / width, Warp::LANES % width);
        let (mut row, mut column) = (share.first / width, share.first % width);
        let mut keys = [NONE; N];
        unrolled::<N>(
            #[inline(always)]
            |i| {
                let at = row.min(last_row) << words_log;
                let word = |at| self.words.get(at).map_or(u64::MAX, |word: &K::Word| word.cast());
                let index = word(at) | if words_log == 0 { 0 } else { word(at + 1) << 32 };
                self.bad_row |= index > last;
                if index <= last {
                    keys[i] = window.key(index * width as u64 + column as u64);
                }
                (row, column) = (row + hop.0, column + hop.1);
                if column >= width {
                    (row, column) = (row + 1, column - width);
                }
            },
        );
        keys
    }
}

impl<K: Indexing> Keys for Indices<'_, K> {
    type Raw = K::Word;
    const BYTES: usize = size_of::<K::Word>();

    #[inline(always)]
    fn len(&self) -> usize {
        if K::ROWS { self.rows() * self.bounds.width as usize } else { self.words.len() }
    }

    #[inline(always)]
    fn load<const N: usize>(&self, share: Share<N>) -> [K::Word; N] {
        if K::ROWS { [K::Word::ZERO; N] } else { share.load(self.words) }
    }

    #[inline(always)]
    fn resolve<const N: usize>(
        &mut self,
        share: Share<N>,
        raw: [K::Word; N],
        window: Window,
    ) -> [u32; N] {
        if K::ROWS {
            return self.resolve_rows(share, window);
        }
        let mut keys = [NONE; N];
        unrolled::<N>(
            #[inline(always)]
            |i| {
                self.largest = Ord::max(self.largest, raw[i]);
                keys[i] = match Self::BYTES {
                    4 => window.short_key(raw[i].cast()),
                    _ => window.key(raw[i].cast()),
                };
            },
        );
        keys
    }

    #[inline(always)]
    fn met_bad_index(&self) -> bool {
        self.bad_row || self.largest.cast::<u64>() > self.bounds.last
    }
}
