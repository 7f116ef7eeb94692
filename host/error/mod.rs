//! What can go wrong.

pub(crate) mod diagnostic;
mod excerpt;
mod fault;

pub use fault::Fault;
pub(crate) use fault::{Details, Elements, Locator};

/// A result whose error is [`Error`].
///
/// ```
/// fn total(values: &[u32]) -> warpwise::Result<u64> {
///     warpwise::Device::auto()?.array(values, [values.len()])?.sum(None)?.item()
/// }
///
/// assert_eq!(total(&[1, 2, 3])?, 6);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. After any of these but [`Driver`](Self::Driver), the device still works.
///
/// ```
/// use warpwise::{Device, Error};
///
/// let rolls = Device::auto()?.array(&[3, 9, 1], [3])?;
/// let Err(Error::Index { position, index, .. }) = rolls.bincount(6) else { panic!() };
/// assert_eq!((position, index), (1, 9));
///
/// let error = rolls.reshape([2]).unwrap_err();
/// assert_eq!(error.to_string(), "shape [3] cannot be reshaped to [2]");
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel panicked, misused a barrier or raced. The arrays that it writes are now poisoned.
    #[error("{0}")]
    Kernel(Fault),

    /// An array holds what a failed launch left, and that failure has been reported before.
    #[error(
        "the array holds the output of a failed launch (overwrite it, or accept it with \
         `clear_poison`): {0}"
    )]
    Poisoned(Fault),

    /// Shapes, axes, indices or lengths do not fit together. The text gives them.
    #[error("{0}")]
    Shape(String),

    /// An index of a scatter, gather or bincount is negative or too large.
    #[error("index {index} at position {position} is out of range for size {size}")]
    #[non_exhaustive]
    Index {
        /// Where the first bad index is, in row-major order.
        position: usize,
        /// Its value.
        index: i128,
        /// The number of rows, which every index must be below.
        size: usize,
    },

    /// An argument is out of range, or arrays are on different devices.
    #[error("{0}")]
    Invalid(String),

    /// This call cannot be part of a recording.
    #[error("`{call}` cannot be recorded: {reason}")]
    #[non_exhaustive]
    Unrecordable {
        /// The call's name.
        call: &'static str,
        /// Why not, and what to do instead.
        reason: &'static str,
    },

    /// A formula's text has a mistake, or names an input that is not supplied.
    #[error("{0}")]
    Formula(excerpt::Diagnostic),

    /// The device cannot run that grid. The text gives what would fit.
    #[error("cannot launch `{kernel}`: {reason}")]
    #[non_exhaustive]
    Launch {
        /// The kernel's name.
        kernel: &'static str,
        /// What was asked for, and the limit.
        reason: String,
    },

    /// The device has too little memory.
    #[error("out of memory on {device}: {asked} bytes asked for, {free} free")]
    #[non_exhaustive]
    OutOfMemory {
        /// The device's name.
        device: String,
        /// The size of the allocation in bytes.
        asked: usize,
        /// The bytes that were free.
        free: usize,
    },

    /// Under one of the seeds of [`compare_seeds`](crate::CpuOptions::compare_seeds), the test failed or
    /// gave another result.
    #[error("under seed {seed}, {reason} (replay it with `CpuOptions::seed({seed})`)")]
    #[non_exhaustive]
    Seed {
        /// The seed.
        seed: u64,
        /// The failure, or how the result differs from the first seed's.
        reason: String,
    },

    /// Another rank of a [`Group`](crate::merge::Group) failed, or left it.
    #[error("rank {rank} failed: {reason}")]
    #[non_exhaustive]
    Rank {
        /// The lowest such rank.
        rank: usize,
        /// The text of its error.
        reason: String,
    },

    /// No GPU can be used. The text says why.
    #[error("no GPU: {0}")]
    NoGpu(String),

    /// The CUDA driver refused a call.
    #[error("{message}")]
    #[non_exhaustive]
    Driver {
        /// The call, and what the driver said.
        message: String,
    },
}
