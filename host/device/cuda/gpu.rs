//! One opening of a GPU, as a [`Backend`].
//!
//! Launches return before they run. A thread that fails fills in its operation's record in device
//! memory, and sets the alarm, a word of host memory. After each wait the host reads the alarm.
//! Only if it is set does the host download the records, and go through the journal with them.

use super::card::Card;
use super::compiled::Compiler;
use super::driver::{self, call};
use super::function::{Dimensions, Function, Module, launch_with};
use super::graph::Graph;
use super::journal::{ENTRIES, Journal, Work};
use super::kernels::Kernels;
use super::lines::{LINES_BYTES, PrintBuffer};
use super::operation::GpuOperation;
use super::overlap::{EVERYWHERE, Overlap};
use super::pinned::PinnedMemory;
use super::pool::Pool;
use super::record::Records;
use super::staging::Staging;
use super::stream::Stream;
use crate::device::backend::{Backend, BufferUses, Operation, Prepared, TICKETS, Transfer};
use crate::device::poison::{Poison, Use};
use crate::device::step::Step;
use crate::device::{Code, lock};
use crate::tuning::{Limits, Tuning};
use crate::{Error, Result};
use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};
use warpwise_gpu::__private::Record;

const RECORDS_BYTES: usize = ENTRIES * size_of::<Record>();
const LINES_OFFSET: usize = RECORDS_BYTES + 4 * TICKETS;
const WORKSPACE_BYTES: usize = LINES_OFFSET + LINES_BYTES;

pub(crate) struct Gpu {
    card: &'static Card,
    kernels: &'static Kernels,
    stream: Stream,
    pool: Pool,
    staging: Staging,
    overlap: Overlap,
    journal: Mutex<Journal>,
    /// The journal's ring. The tickets and the printed lines come after it, in the same allocation.
    records: Records,
    /// The alarm, the flag of [`Backend::host_flag`], and that of the printed lines.
    host_words: PinnedMemory,
    flag_lock: Mutex<()>,
    is_printing: AtomicBool,
}

// SAFETY: the driver's handles may be used from any thread, and the host touches the alarm only
// while the journal is locked.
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
        let (stream, pool) = (Stream::new(card)?, Pool::new(card)?);
        let host_words = PinnedMemory::new(card, 12)?;
        let mut gpu = Self {
            card,
            kernels: Kernels::on(card),
            stream,
            pool,
            staging: Staging::default(),
            overlap: Overlap::default(),
            journal: Mutex::default(),
            records: Records {
                address: 0,
                len: ENTRIES,
                alarm: host_words.start().addr(),
                lines: 0,
            },
            host_words,
            flag_lock: Mutex::default(),
            is_printing: AtomicBool::new(false),
        };
        gpu.records.address = gpu.allocate_or_fail(WORKSPACE_BYTES)?;
        gpu.records.lines = gpu.records.address + LINES_OFFSET;
        // SAFETY: nothing can have been launched.
        unsafe { gpu.print_buffer().reset(&gpu.stream) }?;
        gpu.reset_workspace().map(|()| gpu)
    }

    fn allocate_or_fail(&self, asked: usize) -> Result<usize> {
        let out_of_memory = |free| Error::OutOfMemory { device: self.to_string(), asked, free };
        self.allocate(asked)?.map_err(out_of_memory)
    }

    fn reset_workspace(&self) -> Result<()> {
        self.records.reset(&self.stream)?;
        self.stream.zero(self.records.address + RECORDS_BYTES, 4 * TICKETS)
    }

    fn print_buffer(&self) -> PrintBuffer {
        let flag = self.host_words.start().wrapping_add(8).cast();
        PrintBuffer { address: self.records.lines, flag }
    }

    pub fn compiler(&self) -> Compiler {
        Compiler::new(self.card)
    }

    pub fn load_foreign(&self, ptx: &str) -> Result<Module> {
        Module::load_foreign(self.card, ptx)
    }

    /// # Safety
    /// As for `Device::launch_foreign`.
    pub(in crate::device) unsafe fn launch_foreign(
        &self,
        function: &Function,
        dimensions: Dimensions,
        parameters: &[&[u8]],
        uses: &dyn BufferUses,
    ) -> Result<()> {
        let _entered = self.card.context.enter()?;
        let mut journal = self.admit_launches(uses)?;
        let mut pointers =
            Vec::from_iter(parameters.iter().map(|it| it.as_ptr().cast_mut().cast()));
        let (function, stream) = (function.handle(), self.stream.handle());
        // SAFETY: the caller's promise. The driver only reads the parameters, before it returns.
        unsafe { launch_with(function, stream, dimensions, pointers.as_mut_ptr(), false) }?;
        journal.add_queued(Work::Foreign, uses);
        Ok(())
    }

    /// The stream, for another library to use. This makes the context current, and leaves it so.
    pub fn share_stream(&self) -> Result<&cust::stream::Stream> {
        self.follow_copies(EVERYWHERE, Use::Modify)?;
        self.card.context.make_current().map(|()| self.stream.as_cust())
    }

    /// Makes later work follow the started copies that conflict with this use of `range`.
    pub fn follow_copies(&self, range: Range<usize>, how: Use) -> Result<()> {
        self.overlap.hold_back(&self.stream, range, how)
    }

    /// Whether `address` is in this GPU's memory, or in host memory that is pinned for it.
    pub fn owns(&self, address: usize) -> Result<bool> {
        let _entered = self.card.context.enter()?;
        Ok(driver::owner(address) == Some(self.card.ordinal))
    }

    /// Whether a launch has failed since the last collection. The caller holds the journal.
    fn has_alarm(&self, _: &Journal) -> bool {
        // SAFETY: the word is allocated. A GPU may be writing it, hence the volatile read.
        unsafe { self.host_words.start().cast::<u32>().read_volatile() != 0 }
    }

    /// Waits for queued work, and collects its failures into `journal`, which is this device's.
    fn collect_faults_into(&self, journal: &mut Journal) -> Result<()> {
        self.stream.synchronize()?;
        if !self.has_alarm(journal) {
            journal.forget_before(journal.end());
            return Ok(());
        }
        journal.spread_poison(&self.records.download(&self.stream)?, &self.stream)?;
        self.reset_workspace()?;
        // SAFETY: no launch is queued, and none can be while the journal is locked.
        unsafe { self.host_words.start().cast::<u32>().write_volatile(0) };
        Ok(())
    }

    /// The journal, with the failures of the work that is queued now. Unless there are any, other
    /// threads go on launching while this one waits.
    fn up_to_date_journal(&self) -> Result<MutexGuard<'_, Journal>> {
        let end = lock(&self.journal).end();
        self.stream.synchronize()?;
        let mut journal = self.journal_without_alarm()?;
        journal.forget_before(end);
        Ok(journal)
    }

    /// The journal, with the failures of the work that has ended.
    fn journal_without_alarm(&self) -> Result<MutexGuard<'_, Journal>> {
        let mut journal = lock(&self.journal);
        if self.has_alarm(&journal) {
            self.collect_faults_into(&mut journal)?;
        }
        Ok(journal)
    }

    /// The journal with room for an entry, unless an input is poisoned. While it is locked, no other
    /// thread can poison one.
    fn admit(&self, uses: &dyn BufferUses) -> Result<MutexGuard<'_, Journal>> {
        let mut journal = lock(&self.journal);
        if journal.is_full() {
            self.collect_faults_into(&mut journal)?;
        }
        for input in uses.inputs() {
            if input.poison.get().is_some() {
                self.collect_faults_into(&mut journal)?;
                journal.check_poison(input.poison)?;
            }
        }
        Ok(journal)
    }

    /// As [`admit`](Self::admit), for work on the main stream.
    fn admit_launches(&self, uses: &dyn BufferUses) -> Result<MutexGuard<'_, Journal>> {
        let journal = self.admit(uses)?;
        uses.iter()
            .try_for_each(|it| self.follow_copies(it.address..it.address + it.bytes, it.how))?;
        Ok(journal)
    }
}

