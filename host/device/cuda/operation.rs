//! The launches that share one entry of the journal, and one fault record.

use super::driver::Handle;
use super::function;
use super::journal::{Journal, Work};
use super::kernels::Kernel;
use crate::Result;
use crate::device::backend::{BufferUses, Operation};
use crate::device::{CellArray, Code, Geometry};
use crate::error::Locator;
use warpwise_gpu::__private::Report;

/// It exists only while the GPU's context is current.
pub(super) struct GpuOperation<'a> {
    pub code: &'a Code,
    pub kernel: &'a Kernel,
    pub stream: Handle,
    pub report: Report,
    pub journal: &'a mut Journal,
    /// The first launch moves these to the journal, so a refused operation leaves no entry.
    pub pending_uses: Option<&'a dyn BufferUses>,
}

impl GpuOperation<'_> {
    /// # Safety
    /// `packet` points to the `Packet` of the kernel `function`, bound to this operation's buffers.
    unsafe fn launch_and_journal(
        &mut self,
        function: Handle,
        geometry: Geometry,
        packet: *mut Report,
        cooperative: bool,
    ) -> Result<()> {
        // SAFETY: the caller's promise. Buffers are freed in stream order, so after the launch.
        unsafe {
            packet.write(self.report);
            function::launch(function, self.stream, geometry, packet.cast(), cooperative)?;
        }
        if let Some(uses) = self.pending_uses.take() {
            self.journal.add(Work::Kernel(self.code.name, None), uses);
        }
        Ok(())
    }
}

impl Operation for GpuOperation<'_> {
    fn max_threads(&self) -> usize {
        self.kernel.function.max_threads
    }

    fn max_shared(&self) -> usize {
        self.kernel.function.max_shared
    }

    fn resident_blocks(&self, threads: usize, shared: usize) -> Result<usize> {
        self.kernel.function.resident_blocks(threads, shared)
    }

    fn best_threads(&self, shared: usize, total: Option<usize>) -> Result<usize> {
        match total.filter(|_| self.kernel.is_large) {
            Some(total) => Ok(self.kernel.function.threads_in_step(total)),
            None => self.kernel.function.best_threads(shared),
        }
    }

    unsafe fn launch(
        &mut self,
        geometry: Geometry,
        packet: *mut Report,
        _arguments: (*const (), &[CellArray]),
    ) -> Result<()> {
        let function = self.kernel.function.handle();
        // SAFETY: the caller's promise.
        unsafe { self.launch_and_journal(function, geometry, packet, self.code.cooperative) }
    }

    fn keep_locator(&mut self, make: &dyn Fn() -> Locator) {
        if self.kernel.can_fail && self.pending_uses.is_none() {
            self.journal.add_locator(make());
        }
    }

    unsafe fn launch_compiled(
        &mut self,
        function: Handle,
        geometry: Geometry,
        packet: *mut Report,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.launch_and_journal(function, geometry, packet, false) }
    }
}
