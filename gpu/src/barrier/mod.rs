//! Where threads meet: in a warp, in a block, and across the grid.

mod block;
mod grid;
mod rake;
mod scratch;
mod slots;
mod warp;

pub use block::Block;
pub use grid::Cooperative;
pub use scratch::SCRATCH_BYTES;
pub use warp::Warp;

/// The shared memory that checked mode takes from each block on a GPU.
pub const CHECKS_BYTES: usize = 16_528;

macro_rules! meetings {
    ($($variant:ident = $name:literal,)*) => {
        /// What a waiting thread is in. Threads that meet must agree on it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u8)]
        #[allow(missing_docs)]
        pub enum Meeting {
            $($variant,)*
        }

        #[allow(missing_docs)]
        impl Meeting {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn is_warp(self) -> bool {
                self >= Self::WarpSync
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

meetings! {
    Sync = "block sync",
    SyncCount = "block sync_count",
    SyncAny = "block sync_any",
    SyncAll = "block sync_all",
    Reduce = "block reduce",
    ReduceToFirst = "block reduce_to_first",
    Scan = "block scan",
    Broadcast = "block broadcast",
    GridSync = "grid sync",
    WarpSync = "warp sync",
    WarpBallot = "warp ballot",
    WarpAny = "warp any",
    WarpAll = "warp all",
    WarpMatch = "warp match",
    WarpShuffle = "warp shuffle",
    WarpShuffleUp = "warp shuffle_up",
    WarpShuffleDown = "warp shuffle_down",
    WarpShuffleXor = "warp shuffle_xor",
    WarpReduce = "warp reduce",
    WarpScan = "warp scan",
    WarpBroadcast = "warp broadcast",
}
