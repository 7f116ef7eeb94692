//! The CPU as a [`Backend`]. It queues nothing, so each launch returns its own failure, and there
//! is never anything to wait for or to collect.

use super::launch;
use super::memory::Memory;
use super::options::CpuOptions;
use crate::Result;
use crate::device::backend::{Backend, BufferUses, Operation};
use crate::device::poison::Poison;
use crate::device::{Code, Geometry};
use crate::tuning::{Limits, Tuning};
use std::fmt;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::MutexGuard;
use warpwise_gpu::__private::Report;

pub(in crate::device) struct Cpu {
    options: CpuOptions,
    memory: Memory,
}

impl Cpu {
    pub fn new(options: CpuOptions) -> Self {
        Self { options, memory: Memory::default() }
    }
}

/// The sizes are an H100's, so that the same kernels launch.
fn limits() -> Limits {
    let processors = rayon::current_num_threads();
    Limits { processors, shared: 227 << 10, l2: 50 << 20, f64_slowdown: 2 }
}

impl Backend for Cpu {
    fn is_gpu(&self) -> bool {
        false
    }

    fn limits(&self) -> Limits {
        limits()
    }

    fn default_tuning(&self) -> Tuning {
        Tuning::CPU
    }

    fn allocate(&self, bytes: usize) -> Result<Result<usize, usize>> {
        Ok(self.memory.allocate(bytes))
    }

    /// Every allocation comes zeroed.
    unsafe fn zero_new_allocation(&self, _address: usize, _bytes: usize) -> Result<()> {
        Ok(())
    }

    unsafe fn free(&self, address: usize, bytes: usize) {
        // SAFETY: the caller's promise, and every earlier launch has ended.
        unsafe { self.memory.free(address, bytes) }
    }

    fn memory_held(&self) -> Result<usize> {
        Ok(self.memory.held())
    }

    unsafe fn upload(&self, address: usize, contents: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { contents.as_ptr().copy_to(with_exposed_provenance_mut(address), contents.len()) };
        Ok(())
    }

    unsafe fn download(&self, address: usize, into: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { into.copy_from(with_exposed_provenance(address), bytes) };
        Ok(())
    }

    /// Launches from several threads overlap, so each needs tickets of its own.
    fn tickets(&self) -> Option<usize> {
        None
    }

    fn host_flag(&self) -> Option<(usize, MutexGuard<'_, ()>)> {
        None
    }

    fn wait(&self) {}

    fn collect_faults(&self) -> Result<()> {
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn report_poison(&self, poison: &Poison) -> Result<()> {
        poison.check()
    }

    fn check_poison(&self, poison: &Poison) -> Result<()> {
        poison.check()
    }

    fn run_operation(
        &self,
        code: &Code,
        uses: &dyn BufferUses,
        launches: &mut dyn FnMut(&mut dyn Operation) -> Result<()>,
    ) -> Result<()> {
        uses.inputs().try_for_each(|input| input.poison.check())?;
        launches(&mut CpuOperation { code, options: self.options })
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "CPU ({} threads)", limits().processors)
    }
}

struct CpuOperation<'a> {
    code: &'a Code,
    options: CpuOptions,
}

impl Operation for CpuOperation<'_> {
    fn max_threads(&self) -> usize {
        self.code.max_threads
    }

    fn max_shared(&self) -> usize {
        limits().shared
    }

    /// Each block of a cooperative launch takes an OS thread, and each of its threads a stack.
    fn resident_blocks(&self, threads: usize, _shared: usize) -> Result<usize> {
        Ok(if self.code.cooperative { (8192 / threads).min(32) } else { limits().processors })
    }

    fn best_threads(&self, _shared: usize, _total: Option<usize>) -> Result<usize> {
        Ok(self.code.max_threads.min(256))
    }

    unsafe fn launch(
        &mut self,
        geometry: Geometry,
        _packet: *mut Report,
        arguments: *const (),
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { launch::run(self.code, geometry, arguments, self.options) }
    }

    #[cfg(feature = "cuda")]
    unsafe fn launch_compiled(
        &mut self,
        _function: *mut std::ffi::c_void,
        _geometry: Geometry,
        _packet: *mut Report,
    ) -> Result<()> {
        let reason = "the CPU device cannot run code that was compiled for a GPU".into();
        Err(crate::Error::Launch { kernel: self.code.name, reason })
    }
}
