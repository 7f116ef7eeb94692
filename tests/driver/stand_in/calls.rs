//! The driver's functions. Handles are small numbers, counted from 1.

use super::{Driver, FAILING, Stream, Work, driver, pause};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use warpwise::gpu::__private::Report;

const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
const NO_DEVICE: i32 = 100;
const INVALID_CONTEXT: i32 = 201;
const UNSUPPORTED_PTX: i32 = 222;
const NOT_READY: i32 = 600;

thread_local!(pub static CURRENT: Cell<usize> = const { Cell::new(0) });

pub fn context_of(card: usize) -> usize {
    card + 1
}

/// The card whose context is current.
fn card(driver: &Driver) -> Result<usize, i32> {
    CURRENT.get().checked_sub(1).filter(|card| *card < driver.cards.len()).ok_or(INVALID_CONTEXT)
}

/// Queues work on a stream, whose context must be current.
fn queue(driver: &mut Driver, stream: usize, work: Work) -> Result<(), i32> {
    let stream = &mut driver.streams[stream - 1];
    (stream.context == CURRENT.get()).then(|| stream.queue.push_back(work)).ok_or(INVALID_CONTEXT)
}

/// A launch of the kernel with this symbol.
///
/// # Safety
/// If the kernel is one that fails, `first` points to its packet.
unsafe fn launch(symbol: &str, first: *const Report) -> Work {
    let fails = FAILING.iter().any(|name| symbol.contains(name));
    // SAFETY: the caller's promise.
    Work::Launch { failure: fails.then(|| unsafe { *first }) }
}

/// The start of `CUDA_KERNEL_NODE_PARAMS`.
#[repr(C)]
struct KernelNode {
    function: usize,
    sizes: [u32; 7],
    parameters: *const *const Report,
}

/// Each body may leave with `?` and a code.
macro_rules! calls {
    ($driver:ident; $($name:ident($($argument:tt: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables, clippy::redundant_closure_call, clippy::unused_unit)]
        unsafe extern "C" fn $name($($argument: $type),*) -> i32 {
            pause(stringify!($name));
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
    cuCtxSynchronize() { (1..=it.streams.len()).for_each(|stream| it.run_stream(stream)) }
    cuStreamCreate(stream: *mut usize, _: u32) {
        it.streams.push(Stream { context: context_of(card(it)?), ..Stream::default() });
        *stream = it.streams.len()
    }
    cuStreamDestroy_v2(_: usize) {}
    cuStreamSynchronize(stream: usize) {
        queue(it, stream, Work::Wait)?;
        it.run_stream(stream)
    }
    cuStreamWaitEvent(stream: usize, event: usize, _: u32) { queue(it, stream, Work::Follow(event))? }
    cuEventCreate(event: *mut usize, _: u32) {
        it.events.push((0, 0));
        *event = it.events.len()
    }
    cuEventRecord(event: usize, stream: usize) {
        queue(it, stream, Work::Wait)?;
        let Stream { done, queue, .. } = &it.streams[stream - 1];
        it.events[event - 1] = (stream, done + queue.len())
    }
    cuEventQuery(event: usize) {
        let (stream, end) = it.events[event - 1];
        (it.streams[stream - 1].done >= end).then_some(()).ok_or(NOT_READY)?
    }
    cuEventSynchronize(event: usize) { it.run_until(event) }
    cuEventDestroy_v2(_: usize) {}

    cuGraphCreate(graph: *mut usize, _: u32) {
        it.graphs.push(Vec::new());
        *graph = it.graphs.len()
    }
    cuGraphAddKernelNode(node: *mut usize, graph: usize, _: usize, _: usize, kernel: *const KernelNode) {
        let work = launch(&it.functions[(*kernel).function - 1].1, *(*kernel).parameters);
        it.graphs[graph - 1].push(work);
        *node = it.graphs[graph - 1].len()
    }
    cuGraphAddMemsetNode(node: *mut usize, graph: usize, _: usize, _: usize, fill: *const [usize; 5], _: usize) {
        let [address, _, value_and_size, width, _] = *fill;
        it.graphs[graph - 1].push(Work::Fill { address, byte: 0, bytes: width * (value_and_size >> 32) });
        *node = it.graphs[graph - 1].len()
    }
    cuGraphAddDependencies(_: usize, from: *const usize, to: *const usize, _: usize) {
        (*from + 1 == *to).then_some(()).ok_or(INVALID_VALUE)?
    }
    cuGraphKernelNodeSetAttribute(_: usize, _: i32, _: usize) {}
    cuGraphInstantiate_v2(executable: *mut usize, graph: usize, _: usize, _: usize, _: usize) { *executable = graph }
    cuGraphLaunch(graph: usize, stream: usize) {
        it.graphs[graph - 1].clone().into_iter().try_for_each(|work| queue(it, stream, work))?
    }
    cuGraphExecDestroy(_: usize) {}
    cuGraphDestroy(_: usize) {}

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
    cuMemHostAlloc(host: *mut *mut u128, bytes: usize, _: u32) {
        it.pinned += bytes;
        *host = vec![u128::MAX; bytes.div_ceil(16)].leak().as_mut_ptr()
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
    cuMemcpyPeerAsync(to: usize, _: usize, from: usize, _: usize, bytes: usize, stream: usize) {
        queue(it, stream, Work::Copy { to, from, bytes })?
    }
    cuDeviceCanAccessPeer(can: *mut i32, _: i32, _: i32) { *can = 1 }
    cuMemPoolSetAccess(_: usize, _: usize, _: usize) {}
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
        queue(it, stream, launch(&symbol, *parameters))?;
        for (at, bytes) in std::mem::take(&mut it.parameters).iter().enumerate() {
            it.parameters.push(std::slice::from_raw_parts((*parameters.add(at)).cast(), bytes.len()).into());
        }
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
