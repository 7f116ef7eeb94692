//! What the host tells a scatter's kernel: which cells to cover, and in how many passes.

use bytemuck::{Pod, Zeroable};

/// The key of an element that goes nowhere. Any other key is a cell's offset in the [`Window`].
pub const NONE: u32 = u32::MAX;

/// The cells of the target that a block covers in one pass. It skips the elements of other cells.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: u64,
    pub len: u32,
}

impl Window {
    #[inline(always)]
    pub fn key(self, cell: u64) -> u32 {
        let offset = cell.wrapping_sub(self.start);
        if offset < u64::from(self.len) { offset as u32 } else { NONE }
    }

    /// The same, for a window that ends by 2³².
    #[inline(always)]
    pub fn key32(self, cell: u32) -> u32 {
        let offset = cell.wrapping_sub(self.start as u32);
        if offset < self.len { offset } else { NONE }
    }
}

/// The cells `start..end`, of which each pass over the input covers `pass_len`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    pub start: u64,
    pub end: u64,
    pub pass_len: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Plan {
    /// The second is used if the probe's count number `tally` is above `threshold`. So the device
    /// picks the strategy, and the host does not wait for the probe.
    pub spans: [Span; 2],
    pub tally: u32,
    pub threshold: u32,
    /// A pass is cut into this many windows. A team of that many adjacent blocks reads the same
    /// elements, and each block covers one window.
    pub parts: u32,
    /// The slots of each cell in a private table: a power of two.
    pub copies: u32,
    /// Whether warps aggregate runs of equal keys.
    pub merge: u32,
    pub padding: u32,
}
