//! Starting a launch while the one before it still runs, which sm_90 can do within a graph.
//!
//! Instructions relied on: `griddepcontrol`. It does nothing in any other launch. For sm_70 an unused
//! declaration takes its place.

use core::arch::asm;

/// Lets the next launch start, once every block of this one has.
#[inline(always)]
pub fn let_next_start() {
    // SAFETY: the next launch still waits for this one before it accesses memory.
    unsafe {
        asm!(
            "griddepcontrol.launch_dependents;",
            "// sm_70: .reg .b32 unused",
            options(nomem, nostack)
        );
    }
}

/// Waits until the launch before has ended, and its writes are visible.
#[inline(always)]
pub fn await_previous() {
    // SAFETY: it changes no memory. It is not `nomem`, so no access moves across it.
    unsafe { asm!("griddepcontrol.wait;", "// sm_70: .reg .b32 unused", options(nostack)) };
}
