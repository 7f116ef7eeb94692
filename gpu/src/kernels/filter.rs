//! Keeping the elements that a mask picks, in order.
//!
//! [`pack`] turns the mask into bits, and counts those of each *chunk*. The host scans the counts, which
//! gives it the size of the result and each chunk's place there. Then [`compact`] gives each chunk a warp.

use crate::packed::Vector;
use crate::prelude::*;
use crate::unroll::unroll;

/// The elements of a chunk: a word of 32 bits for each lane.
pub const CHUNK: usize = 32 * Warp::LANES;
/// The loads that a thread issues before it uses the first.
const BATCH: usize = 8;

/// A thread for each of `words`, which are whole chunks.
#[kernel(threads = 256)]
pub fn pack(thread: Thread, mask: &[u8], words: &[Cell<u32>], counts: &[Cell<u32>]) {
    let (first, mut word) = (32 * thread.index(), 0);
    if Vector::<u8, 32>::fits(mask, first) {
        // SAFETY: it fits, and so does a vector of the same size and alignment.
        let fours = unsafe { Vector::<u32, 8>::read(mask.as_ptr().add(first).cast()) };
        // The product brings the low bits of four bytes together in the top byte.
        unroll!(i < 8 => word |= (fours.get(i) & 0x0101_0101).wrapping_mul(0x0102_0408) >> 24 << (4 * i));
    } else {
        for (i, flag) in mask.iter().skip(first).take(32).enumerate() {
            word |= u32::from(flag & 1) << i;
        }
    }
    let count = thread.warp().reduce(word.count_ones(), |a, b| a + b);
    if let Some((cell, total)) = words.get(thread.index()).zip(counts.get(thread.index() / 32)) {
        cell.set(word);
        if thread.lane() == 0 {
            total.set(count);
        }
    }
}

/// `ends` is the inclusive scan of the counts. With an empty `source`, it keeps the positions instead.
#[kernel(W = [u8, u16, u32, u64], threads = 256)]
pub fn compact<W: Integer>(
    thread: Thread,
    words: &[u32],
    ends: &[u64],
    source: &[W],
    kept: &[Cell<W>],
) {
    let (chunk, lane) = (thread.index() / 32, thread.lane());
    let Some(words) = words.as_chunks::<32>().0.get(chunk) else { return };
    let mut next = ends.get(chunk.wrapping_sub(1)).map_or(0, |end| *end as usize);
    let (mut position, own_bit) = (chunk * CHUNK + lane, 1_u32 << lane);
    for words in words.as_chunks::<BATCH>().0 {
        let mut batch = [W::ZERO; BATCH];
        unroll!(on_gpu i < BATCH => {
            batch[i] = position.cast();
            if let Some(element) = source.get(position).filter(|_| words[i] & own_bit != 0) {
                batch[i] = *element;
            }
            position += 32;
        });
        unroll!(on_gpu i < BATCH => {
            let to = next + (words[i] & (own_bit - 1)).count_ones() as usize;
            if let Some(cell) = kept.get(to).filter(|_| words[i] & own_bit != 0) {
                cell.set(batch[i]);
            }
            next += words[i].count_ones() as usize;
        });
    }
}
