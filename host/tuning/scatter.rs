//! The constants that pick a scatter's strategy.

/// The measurements are of 2²⁶ `f32` values with `i32` indices on an H100.
#[derive(Clone, Copy, Debug)]
pub struct ScatterTuning {
    /// The block size, in whole warps.
    pub threads: usize,
    /// The most elements that one block takes. It keeps a block's sum of ones exact, even in `f32`.
    pub block_elements: usize,
    /// The largest private table.
    pub table_bytes: usize,
    /// A private table has as many copies of each cell as fit in this.
    pub copies_bytes: usize,
    /// A private table is used only if its block has this many elements for each slot.
    pub elements_per_slot: usize,
    /// The most blocks that a private table is split over.
    pub most_parts: usize,
    /// The tagged slots of a cache.
    pub cache_tags: usize,
    /// The size of a cache, with its untagged slots.
    pub cache_bytes: usize,
    /// Whether warps aggregate runs of equal indices.
    pub merge: bool,
    /// How much of the target one pass covers, so that it stays in L2.
    pub window_bytes: usize,
    /// The most bytes that all passes together may read for each element.
    pub reread_bytes: usize,
    /// From this many elements for each cell, each pass is a launch of its own, so that all blocks
    /// work on the same window.
    pub launches_from: usize,
    /// The fewest elements for which parts or several passes are used.
    pub split_from: usize,
    /// The probe's blocks. With none, parts and passes are used whatever the indices are.
    pub probe_blocks: usize,
}

impl ScatterTuning {
    /// For an H100.
    pub const GPU: Self = Self {
        threads: 1024,
        block_elements: 1 << 23,
        // 65,536 cells take 0.31 ms in two parts, 0.39 in three, and 0.93 with a cache.
        table_bytes: 192 << 10,
        most_parts: 3,
        // 4,096 cells take 0.206 ms with 16 KB, 0.201 with 64, and 0.196 with 128.
        copies_bytes: 128 << 10,
        elements_per_slot: 1,
        // 2²⁰ cells take 0.832 ms with 16,384 tags, and 0.823 with 8,192.
        cache_tags: 8192,
        // 2²⁰ cells take 0.838 ms with 128 KB, 0.832 with 192; 219 slows sorted input by 7%.
        cache_bytes: 192 << 10,
        // Sorted input takes 0.21 ms with it, and 0.94 without.
        merge: true,
        // 2²⁴ cells take 1.22 ms in four passes, 1.14 in three, 1.75 in two, and 3.15 in one.
        window_bytes: 22 << 20,
        // Reading 8 bytes takes 0.18 ms, so 96 take 2.2. That leaves 0.9 for the atomics before
        // a single pass, at 3.15, is faster.
        reread_bytes: 96,
        // Three passes take 1.14 ms in three launches and 1.56 in one; an idle launch takes 0.004.
        launches_from: 4,
        // The probe takes about 0.012 ms, a quarter of the atomics of this many elements.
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
