//! The driver's calls, which `cust` links.
//!
//! They are declared here to return plain integers, because `cust`'s enum of results stops at CUDA
//! 11.4 and a newer code in it would be undefined behaviour.

use crate::{Error, Result};
use libloading::Library;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;

pub type Handle = *mut c_void;

pub const OUT_OF_MEMORY: i32 = 2;
pub const STUB_LIBRARY: i32 = 34;
pub const DEVICE_UNAVAILABLE: i32 = 46;
pub const NOT_READY: i32 = 600;

/// `CUmemPoolProps`, for pinned memory on one device.
#[repr(C)]
pub struct PoolProperties {
    allocation_type: i32,
    handle_types: i32,
    location_type: i32,
    device: i32,
    rest: [usize; 9],
}

impl PoolProperties {
    pub fn on(device: i32) -> Self {
        Self { allocation_type: 1, handle_types: 0, location_type: 1, device, rest: [0; 9] }
    }
}

/// `CUDA_KERNEL_NODE_PARAMS_v1`.
#[repr(C)]
pub struct KernelNode {
    pub function: Handle,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared: u32,
    pub parameters: *mut Handle,
    pub extra: *mut Handle,
}

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
pub struct FillNode {
    pub address: usize,
    pub pitch: usize,
    pub value: u32,
    pub element_bytes: u32,
    pub width: usize,
    pub height: usize,
}

unsafe extern "C" {
    pub fn cuInit(flags: u32) -> i32;
    fn cuGetErrorName(code: i32, name: *mut *const c_char) -> i32;
    fn cuGetErrorString(code: i32, text: *mut *const c_char) -> i32;
    pub fn cuDeviceGetAttribute(value: *mut i32, attribute: i32, device: i32) -> i32;
    pub fn cuDriverGetVersion(version: *mut i32) -> i32;
    pub fn cuDeviceGetCount(count: *mut i32) -> i32;
    pub fn cuDeviceGet(device: *mut i32, ordinal: i32) -> i32;
    pub fn cuDeviceGetName(name: *mut u8, len: i32, device: i32) -> i32;
    pub fn cuDeviceCanAccessPeer(can: *mut i32, device: i32, peer: i32) -> i32;
    pub fn cuDeviceTotalMem_v2(bytes: *mut usize, device: i32) -> i32;

    pub fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32) -> i32;
    pub fn cuCtxGetCurrent(context: *mut Handle) -> i32;
    pub fn cuCtxSetCurrent(context: Handle) -> i32;
    pub fn cuCtxSynchronize() -> i32;
    pub fn cuStreamCreate(stream: *mut Handle, flags: u32) -> i32;
    pub fn cuStreamDestroy_v2(stream: Handle) -> i32;
    pub fn cuStreamSynchronize(stream: Handle) -> i32;
    pub fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) -> i32;
    pub fn cuEventCreate(event: *mut Handle, flags: u32) -> i32;
    pub fn cuEventRecord(event: Handle, stream: Handle) -> i32;
    pub fn cuEventQuery(event: Handle) -> i32;
    pub fn cuEventSynchronize(event: Handle) -> i32;
    pub fn cuEventDestroy_v2(event: Handle) -> i32;

    pub fn cuGraphCreate(graph: *mut Handle, flags: u32) -> i32;
    pub fn cuGraphAddKernelNode(
        node: *mut Handle,
        graph: Handle,
        after: *const Handle,
        count: usize,
        kernel: *const KernelNode,
    ) -> i32;
    pub fn cuGraphAddMemsetNode(
        node: *mut Handle,
        graph: Handle,
        after: *const Handle,
        count: usize,
        fill: *const FillNode,
        context: Handle,
    ) -> i32;
    pub fn cuGraphAddDependencies(
        graph: Handle,
        from: *const Handle,
        to: *const Handle,
        count: usize,
    ) -> i32;
    pub fn cuGraphKernelNodeSetAttribute(
        node: Handle,
        attribute: i32,
        value: *const [u64; 8],
    ) -> i32;
    pub fn cuGraphInstantiate_v2(
        executable: *mut Handle,
        graph: Handle,
        culprit: *mut Handle,
        log: *mut u8,
        log_bytes: usize,
    ) -> i32;
    pub fn cuGraphLaunch(executable: Handle, stream: Handle) -> i32;
    pub fn cuGraphExecDestroy(executable: Handle) -> i32;
    pub fn cuGraphDestroy(graph: Handle) -> i32;

    pub fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) -> i32;
    pub fn cuMemPoolCreate(pool: *mut Handle, properties: *const PoolProperties) -> i32;
    pub fn cuMemPoolDestroy(pool: Handle) -> i32;
    pub fn cuMemPoolSetAttribute(pool: Handle, attribute: i32, value: *const u64) -> i32;
    pub fn cuMemPoolGetAttribute(pool: Handle, attribute: i32, value: *mut u64) -> i32;
    pub fn cuMemPoolSetAccess(pool: Handle, access: *const [i32; 3], count: usize) -> i32;
    pub fn cuMemPoolTrimTo(pool: Handle, keep: usize) -> i32;
    pub fn cuMemAllocFromPoolAsync(at: *mut usize, bytes: usize, pool: Handle, on: Handle) -> i32;
    pub fn cuMemFreeAsync(address: usize, stream: Handle) -> i32;
    pub fn cuMemsetD8Async(address: usize, byte: u8, bytes: usize, stream: Handle) -> i32;
    pub fn cuMemcpyHtoDAsync_v2(to: usize, from: *const u8, bytes: usize, stream: Handle) -> i32;
    pub fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: usize, bytes: usize, stream: Handle) -> i32;
    pub fn cuMemcpyPeerAsync(
        to: usize,
        to_context: Handle,
        from: usize,
        from_context: Handle,
        bytes: usize,
        stream: Handle,
    ) -> i32;
    pub fn cuMemHostAlloc(host: *mut *mut u8, bytes: usize, flags: u32) -> i32;
    pub fn cuMemFreeHost(host: *mut u8) -> i32;
    fn cuPointerGetAttributes(
        count: u32,
        keys: *const i32,
        values: *mut *mut i32,
        at: usize,
    ) -> i32;

    pub fn cuModuleLoadDataEx(
        module: *mut Handle,
        image: *const u8,
        options: u32,
        keys: *const i32,
        values: *mut usize,
    ) -> i32;
    pub fn cuLinkCreate_v2(
        options: u32,
        keys: *const i32,
        values: *mut usize,
        link: *mut Handle,
    ) -> i32;
    pub fn cuLinkAddData_v2(
        link: Handle,
        kind: i32,
        data: *const u8,
        bytes: usize,
        name: *const c_char,
        options: u32,
        keys: *const i32,
        values: *mut usize,
    ) -> i32;
    pub fn cuLinkComplete(link: Handle, cubin: *mut *const u8, bytes: *mut usize) -> i32;
    pub fn cuLinkDestroy(link: Handle) -> i32;
    pub fn cuModuleUnload(module: Handle) -> i32;
    pub fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char) -> i32;
    pub fn cuFuncGetAttribute(value: *mut i32, attribute: i32, function: Handle) -> i32;
    pub fn cuFuncSetAttribute(function: Handle, attribute: i32, value: i32) -> i32;
    pub fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut i32,
        function: Handle,
        threads: i32,
        shared: usize,
    ) -> i32;
    pub fn cuLaunchKernel(
        function: Handle,
        blocks_x: u32,
        blocks_y: u32,
        blocks_z: u32,
        threads_x: u32,
        threads_y: u32,
        threads_z: u32,
        shared: u32,
        stream: Handle,
        parameters: *mut Handle,
        extra: *mut Handle,
    ) -> i32;
    pub fn cuLaunchCooperativeKernel(
        function: Handle,
        blocks_x: u32,
        blocks_y: u32,
        blocks_z: u32,
        threads_x: u32,
        threads_y: u32,
        threads_z: u32,
        shared: u32,
        stream: Handle,
        parameters: *mut Handle,
    ) -> i32;
}

