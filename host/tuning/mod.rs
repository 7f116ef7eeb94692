//! The constants that plans use, as data. The figures are for `f32` on an H100.

mod limits;
mod scatter;

pub(crate) use limits::Limits;
#[cfg(test)]
pub(crate) use limits::TestCard;
pub use scatter::ScatterTuning;

/// The sizes that broadcasts and reductions are planned with.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Broadcasts of fewer elements give each thread one, which keeps more of the GPU busy.
    pub wide_from: usize,
    /// For transposed inputs: a patch's size in threads, then a tile's size in patches. Each is
    /// given along the output's rows, then across them.
    pub tile: [usize; 4],
    /// How far apart a thread's two groups are, in threads, where the rows allow it.
    pub group_gap: usize,
    /// The most elements that a thread of a gather takes one after another, in a region of one axis
    /// and of several. Each is at least 2. A large region doubles the second.
    pub gather_lanes: [usize; 2],
    /// The blocks that a reduction aims for on each multiprocessor: with vectors along lines,
    /// and across them.
    pub reduce_blocks: [usize; 2],
    /// The lines that a block takes when they lie side by side.
    pub reduce_width: usize,
    /// The loads that each thread should have along a line, if the line is long enough.
    pub reduce_loads: usize,
    /// A long line is split into up to this many waves of blocks, so that faster multiprocessors
    /// take more of it.
    pub reduce_waves: usize,
    /// Whether sums and means convert narrower floats to `f64` with integer instructions, which
    /// relieves the `f64` units. The bits of the result are the same either way.
    pub widen_with_integers: bool,
    /// The most memory for one block of a formula's results, on their way to a sum or another sink.
    pub formula_block_bytes: usize,
    /// For scatters and histograms.
    pub scatter: ScatterTuning,
}

impl Tuning {
    /// For an H100.
    pub const GPU: Self = Self {
        // From this size, threads of 8 elements each are enough to fill the GPU.
        wide_from: 1 << 21,
        // The best of 11 shapes for `x + yᵀ`; the worst was 8% slower.
        tile: [8, 4, 2, 8],
        // 1% faster for `x*col+row` than groups half an array apart.
        group_gap: 256,
        // A hash table filled 4% faster with 2 than with 8. With several axes, a thread takes longer
        // to find its place, and more elements share that work.
        gather_lanes: [2, 8],
        // Exactly what is resident: a part-filled second wave cost 16%.
        reduce_blocks: [4, 2],
        // 32 was up to 3% slower for columns of odd length, and 256 was 2% slower for even.
        reduce_width: 64,
        // Rows of 16,384 were 1% slower at 16.
        reduce_loads: 32,
        // For 2²⁸ values, 4 was 1% to 3% slower, and 32 made no difference.
        reduce_waves: 16,
        widen_with_integers: false,
        // Writing and reading this much takes 0.1 ms, which hides the overhead of a block's launches.
        formula_block_bytes: 128 << 20,
        scatter: ScatterTuning::GPU,
    };

    /// For a GPU with these limits.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub(crate) fn for_gpu(limits: Limits) -> Self {
        let mut tuning = Self::GPU;
        // With 2 `f64` units to a multiprocessor, converting and adding an `f32` takes longer than
        // loading it.
        tuning.widen_with_integers = limits.f64_slowdown >= 16;
        // The same share of L2 as is best on an H100: 22 of its 50 MiB.
        tuning.scatter.window_bytes = (limits.l2 * 22 / 50).max(1 << 20);
        tuning
    }

    /// The most elements that a thread of a gather takes, in a region of `rank` axes and `len` elements.
    pub(crate) fn gather_lanes(&self, rank: usize, len: usize) -> usize {
        match rank {
            ..=1 => self.gather_lanes[0],
            // Twice as many made a 512³ stencil 4% faster, and this size still fills the GPU with them.
            _ if len / 8 >= self.wide_from => 2 * self.gather_lanes[1],
            _ => self.gather_lanes[1],
        }
    }

    /// For the CPU, where a thread costs far more than an element.
    pub const CPU: Self = Self {
        wide_from: 256,
        gather_lanes: [8, 8],
        reduce_blocks: [2, 2],
        reduce_loads: 256,
        scatter: ScatterTuning::CPU,
        ..Self::GPU
    };
}

#[cfg(test)]
mod tests {
    use super::Tuning;
    use crate::tuning::TestCard;

    #[test]
    fn each_card_gets_its_own_window_and_way_to_widen() {
        for TestCard { name, limits, .. } in TestCard::all() {
            let tuning = Tuning::for_gpu(limits);
            assert_eq!(tuning.widen_with_integers, !matches!(name, "A100" | "H100"), "{name}");
            assert!(
                (limits.l2 / 3..limits.l2 / 2).contains(&tuning.scatter.window_bytes),
                "{name}"
            );
        }
        let h100 = Tuning::for_gpu(TestCard::plain("H100").limits);
        assert_eq!(format!("{h100:?}"), format!("{:?}", Tuning::GPU));
    }
}
