//! A [`Group`] of the ranks of an MPI program, whose sums have the same bits on any number of ranks.
//!
//! ```no_run
//! use warpwise_mpi::mpi::traits::Communicator;
//!
//! let universe = warpwise_mpi::mpi::initialize().expect("MPI was not started before");
//! let group = warpwise_mpi::group(&universe.world())?;
//! let share = group.device().random_uniform::<f64>(universe.world().rank() as u64, [1000])?;
//! println!("{}", group.sum([&share])?);
//! # Ok::<(), warpwise::Error>(())
//! ```
//!
//! Data goes through host memory, so any MPI library serves, whether or not it is CUDA-aware.

pub use mpi;

use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};
use warpwise::__private::{Combine, Ranks};
use warpwise::merge::Group;
use warpwise::{Device, Result};

/// The most words in one reduction. MPI counts in 32 bits, and each piece is copied.
const PIECE: usize = 1 << 20;

/// The group of the communicator's ranks. Every rank must call this, and drop the group before MPI is finalised.
///
/// It opens the [group's device](Group::device). The communicator's ranks on a node take the GPUs that they see in
/// turn, so each has its own if there are enough. A rank that sees none takes the CPU device. A GPU that cannot be
/// opened is an error on every rank.
pub fn group(communicator: &impl Communicator) -> Result<Group> {
    let on_node = communicator.split_shared(communicator.rank()).rank() as usize;
    let device = on_node.checked_rem(Device::gpu_count()).map_or_else(Device::auto, Device::gpu);
    group_on(communicator, device)
}

/// As [`group`], with a device of your choice, such as `Device::gpu(1)` or another group's. If `device` is an error on
/// one rank, this is an error on all.
pub fn group_on(communicator: &impl Communicator, device: Result<Device>) -> Result<Group> {
    // With a communicator of its own, the group's messages cannot meet the application's.
    Group::__across(Mpi(communicator.duplicate()), device)
}

struct Mpi(SimpleCommunicator);

impl Ranks for Mpi {
    fn rank(&self) -> usize {
        self.0.rank() as usize
    }

    fn all_reduce(&self, words: &mut [u64], combine: Combine) {
        let operation = match combine {
            Combine::Sum => SystemOperation::sum(),
            Combine::Max => SystemOperation::max(),
        };
        for piece in words.chunks_mut(PIECE) {
            let own = piece.to_vec();
            self.0.all_reduce_into(&own[..], piece, operation);
        }
    }
}
