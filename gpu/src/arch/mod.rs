//! The only code that knows which device it is compiled for. Each back end offers the same items,
//! so another code generator is one more folder here.

#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
#[cfg(target_arch = "nvptx64")]
mod nvptx;
#[cfg(any(test, all(target_arch = "nvptx64", warpwise_checked)))]
mod spin;

#[cfg(not(target_arch = "nvptx64"))]
pub use cpu::*;
#[cfg(target_arch = "nvptx64")]
pub use nvptx::*;

use core::cell::UnsafeCell;
use core::marker::PhantomData;

/// A place in the kernel's source, for code that `#[track_caller]` does not reach.
pub type Site = &'static core::panic::Location<'static>;

#[inline(always)]
#[track_caller]
pub fn site() -> Site {
    core::panic::Location::caller()
}

/// How a cell is touched, for the CPU device's checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// The atomic operations that hardware may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Native {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Inc,
    Dec,
}

/// How a shuffle finds the lane that it reads.
#[derive(Clone, Copy)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Xor,
}

/// An atomic `T` in memory `M`, with scope `S` and ordering `O`. Values travel as their bits.
pub struct Place<'a, T, M, S, O> {
    address: *mut T,
    mode: PhantomData<(&'a T, M, S, O)>,
}

impl<'a, T, M, S, O> Place<'a, T, M, S, O> {
    /// # Safety
    /// The cell is in memory `M` and touched only atomically. `T` is a word, aligned to its size.
    #[inline(always)]
    pub unsafe fn new(cell: &'a UnsafeCell<T>) -> Self {
        Self { address: cell.get(), mode: PhantomData }
    }
}
