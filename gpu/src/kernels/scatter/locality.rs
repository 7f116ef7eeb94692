//! Sampling the indices of a scatter, to estimate their locality.
//!
//! Several passes over the input pay only if the atomics of one pass would miss in L2. The probe
//! counts two signs that they would not: samples in the same sector as their neighbour, and samples
//! whose sector is already in a direct-mapped table of those that the block has seen. The scatter's
//! kernel reads the counts, and picks one of its plan's two spans.

use crate::prelude::*;
use crate::scatter::table::block_stride;
use crate::unroll::unroll;

/// The cells that the probe takes to share a sector of memory.
pub const SECTOR_CELLS: usize = 8;
/// The indices that each thread of the probe reads.
pub const PROBE_DEPTH: usize = 16;

/// What the probe counts.
pub mod tally {
    /// Samples in the same sector as the element before them.
    pub const ADJACENT: u32 = 0;
    /// Samples in a sector that the block has seen.
    pub const REPEATED: u32 = 1;
}

/// Samples the indices, and adds to the [`tally`] counts. Each block takes a region of its own,
/// in runs of a warp's width that are `gap` apart. The length of `seen` is a power of two.
#[kernel(I = [u32, u64], max_threads = 1024)]
pub fn probe<I: Integer>(
    thread: Thread,
    indices: &[I],
    gap: usize,
    seen: &[SharedAtomic<u32>],
    tallies: &[Atomic<u32>],
) {
    let block = thread.block();
    let warp = thread.warp();
    let region = indices.len() / block.count() * block.index();
    let mut sectors = [0; PROBE_DEPTH];
    unroll!(on_gpu i < PROBE_DEPTH => {
        let at = region + (warp.index() * PROBE_DEPTH + i) * gap + thread.lane();
        sectors[i] = (indices[at.min(indices.len() - 1)].cast::<usize>() / SECTOR_CELLS) as u32;
    });
    block_stride(thread, seen.len() as u32, |slot| seen[slot as usize].store(u32::MAX));
    block.sync();
    let mut counts = [0_u32; 2];
    unroll!(on_gpu i < PROBE_DEPTH => {
        let sector = sectors[i];
        let before = warp.shuffle_up(sector, 1);
        let slot = hash(sector) as usize & (seen.len() - 1);
        counts[tally::ADJACENT as usize] += u32::from(thread.lane() > 0 && sector == before);
        counts[tally::REPEATED as usize] += u32::from(seen[slot].swap(sector) == sector);
    });
    let counts = block.reduce(counts, |a, b| [a[0] + b[0], a[1] + b[1]]);
    if thread.in_block() == 0 {
        tallies[0].add(counts[0]);
        tallies[1].add(counts[1]);
    }
}

/// 16 well-mixed bits.
#[inline(always)]
fn hash(x: u32) -> u32 {
    let x = x.wrapping_mul(0x9e37_79b1);
    (x ^ x >> 15).wrapping_mul(0x85eb_ca6b) >> 16
}
