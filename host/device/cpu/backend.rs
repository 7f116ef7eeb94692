//! The CPU as a [`Backend`]. It queues nothing, so each launch returns its own failure, and there
//! is never anything to wait for or to collect.

use super::launch;
use super::memory::Memory;
use super::options::CpuOptions;
use crate::device::backend::{Backend, BufferUses, Operation, Prepared, Transfer};
use crate::device::poison::{Poison, Use};
use crate::device::step::Step;
use crate::device::sync::lock_shared;
use crate::device::{CellArray, Code, Geometry};
use crate::tuning::{Limits, Tuning};
use crate::{Error, Result};
use std::fmt;
use std::ops::Range;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::{Arc, MutexGuard};
use warpwise_gpu::__private::Report;

pub(in crate::device) struct Cpu {
    options: CpuOptions,
    memory: Memory,
}

impl Cpu {
    pub fn new(options: CpuOptions) -> Self {
        Self { options, memory: Memory::default() }
    }

    /// # Safety
    /// The step's buffers are alive, and no other thread is accessing one.
    unsafe fn run(&self, step: &Step) -> Result<()> {
        // SAFETY: the caller's promise. A launch was checked and bound when it was recorded.
        let (launched, locator) = unsafe {
            match step {
                Step::Zero { address, bytes } => {
                    with_exposed_provenance_mut::<u8>(*address).write_bytes(0, *bytes);
                    return Ok(());
                }
                Step::Launch(it) => (
                    launch::run(&it.code, it.geometry, (it.arguments(), &it.arrays), self.options),
                    &it.locator,
                ),
            }
        };
        match (launched, locator) {
            (Err(Error::Kernel(fault)), Some(locator)) => {
                Err(Error::Kernel(fault.located(locator)))
            }
            (other, _) => other,
        }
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

    fn checks_races(&self) -> bool {
        self.options.has_checks()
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

    unsafe fn copy_from(&self, _: &dyn Backend, _: usize, _: usize, _: usize) -> Result<bool> {
        Ok(false)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<usize> {
        let out_of_memory =
            |free| Error::OutOfMemory { device: self.to_string(), asked: bytes, free };
        self.memory.allocate(bytes).map_err(out_of_memory)
    }

    unsafe fn free_pinned(&self, address: usize, bytes: usize) {
        // SAFETY: the caller's promise, and every copy has ended.
        unsafe { self.memory.free(address, bytes) }
    }

    unsafe fn start_copy(&self, copy: Transfer, uses: &dyn BufferUses) -> Result<()> {
        self.admit_upload(uses)?;
        // SAFETY: the caller's promise.
        unsafe { self.download(copy.from, with_exposed_provenance_mut(copy.to), copy.bytes) }
    }

    fn wait_for_copies(&self, _range: Range<usize>, _how: Use) -> Result<()> {
        Ok(())
    }

    fn admit_upload(&self, uses: &dyn BufferUses) -> Result<()> {
        uses.inputs().try_for_each(|input| input.poison.check())?;
        uses.update_poison(&Ok(()));
        Ok(())
    }

    fn prepare(&self, steps: Vec<Step>) -> Result<Prepared> {
        Ok(Arc::new(steps))
    }

    unsafe fn replay(&self, steps: &Prepared, uses: &dyn BufferUses, times: usize) -> Result<()> {
        let steps: &Vec<Step> = steps.downcast_ref().expect("this device prepared them");
        uses.inputs().try_for_each(|input| input.poison.check())?;
        // SAFETY: the caller's promise.
        let once = |_| steps.iter().try_for_each(|step| unsafe { self.run(step) });
        let result = (0..times).try_for_each(once);
        uses.update_poison(&result);
        result
    }

    unsafe fn release(&self, _steps: &Prepared) {}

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
        let _no_replay: Vec<_> = uses.locks().into_iter().map(lock_shared).collect();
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
        arguments: (*const (), &[CellArray]),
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
        Err(Error::Launch { kernel: self.code.name, reason })
    }
}
