//! Keeping background threads out of the driver while the process exits.
//!
//! The driver frees its state in exit handlers, and a thread still inside it then corrupts the
//! heap. Handlers run in reverse order of registration. So ours, which is registered after the
//! driver's, runs before them, and waits until no thread is inside.

use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
/// A thread holds the read lock while it is inside the driver.
static INSIDE: RwLock<()> = RwLock::new(());
/// The process that registered the handler. A forked child must not wait for the lock: it
/// inherits the handler and the lock, but not the threads that hold it.
static REGISTERED_BY: AtomicU32 = AtomicU32::new(0);

extern "C" fn on_exit() {
    if REGISTERED_BY.load(SeqCst) == std::process::id() {
        HAS_BEGUN.store(true, SeqCst);
        drop(INSIDE.write());
    }
}

/// Long work inside [`unless_exiting`] must poll this, and give up.
pub fn has_begun() -> bool {
    HAS_BEGUN.load(SeqCst)
}

/// Puts our handler ahead of those registered so far. Call it before a background thread gets its work:
/// the process may start to exit before that thread has run at all.
pub fn register_handler() {
    // Only the first 64 calls register, as each takes memory. The driver has registered its own by then.
    static CALLS: AtomicU32 = AtomicU32::new(0);
    if !has_begun() && CALLS.fetch_update(SeqCst, SeqCst, |n| (n < 64).then_some(n + 1)).is_ok() {
        REGISTERED_BY.store(std::process::id(), SeqCst);
        // SAFETY: the handler touches only statics that are never dropped.
        unsafe { libc::atexit(on_exit) };
    }
}

/// Runs `work`, and delays the process's exit until it ends. If the process is already exiting,
/// it does not run `work`. Calls must not nest.
pub fn unless_exiting<R>(work: impl FnOnce() -> R) -> Option<R> {
    // The driver may have registered more handlers during earlier work.
    register_handler();
    let _inside = INSIDE.read();
    (!has_begun()).then(work)
}
