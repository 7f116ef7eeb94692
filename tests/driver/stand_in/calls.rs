//! The driver's functions. Handles are small numbers, counted from 1.

use super::{Driver, FAILING, Work, driver};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use warpwise::gpu::__private::Report;

const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
const NO_DEVICE: i32 = 100;
const INVALID_CONTEXT: i32 = 201;
const UNSUPPORTED_PTX: i32 = 222;

thread_local!(pub static CURRENT: Cell<usize> = const { Cell::new(0) });

pub fn context_of(card: usize) -> usize {
    card + 1
}

/// The card whose context is current.
fn card(driver: &Driver) -> Result<usize, i32> {
    CURRENT.get().checked_sub(1).filter(|card| *card < driver.cards.len()).ok_or(INVALID_CONTEXT)
}

/// Queues work on a stream, whose handle is that of its context.
fn queue(driver: &mut Driver, stream: usize, work: Work) -> Result<(), i32> {
    (stream == CURRENT.get()).then(|| driver.queue.push(work)).ok_or(INVALID_CONTEXT)
}

/// Each body may leave with `?` and a code.
macro_rules! calls {
    ($driver:ident; $($name:ident($($argument:tt: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables, clippy::redundant_closure_call, clippy::unused_unit)]
        unsafe extern "C" fn $name($($argument: $type),*) -> i32 {
            let $driver = &mut *driver();
            $driver.calls.push(stringify!($name));
            if let Some(code) = $driver.errors.remove(stringify!($name)) {
                return code;
            }
            let result: Result<(), i32> = (|| {
                // SAFETY: the caller passes the valid pointers that the real driver needs.
                unsafe { $body };
                Ok(())
            })();
            result.err().unwrap_or(0)
        }
    )*};
}

