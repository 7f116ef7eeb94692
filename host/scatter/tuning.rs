//! The constants that pick a strategy.

/// The measurements are of 2²⁶ `f32` values with `i32` indices on an H100.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The block size, in whole warps.
    pub threads: usize,
    /// The most elements of one block. It keeps a block's sum of ones exact, even in `f32`.
    pub block_elements: usize,
    /// The largest private table.
    pub table_bytes: usize,
    /// A private table has as many copies of each cell as fit in this.
    pub copies_bytes: usize,
    /// A private table must get this many elements for each slot.
    pub elements_per_slot: usize,
    /// The most blocks that a private table is split over.
    pub most_parts: usize,
    /// The tagged slots of a cache.
    pub cache_tags: usize,
    /// The size of a cache, with its untagged slots.
    pub cache_bytes: usize,
    /// Whether to merge runs of equal indices.
    pub merge: bool,
    /// How much of the target one pass covers, so that it stays in L2.
    pub window_bytes: usize,
    /// The most bytes that all passes together may read for each element.
    pub reread_bytes: usize,
    /// Parts and passes are for this many elements or more.
    pub split_from: usize,
    /// The probe's blocks. With none, parts and passes are used whatever the indices are.
    pub probe_blocks: usize,
}

impl Tuning {
    /// For a GPU.
    pub const GPU: Self = Self {
        threads: 1024,
        block_elements: 1 << 23,
        table_bytes: 192 << 10,
        copies_bytes: 128 << 10,
        elements_per_slot: 1,
        most_parts: 3,
        cache_tags: 16384,
        cache_bytes: 192 << 10,
        merge: true,
        window_bytes: 22 << 20,
        reread_bytes: 96,
        split_from: 1 << 22,
        probe_blocks: 8,
    };

    /// For the CPU, where a shuffle or a second reading costs far more than an atomic.
    pub const CPU: Self = Self {
        threads: 32,
        copies_bytes: 16 << 10,
        merge: false,
        split_from: usize::MAX,
        ..Self::GPU
    };
}
