//! Deferring termination signals.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

#[cfg(unix)]
const TERMINATING: &[c_int] =
    &[libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGXCPU, libc::SIGXFSZ];
#[cfg(not(unix))]
const TERMINATING: &[c_int] = &[libc::SIGINT, libc::SIGTERM];

/// The signal that has been deferred, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);

extern "C" fn record(signal: c_int) {
    PENDING.store(signal, SeqCst);
}

/// While this lives, such a signal is only recorded. It takes effect when this is dropped.
pub struct Deferral {
    /// Each signal with the handler that it had.
    before: Vec<(c_int, libc::sighandler_t)>,
}

impl Deferral {
    pub fn start() -> Self {
        let record = record as extern "C" fn(c_int) as libc::sighandler_t;
        let defer = |&signal: &c_int| {
            // SAFETY: `record` only stores to an atomic, which a handler may do.
            let before = unsafe { libc::signal(signal, record) };
            // A signal that is ignored, as under `nohup`, stays so.
            if before == libc::SIG_IGN {
                // SAFETY: this installs no code.
                unsafe { libc::signal(signal, before) };
            }
            (signal, before)
        };
        Self { before: TERMINATING.iter().map(defer).collect() }
    }

    /// Fails if a signal is pending.
    pub fn check(&self) -> io::Result<()> {
        match PENDING.load(SeqCst) {
            0 => Ok(()),
            signal => Err(io::Error::other(format!("signal {signal} stopped it"))),
        }
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        for &(signal, before) in &self.before {
            // SAFETY: this is the handler that the signal had.
            unsafe { libc::signal(signal, before) };
        }
        let signal = PENDING.swap(0, SeqCst);
        if signal != 0 {
            // SAFETY: the call touches no memory.
            unsafe { libc::raise(signal) };
        }
    }
}