calls! { it;
    cuInit(_: u32) { it.cards.first().ok_or(NO_DEVICE)?; }
    cuGetErrorName(code: i32, name: *mut *const c_char) { *name = names(code)?.0.as_ptr() }
    cuGetErrorString(code: i32, text: *mut *const c_char) { *text = names(code)?.1.as_ptr() }
    cuDriverGetVersion(version: *mut i32) { *version = if it.version == 0 { 13_000 } else { it.version } }
    cuDeviceGetCount(count: *mut i32) { *count = it.cards.len() as i32 }
    cuDeviceGet(device: *mut i32, ordinal: i32) { *device = ordinal }
    cuDeviceGetName(name: *mut u8, _: i32, _: i32) { name.copy_from(c"Stand-in".as_ptr().cast(), 9) }
    cuDeviceTotalMem_v2(bytes: *mut usize, device: i32) { *bytes = it.cards[device as usize].memory }
    cuDeviceGetAttribute(value: *mut i32, attribute: i32, device: i32) {
        let card = it.cards[device as usize];
        *value = match attribute {
            16 => 36,
            38 => 4 << 20,
            75 => card.sm / 10,
            76 => card.sm % 10,
            87 => if card.sm == 90 { 2 } else { 32 },
            97 => card.shared_kib << 10,
            115 => card.has_pools.into(),
            _ => Err(INVALID_VALUE)?,
        }
    }

    cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) {
        match it.cards[device as usize].context_code {
            0 => *context = context_of(device as usize),
            code => Err(code)?,
        }
    }
    cuCtxGetCurrent(context: *mut usize) { *context = CURRENT.get() }
    cuCtxSetCurrent(context: usize) { CURRENT.set(context) }
    cuCtxSynchronize() { it.run_queue() }
    cuStreamCreate(stream: *mut usize, _: u32) { *stream = context_of(card(it)?) }
    cuStreamDestroy_v2(_: usize) {}
    cuStreamSynchronize(stream: usize) {
        queue(it, stream, Work::Wait)?;
        it.run_queue()
    }

    cuMemGetInfo_v2(free: *mut usize, total: *mut usize) {
        *total = it.cards[card(it)?].memory;
        *free = *total - it.held(card(it)?)
    }
    cuMemPoolCreate(pool: *mut usize, _: usize) { *pool = 1 }
    cuMemPoolDestroy(_: usize) {}
    cuMemPoolSetAttribute(_: usize, _: i32, _: usize) {}
    cuMemPoolGetAttribute(_: usize, _: i32, held: *mut usize) { *held = it.held(card(it)?) }
    cuMemPoolTrimTo(_: usize, _: usize) { it.allocations.retain(|_, each| !each.is_idle) }
    cuMemAllocFromPoolAsync(address: *mut usize, bytes: usize, _: usize, _: usize) {
        *address = it.allocate(card(it)?, bytes).ok_or(OUT_OF_MEMORY)?
    }
    cuMemFreeAsync(address: usize, stream: usize) { queue(it, stream, Work::Free(address))? }
    cuMemAlloc_v2(address: *mut usize, bytes: usize) {
        *address = it.allocate(card(it)?, bytes).ok_or(OUT_OF_MEMORY)?
    }
    cuMemFree_v2(address: usize) { it.allocations.remove(&address); }
    cuMemHostAlloc(host: *mut *mut u64, bytes: usize, _: u32) {
        *host = vec![u64::MAX; bytes.div_ceil(8)].leak().as_mut_ptr()
    }
    cuMemFreeHost(_: usize) {}
    cuMemsetD8Async(address: usize, byte: u8, bytes: usize, stream: usize) {
        queue(it, stream, Work::Fill { address, byte, bytes })?
    }
    cuMemcpyHtoDAsync_v2(to: usize, from: usize, bytes: usize, stream: usize) {
        queue(it, stream, Work::Copy { to, from, bytes })?
    }
    cuMemcpyDtoHAsync_v2(to: usize, from: usize, bytes: usize, stream: usize) {
        queue(it, stream, Work::Copy { to, from, bytes })?
    }
    cuPointerGetAttributes(_: u32, _: usize, values: *const [*mut i32; 2], address: usize) {
        let [kind, device] = *values;
        let below = it.allocations.range(..=address).next_back();
        if let Some((_, found)) = below.filter(|(start, found)| address - *start < found.bytes) {
            (*kind, *device) = (2, found.card as i32);
        }
    }

    cuModuleLoadDataEx(module: *mut usize, image: *const c_char, _: u32, _: usize, _: usize) {
        card(it)?;
        let ptx = CStr::from_ptr(image).to_str().ok().filter(|text| text.starts_with(".version"));
        if (1..12_040).contains(&it.version) && !ptx.is_some_and(|it| it.starts_with(".version 7.2")) {
            Err(UNSUPPORTED_PTX)?;
        }
        it.modules.push(ptx.unwrap_or_default().into());
        *module = it.modules.len()
    }
    cuLinkCreate_v2(_: u32, _: usize, _: usize, link: *mut usize) { *link = card(it)? + 1 }
    cuLinkAddData_v2(_: usize, _: i32, _: usize, _: usize, _: usize, _: u32, _: usize, _: usize) { card(it)?; }
    cuLinkComplete(_: usize, cubin: *mut *const u8, bytes: *mut usize) { (*cubin, *bytes) = (b"cubin".as_ptr(), 5) }
    cuLinkDestroy(_: usize) { card(it)?; }
    cuModuleUnload(_: usize) { assert!(!it.has_queued_launch(), "a queued launch may need the module") }
    cuModuleGetFunction(function: *mut usize, module: usize, name: *const c_char) {
        it.functions.push((module - 1, CStr::from_ptr(name).to_string_lossy().into()));
        *function = it.functions.len()
    }
    cuFuncGetAttribute(value: *mut i32, attribute: i32, function: usize) {
        *value = if attribute == 0 { 1024 } else { it.static_shared(function - 1) as i32 }
    }
    cuFuncSetAttribute(_: usize, _: i32, _: i32) {}
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32, _: usize, threads: i32, _: usize) {
        *blocks = 1024 / threads
    }
    cuLaunchKernel(
        function: usize, _: u32, _: u32, _: u32, threads: u32, _: u32, _: u32,
        shared: u32, stream: usize, parameters: *const *const Report, _: usize
    ) {
        let symbol = it.functions[function - 1].1.clone();
        let shared = shared as usize;
        if shared + it.static_shared(function - 1) > (it.cards[card(it)?].shared_kib << 10) as usize {
            Err(INVALID_VALUE)?;
        }
        let fails = FAILING.iter().any(|name| symbol.contains(name));
        queue(it, stream, Work::Launch { failure: fails.then(|| **parameters) })?;
        it.threads = threads;
        it.launches.push((symbol, shared))
    }
}

fn names(code: i32) -> Result<(&'static CStr, &'static CStr), i32> {
    match code {
        OUT_OF_MEMORY => Ok((c"CUDA_ERROR_OUT_OF_MEMORY", c"out of memory")),
        NO_DEVICE => Ok((c"CUDA_ERROR_NO_DEVICE", c"no device")),
        _ => Err(INVALID_VALUE),
    }
}
