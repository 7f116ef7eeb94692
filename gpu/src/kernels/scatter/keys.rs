//! The cell of each element, from an array of indices.

use super::engine::{NONE, Window};
use super::share::{Share, unrolled};
use super::short::Short;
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
        &self,
        share: Share<N>,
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
    /// Set on a bad index. The host then looks for the first.
    pub alarm: &'a [Cell<u32>],
}

impl<K: Indexing> Indices<'_, K> {
    #[inline(always)]
    fn check(&self, largest: u64) {
        if let Some(alarm) = self.alarm.first().filter(|_| largest > self.bounds.last) {
            alarm.set(1);
        }
    }

    #[inline(always)]
    fn resolve_rows<const N: usize>(&self, share: Share<N>, window: Window) -> [u32; N] {
        let (width, words_log) = ((self.bounds.width as u32).max(1), self.bounds.words_log as u32);
        let first_row = share.start / width as usize;
        let words = self.words.get(first_row << words_log..).unwrap_or_default();
        let words = Short::new(words, 0, words.len().min(1 << 30) as u32);
        let word = |at| words.get(at).map_or(0, |word| word.cast::<u64>());

        let skipped = (share.start - first_row * width as usize) as u32 + share.lane;
        let hop = (Warp::LANES as u32 / width, Warp::LANES as u32 % width);
        let (mut row, mut column) = (skipped / width, skipped % width);
        let (mut keys, mut largest) = ([NONE; N], 0);
        unrolled::<N>(
            #[inline(always)]
            |i| {
                let high = if words_log == 0 { 0 } else { word(2 * row + 1) };
                let index = word(row << words_log) | high << 32;
                let cell = index.wrapping_mul(width.into()).wrapping_add(column.into());
                keys[i] = if index <= self.bounds.last { window.key(cell) } else { NONE };
                largest = Ord::max(largest, index);
                (row, column) = (row + hop.0, column + hop.1);
                if column >= width {
                    (row, column) = (row + 1, column - width);
                }
            },
        );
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
    fn load<const N: usize>(&self, share: Share<N>) -> [K::Word; N] {
        if K::ROWS { [K::Word::ZERO; N] } else { share.load(self.words) }
    }

    #[inline(always)]
    fn resolve<const N: usize>(
        &self,
        share: Share<N>,
        raw: [K::Word; N],
        window: Window,
    ) -> [u32; N] {
        if K::ROWS {
            return self.resolve_rows(share, window);
        }
        let (mut keys, mut largest) = ([NONE; N], K::Word::ZERO);
        unrolled::<N>(
            #[inline(always)]
            |i| {
                largest = Ord::max(largest, raw[i]);
                keys[i] = match size_of::<K::Word>() {
                    4 => window.short_key(raw[i].cast()),
                    _ => window.key(raw[i].cast()),
                };
            },
        );
        self.check(largest.cast());
        keys
    }
}
