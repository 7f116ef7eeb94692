//! The options of the CPU device.

use std::time::Duration;

/// How the CPU device runs and checks kernels.
///
/// ```
/// use std::time::Duration;
/// use warpwise::{CpuOptions, Error, gpu::prelude::*, prelude::*};
///
/// #[kernel]
/// pub fn racy(thread: Thread, cell: &[SharedCell<usize>; 1]) {
///     cell[0].set(thread.index());
/// }
///
/// let options = CpuOptions::default().seed(7).longest_wait(Duration::from_secs(1));
/// let run = |options| racy.launch_on(&Device::cpu_with(options), Grid::blocks(1, 2), ());
/// assert!(matches!(run(options.check_races(true)), Err(Error::Kernel(_))));
/// assert!(run(options.check_races(false)).is_ok());
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct CpuOptions {
    pub(super) seed: Option<u64>,
    check_races: bool,
    pub(super) check_global_races: bool,
    pub(super) longest_wait: Duration,
}

impl Default for CpuOptions {
    fn default() -> Self {
        Self {
            seed: None,
            check_races: cfg!(debug_assertions),
            check_global_races: false,
            longest_wait: Duration::from_secs(10),
        }
    }
}

impl CpuOptions {
    /// Runs threads and blocks in an order that this seed picks, on one core, so that a bug which
    /// depends on the order can be replayed. The blocks of a cooperative launch still overlap.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Whether races on shared memory and reads of unwritten shared memory are errors. By default
    /// they are in debug builds.
    ///
    /// It also warns, on standard error, of the races that only
    /// [`check_global_races`](Self::check_global_races) makes errors, and of a table of `SharedAtomic`s
    /// that is read with no sync after its updates.
    pub fn check_races(self, check_races: bool) -> Self {
        Self { check_races, ..self }
    }

    /// Whether every race is an error, in any build and whatever [`check_races`](Self::check_races) says.
    /// That adds races on global memory, and those on shared memory where a release and an acquire fail
    /// to order the two accesses. It is off by default. Turn it on in tests.
    ///
    /// ```
    /// use warpwise::{CpuOptions, gpu::prelude::*, prelude::*};
    ///
    /// #[kernel]
    /// pub fn count(total: &[Cell<u32>]) {
    ///     total[0].set(total[0].get() + 1);
    /// }
    ///
    /// let device = Device::cpu_with(CpuOptions::default().check_global_races(true));
    /// let error = count.launch(Grid::blocks(1, 256), &mut device.zeros([1])?).unwrap_err();
    /// assert!(error.to_string().contains("a race on global memory"));
    /// assert!(error.to_string().contains("`total[0]`"));
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn check_global_races(self, check_global_races: bool) -> Self {
        Self { check_global_races, ..self }
    }

    pub(super) fn has_checks(self) -> bool {
        self.check_races || self.check_global_races
    }

    /// How long a block may spin on atomics that do not change before that is an error. The default
    /// is 10 seconds.
    pub fn longest_wait(self, longest_wait: Duration) -> Self {
        Self { longest_wait, ..self }
    }
}
