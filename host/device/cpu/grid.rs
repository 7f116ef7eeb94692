//! What the blocks of one launch share.

use super::CpuOptions;
use super::panic::Spot;
use crate::Error;
use crate::device::{Code, Geometry, lock};
use crate::error::Details;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

pub struct Grid<'a> {
    pub code: &'a Code,
    pub geometry: Geometry,
    pub options: CpuOptions,
    arguments: *const (),
    next_block: AtomicUsize,
    /// The first failure. Every block stops when it sees one.
    pub outcome: OnceLock<Error>,
    barrier: Mutex<Barrier>,
    changed: Condvar,
}

// SAFETY: the arguments are plain values and addresses, which the threads only read.
unsafe impl Sync for Grid<'_> {}

#[derive(Default)]
struct Barrier {
    round: usize,
    arrived: usize,
    /// A block that has ended, and so will come to no more syncs.
    ended: Option<u32>,
}

impl<'a> Grid<'a> {
    /// # Safety
    /// `arguments` points to the kernel's arguments, bound for this geometry.
    pub unsafe fn new(
        code: &'a Code,
        geometry: Geometry,
        arguments: *const (),
        options: CpuOptions,
    ) -> Self {
        let (next_block, outcome, barrier, changed) = Default::default();
        Self { code, geometry, options, arguments, next_block, outcome, barrier, changed }
    }

    /// # Safety
    /// The context of one of this grid's threads is entered, and each thread runs once.
    #[inline]
    pub unsafe fn run_thread(&self) {
        // SAFETY: the promises here and in `new`.
        unsafe { (self.code.run)(self.arguments) }
    }

    /// Blocks that no other of the `workers` gets, claimed in runs that shrink towards the end.
    pub fn blocks(&self, workers: usize) -> impl Iterator<Item = usize> {
        let total = self.geometry.blocks;
        let claim = move || {
            let left = total.saturating_sub(self.next_block.load(Relaxed));
            let count = (left / (8 * workers)).clamp(1, 64);
            let start = self.next_block.fetch_add(count, Relaxed);
            (start < total).then(|| start..total.min(start + count))
        };
        std::iter::from_fn(claim).flatten()
    }

    pub fn has_failed(&self) -> bool {
        self.outcome.get().is_some()
    }

    pub fn fail(&self, (file, line, column): Spot, block: u32, thread: u32, message: String) {
        let details =
            Details { kernel: self.code.name, file, line, column, block, thread, message };
        _ = self.outcome.set(Error::Kernel(details.into()));
    }

    /// Waits for every block, unless one has ended: then that is the error.
    pub fn sync(&self) -> Result<(), u32> {
        let mut barrier = lock(&self.barrier);
        let round = barrier.round;
        barrier.arrived += 1;
        if barrier.arrived == self.geometry.blocks {
            (barrier.round, barrier.arrived) = (round + 1, 0);
            self.changed.notify_all();
        }
        let barrier = self.changed.wait_while(barrier, |b| b.round == round && b.ended.is_none());
        match &*barrier.unwrap_or_else(PoisonError::into_inner) {
            Barrier { round: now, ended: Some(block), .. } if *now == round => Err(*block),
            _ => Ok(()),
        }
    }

    /// Every block of a cooperative launch calls this, whether it failed or not.
    pub fn end(&self, block: u32) {
        lock(&self.barrier).ended.get_or_insert(block);
        self.changed.notify_all();
    }
}
