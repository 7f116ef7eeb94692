//! What the blocks of one launch share.

use super::options::CpuOptions;
use super::panic::SourceLocation;
use super::race::Races;
use super::stacks;
use crate::Error;
use crate::device::{CellArray, Code, Geometry, lock};
use crate::error::Details;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use warpwise_gpu::__private::runtime::Printed;

pub struct Grid<'a> {
    pub code: &'a Code,
    pub geometry: Geometry,
    pub options: CpuOptions,
    pub races: Option<Races<'a>>,
    pub printed: Mutex<Printed>,
    arguments: *const (),
    next_block: AtomicUsize,
    /// The first failure. Every block stops when it sees one.
    failure: OnceLock<Error>,
    ran_out_of_resources: AtomicBool,
    barrier: Mutex<Barrier>,
    barrier_changed: Condvar,
}

// SAFETY: the arguments are plain values and addresses, which the threads only read.
unsafe impl Sync for Grid<'_> {}

/// The grid barrier of a cooperative launch.
#[derive(Default)]
struct Barrier {
    round: usize,
    arrived: usize,
    /// A block that has ended, and so will never arrive.
    ended: Option<u32>,
}

impl<'a> Grid<'a> {
    /// # Safety
    /// `arguments` points to the kernel's arguments, bound for this geometry.
    pub unsafe fn new(
        code: &'a Code,
        geometry: Geometry,
        (arguments, arrays): (*const (), &'a [CellArray]),
        options: CpuOptions,
    ) -> Self {
        Self {
            code,
            geometry,
            options,
            races: Races::new(code, geometry, arrays, options),
            printed: Mutex::default(),
            arguments,
            next_block: AtomicUsize::new(0),
            failure: OnceLock::new(),
            ran_out_of_resources: AtomicBool::new(false),
            barrier: Mutex::default(),
            barrier_changed: Condvar::new(),
        }
    }

    /// # Safety
    /// The context of one of this grid's threads is entered, and each thread runs once.
    #[inline]
    pub unsafe fn run_thread(&self) {
        // SAFETY: the promises here and in `new`.
        unsafe { (self.code.run)(self.arguments) }
    }

    /// The blocks for one of `workers` OS threads. It claims them in batches, which shrink towards
    /// the end of the grid to balance the load.
    pub fn claim_blocks(&self, workers: usize) -> impl Iterator<Item = usize> {
        let total = self.geometry.blocks;
        let claim = move || {
            let left = total.saturating_sub(self.next_block.load(Relaxed));
            let count = (left / (8 * workers)).clamp(1, 64);
            let start = self.next_block.fetch_add(count, Relaxed);
            (start < total).then(|| start..total.min(start + count))
        };
        std::iter::from_fn(claim).flatten()
    }

    /// Every block, in an order that `seed` picks. A large grid is shuffled a window at a time.
    pub fn shuffled_blocks(&self, seed: u64) -> impl Iterator<Item = usize> {
        const WINDOW: usize = 1 << 20;
        let total = self.geometry.blocks;
        let mut random = fastrand::Rng::with_seed(seed);
        let mut starts: Vec<_> = (0..total).step_by(WINDOW).collect();
        random.shuffle(&mut starts);
        starts.into_iter().flat_map(move |start| {
            let mut window: Vec<_> = (start..total.min(start + WINDOW)).collect();
            random.shuffle(&mut window);
            window
        })
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// `place` has the thread's block, index and step.
    pub fn fail(&self, location: SourceLocation, place: Details, message: String) {
        let SourceLocation { file, line, column } = location;
        let details = Details { kernel: self.code.name, file, line, column, message, ..place };
        _ = self.failure.set(Error::Kernel(details.into()));
    }

    /// Fails the launch because the system refused it a stack or an OS thread.
    pub fn fail_for_lack_of(&self, what: &str, error: &std::io::Error) {
        let Geometry { blocks, threads, .. } = self.geometry;
        let at_once = if self.code.cooperative { blocks * threads } else { threads };
        let message = format!(
            "the system has no room for another {what} ({error}); {at_once} waiting threads need \
             {} MiB of address space, so launch fewer or raise the process's limit",
            (at_once * stacks::BYTES) >> 20
        );
        self.ran_out_of_resources.store(true, Relaxed);
        self.fail(self.definition(), Details::default(), message);
    }

    /// Where the kernel is defined, for failures that have no line of their own.
    pub fn definition(&self) -> SourceLocation {
        let (file, line, column) = self.code.definition;
        SourceLocation { file: file.into(), line, column }
    }

    /// The result of the launch, once every block has stopped.
    pub fn finish(self) -> crate::Result<()> {
        lock(&self.printed).show();
        if self.ran_out_of_resources.into_inner() {
            stacks::release_idle();
        }
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    /// Waits at the grid barrier. If a block has ended without arriving, it fails with its index.
    pub fn sync(&self) -> Result<(), u32> {
        let mut barrier = lock(&self.barrier);
        let round = barrier.round;
        barrier.arrived += 1;
        if barrier.arrived == self.geometry.blocks {
            barrier.round += 1;
            barrier.arrived = 0;
            self.races.iter().for_each(Races::sync_grid);
            self.barrier_changed.notify_all();
        }
        let barrier =
            self.barrier_changed.wait_while(barrier, |b| b.round == round && b.ended.is_none());
        match &*barrier.unwrap_or_else(PoisonError::into_inner) {
            Barrier { round: now, ended: Some(block), .. } if *now == round => Err(*block),
            _ => Ok(()),
        }
    }

    /// Every block of a cooperative launch calls this, whether it failed or not.
    pub fn block_ended(&self, block: u32) {
        lock(&self.barrier).ended.get_or_insert(block);
        self.barrier_changed.notify_all();
    }
}
