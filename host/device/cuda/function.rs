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

/// The `CUresult`s for an invalid image, one for another GPU, invalid PTX, and PTX that is too new.
const BAD_IMAGE: [i32; 4] = [200, 209, 218, 222];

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
    /// Loads PTX or a cubin of Warpwise's own. An error names `symbol`.
    pub(super) fn load(card: &'static Card, symbol: &str, image: Vec<u8>) -> Result<Self> {
        Self::try_load(card, image)?.map_err(|(_, why)| Error::Driver {
            message: format!("the driver cannot load `{symbol}`: {why}"),
        })
    }

    /// Loads PTX from another compiler. If that is at fault, the error is not the driver's.
    pub(super) fn load_foreign(card: &'static Card, ptx: &str) -> Result<Self> {
        Self::try_load(card, ptx.into())?.map_err(|(code, why)| {
            let message = format!("the driver cannot load the PTX: {why}");
            if BAD_IMAGE.contains(&code) {
                Error::Invalid(message)
            } else {
                Error::Driver { message }
            }
        })
    }

    /// The module, or the driver's code with its meaning and its log.
    fn try_load(card: &'static Card, mut image: Vec<u8>) -> Result<Result<Self, (i32, String)>> {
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
            return Ok(Err((code, format!("{}\n{log}", driver::describe(code)))));
        }
        Ok(Ok(Self { card, handle: module }))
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

/// The sizes of a launch, as CUDA takes them.
#[derive(Clone, Copy)]
pub(crate) struct Dimensions {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic shared memory, in bytes.
    pub shared: usize,
}

/// Queues one of Warpwise's kernels on `stream`.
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
    let [grid, block] = [geometry.blocks, geometry.threads].map(|size| [size as u32, 1, 1]);
    let dimensions = Dimensions { grid, block, shared: geometry.shared };
    // SAFETY: the caller's promise.
    unsafe { launch_with(function, stream, dimensions, &raw mut packet, cooperative) }
}

/// Queues any kernel on `stream`.
///
/// # Safety
/// As for [`launch`], but `parameters` is an array of a pointer to each parameter.
#[inline]
pub(super) unsafe fn launch_with(
    function: Handle,
    stream: Handle,
    dimensions: Dimensions,
    parameters: *mut Handle,
    cooperative: bool,
) -> Result<()> {
    let Dimensions { grid: [gx, gy, gz], block: [x, y, z], shared } = dimensions;
    let (shared, extra) = (shared as u32, null_mut());
    // SAFETY: the caller's promise.
    unsafe {
        if cooperative {
            call!(cuLaunchCooperativeKernel(
                function, gx, gy, gz, x, y, z, shared, stream, parameters
            ))
        } else {
            call!(cuLaunchKernel(function, gx, gy, gz, x, y, z, shared, stream, parameters, extra))
        }
    }
}
