//! What the host tells a scatter's kernel: which cells to cover, and in how many passes.

use bytemuck::{Pod, Zeroable};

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
