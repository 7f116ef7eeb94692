//! The tuning constants of formulas.

use crate::tuning::Limits;
use warpwise_gpu::kernels::formula::TapeConfig;

/// The shared memory of one slot of the tape on a GPU.
const GPU_SLOT_BYTES: usize = TapeConfig::GPU.tile_bytes * TapeConfig::GPU.threads;

/// The tape's slots on a GPU: as many as leave room for four blocks on a multiprocessor, up to 24.
/// With fewer blocks there are too few warps to hide latency. Checked mode fits fewer slots,
/// because its checks take shared memory in each block. The minimum is the 3 that one operation
/// needs.
pub fn gpu_slots(limits: Limits) -> usize {
    (limits.shared / 4 / GPU_SLOT_BYTES).clamp(3, 24)
}

/// The tape's slots on the CPU: 192 KiB, within the CPU device's shared memory.
pub const CPU_SLOTS: usize = 96;
/// The blocks for each core on the CPU, so that the load balances when one core is slow.
pub const CPU_BLOCKS: usize = 16;

/// The most memory for spilled values on a GPU. More elements than fit go in several launches.
pub const GPU_SCRATCH: usize = 256 << 20;
/// The same on the CPU.
pub const CPU_SCRATCH: usize = 64 << 20;

/// Times are for 1,000 irregular terms over 10⁶ elements on an H100.
#[cfg(feature = "cuda")]
pub mod compiled {
    /// The operations in one kernel. With 700 the formula runs in 0.78 ms. With 1,400 it runs in
    /// 0.76 ms, but takes longer to compile.
    pub const PIECE: usize = 700;
    /// The values that a piece keeps in registers, four registers each in `f32`.
    pub const SLOTS: usize = 24;
    /// The threads of a block. With 128, `2*x + y` is as fast as its `#[broadcast]`.
    pub const THREADS: usize = 128;
    /// The threads that must fit a multiprocessor in `f32`: 128 registers each, so `SLOTS` fit.
    pub const RESIDENT: usize = 512;
    /// An operation of at most this many instructions is inlined. A longer one is called.
    pub const LONGEST_IN_LINE: usize = 40;
    /// The most threads that compile. Eight take 0.55 s, and one takes 2.5 s.
    pub const WORKERS: usize = 8;
    /// The most bins of a histogram that compiled code counts in shared memory: 32 KiB.
    pub const MOST_BINS: usize = 8192;
    /// The most blocks that count, for each multiprocessor. Each adds its bins to the result once.
    pub const COUNTING_BLOCKS: usize = 64;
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
