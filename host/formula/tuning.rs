//! The constants of formulas.

use crate::tuning::Limits;
use warpwise_gpu::kernels::formula::Build;

/// The shared memory of one slot of the tape on a GPU.
const GPU_SLOT_BYTES: usize = Build::GPU.run_bytes * Build::GPU.threads;

/// The tape's slots on a GPU: as many as leave room for four blocks on a multiprocessor, up to 24.
/// With fewer blocks, too few warps hide one another's waits. Checked mode fits fewer, as each
/// block has its own checks. An operation needs 3 slots.
pub fn gpu_slots(limits: Limits) -> usize {
    (limits.shared / 4 / GPU_SLOT_BYTES).clamp(3, 24)
}

/// The tape's slots on the CPU: 192 KiB, within the CPU device's shared memory.
pub const CPU_SLOTS: usize = 96;
/// The blocks for each core on the CPU, so that a slow core holds up little.
pub const CPU_BLOCKS: usize = 16;

/// The most memory for spilled values on a GPU. More elements than fit go in several launches.
pub const GPU_SCRATCH: usize = 256 << 20;
/// The same on the CPU.
pub const CPU_SCRATCH: usize = 64 << 20;

/// Times are for 1,000 irregular terms over 10⁶ elements on an H100.
#[cfg(feature = "cuda")]
pub mod compiled {
    /// The operations in a piece. 700 runs in 0.78 ms, and 1,400 in 0.76 ms but compiles slower.
    pub const PIECE: usize = 700;
    /// The values that a piece keeps in registers, four registers each in `f32`.
    pub const SLOTS: usize = 24;
    /// The threads of a block. With 128, `2*x + y` is level with its `#[broadcast]`.
    pub const THREADS: usize = 128;
    /// The threads that must fit a multiprocessor in `f32`: 128 registers each, so `SLOTS` fit.
    pub const RESIDENT: usize = 512;
    /// The most instructions that are copied to each use of an operation, and not called.
    pub const LONGEST_IN_LINE: usize = 40;
    /// The most threads that compile. 8 take 0.55 s, where one at a time takes 2.5 s.
    pub const WORKERS: usize = 8;
    /// The most elements on which the tape and the compiled code are timed against each other.
    pub const TRIAL: u32 = 1 << 22;
}

#[cfg(test)]
mod tests {
    use super::{GPU_SLOT_BYTES, gpu_slots};
    use crate::tuning::TestCard;

    #[test]
    fn the_tape_fits_each_card_and_leaves_room_for_four_blocks() {
        for card in TestCard::all() {
            assert!(card.fits(4 * gpu_slots(card.limits) * GPU_SLOT_BYTES), "{card:?}");
        }
        let slots = |name| gpu_slots(TestCard::plain(name).limits);
        assert_eq!(["RTX 2070", "RTX 3090", "A100", "H100"].map(slots), [7, 11, 19, 24]);
    }
}
