//! What the host tells a scan's kernel.

use crate::walk::{AXES, Divisor, Walk};
use bytemuck::{Pod, Zeroable};

pub const THREADS: usize = 256;
/// The shared memory for one thread's run.
pub const RUN_BYTES: usize = 128;
const LONGEST_RUN: usize = 32;
/// The most lines of a tile, if a line has several tiles.
pub const MOST_CHAINED_LINES: usize = 32;

/// The bytes of shared memory that hold a `T`, and later its result `U`.
pub const fn slot_bytes<T, U>() -> usize {
    let size = if size_of::<T>() > size_of::<U>() { size_of::<T>() } else { size_of::<U>() };
    assert!(size <= RUN_BYTES, "a scan's elements and results may have at most 128 bytes");
    size.next_multiple_of(align_of::<(T, U)>())
}

/// The most elements of a run of these types: a power of two.
pub const fn longest_run<T, U>() -> usize {
    let fit = 1 << (RUN_BYTES / slot_bytes::<T, U>()).ilog2();
    if fit < LONGEST_RUN { fit } else { LONGEST_RUN }
}

/// One launch. Each pair is for the input and then the output, whose offsets count elements.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Plan {
    pub start: [i64; 2],
    /// The step along each axis of `walk`.
    pub steps: [[i64; 2]; AXES],
    /// The step from one element of a line to the next.
    pub along: [i64; 2],
    /// The elements of a line.
    pub len: u64,
    /// The walk over the lines.
    pub walk: Walk,
    /// The tiles that lie side by side, on different lines.
    pub breadth: Divisor,
    /// The tiles that follow one another along a line. They span its segments as well as its elements.
    pub depth: u32,
    /// The threads on each line of a tile, and the elements of a run, as powers of two.
    pub thread_bits: u32,
    pub run_bits: u32,
    /// Whether neighbouring threads copy neighbouring lines, rather than neighbours on one line.
    pub is_across: [u32; 2],
    /// Whether each result leaves out its own element.
    pub is_exclusive: u32,
}
