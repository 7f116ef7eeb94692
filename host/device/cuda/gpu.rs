//! One opening of a GPU, as a [`Backend`].
//!
//! Launches return before they run. A thread that fails fills in its operation's record in device
//! memory, and sets the alarm, a word of host memory. After each wait the host reads the alarm.
//! Only if it is set does the host download the records, and replay the journal against them.

use super::card::Card;
use super::compiled::Compiler;
use super::driver::{self, call};
use super::journal::{ENTRIES, Journal};
use super::kernels::Kernels;
use super::operation::GpuOperation;
use super::pool::Pool;
use super::stream::Stream;
use crate::device::backend::{Backend, BufferUses, Operation, TICKETS};
use crate::device::poison::{Poison, Use};
use crate::device::{Code, lock};
use crate::tuning::{Limits, Tuning};
use crate::{Error, Result};
use bytemuck::Zeroable;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};
use warpwise_gpu::__private::{Record, Report};

const RECORDS_BYTES: usize = ENTRIES * size_of::<Record>();
const WORKSPACE_BYTES: usize = RECORDS_BYTES + 4 * TICKETS;

/// `CU_MEMHOSTALLOC_DEVICEMAP`.
const DEVICE_MAP: u32 = 2;

pub(crate) struct Gpu {
    card: &'static Card,
    kernels: &'static Kernels,
    stream: Stream,
    pool: Pool,
    journal: Mutex<Journal>,
    /// The address of device memory with a record for each entry of the journal, then the tickets.
    workspace: usize,
    /// Two words of mapped host memory: the alarm, then the flag of [`Backend::host_flag`].
    alarm: *mut u32,
    flag_lock: Mutex<()>,
}

// SAFETY: the driver's handles may be used from any thread, and the alarm is touched only while
// the journal is locked and the stream is idle.
unsafe impl Send for Gpu {}
// SAFETY: as above.
unsafe impl Sync for Gpu {}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<Self> {
        let card = Card::get(ordinal)?;
        // If another of our cards is current, this one replaces it and stays current. So `cust`
        // allocates on the card that was opened last.
        if Card::any_is_current() {
            card.context.make_current()?;
        }
        let _entered = card.context.enter()?;
        let mut gpu = Self {
            card,
            kernels: Kernels::on(card),
            stream: Stream::new(card)?,
            pool: Pool::new(card)?,
            journal: Mutex::default(),
            workspace: 0,
            alarm: std::ptr::null_mut(),
            flag_lock: Mutex::default(),
        };
        // SAFETY: the driver allocates both words, and maps them for the GPU at the same address.
        unsafe {
            call!(cuMemHostAlloc(&mut gpu.alarm, 8, DEVICE_MAP))?;
            gpu.alarm.write_volatile(0);
        }
        let out_of_memory =
            |free| Error::OutOfMemory { device: card.name.clone(), asked: WORKSPACE_BYTES, free };
        gpu.workspace = gpu.allocate(WORKSPACE_BYTES)?.map_err(out_of_memory)?;
        gpu.reset_workspace().map(|()| gpu)
    }

    fn reset_workspace(&self) -> Result<()> {
        let blank = Record { alarm: self.alarm.expose_provenance() as u64, ..Record::zeroed() };
        self.stream.upload(self.workspace, bytemuck::cast_slice(&vec![blank; ENTRIES]))?;
        self.stream.zero(self.workspace + RECORDS_BYTES, 4 * TICKETS)
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::new(self.card)
    }

    /// The stream, for another library to use. This makes the context current, and leaves it so.
    pub fn share_stream(&self) -> Result<&cust::stream::Stream> {
        self.card.context.make_current().map(|()| self.stream.as_cust())
    }

    /// Whether `address` is in this GPU's memory, or in host memory that is pinned for it.
    pub fn owns(&self, address: usize) -> Result<bool> {
        let _entered = self.card.context.enter()?;
        Ok(driver::owner(address) == Some(self.card.ordinal))
    }

    /// Waits for queued work, and collects its failures into `journal`, which is this device's.
    fn collect_faults_into(&self, journal: &mut Journal) -> Result<()> {
        self.stream.synchronize()?;
        let mut records = Vec::new();
        // SAFETY: the stream is idle, the journal is locked, and the copy fills `records` exactly.
        unsafe {
            if self.alarm.read_volatile() != 0 {
                records = bytemuck::zeroed_vec::<Record>(journal.len());
                let bytes = size_of_val(&*records);
                self.stream.download(self.workspace, records.as_mut_ptr().cast(), bytes)?;
                self.reset_workspace()?;
                self.alarm.write_volatile(0);
            }
        }
        journal.replay(&records);
        Ok(())
    }

    /// Locks the journal, and collects failures into it.
    fn up_to_date_journal(&self) -> Result<MutexGuard<'_, Journal>> {
        let mut journal = lock(&self.journal);
        self.collect_faults_into(&mut journal).map(|()| journal)
    }
}

