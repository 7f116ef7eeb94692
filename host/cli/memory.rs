//! Running out of memory is an error like any other: a message, and exit code 1.
//!
//! Rust aborts when an allocation fails, and any collection may be the one that is too large. So the
//! command's allocator reports the failure itself.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

struct Reporting;

// SAFETY: each method is the system's, except that it ends the process where that returns null.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        or_exit(unsafe { System.realloc(start, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

#[inline]
fn or_exit(start: *mut u8, bytes: usize) -> *mut u8 {
    if start.is_null() { exit(bytes) } else { start }
}

/// Nothing here allocates.
#[cold]
fn exit(bytes: usize) -> ! {
    let mut stderr = std::io::stderr().lock();
    _ = write!(stderr, "error: out of memory");
    crate::progress::with_current(|what| _ = write!(stderr, " while {what}"));
    _ = writeln!(stderr, ": the system refused {bytes} bytes");
    // SAFETY: the call only ends the process. Unlike `exit`, it runs no handlers that may allocate.
    unsafe { libc::_exit(1) }
}
