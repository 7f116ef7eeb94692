//! The failure of a kernel.

use std::fmt;
use std::sync::Arc;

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
