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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Details {
    pub kernel: &'static str,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub block: u32,
    pub thread: u32,
    pub message: String,
    /// In a broadcast, which of the thread's elements it was at. Only the CPU device knows.
    pub step: Option<u32>,
    pub elements: Elements,
}

/// The index of each element that a broadcast may have failed at. A kernel has none.
pub(crate) type Elements = Vec<Vec<usize>>;

/// Finds the elements for a fault of one launch.
pub(crate) type Locator = Box<dyn Fn(&Details) -> Elements + Send + Sync>;

impl Details {
    /// The thread's index in a grid whose blocks have `threads`.
    pub fn place(&self, threads: usize) -> usize {
        self.block as usize * threads + self.thread as usize
    }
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

    /// For a broadcast, the index of the element that failed. For a kernel it is empty.
    ///
    /// A GPU gives each thread several elements of a shape that has 2²¹ or more. Then these are all
    /// of the failed thread's, and one of them failed.
    ///
    /// ```
    /// use warpwise::{Error, ops, prelude::*};
    ///
    /// let divisors = Device::auto()?.array(&[1, 2, 3, 4, 0, 6], [2, 3])?;
    /// let failed = ops::div.map((60, &divisors)).and_then(|quotients| quotients.to_vec());
    /// let Err(Error::Kernel(fault)) = failed else { panic!() };
    /// assert_eq!(fault.elements(), [[1, 1]]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn elements(&self) -> &[Vec<usize>] {
        &self.0.elements
    }

    pub(crate) fn located(&self, locator: &Locator) -> Self {
        Details { elements: locator(&self.0), ..(*self.0).clone() }.into()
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
        let Details { kernel, file, line, column, block, thread, message, elements, .. } = &*self.0;
        write!(f, "kernel `{kernel}` failed at {file}:{line}:{column} ")?;
        match &elements[..] {
            [] => write!(f, "(block {block}, thread {thread})")?,
            [element] => write!(f, "(element {element:?})")?,
            [first, .., last] => {
                write!(f, "(one of {} elements from {first:?} to {last:?})", elements.len())?;
            }
        }
        write!(f, ": {message}")
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Fault {}