/// Calls a driver function, and names it in the error.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::device::cuda::driver::check(
            stringify!($function),
            $crate::device::cuda::driver::$function($($argument),*),
        )
    };
}
pub(super) use call;

/// Adds a programmatic edge to a graph: `to` may start when `from` lets it. It tells whether it could,
/// which takes CUDA 12.3.
///
/// # Safety
/// Both are kernel nodes of `graph`, and the kernel of `to` waits for `from` itself.
pub unsafe fn add_programmatic_edge(graph: Handle, from: Handle, to: Handle) -> bool {
    type Add = unsafe extern "C" fn(Handle, &Handle, &Handle, &[u8; 8], usize) -> i32;
    // Looked up at run time, so that the program still starts with an older driver.
    static ADD: LazyLock<Option<(Add, Library)>> = LazyLock::new(|| {
        // SAFETY: it is the driver's library, and the type is that of `cuda.h`.
        unsafe {
            let library = Library::new("libcuda.so.1").ok()?;
            Some((*library.get(b"cuGraphAddDependencies_v2").ok()?, library))
        }
    });
    // `CUgraphEdgeData`: the programmatic port, the default port, and the programmatic type.
    let edge = [1, 0, 1, 0, 0, 0, 0, 0];
    // SAFETY: the caller's promise.
    ADD.as_ref().is_some_and(|(add, _)| unsafe { add(graph, &from, &to, &edge, 1) } == 0)
}

/// The ordinal of the GPU whose memory, or pinned host memory, is at `address`.
pub fn owner(address: usize) -> Option<i32> {
    // From `CUpointer_attribute`: the memory's type, which is 0 if unknown, and its device.
    let keys = [2, 9];
    let (mut kind, mut ordinal) = (0, 0);
    let mut values = [&raw mut kind, &raw mut ordinal];
    // SAFETY: the pointers are to locals, one for each key.
    unsafe { cuPointerGetAttributes(2, keys.as_ptr(), values.as_mut_ptr(), address) };
    (kind != 0).then_some(ordinal)
}

#[inline]
pub fn check(function: &str, code: i32) -> Result<()> {
    match code {
        0 => Ok(()),
        _ => Err(Error::Driver { message: format!("{function} failed: {}", describe(code)) }),
    }
}

#[cold]
pub fn describe(code: i32) -> String {
    let ask = |function: unsafe extern "C" fn(i32, *mut *const c_char) -> i32| {
        let mut text = std::ptr::null();
        // SAFETY: on success the driver points `text` at a static C string.
        unsafe { (function(code, &mut text) == 0).then(|| CStr::from_ptr(text).to_string_lossy()) }
    };
    match (ask(cuGetErrorString), ask(cuGetErrorName)) {
        (Some(text), Some(name)) => format!("{text} ({name})"),
        _ => format!("CUDA error {code}"),
    }
}
