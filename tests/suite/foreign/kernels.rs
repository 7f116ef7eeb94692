//! Kernels that take slices, compiled by rustc alone. `compile.sh` makes `rustc.ptx` from this.
#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]

use core::arch::nvptx;

/// Each slice is a pointer and a length, as Rust-CUDA passes it.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn add(x: *const f32, x_len: usize, y: *mut f32, y_len: usize) {
    // SAFETY: the host passes two slices, and each thread takes one element of them.
    unsafe {
        let i = (nvptx::_block_idx_x() * nvptx::_block_dim_x() + nvptx::_thread_idx_x()) as usize;
        if i < x_len.min(y_len) {
            *y.add(i) += *x.add(i);
        }
    }
}

/// rustc's own back end makes one parameter of a slice.
#[unsafe(no_mangle)]
#[allow(improper_ctypes_definitions)]
unsafe extern "ptx-kernel" fn total(x: &[f32], sum: *mut f32) {
    // SAFETY: the host passes one element, and launches one thread.
    unsafe { *sum = x.iter().sum() };
}
