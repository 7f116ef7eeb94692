//! Submitting an operation, and checking its launches against the kernel's limits.

use super::backend::{BufferUses, Operation};
use super::buffer::Uses;
use super::cell_array::CellArray;
use super::code::{Code, Geometry};
use super::handle::Device;
use super::poison::Use;
use super::recorder::Recorder;
use super::step::{Launch, Step};
use crate::error::Locator;
use crate::{Error, Result};
use warpwise_gpu::__private::{Packet, Report};

/// One operation: any number of launches of one kernel, which fail or succeed together.
pub(crate) struct Queue<'a> {
    pub(super) code: &'a Code,
    pub(super) operation: &'a mut dyn Operation,
    /// In a recording, the launches come here instead of to `operation`.
    pub(super) recorded: Option<&'a mut Vec<Step>>,
    /// What the launches take as cells, where the device checks for races.
    pub arrays: Vec<CellArray>,
}

impl Device {
    /// Calls `launches` to queue an operation, unless an input is poisoned. If a kernel fails, the
    /// buffers that the operation writes are poisoned. It waits for work that uses borrowed memory.
    pub(crate) fn submit(
        &self,
        code: &Code,
        uses: &Uses,
        launches: &mut dyn FnMut(&mut Queue) -> Result<()>,
    ) -> Result<()> {
        if self.is_recording() {
            return self.record_operation(code, uses, launches);
        }
        let result = self.backend().run_operation(code, uses, &mut |operation| {
            let result =
                launches(&mut Queue { code, operation, recorded: None, arrays: Vec::new() });
            // Inside the operation, so that no other thread collects its failure before this.
            <dyn BufferUses>::update_poison(uses, &result);
            result
        });
        self.end_borrows(uses, result)
    }

    /// Gives the `result` of queuing an operation. If that uses borrowed memory, it first waits.
    #[inline]
    pub(super) fn end_borrows(&self, uses: &Uses, result: Result<()>) -> Result<()> {
        if !uses.iter().any(|(buffer, _)| buffer.is_borrowed()) {
            return result;
        }
        let backend = self.backend();
        // A borrow may end with this call, and the memory's owner cannot check it for poison.
        result.and(backend.collect_faults())?;
        let mut outputs = uses.iter().filter(|(it, how)| it.is_borrowed() && *how != Use::Read);
        outputs.try_for_each(|(buffer, _)| backend.report_poison(&buffer.poison))
    }

    /// Adds an operation to this thread's recording. The back end only checks its launches.
    fn record_operation(
        &self,
        code: &Code,
        uses: &Uses,
        launches: &mut dyn FnMut(&mut Queue) -> Result<()>,
    ) -> Result<()> {
        if uses.iter().any(|(buffer, _)| buffer.is_borrowed()) {
            let reason = "it uses borrowed memory, which a recording cannot keep alive";
            return Err(Error::Unrecordable { call: code.name, reason });
        }
        let mut steps = Vec::new();
        self.backend().run_operation(code, &Uses::new(), &mut |operation| {
            launches(&mut Queue { code, operation, recorded: Some(&mut steps), arrays: Vec::new() })
        })?;
        Recorder::with(self, |recorder| {
            recorder.steps.append(&mut steps);
            uses.iter().for_each(|(buffer, how)| recorder.add_use(buffer.clone(), *how));
        });
        Ok(())
    }
}

impl Queue<'_> {
    fn refuse<T>(&self, reason: String) -> Result<T> {
        Err(Error::Launch { kernel: self.code.name, reason })
    }

    fn check_block(&self, threads: usize, shared: usize) -> Result<()> {
        let most_threads = self.operation.max_threads();
        if !(self.code.min_threads..=most_threads).contains(&threads) {
            let from = if self.code.min_threads < most_threads { "1 to " } else { "" };
            return self.refuse(format!("a block has {from}{most_threads} threads, not {threads}"));
        }
        let most_shared = self.operation.max_shared();
        if shared > most_shared {
            return self.refuse(format!(
                "it needs {shared} bytes of shared memory, and a block can have {most_shared}"
            ));
        }
        Ok(())
    }

    /// How many such blocks run at once.
    pub fn resident_blocks(&self, threads: usize, shared: usize) -> Result<usize> {
        self.check_block(threads, shared)?;
        self.operation.resident_blocks(threads, shared)
    }

    /// The fastest block size for a launch of `total` threads, if that is known.
    pub fn best_threads(&self, shared: usize, total: Option<usize>) -> Result<usize> {
        self.check_block(self.code.min_threads, shared)?;
        if self.code.min_threads == self.code.max_threads {
            return Ok(self.code.max_threads);
        }
        self.operation.best_threads(shared, total)
    }

    /// # Safety
    /// `A` is the kernel's argument type, bound to the operation's buffers and to
    /// `geometry.shared`.
    pub unsafe fn launch<A>(&mut self, geometry: Geometry, arguments: A) -> Result<()> {
        let mut packet = Packet { report: Report::default(), arguments };
        let whole = &raw mut packet;
        let arguments = &raw const packet.arguments;
        // SAFETY: the caller's promise. A packet starts with its report.
        unsafe { self.launch_packet(geometry, whole.cast(), arguments.cast()) }
    }

    /// As [`launch`](Self::launch), for the only launch of an operation. If it fails, the locator
    /// that `make` gives names the elements in the fault.
    ///
    /// # Safety
    /// As there.
    pub unsafe fn launch_located<A>(
        &mut self,
        geometry: Geometry,
        arguments: A,
        make: &dyn Fn() -> Locator,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let launched = unsafe { self.launch(geometry, arguments) };
        self.locate(launched, make)
    }

    fn locate(&mut self, launched: Result<()>, make: &dyn Fn() -> Locator) -> Result<()> {
        if let Some(steps) = &mut self.recorded {
            if let (Ok(()), Some(Step::Launch(launch))) = (&launched, steps.last_mut()) {
                launch.locator = Some(make());
            }
            return launched;
        }
        match launched {
            Err(Error::Kernel(fault)) => Err(Error::Kernel(fault.located(&make()))),
            other => other.map(|()| self.operation.keep_locator(make)),
        }
    }

    /// The part of [`launch`](Self::launch) that is not generic.
    ///
    /// # Safety
    /// As there. `packet` points to the kernel's `Packet`, and `arguments` to the arguments in it.
    unsafe fn launch_packet(
        &mut self,
        geometry: Geometry,
        packet: *mut Report,
        arguments: *const (),
    ) -> Result<()> {
        let Geometry { blocks, threads, shared } = geometry;
        self.check_block(threads, shared)?;
        let (most, kind) = match self.code.cooperative {
            true => (self.resident_blocks(threads, shared)?, "a cooperative grid"),
            false => (i32::MAX as usize, "a grid"),
        };
        if blocks > most {
            return self.refuse(format!(
                "{kind} can have {most} blocks of {threads} threads here, not {blocks}"
            ));
        }
        if blocks == 0 {
            return Ok(());
        }
        if let Some(steps) = &mut self.recorded {
            let packet = (packet.cast_const(), self.code.packet_bytes);
            // SAFETY: the caller's promise.
            let mut launch = unsafe { Launch::new(*self.code, geometry, packet, arguments) };
            launch.arrays.clone_from(&self.arrays);
            steps.push(Step::Launch(launch));
            return Ok(());
        }
        // SAFETY: the geometry is checked above, and the caller promises the arguments.
        unsafe { self.operation.launch(geometry, packet, (arguments, &self.arrays)) }
    }
}
