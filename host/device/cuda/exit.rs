//! Keeping background threads out of the driver while the process exits.
//!
//! The driver frees its state in exit handlers, and a thread still inside it then corrupts the
//! heap. Handlers run last first, so this one, registered after the driver's, runs before them.

use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static INSIDE: RwLock<()> = RwLock::new(());
/// A forked child has the handler and the lock, but not the threads that hold it.
static PROCESS: AtomicU32 = AtomicU32::new(0);

extern "C" fn on_exit() {
    if PROCESS.load(SeqCst) == std::process::id() {
        HAS_BEGUN.store(true, SeqCst);
        drop(INSIDE.write());
    }
}

/// Long work inside [`hold_off`] must poll this, and give up.
pub fn has_begun() -> bool {
    HAS_BEGUN.load(SeqCst)
}

/// Runs `work` with the driver intact, or not at all if the process is exiting. It must not nest.
pub fn hold_off<R>(work: impl FnOnce() -> R) -> Option<R> {
    // Work may give the driver new handlers, so the first few calls each put ours ahead again.
    static CALLS: AtomicU32 = AtomicU32::new(0);
    if !has_begun() && CALLS.fetch_update(SeqCst, SeqCst, |n| (n < 64).then_some(n + 1)).is_ok() {
        PROCESS.store(std::process::id(), SeqCst);
        // SAFETY: the handler touches only statics that are never dropped.
        unsafe { libc::atexit(on_exit) };
    }
    let _inside = INSIDE.read();
    (!has_begun()).then(work)
}
