//! What the host tells a reduction's kernel, and the work that it gives each thread.

use crate::Thread;
use crate::arch::no_hoist;
use crate::walk::{AXES, Divisor, Walk};
use bytemuck::{Pod, Zeroable};

/// The size of a block.
pub const THREADS: usize = 256;
/// The lines that a vector spans in the `across` kernels.
pub const VECTOR_LINES: usize = 4;
/// The loads that a thread issues before it uses the first.
pub const LOADS_IN_FLIGHT: usize = 8;

/// The elements of a vector in the `along` kernels: 16 bytes of them, but at most 8.
pub const fn vector_len(element_bytes: usize) -> usize {
    if element_bytes == 1 { 8 } else { 16 / element_bytes }
}

/// An offset in the two spaces that a reduction moves through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    /// In the input's memory, in elements.
    pub input: i64,
    /// In the output, or when all is reduced, in the input's row-major order.
    pub index: i64,
}

impl Step {
    #[inline(always)]
    pub fn plus(self, count: i64, step: Self) -> Self {
        Self { input: self.input + count * step.input, index: self.index + count * step.index }
    }
}

/// One launch. In the `across` kernels, the lines of a vector count here as one.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Plan {
    pub start: Step,
    /// The step along each axis of `walk`.
    pub steps: [Step; AXES],
    /// The walk over the lines.
    pub walk: Walk,
    /// Whether a line's elements are adjacent, and worth reading as vectors.
    pub vectors: u32,
    /// The step from one element of a line to the next.
    pub along: Step,
    /// The elements of a line.
    pub len: u64,
    /// The consecutive elements of a line that each block takes. If it is 0, the blocks interleave.
    pub chunk: u64,
    /// In the `across` kernels, the index step from one line of a vector to the next.
    pub line_index: i64,
    /// See `Assignment::along_mask`.
    pub along_mask: u32,
    /// The grid is `groups` × `splits` blocks. A group takes a tile of lines at a time, and its
    /// `splits` blocks divide each of them. It takes several tiles only if `splits` is 1, or if
    /// `all`.
    pub groups: Divisor,
    pub splits: u32,
    /// Whether all lines merge into one result.
    pub all: u32,
}

impl Plan {
    /// Computed again at each use, which is cheaper than the registers to keep it.
    #[inline(always)]
    pub(super) fn assignment(&self, thread: Thread) -> Assignment {
        let (split, group) = self.groups.divide(no_hoist(thread.block().index() as u32));
        Assignment { along_mask: no_hoist(self.along_mask), group, split, splits: self.splits }
    }
}

/// A block's place in the grid, and how its threads are laid over a tile of lines.
#[derive(Clone, Copy)]
pub struct Assignment {
    /// The bits of a thread's index in its block that count along its line. The rest pick the line.
    pub along_mask: u32,
    pub group: u32,
    /// This block's number among the `splits` of its group.
    pub split: u32,
    pub splits: u32,
}

impl Assignment {
    /// The thread's line in the tile.
    #[inline(always)]
    pub fn line(self, thread: Thread) -> u32 {
        bit_field(thread.in_block() as u32, !self.along_mask)
    }

    /// The thread's number among those of this block on its line.
    #[inline(always)]
    pub fn offset(self, thread: Thread) -> u32 {
        bit_field(thread.in_block() as u32, self.along_mask)
    }

    #[inline(always)]
    pub fn threads_per_line(self) -> u32 {
        1 << self.along_mask.count_ones()
    }

    #[inline(always)]
    pub fn tile_lines(self) -> u32 {
        THREADS as u32 >> self.along_mask.count_ones()
    }
}

#[inline(always)]
fn bit_field(word: u32, mask: u32) -> u32 {
    (word & mask) >> (mask.trailing_zeros() % 32)
}
