//! The GPU device. Only this module knows `cust` and the driver.

mod assembler;
mod card;
pub(super) mod compiled;
mod context;
mod driver;
mod exit;
mod function;
mod interop;
mod journal;
mod kernels;
mod memory;
mod stream;

pub(super) use card::count;

use super::buffer::Health;
use super::{Code, Geometry, Limits, TICKETS, Use, Uses, lock};
use crate::{Error, Result};
use card::Card;
use context::Entered;
use driver::{Handle, call};
use function::Function;
use journal::{ENTRIES, Journal};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};
use stream::Stream;
use warpwise_gpu::__private::{Record, Report};

/// The device's fixed memory: a record for each entry of the journal, then the tickets.
const RECORDS_BYTES: usize = ENTRIES * size_of::<Record>();
const FIXED_BYTES: usize = RECORDS_BYTES + 4 * TICKETS;

pub(super) struct Gpu {
    card: &'static Card,
    stream: Stream,
    pool: memory::Pool,
    uploads: Mutex<memory::Uploads>,
    journal: Mutex<Journal>,
    fixed: usize,
    /// Host memory that a failed launch sets, so that finding no failure costs no copy.
    alarm: *mut u32,
    /// Guards the word after the alarm.
    flag: Mutex<()>,
}

// SAFETY: the driver's handles may be used from any thread, and the alarm is touched only while
// the journal is locked and the stream is idle.
unsafe impl Send for Gpu {}
// SAFETY: as above.
unsafe impl Sync for Gpu {}

impl Gpu {
    pub fn open(ordinal: usize) -> Result<Self> {
        let card = Card::get(ordinal)?;
        // Switch for good from another card of ours, so that `cust` allocates on the newest.
        if Card::any_is_current() {
            card.context.make_current()?;
        }
        let _entered = card.context.enter()?;
        let mut gpu = Self {
            card,
            stream: Stream::new()?,
            pool: memory::Pool::new(card)?,
            uploads: Mutex::default(),
            journal: Mutex::default(),
            fixed: 0,
            alarm: std::ptr::null_mut(),
            flag: Mutex::default(),
        };
        // SAFETY: the flag maps the memory into the GPU's address space, at the same address.
        unsafe {
            call!(cuMemHostAlloc(&mut gpu.alarm, 8, 2))?;
            gpu.alarm.write_volatile(0);
        }
        let lacking =
            |free| Error::OutOfMemory { device: card.name.clone(), asked: FIXED_BYTES, free };
        gpu.fixed = gpu.allocate(FIXED_BYTES)?.map_err(lacking)?;
        gpu.zero(gpu.fixed, FIXED_BYTES)?;
        Ok(gpu)
    }

    pub fn name(&self) -> &str {
        &self.card.name
    }

    pub fn limits(&self) -> Limits {
        self.card.limits
    }

    pub fn tickets(&self) -> usize {
        self.fixed + RECORDS_BYTES
    }

    /// The address of a `u32` of host memory that kernels can write, and the right to use it.
    pub fn flag(&self) -> (usize, MutexGuard<'_, ()>) {
        (self.alarm.wrapping_add(1).expose_provenance(), lock(&self.flag))
    }

    fn raw_stream(&self) -> Handle {
        self.stream.handle()
    }

    /// Every use of the driver starts with this.
    #[inline]
    fn enter(&self) -> Result<Entered> {
        self.card.context.enter()
    }

