//! The CPU device's allocations.

use crate::device::pages::prefer_huge_pages;
use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The largest alignment for which `alloc_zeroed` uses `calloc`, which gets zeroed pages for free.
const ALIGN: usize = 16;

#[derive(Default)]
pub(super) struct Memory {
    held: AtomicUsize,
}

impl Memory {
    pub fn held(&self) -> usize {
        self.held.load(Relaxed)
    }

    /// The address of `bytes` zeros or, if memory has run out, the number of free bytes. `bytes` is
    /// not 0.
    pub fn allocate(&self, bytes: usize) -> Result<usize, usize> {
        // The system may overcommit memory, and kill the process when it is touched.
        if bytes >= 1 << 30
            && let Some(free) = free_bytes()
            && bytes > free
        {
            return Err(free);
        }
        // SAFETY: the size is not zero.
        let start = Layout::from_size_align(bytes, ALIGN).map(|it| unsafe { alloc_zeroed(it) });
        let start =
            start.ok().filter(|start| !start.is_null()).ok_or_else(|| free_bytes().unwrap_or(0))?;
        prefer_huge_pages(start, bytes);
        self.held.fetch_add(bytes, Relaxed);
        Ok(start.expose_provenance())
    }

    /// # Safety
    /// `allocate` gave this address for this size, and nothing uses it any more.
    pub unsafe fn free(&self, address: usize, bytes: usize) {
        self.held.fetch_sub(bytes, Relaxed);
        let start = std::ptr::with_exposed_provenance_mut(address);
        // SAFETY: the caller's promise.
        unsafe { dealloc(start, Layout::from_size_align_unchecked(bytes, ALIGN)) }
    }
}

/// The memory and swap that are available, where the system says.
fn free_bytes() -> Option<usize> {
    let info = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kib = |name| info.split_once(name)?.1.split_whitespace().next()?.parse::<usize>().ok();
    Some((kib("MemAvailable:")? + kib("SwapFree:")?) * 1024)
}