impl Backend for Gpu {
    fn is_gpu(&self) -> bool {
        true
    }

    fn limits(&self) -> Limits {
        self.card.limits
    }

    fn default_tuning(&self) -> Tuning {
        Tuning::for_gpu(self.card.limits)
    }

    fn allocate(&self, bytes: usize) -> Result<Result<usize, usize>> {
        self.pool.allocate(&self.stream, bytes)
    }

    unsafe fn zero_new_allocation(&self, address: usize, bytes: usize) -> Result<()> {
        self.stream.zero(address, bytes)
    }

    unsafe fn free(&self, address: usize, bytes: usize) {
        self.pool.free(&self.stream, address, bytes);
    }

    fn memory_held(&self) -> Result<usize> {
        self.pool.reserved_bytes()
    }

    unsafe fn upload(&self, address: usize, contents: &[u8]) -> Result<()> {
        self.stream.upload(address, contents)
    }

    unsafe fn download(&self, address: usize, into: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.stream.download(address, into, bytes) }
    }

    fn tickets(&self) -> Option<usize> {
        Some(self.workspace + RECORDS_BYTES)
    }

    fn host_flag(&self) -> Option<(usize, MutexGuard<'_, ()>)> {
        Some((self.alarm.wrapping_add(1).expose_provenance(), lock(&self.flag_lock)))
    }

    fn wait(&self) {
        _ = self.stream.synchronize();
    }

    fn collect_faults(&self) -> Result<()> {
        self.up_to_date_journal().map(drop)
    }

    fn synchronize(&self) -> Result<()> {
        self.up_to_date_journal()?.report_any()
    }

    fn report_poison(&self, poison: &Poison) -> Result<()> {
        lock(&self.journal).report_poison(poison)
    }

    fn check_poison(&self, poison: &Poison) -> Result<()> {
        self.up_to_date_journal()?.check_poison(poison)
    }

    fn run_operation(
        &self,
        code: &Code,
        uses: &dyn BufferUses,
        launches: &mut dyn FnMut(&mut dyn Operation) -> Result<()>,
    ) -> Result<()> {
        let _entered = self.card.context.enter()?;
        let kernel = self.kernels.get(code)?;
        // While the journal is locked, no other thread can poison an input that has been checked.
        let mut journal = lock(&self.journal);
        if journal.len() == ENTRIES {
            self.collect_faults_into(&mut journal)?;
        }
        for input in uses.inputs() {
            if input.poison.get().is_some() {
                self.collect_faults_into(&mut journal)?;
                journal.check_poison(input.poison)?;
            }
        }
        // Later launches may read a failed launch's output before the host knows of the failure. A
        // `bool` or an enum must be valid even then, and zero always is.
        for buffer in uses.iter().filter(|it| it.may_hold_invalid_values.load(Relaxed)) {
            if kernel.can_fail || buffer.how != Use::Overwrite {
                self.stream.zero(buffer.address, buffer.bytes)?;
            }
            buffer.may_hold_invalid_values.store(false, Relaxed);
        }
        let record = (self.workspace + journal.len() * size_of::<Record>()) as u64;
        launches(&mut GpuOperation {
            code,
            kernel,
            stream: self.stream.handle(),
            report: Report { record },
            journal: &mut journal,
            unrecorded_uses: Some(uses),
        })
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.card.name)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let _entered = self.card.context.enter();
        // Opening may have failed before the workspace or the alarm was allocated.
        if self.workspace != 0 {
            self.pool.free_uncached(&self.stream, self.workspace);
        }
        _ = self.pool.release_unused(&self.stream);
        if !self.alarm.is_null() {
            // SAFETY: the stream is idle, and nothing else has this pointer.
            _ = unsafe { call!(cuMemFreeHost(self.alarm)) };
        }
    }
}