    fn drain(&self) -> Result<()> {
        let _entered = self.enter()?;
        // The copies that read these were queued before this wait, so they end before it does.
        let _finished = std::mem::take(&mut *lock(&self.uploads));
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.raw_stream())) }
    }

    /// Waits for queued work, and leaves any failure for later.
    pub fn wait(&self) {
        _ = self.drain();
    }

    /// Waits for queued work, and poisons what its failures have spoilt.
    fn settle(&self, journal: &mut Journal) -> Result<()> {
        self.drain()?;
        let mut records = Vec::new();
        // SAFETY: the stream is idle and the journal locked, and `records` has room for the copy.
        unsafe {
            if self.alarm.read_volatile() != 0 {
                records = bytemuck::zeroed_vec::<Record>(journal.len());
                self.download(self.fixed, records.as_mut_ptr().cast(), size_of_val(&*records))?;
                self.zero(self.fixed, FIXED_BYTES)?;
                self.alarm.write_volatile(0);
            }
        }
        journal.settle(&records);
        Ok(())
    }

    fn settled(&self) -> Result<MutexGuard<'_, Journal>> {
        let mut journal = lock(&self.journal);
        self.settle(&mut journal).map(|()| journal)
    }

    pub fn synchronize(&self) -> Result<()> {
        self.settled()?.report_any()
    }

    pub fn vouch(&self, health: &Health) -> Result<()> {
        self.settled()?.vouch(health)
    }

    /// Waits for queued work, and poisons what its failures have spoilt. It reports none of them.
    pub fn collect_faults(&self) -> Result<()> {
        self.settled().map(drop)
    }

    /// Fails with what spoilt this buffer, among the faults that have been collected.
    pub fn report_poison(&self, health: &Health) -> Result<()> {
        lock(&self.journal).report_poison(health)
    }

    /// Starts an operation, unless one of its inputs is poisoned.
    pub fn begin<'a>(&'a self, code: &Code, uses: &'a Uses) -> Result<Operation<'a>> {
        let entered = self.enter()?;
        let kernel = self.card.kernel(code)?;
        let mut journal = lock(&self.journal);
        if journal.len() == ENTRIES {
            self.settle(&mut journal)?;
        }
        // Only under this lock is a healthy input sure to stay so until the entry is added.
        for (buffer, _) in uses.iter().filter(|(_, how)| *how != Use::Overwrite) {
            if buffer.health.get().is_some() {
                self.settle(&mut journal)?;
                journal.vouch(&buffer.health)?;
            }
        }
        // Later launches may read a failed one's output before the host knows, and a `bool` or an
        // enum must be valid even then. Zero always is.
        for (buffer, how) in uses.iter().filter(|(it, _)| it.may_hold_invalid_values.load(Relaxed))
        {
            if kernel.can_fail || *how != Use::Overwrite {
                self.zero(buffer.address, buffer.bytes)?;
            }
            buffer.may_hold_invalid_values.store(false, Relaxed);
        }
        let record = (self.fixed + journal.len() * size_of::<Record>()) as u64;
        let report = Report { record, alarm: self.alarm.addr() as u64 };
        let (function, entry) = (&kernel.function, Some((code.name, uses)));
        Ok(Operation { gpu: self, function, journal, report, entry, _entered: entered })
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let _entered = self.enter();
        // Opening may have failed before either was allocated.
        if self.fixed != 0 {
            self.give_back(self.fixed);
        }
        _ = self.release_unused();
        if !self.alarm.is_null() {
            // SAFETY: the stream is idle, and nothing else has this pointer.
            _ = unsafe { call!(cuMemFreeHost(self.alarm)) };
        }
    }
}

/// The launches that share one entry of the journal.
pub(super) struct Operation<'a> {
    gpu: &'a Gpu,
    function: &'a Function,
    journal: MutexGuard<'a, Journal>,
    report: Report,
    /// Added at the first launch, so that a refused one leaves no trace.
    entry: Option<(&'static str, &'a Uses)>,
    _entered: Entered,
}

impl Operation<'_> {
    pub fn block_limits(&self) -> (usize, usize) {
        (self.function.max_threads, self.function.max_shared)
    }

    pub fn resident_blocks(&self, threads: usize, shared: usize) -> Result<usize> {
        self.function.resident_blocks(threads, shared)
    }

    pub fn best_threads(&self, shared: usize) -> Result<usize> {
        self.function.best_threads(shared)
    }

    /// # Safety
    /// `packet` points to the kernel's `Packet`, bound to this operation's buffers.
    pub unsafe fn launch(
        &mut self,
        geometry: Geometry,
        packet: *mut Report,
        cooperative: bool,
    ) -> Result<()> {
        // SAFETY: the caller's promise. Buffers are freed in stream order, so after the launch.
        unsafe {
            packet.write(self.report);
            self.function.launch(self.gpu.raw_stream(), geometry, packet.cast(), cooperative)?;
        }
        if let Some((kernel, uses)) = self.entry.take() {
            self.journal.add(kernel, uses);
        }
        Ok(())
    }
}
