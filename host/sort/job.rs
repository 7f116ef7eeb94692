//! The launches of a sort.

use crate::elementwise::flat;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Error, Grid, Integer, Launch, Result, Scalar, UnsafeLaunch, View};
use warpwise_gpu::__private::{Divisor, Listed, with_word};
use warpwise_gpu::kernels::sort::{
    DIGITS, MERGE_SLOTS, MERGE_THREADS, Order, Pass, Rows, count_digits, merge_sort, move_keys,
    move_keys_and_indices, tile_len,
};

/// The longest row whose positions a sort can give. They travel with the keys in 32 bits.
const LONGEST_WITH_POSITIONS: usize = 1 << 32;
/// The blocks on each multiprocessor that count the digits.
const COUNTING_BLOCKS: usize = 8;

/// What a sort gives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Keys,
    /// Where each key was in its row.
    Positions,
    /// The keys, and where each was in the whole array.
    Both,
}

/// The sorted keys and their positions. One that is not wanted is empty.
pub(super) type Sorted<T> = (Array<T>, Array<usize>);

/// A word that the sorts have kernels for.
trait Word:
    Integer
    + Listed<merge_sort, 0>
    + Listed<count_digits, 0>
    + Listed<move_keys, 0>
    + Listed<move_keys_and_indices, 0>
{
}

impl Word for u32 {}
impl Word for u64 {}

pub(super) fn sort<T: Scalar>(
    keys: &ArrayBase<T, impl Storage>,
    is_descending: bool,
    wanted: Wanted,
) -> Result<Sorted<T>> {
    let shape = keys.shape();
    let len =
        *shape.last().ok_or_else(|| Error::Shape("shape [] has no axis to sort along".into()))?;
    if wanted != Wanted::Keys && len > LONGEST_WITH_POSITIONS {
        return Err(Error::Shape(format!(
            "a sort that keeps track of positions takes rows of up to {LONGEST_WITH_POSITIONS} keys, and \
             shape {shape:?} has longer ones"
        )));
    }
    let position_step = if wanted == Wanted::Both { len as u64 } else { 0 };
    let rows = Rows { order: Order::of::<T>(is_descending), len: len as u64, position_step };
    let job = Job { rows, bytes: size_of::<T>(), shape, wanted };
    if const { size_of::<T>() >= 4 } {
        return with_word!(const { size_of::<T>() }, W in [4: u32, _: u64] => {
            job.run::<W>(flat(keys)?.retyped()).map(|(keys, positions)| (keys.retyped(), positions))
        });
    }
    // Narrow keys travel in 32 bits, and a float's sign extends as an integer's does.
    if const { T::CLASS.is_float() } {
        let bits: View<i16> = keys.retyped();
        let (keys, positions) = job.run::<u32>(bits.cast::<u32>()?.retyped())?;
        return Ok((keys.cast::<u16>()?.retyped(), positions));
    }
    let (keys, positions) = job.run::<u32>(keys.cast::<u32>()?.retyped())?;
    Ok((keys.cast()?, positions))
}

struct Job<'a> {
    rows: Rows,
    /// The bytes of a rank that can differ.
    bytes: usize,
    shape: &'a [usize],
    wanted: Wanted,
}

impl Job<'_> {
    /// `keys` is contiguous.
    fn run<W: Word>(&self, keys: View<W>) -> Result<Sorted<W>> {
        let len = self.rows.len as usize;
        if len > MERGE_SLOTS && !keys.is_empty() {
            return self.radix_sort(keys);
        }
        let (mut sorted, mut positions) = self.results(&keys)?;
        if !keys.is_empty() {
            let blocks = (keys.len() / len).div_ceil(MERGE_SLOTS / len.next_power_of_two());
            let arguments = (self.rows, keys, &mut sorted, &mut positions);
            Launch::<(W,)>::launch(merge_sort, Grid::blocks(blocks, MERGE_THREADS), arguments)?;
        }
        Ok((sorted, positions))
    }

    fn shape_if(&self, is_wanted: bool) -> &[usize] {
        if is_wanted { self.shape } else { &[0] }
    }

    fn results<W: Word>(&self, keys: &View<W>) -> Result<Sorted<W>> {
        Ok((
            keys.device().unfilled(self.shape_if(self.wanted != Wanted::Positions))?,
            keys.device().unfilled(self.shape_if(self.wanted != Wanted::Keys))?,
        ))
    }

    fn count_digits<W: Word>(&self, keys: &View<W>) -> Result<Array<u64>> {
        let (device, len) = (keys.device(), self.rows.len as usize);
        let even_share = keys.len().div_ceil(device.limits().processors * COUNTING_BLOCKS);
        let share = even_share.next_multiple_of(tile_len::<W>()).min(1 << 30);
        let (rows, blocks) = (keys.len() / len, len.div_ceil(share));
        let mut counts = device.zeros([rows, size_of::<W>(), DIGITS])?;
        let arguments = (self.rows, Divisor::new(blocks as u32), share as u32, keys, &mut counts);
        Launch::<(W,)>::launch(count_digits, Grid::blocks(rows * blocks, DIGITS), arguments)?;
        Ok(counts)
    }

    fn radix_sort<W: Word>(&self, mut keys: View<W>) -> Result<Sorted<W>> {
        let (device, len) = (&keys.device().clone(), self.rows.len as usize);
        let (counts, tiles) = (self.count_digits(&keys)?, len.div_ceil(tile_len::<W>()));
        let blocks = keys.len() / len * tiles;
        let mut scratch = device.zeros::<u64>([1 + blocks, DIGITS])?;
        let mut old_indices = device.unfilled::<u32>(&[0])?;
        let mut byte = 0;
        loop {
            let is_last = byte + 1 == self.bytes;
            let (mut sorted, mut positions) = match is_last {
                true => self.results(&keys)?,
                false => (device.unfilled(self.shape)?, device.unfilled(&[0])?),
            };
            let mut indices =
                device.unfilled(self.shape_if(!is_last && self.wanted != Wanted::Keys))?;
            let pass =
                Pass { rows: self.rows, tiles: Divisor::new(tiles as u32), byte: byte as u32 };
            let grid = Grid::blocks(blocks, DIGITS);
            let arguments = (
                pass,
                &keys,
                &old_indices,
                &counts,
                &mut scratch,
                &mut sorted,
                &mut indices,
                &mut positions,
            );
            // SAFETY: there is a block for each tile, and each array is empty or has the shape of the keys.
            unsafe {
                match self.wanted {
                    Wanted::Keys => UnsafeLaunch::<(W,)>::launch(move_keys, grid, arguments),
                    _ => UnsafeLaunch::<(W,)>::launch(move_keys_and_indices, grid, arguments),
                }
            }?;
            if is_last {
                return Ok((sorted, positions));
            }
            (keys, old_indices, byte) = (sorted.retyped(), indices, byte + 1);
        }
    }
}
