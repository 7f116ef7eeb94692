//! The sizes of a device that plans depend on.

use warpwise_gpu::__private::{CHECKS_BYTES, SCRATCH_BYTES};

/// The shared memory that any kernel may need beside its own: the collectives' scratch, and the
/// two addresses of the fault report.
const STATIC_BYTES: usize = SCRATCH_BYTES + 16;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(crate) struct Limits {
    /// Multiprocessors, or cores.
    pub processors: usize,
    /// The shared memory that is left to one block of a built-in kernel, in bytes.
    pub shared: usize,
    /// The last level of cache, in bytes.
    pub l2: usize,
    /// How many times slower `f64` arithmetic is than `f32`.
    pub f64_slowdown: usize,
}

impl Limits {
    /// What is left of `shared`, the most that a block can have, in plain or checked mode.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    pub fn left_to_kernel(shared: usize, checked: bool) -> usize {
        shared.saturating_sub(STATIC_BYTES + if checked { CHECKS_BYTES } else { 0 })
    }
}

/// A real card in one mode, for the planners' tests.
#[cfg(test)]
#[derive(Clone, Copy, Debug)]
pub(crate) struct TestCard {
    pub name: &'static str,
    pub checked: bool,
    /// The most shared memory of a block, as the driver reports it.
    pub block_shared: usize,
    pub limits: Limits,
}

#[cfg(test)]
impl TestCard {
    pub fn all() -> Vec<Self> {
        // Multiprocessors, KiB of shared memory, MiB of L2, and the slowdown of `f64`.
        let table = [
            ("T4", 40, 64, 4, 32),
            ("RTX 2070", 36, 64, 4, 32),
            ("RTX 3090", 82, 99, 6, 64),
            ("RTX 4090", 128, 99, 72, 64),
            ("A100", 108, 163, 40, 2),
            ("H100", 132, 227, 50, 2),
        ];
        let both_modes = |(name, processors, shared, l2, f64_slowdown): (_, _, usize, usize, _)| {
            [false, true].map(|checked| {
                let block_shared = shared << 10;
                let shared = Limits::left_to_kernel(block_shared, checked);
                let limits = Limits { processors, shared, l2: l2 << 20, f64_slowdown };
                Self { name, checked, block_shared, limits }
            })
        };
        table.into_iter().flat_map(both_modes).collect()
    }

    pub fn plain(name: &str) -> Self {
        Self::all().into_iter().find(|card| card.name == name && !card.checked).unwrap()
    }

    /// Whether a block with this much shared memory of its own launches. The sizes beside it are
    /// those that `ptxas -v` gives for a kernel that uses collectives and can panic.
    pub fn fits(&self, bytes: usize) -> bool {
        bytes + 5136 + if self.checked { 16_528 } else { 0 } <= self.block_shared
    }
}
