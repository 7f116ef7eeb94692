//! Large allocations of host memory.

/// The page faults of a large array cost several times less with huge pages. NumPy asks for them
/// too.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(crate) fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    if bytes >= 4 << 20 {
        let gap = start.align_offset(4096);
        // SAFETY: the range is this allocation's, and the advice changes none of its contents.
        unsafe { libc::madvise(start.add(gap).cast(), bytes - gap, libc::MADV_HUGEPAGE) };
    }
}
