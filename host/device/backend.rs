//! What each kind of device implements: [`Backend`], and an [`Operation`] for its launches.
//!
//! Back ends deal in plain addresses, and know nothing of the types that are built on them.

use super::cell_array::CellArray;
use super::code::{Code, Geometry};
use super::poison::{Poison, Use};
use super::step::Step;
use crate::error::Locator;
use crate::tuning::{Limits, Tuning};
use crate::{Error, Result};
use std::any::Any;
use std::fmt::Display;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, MutexGuard, RwLock};
use warpwise_gpu::__private::Report;

/// The number of `u32` counters at [`Backend::tickets`].
pub(crate) const TICKETS: usize = 8192;

/// One kind of device. It displays as the device's name.
///
/// A back end may queue work and return before it has run. A kernel's failure then takes two steps
/// to reach the caller. It is *collected* when the host next waits, which poisons the buffers that
/// depend on it. It is *reported* when a call returns it as `Error::Kernel`, which happens once.
pub(super) trait Backend: Any + Display + Send + Sync + RefUnwindSafe {
    fn is_gpu(&self) -> bool;

    /// Whether its launches want their [`CellArray`]s.
    fn checks_races(&self) -> bool {
        false
    }

    fn limits(&self) -> Limits;

    /// The constants that the device starts with.
    fn default_tuning(&self) -> Tuning;

    /// The address of a new allocation or, if memory has run out, the number of free bytes.
    /// `bytes` is not 0.
    fn allocate(&self, bytes: usize) -> Result<Result<usize, usize>>;

    /// Makes sure that a new allocation holds zeros.
    ///
    /// # Safety
    /// `allocate` gave this address for this size, and nothing has used it since.
    unsafe fn zero_new_allocation(&self, address: usize, bytes: usize) -> Result<()>;

    /// Frees an allocation once the queued work is done with it.
    ///
    /// # Safety
    /// `allocate` gave this address for this size, and no later call uses it.
    unsafe fn free(&self, address: usize, bytes: usize);

    /// The bytes that are allocated, or kept for reuse.
    fn memory_held(&self) -> Result<usize>;

    /// Copies `contents` to the device. They are not read after this returns.
    ///
    /// # Safety
    /// That many bytes at `address` are allocated, and no other thread is using them.
    unsafe fn upload(&self, address: usize, contents: &[u8]) -> Result<()>;

    /// Copies `bytes` bytes to the host, and waits for them.
    ///
    /// # Safety
    /// That many bytes are allocated at `address`, and writable at `into`.
    unsafe fn download(&self, address: usize, into: *mut u8, bytes: usize) -> Result<()>;

    /// Copies `bytes` bytes from another device with no stop on the host, and waits for them. It tells
    /// whether it could.
    ///
    /// # Safety
    /// That many bytes are allocated at `from` on `other`, and at `to`, which nothing else is using.
    unsafe fn copy_from(
        &self,
        other: &dyn Backend,
        to: usize,
        from: usize,
        bytes: usize,
    ) -> Result<bool>;

    /// As `allocate`, for zeroed host memory that [`start_copy`](Self::start_copy) can use.
    fn allocate_pinned(&self, bytes: usize) -> Result<usize>;

    /// Waits for the copies that use an allocation, and frees it.
    ///
    /// # Safety
    /// `allocate_pinned` gave this address for this size, and no later call uses it.
    unsafe fn free_pinned(&self, address: usize, bytes: usize);

    /// Starts a copy between the device and pinned memory. It comes after all queued work, and before
    /// any later work that conflicts with it. It counts as an operation on `uses`.
    ///
    /// # Safety
    /// Both ranges are allocated. The host keeps off the pinned one until it has called
    /// [`wait_for_copies`](Self::wait_for_copies).
    unsafe fn start_copy(&self, copy: Transfer, uses: &dyn BufferUses) -> Result<()>;

    /// Waits for the started copies that conflict with this use of `range`, and collects the failures
    /// of the work before them.
    fn wait_for_copies(&self, range: Range<usize>, how: Use) -> Result<()>;

    /// Makes an upload count as an operation: it fails if an input is poisoned, and clears the poison of
    /// a buffer that it overwrites.
    fn admit_upload(&self, uses: &dyn BufferUses) -> Result<()>;

    /// Readies the steps of a recording.
    fn prepare(&self, steps: Vec<Step>) -> Result<Prepared>;

    /// Runs the steps `times` times as one operation, unless one of its inputs is poisoned.
    ///
    /// # Safety
    /// `uses` has every buffer of the steps, and no other thread is accessing one.
    unsafe fn replay(&self, steps: &Prepared, uses: &dyn BufferUses, times: usize) -> Result<()>;

    /// Waits for the replays of these steps, and frees what `prepare` took.
    ///
    /// # Safety
    /// No later call uses them.
    unsafe fn release(&self, steps: &Prepared);

    /// The address of [`TICKETS`] counters, on which the blocks of a reduction learn which of them is
    /// the last to finish. Each launch finds them at zero and leaves them so. A device whose launches
    /// can overlap has none.
    fn tickets(&self) -> Option<usize>;

