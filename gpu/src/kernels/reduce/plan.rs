//! What the host tells a reduction's kernel.

use crate::reduce::assignment::Division;
use crate::walk::{AXES, Walk};
use bytemuck::{Pod, Zeroable};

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
    /// A group takes several tiles only if there is one split, or if `all`.
    pub division: Division,
    /// Whether all lines merge into one result.
    pub all: u32,
}
