//! A thread's place in its launch.

use crate::{Block, Warp, arch};
use core::fmt;
use core::marker::PhantomData;

/// The running thread. A `#[kernel]` gets it by naming it as a parameter.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn squares(thread: Thread, out: &[Cell<u64>]) {
///     for i in thread.share_of(out.len()) {
///         out[i].set((i * i) as u64);
///     }
///     if thread.index() == 99 {
///         assert_eq!((thread.block().index(), thread.in_block()), (1, 35));
///         assert_eq!((thread.warp().index(), thread.lane()), (1, 3));
///         assert_eq!(thread.grid_size(), 128);
///     }
/// }
///
/// let mut out = Device::cpu().zeros([1000])?;
/// squares.launch(Grid::blocks(2, 64), &mut out)?;
/// assert_eq!(out.to_vec()?[999], 998_001);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Thread {
    /// Carried here, so that a size known at compile time reaches the collectives.
    block_size: u32,
    pub(crate) is_size_fixed: bool,
    not_send: PhantomData<*const ()>,
}

impl Thread {
    #[inline(always)]
    pub(crate) fn current(block_size: Option<u32>) -> Self {
        let (is_size_fixed, not_send) = (block_size.is_some(), PhantomData);
        Self { block_size: block_size.unwrap_or(arch::block_size()), is_size_fixed, not_send }
    }

    #[inline(always)]
    pub(crate) fn block_size(self) -> u32 {
        arch::block_size_given(self.block_size)
    }

    /// This thread's index in the whole grid.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.block().index() * self.block().size() + self.in_block()
    }

    /// This thread's index in its block.
    #[inline(always)]
    pub fn in_block(self) -> usize {
        arch::thread() as usize
    }

    /// This thread's index in its warp, 0 to 31.
    #[inline(always)]
    pub fn lane(self) -> usize {
        self.in_block() % Warp::LANES
    }

    /// The number of threads in the grid.
    #[inline(always)]
    pub fn grid_size(self) -> usize {
        self.block().count() * self.block().size()
    }

    /// This thread's block.
    #[inline(always)]
    #[must_use]
    pub fn block(self) -> Block {
        Block(self)
    }

    /// This thread's warp.
    #[inline(always)]
    #[must_use]
    pub fn warp(self) -> Warp {
        Warp(self)
    }

    /// This thread's share of `0..len`. The shares of a grid of any size cover it exactly once.
    #[inline(always)]
    pub fn share_of(self, len: usize) -> impl Iterator<Item = usize> {
        let (mut next, step) = (self.index(), self.grid_size());
        core::iter::from_fn(move || {
            let index = next;
            next = next.wrapping_add(step);
            (index < len).then_some(index)
        })
    }

    /// Spins until `ready` returns true. Unlike a bare loop, it gives up if any thread of the
    /// launch panics, so a failed lock holder leaves nobody waiting.
    ///
    /// ```
    /// use warpwise::prelude::*;
    /// use warpwise_gpu::prelude::*;
    ///
    /// #[kernel]
    /// pub fn take_turns(thread: Thread, turn: &[Atomic<usize>]) {
    ///     thread.wait_until(|| turn[0].load() == thread.index());
    ///     turn[0].add(1);
    /// }
    ///
    /// let mut turn = Device::cpu().zeros([1])?;
    /// take_turns.launch(Grid::blocks(1, 8), &mut turn)?;
    /// assert_eq!(turn.item()?, 8);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn wait_until(self, mut ready: impl FnMut() -> bool) {
        let mut wait = arch::Wait::new();
        while !ready() {
            wait.turn();
        }
    }
}

impl fmt::Debug for Thread {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (block, in_block) = (self.block().index(), self.in_block());
        f.debug_struct("Thread").field("block", &block).field("in_block", &in_block).finish()
    }
}