fn graph(steps: &Prepared) -> Arc<Graph> {
    steps.clone().downcast().expect("this device prepared them")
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
        // Memory that a copy may still be using must not be handed out again.
        if self.follow_copies(address..address + bytes, Use::Overwrite).is_ok() {
            self.pool.free(&self.stream, address, bytes);
        }
    }

    fn memory_held(&self) -> Result<usize> {
        self.pool.reserved_bytes()
    }

    unsafe fn upload(&self, address: usize, contents: &[u8]) -> Result<()> {
        let (from, bytes) = (contents.as_ptr().expose_provenance(), contents.len());
        self.follow_copies(address..address + bytes, Use::Overwrite)?;
        let copy = Transfer { to: address, from, bytes, is_upload: true };
        // SAFETY: the caller's promise.
        match unsafe { self.staging.copy(self.card, &self.stream, copy) }? {
            true => Ok(()),
            false => self.stream.upload(address, contents),
        }
    }

    unsafe fn download(&self, address: usize, into: *mut u8, bytes: usize) -> Result<()> {
        self.follow_copies(address..address + bytes, Use::Read)?;
        let copy =
            Transfer { to: into.expose_provenance(), from: address, bytes, is_upload: false };
        // SAFETY: the caller's promise.
        unsafe {
            match self.staging.copy(self.card, &self.stream, copy)? {
                true => Ok(()),
                false => self.stream.download(address, into, bytes),
            }
        }
    }

    unsafe fn copy_from(
        &self,
        other: &dyn Backend,
        to: usize,
        from: usize,
        bytes: usize,
    ) -> Result<bool> {
        let Some(other) = (other as &dyn Any).downcast_ref::<Self>() else { return Ok(false) };
        other.follow_copies(from..from + bytes, Use::Read)?;
        self.stream.follow(&other.stream.mark()?)?;
        let _entered = self.card.context.enter()?;
        if other.card.ordinal != self.card.ordinal {
            other.pool.open_to(self.card);
        }
        let (here, there) = (self.card.context.handle(), other.card.context.handle());
        // SAFETY: the caller's promise, and the copy ends before this returns.
        unsafe { call!(cuMemcpyPeerAsync(to, here, from, there, bytes, self.stream.handle())) }?;
        self.stream.synchronize().map(|()| true)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<usize> {
        PinnedMemory::new(self.card, bytes).map(PinnedMemory::into_address)
    }

    unsafe fn free_pinned(&self, address: usize, bytes: usize) {
        // If the wait fails, a copy may still be using the memory.
        if self.overlap.wait(address..address + bytes, Use::Overwrite).is_ok() {
            // SAFETY: the caller's promise.
            drop(unsafe { PinnedMemory::from_address(self.card, address) });
        }
    }

    unsafe fn start_copy(&self, copy: Transfer, uses: &dyn BufferUses) -> Result<()> {
        let mut journal = self.admit(uses)?;
        if copy.bytes != 0 {
            // SAFETY: the caller's promise. Memory of both kinds follows its copies before it is freed.
            unsafe { self.overlap.start(self.card, &self.stream, copy) }?;
        }
        journal.add_queued(Work::Copy, uses);
        Ok(())
    }

    fn wait_for_copies(&self, range: Range<usize>, how: Use) -> Result<()> {
        self.overlap.wait(range, how)?;
        self.journal_without_alarm().map(drop)
    }

    fn admit_upload(&self, uses: &dyn BufferUses) -> Result<()> {
        self.admit(uses).map(|mut journal| journal.add_queued(Work::Copy, uses))
    }

    fn prepare(&self, steps: Vec<Step>) -> Result<Prepared> {
        let len = steps.len().max(1);
        let address = self.allocate_or_fail(len * size_of::<Record>())?;
        let records = Records { address, len, ..self.records };
        match records.reset(&self.stream).and_then(|()| Graph::new(self.card, steps, records)) {
            Ok(graph) => Ok(Arc::new(graph)),
            Err(error) => {
                self.pool.free_uncached(&self.stream, address);
                Err(error)
            }
        }
    }

    unsafe fn replay(&self, steps: &Prepared, uses: &dyn BufferUses, times: usize) -> Result<()> {
        let (_entered, graph) = (self.card.context.enter()?, graph(steps));
        let mut journal = self.admit_launches(uses)?;
        // SAFETY: the context is current, and the caller promises the buffers.
        let launch = |_| unsafe { graph.launch(&self.stream) };
        // A refused replay leaves no entry.
        launch(0)?;
        journal.add_queued(Work::Replays(graph.clone()), uses);
        (1..times).try_for_each(launch)
    }

    unsafe fn release(&self, steps: &Prepared) {
        // If the wait fails, the journal may still need the records.
        if self.collect_faults().is_ok() {
            self.pool.free_uncached(&self.stream, graph(steps).records.address);
        }
    }

    fn tickets(&self) -> Option<usize> {
        Some(self.records.address + RECORDS_BYTES)
    }

    fn host_flag(&self) -> Option<(usize, MutexGuard<'_, ()>)> {
        Some((self.records.alarm + 4, lock(&self.flag_lock)))
    }

    fn wait(&self) {
        _ = self.stream.synchronize();
    }

    fn show_printed(&self) -> Result<()> {
        // A caller that finds the buffer just emptied must wait until those lines are out.
        if self.print_buffer().has_lines() || self.is_printing.load(SeqCst) {
            // It is taken before the journal, as it is by a thread that prints an array.
            let _stdout = std::io::stdout().lock();
            self.is_printing.store(true, SeqCst);
            let journal = lock(&self.journal);
            // SAFETY: no launch can be queued while the journal is locked.
            let printed = unsafe { self.print_buffer().take(&self.stream) };
            drop(journal);
            let shown = printed.map(|printed| printed.show());
            self.is_printing.store(false, SeqCst);
            return shown;
        }
        Ok(())
    }

    fn collect_faults(&self) -> Result<()> {
        self.up_to_date_journal().map(drop)
    }

    fn synchronize(&self) -> Result<()> {
        self.overlap.wait(EVERYWHERE, Use::Modify)?;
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
        let mut journal = self.admit_launches(uses)?;
        // Later launches may read a failed launch's output before the host knows of the failure. A
        // `bool` or an enum must be valid even then, and zero always is.
        for buffer in uses.iter().filter(|it| it.may_hold_invalid_values.load(Relaxed)) {
            if kernel.can_fail || buffer.how != Use::Overwrite {
                self.stream.zero(buffer.address, buffer.bytes)?;
            }
            buffer.may_hold_invalid_values.store(false, Relaxed);
        }
        launches(&mut GpuOperation {
            code,
            kernel,
            stream: self.stream.handle(),
            report: self.records.report(journal.end() % ENTRIES),
            journal: &mut journal,
            pending_uses: Some(uses),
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
        _ = self.overlap.wait(EVERYWHERE, Use::Modify);
        // Opening may have failed before the workspace was allocated.
        if self.records.address != 0 {
            _ = self.stream.synchronize().and_then(|()| self.show_printed());
            self.pool.free_uncached(&self.stream, self.records.address);
        }
        _ = self.pool.release_unused(&self.stream);
    }
}
