//! What can go wrong.

pub(crate) mod diagnostic;

use std::fmt;
use std::sync::Arc;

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
    /// A kernel panicked or misused a barrier. The arrays that it writes are now poisoned.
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

    /// A formula's text has a mistake, or names an input that is not supplied.
    #[error("{0}")]
    Formula(diagnostic::Diagnostic),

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

/// Where and why a kernel stopped.
///
/// ```
/// use warpwise::{Error, gpu::prelude::*, prelude::*};
///
/// #[kernel]
/// pub fn fussy(thread: Thread) {
///     assert!(thread.index() != 6, "not {}", thread.index());
/// }
///
/// let result = fussy.launch_on(&Device::cpu(), Grid::blocks(2, 4), ());
/// let Err(Error::Kernel(fault)) = result else { panic!() };
/// assert_eq!((fault.kernel(), fault.message()), ("fussy", "not 6"));
/// assert_eq!((fault.block(), fault.thread()), (1, 2));
/// assert_eq!((fault.file(), fault.line()), (file!(), line!() - 7));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Fault(pub(crate) Arc<Details>);

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Details {
    pub kernel: &'static str,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub block: u32,
    pub thread: u32,
    pub message: String,
}

impl Fault {
    /// The kernel's name.
    pub fn kernel(&self) -> &str {
        self.0.kernel
    }

    /// The source file.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// The line in that file, from 1.
    pub fn line(&self) -> u32 {
        self.0.line
    }

    /// The block's index in the grid.
    pub fn block(&self) -> usize {
        self.0.block as usize
    }

    /// The thread's index in its block.
    pub fn thread(&self) -> usize {
        self.0.thread as usize
    }

    /// The cause. On a GPU it shows text, integers and floats; any other value is `{?}`.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl From<Details> for Fault {
    fn from(details: Details) -> Self {
        Self(Arc::new(details))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Details { kernel, file, line, column, block, thread, message } = &*self.0;
        write!(
            f,
            "kernel `{kernel}` failed at {file}:{line}:{column} \
             (block {block}, thread {thread}): {message}"
        )
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Fault {}
