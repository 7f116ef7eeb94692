//! A loaded module, and a kernel in it.

use super::card::Card;
use super::driver::{self, Handle, call};
use crate::device::Geometry;
use crate::{Error, Result};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::Arc;

pub(crate) struct Module {
    card: &'static Card,
    handle: Handle,
}

pub(crate) struct Function {
    module: Arc<Module>,
    handle: Handle,
    pub max_threads: usize,
    /// The shared memory that a launch may ask for, in bytes.
    pub max_shared: usize,
    /// The best block size without shared memory.
    usual_threads: usize,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}
// SAFETY: as above.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    /// Loads PTX or a cubin. An error names `symbol`.
    pub fn load(card: &'static Card, symbol: &str, mut image: Vec<u8>) -> Result<Self> {
        let _entered = card.context.enter()?;
        image.push(0);
        let (mut module, mut log) = (null_mut(), [0_u8; 4096]);
        // `CU_JIT_ERROR_LOG_BUFFER` and its size.
        let (keys, mut values) = ([5, 6], [log.as_mut_ptr().expose_provenance(), log.len() - 1]);
        // SAFETY: the image ends in a zero, and the options describe `log`.
        let code = unsafe {
            let (keys, values) = (keys.as_ptr(), values.as_mut_ptr());
            driver::cuModuleLoadDataEx(&mut module, image.as_ptr(), 2, keys, values)
        };
        if code != 0 {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            let why = driver::describe(code);
            let message = format!("the driver cannot load `{symbol}`: {why}\n{log}");
            return Err(Error::Driver { message });
        }
        Ok(Self { card, handle: module })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let Ok(_entered) = self.card.context.enter() else { return };
        // SAFETY: nothing can launch its kernels now. The driver does not promise to wait for the
        // launches that are queued, so this does.
        _ = unsafe { call!(cuCtxSynchronize()).and_then(|()| call!(cuModuleUnload(self.handle))) };
    }
}

impl Function {
    pub fn new(module: Arc<Module>, symbol: &str) -> Result<Self> {
        let (card, module_handle) = (module.card, module.handle);
        let _entered = card.context.enter()?;
        let mut function =
            Self { module, handle: null_mut(), max_threads: 0, max_shared: 0, usual_threads: 0 };
        let (name, mut threads, mut fixed) = (CString::new(symbol).unwrap_or_default(), 0, 0);
        // SAFETY: the pointers are to locals. The numbers are from `CUfunction_attribute`: the most
        // threads, the static shared memory, and the limit on dynamic shared memory.
        unsafe {
            call!(cuModuleGetFunction(&mut function.handle, module_handle, name.as_ptr()))?;
            call!(cuFuncGetAttribute(&mut threads, 0, function.handle))?;
            call!(cuFuncGetAttribute(&mut fixed, 1, function.handle))?;
            function.max_shared =
                card.block_shared.saturating_sub((fixed as usize).next_multiple_of(16));
            call!(cuFuncSetAttribute(function.handle, 8, function.max_shared as i32))?;
        }
        function.max_threads = threads as usize;
        function.usual_threads = function.search_threads(0)?;
        Ok(function)
    }

    pub fn resident_blocks(&self, threads: usize, shared: usize) -> Result<usize> {
        let mut blocks = 0;
        // SAFETY: the pointer is to a local.
        unsafe {
            call!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                self.handle,
                threads as i32,
                shared
            ))?;
        }
        Ok(blocks as usize * self.module.card.limits.processors)
    }

    pub fn best_threads(&self, shared: usize) -> Result<usize> {
        if shared == 0 { Ok(self.usual_threads) } else { self.search_threads(shared) }
    }

    /// The block size that keeps most threads resident; of equals, the earliest in the list.
    fn search_threads(&self, shared: usize) -> Result<usize> {
        let mut best = (0, 1);
        for threads in [256, 128, 512, 1024, 64].map(|threads| self.max_threads.min(threads)) {
            let resident = threads * self.resident_blocks(threads, shared)?;
            if resident > best.0 {
                best = (resident, threads);
            }
        }
        Ok(best.1)
    }

    /// # Safety
    /// `packet` points to the entry's parameter, whose addresses are valid until the launch ends.
    pub unsafe fn launch(
        &self,
        stream: Handle,
        geometry: Geometry,
        mut packet: Handle,
        cooperative: bool,
    ) -> Result<()> {
        let [blocks, threads, shared] =
            [geometry.blocks, geometry.threads, geometry.shared].map(|size| size as u32);
        let (f, parameters) = (self.handle, &raw mut packet);
        // SAFETY: the caller's promise.
        unsafe {
            if cooperative {
                call!(cuLaunchCooperativeKernel(
                    f, blocks, 1, 1, threads, 1, 1, shared, stream, parameters
                ))
            } else {
                let extra = null_mut();
                call!(cuLaunchKernel(
                    f, blocks, 1, 1, threads, 1, 1, shared, stream, parameters, extra
                ))
            }
        }
    }
}
