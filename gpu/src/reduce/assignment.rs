//! Which lines each block and thread of a reduction works on.

use crate::Thread;
use crate::arch::no_hoist;
use crate::walk::Divisor;
use bytemuck::{Pod, Zeroable};

/// The size of a block.
pub const THREADS: usize = 256;

/// How a launch's blocks and threads divide its lines.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Division {
    /// See `Assignment::along_mask`.
    pub along_mask: u32,
    /// The grid is `groups` × `splits` blocks. A group takes a tile of lines at a time, and its
    /// `splits` blocks divide each of them.
    pub groups: Divisor,
    pub splits: u32,
}

impl Division {
    /// Computed again at each use, which is cheaper than the registers to keep it.
    #[inline(always)]
    pub fn assignment(&self, thread: Thread) -> Assignment {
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
