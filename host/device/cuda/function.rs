//! A loaded module, and a kernel in it.

use super::card::Card;
use super::driver::{self, Handle, call};
use crate::device::Geometry;
use crate::{Error, Result};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::Arc;

/// From `CUfunction_attribute`.
const MAX_THREADS: i32 = 0;
const STATIC_SHARED_BYTES: i32 = 1;
const MAX_DYNAMIC_SHARED_BYTES: i32 = 8;

pub(super) struct Module {
    card: &'static Card,
    handle: Handle,
}

pub(super) struct Function {
    module: Arc<Module>,
    handle: Handle,
    pub max_threads: usize,
    /// The shared memory that a launch may ask for, in bytes.
    pub max_shared: usize,
    /// The best block size without shared memory.
    default_threads: usize,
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
        let mut module = null_mut();
        let mut log = [0_u8; 4096];
        // `CU_JIT_ERROR_LOG_BUFFER` and its size.
        let keys = [5, 6];
        let mut values = [log.as_mut_ptr().expose_provenance(), log.len() - 1];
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
        let Module { card, handle: module_handle } = *module;
        let _entered = card.context.enter()?;
        let mut function =
            Self { module, handle: null_mut(), max_threads: 0, max_shared: 0, default_threads: 0 };
        let name = CString::new(symbol).unwrap_or_default();
        let mut threads = 0;
        let mut static_shared = 0;
        // SAFETY: the pointers are to locals.
        unsafe {
            call!(cuModuleGetFunction(&mut function.handle, module_handle, name.as_ptr()))?;
            call!(cuFuncGetAttribute(&mut threads, MAX_THREADS, function.handle))?;
            call!(cuFuncGetAttribute(&mut static_shared, STATIC_SHARED_BYTES, function.handle))?;
            function.max_shared =
                card.block_shared.saturating_sub((static_shared as usize).next_multiple_of(16));
            call!(cuFuncSetAttribute(
                function.handle,
                MAX_DYNAMIC_SHARED_BYTES,
                function.max_shared as i32
            ))?;
        }
        function.max_threads = threads as usize;
        function.default_threads = function.search_threads(0)?;
        Ok(function)
    }

    pub fn handle(&self) -> Handle {
        self.handle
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
        if shared == 0 { Ok(self.default_threads) } else { self.search_threads(shared) }
    }

    /// The block size for `total` threads of code that overflows the instruction cache: one block to
    /// a multiprocessor, as large as there are threads for. Its warps start together and stay close,
    /// so they share what they fetch. For 10,000 terms, blocks of 256 take 1.7 times as long.
    pub fn threads_in_step(&self, total: usize) -> usize {
        let share = total.div_ceil(self.module.card.limits.processors);
        share.clamp(1, 1024).next_multiple_of(32).min(self.max_threads)
    }

    /// The block size that keeps the most threads resident. A tie goes to the earlier in the list.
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
}

/// Queues a kernel on `stream`.
///
/// # Safety
/// `function` is a loaded kernel, and `packet` points to its parameter. The addresses in that are
/// valid until the launch ends.
pub(super) unsafe fn launch(
    function: Handle,
    stream: Handle,
    geometry: Geometry,
    mut packet: Handle,
    cooperative: bool,
) -> Result<()> {
    let [blocks, threads, shared] =
        [geometry.blocks, geometry.threads, geometry.shared].map(|size| size as u32);
    let parameters = &raw mut packet;
    // SAFETY: the caller's promise.
    unsafe {
        if cooperative {
            call!(cuLaunchCooperativeKernel(
                function, blocks, 1, 1, threads, 1, 1, shared, stream, parameters
            ))
        } else {
            let extra = null_mut();
            call!(cuLaunchKernel(
                function, blocks, 1, 1, threads, 1, 1, shared, stream, parameters, extra
            ))
        }
    }
}
