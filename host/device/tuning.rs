//! The constants that plans use, as data.

/// Sizes are for 4-byte elements on an H100.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Broadcasts of fewer elements take one to a thread, which keeps more of the chip busy.
    pub wide_from: usize,
    /// A broadcast's block size, or 0 for the one with the best occupancy.
    pub broadcast_threads: usize,
    /// For transposed inputs: the threads of a patch along the output, then across it; and the
    /// patches of a tile along it, then across it.
    pub tile: [usize; 4],
    /// The threads of a patch along an output that is not aligned.
    pub scalar_patch: usize,
    /// How far apart a thread's two groups are, in threads, where the rows allow it.
    pub group_gap: usize,
    /// The blocks that a reduction aims for on each multiprocessor.
    pub reduce_blocks: usize,
    /// The lines that a block takes when they lie side by side.
    pub reduce_width: usize,
    /// The loads that each thread should have along a line, if the line is long enough.
    pub reduce_loads: usize,
}

impl Tuning {
    /// For a GPU.
    pub const GPU: Self = Self {
        wide_from: 1 << 21,
        broadcast_threads: 0,
        tile: [8, 4, 2, 8],
        scalar_patch: 16,
        group_gap: 256,
        reduce_blocks: 16,
        reduce_width: 32,
        reduce_loads: 16,
    };

    /// For the CPU, where a thread costs far more than an element.
    pub const CPU: Self = Self { wide_from: 256, reduce_blocks: 2, reduce_loads: 256, ..Self::GPU };
}