    /// The address of a `u32` of host memory that kernels can write, and the lock on it. There is
    /// none if the host can access every allocation directly.
    fn host_flag(&self) -> Option<(usize, MutexGuard<'_, ()>)>;

    /// Waits for queued work, and collects nothing.
    fn wait(&self);

    /// Shows the lines that the ended launches have printed. It may wait for standard output, so the
    /// caller must hold no lock.
    fn show_printed(&self) -> Result<()> {
        Ok(())
    }

    /// Waits for queued work, and collects its failures. It reports none of them.
    fn collect_faults(&self) -> Result<()>;

    /// Collects failures, and reports the oldest that has not been reported.
    fn synchronize(&self) -> Result<()>;

    /// Fails if a collected failure has poisoned this buffer: with `Error::Kernel` if that reports
    /// the failure, and otherwise with `Error::Poisoned`.
    fn report_poison(&self, poison: &Poison) -> Result<()>;

    /// Collects failures, and does [`report_poison`](Self::report_poison). If the buffer has no
    /// poison, it reports the oldest unreported failure of the calling thread's launches.
    fn check_poison(&self, poison: &Poison) -> Result<()>;

    /// Starts an operation and calls `launches` with it, unless one of its inputs is poisoned. No
    /// failure is collected until `launches` has returned.
    fn run_operation(
        &self,
        code: &Code,
        uses: &dyn BufferUses,
        launches: &mut dyn FnMut(&mut dyn Operation) -> Result<()>,
    ) -> Result<()>;
}

/// The steps of a recording, in a form that only the back end that made it knows.
pub(super) type Prepared = Arc<dyn Any + Send + Sync>;

/// A copy between a device and pinned host memory.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(super) struct Transfer {
    pub to: usize,
    pub from: usize,
    pub bytes: usize,
    pub is_upload: bool,
}

/// Any number of launches of one kernel, which fail or succeed together.
pub(super) trait Operation {
    /// The most threads that a block of this kernel can have.
    fn max_threads(&self) -> usize;

    /// The most shared memory that a launch can ask for, in bytes.
    fn max_shared(&self) -> usize;

    /// How many such blocks run at once.
    fn resident_blocks(&self, threads: usize, shared: usize) -> Result<usize>;

    /// The fastest block size for a launch of `total` threads, if that is known.
    fn best_threads(&self, shared: usize, total: Option<usize>) -> Result<usize>;

    /// # Safety
    /// The geometry is within the kernel's limits, and has at least one block. `packet` points to
    /// the kernel's `Packet`, and `arguments` to the arguments in it. Those are bound to this
    /// operation's buffers and to `geometry.shared`.
    unsafe fn launch(
        &mut self,
        geometry: Geometry,
        packet: *mut Report,
        arguments: (*const (), &[CellArray]),
    ) -> Result<()>;

    /// Keeps a locator for the launch that was just queued, if that may yet fail.
    fn keep_locator(&mut self, _make: &dyn Fn() -> Locator) {}

    /// Launches a kernel that was compiled at run time, in place of the operation's own.
    ///
    /// # Safety
    /// `function` is the driver's handle to a kernel that is loaded on this device. `packet` points
    /// to its `Packet`, which is bound to this operation's buffers.
    #[cfg(feature = "cuda")]
    unsafe fn launch_compiled(
        &mut self,
        function: *mut std::ffi::c_void,
        geometry: Geometry,
        packet: *mut Report,
    ) -> Result<()>;
}

/// What a back end sees of one buffer that an operation touches.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(super) struct BufferUse<'a> {
    pub address: usize,
    pub bytes: usize,
    pub how: Use,
    pub poison: &'a Arc<Poison>,
    /// Held for writing by a replay, and for reading by whatever the device does not order with one.
    pub access: &'a RwLock<()>,
    /// Whether the buffer is new, and its leftover bytes may be invalid for its element type.
    pub may_hold_invalid_values: &'a AtomicBool,
}

/// The buffers that an operation touches. It is a trait so that a back end can read the caller's
/// list in place.
pub(super) trait BufferUses {
    fn count(&self) -> usize;

    fn at(&self, index: usize) -> BufferUse<'_>;
}

impl dyn BufferUses + '_ {
    pub fn iter(&self) -> impl Iterator<Item = BufferUse<'_>> {
        (0..self.count()).map(|index| self.at(index))
    }

    /// Each buffer's lock once, in the order that every thread takes them in.
    pub fn locks(&self) -> Vec<&RwLock<()>> {
        let mut locks: Vec<_> = self.iter().map(|buffer| buffer.access).collect();
        locks.sort_unstable_by_key(|lock| std::ptr::from_ref(*lock));
        locks.dedup_by_key(|lock| std::ptr::from_ref(*lock));
        locks
    }

    /// Poisons the outputs of an operation that has failed. If it has not failed so far, clears the
    /// poison of those that it overwrites.
    pub fn update_poison(&self, result: &Result<()>) {
        for buffer in self.iter() {
            match (result, buffer.how) {
                (Ok(()), Use::Overwrite) => buffer.poison.set(None),
                (Err(Error::Kernel(fault)), Use::Modify | Use::Overwrite) => {
                    buffer.poison.set(Some(fault.clone()));
                }
                _ => {}
            }
        }
    }

    /// The buffers whose old contents matter.
    pub fn inputs(&self) -> impl Iterator<Item = BufferUse<'_>> {
        self.iter().filter(|buffer| buffer.how != Use::Overwrite)
    }
}
