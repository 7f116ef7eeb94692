//! Turning a kernel's stack overflow into an error.
//!
//! The page below each coroutine's stack is a guard, and touching it raises `SIGSEGV`. The handler
//! runs on the alternate signal stack that Rust gives each thread. It suspends the coroutine, which
//! the scheduler then abandons. Any other fault goes to the handler that was there before.

use corosensei::Yielder;
use std::cell::Cell;

/// Why a coroutine is suspended.
pub enum Suspended {
    Waiting,
    /// It must never be resumed.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    Overflowed,
}

/// The coroutine that this OS thread is running.
#[derive(Clone, Copy)]
pub struct Running {
    /// Its way back to the scheduler, which lives on its stack.
    pub yielder: *const Yielder<(), Suspended>,
    /// The lowest address of its stack, where the guard page starts.
    pub limit: usize,
}

thread_local!(pub static RUNNING: Cell<Option<Running>> = const { Cell::new(None) });

#[cfg(not(target_os = "linux"))]
pub fn install_handler() {}

#[cfg(target_os = "linux")]
pub use linux::install_handler;

#[cfg(target_os = "linux")]
mod linux {
    use super::{RUNNING, Suspended};
    use libc::{SA_NODEFER, SA_ONSTACK, SA_SIGINFO, SIG_DFL, SIG_IGN, SIGSEGV};
    use libc::{c_int, c_void, sigaction, siginfo_t};
    use std::ptr::{null, null_mut};
    use std::sync::{Once, OnceLock};

    type Handler = unsafe extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

    /// The largest page size. Only the guard can fault this close to the end of a stack.
    const GUARD_BYTES: usize = 64 << 10;

    static PREVIOUS: OnceLock<sigaction> = OnceLock::new();

    pub fn install_handler() {
        static ONCE: Once = Once::new();
        // SAFETY: an action may be all zeros, the pointers are to locals, and `on_fault` has the
        // signature that `SA_SIGINFO` asks for.
        ONCE.call_once(|| unsafe {
            let mut action: sigaction = std::mem::zeroed();
            sigaction(SIGSEGV, null(), &mut action);
            PREVIOUS.get_or_init(|| action);
            action = std::mem::zeroed();
            action.sa_sigaction = on_fault as Handler as usize;
            // The handler does not return from an overflow, so it must not block the signal.
            action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
            sigaction(SIGSEGV, &action, null_mut());
        });
    }

    unsafe extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
        // SAFETY: the system passes a valid `info`.
        let address = unsafe { (*info).si_addr() }.addr();
        if let Some(running) = RUNNING.get()
            && address.wrapping_sub(running.limit) < GUARD_BYTES
        {
            // SAFETY: the yielder is the interrupted coroutine's. The scheduler leaks that
            // coroutine, so its frames stay as they are and this call never returns.
            unsafe { &*running.yielder }.suspend(Suspended::Overflowed);
        }
        let Some(previous) = PREVIOUS.get() else { return };
        // SAFETY: the action is one that the system gave, and its flags say what its handler takes.
        unsafe {
            match previous.sa_sigaction {
                SIG_DFL | SIG_IGN => {
                    sigaction(SIGSEGV, previous, null_mut());
                    libc::raise(SIGSEGV);
                }
                handler if previous.sa_flags & SA_SIGINFO != 0 => {
                    std::mem::transmute::<usize, Handler>(handler)(signal, info, context);
                }
                handler => std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
            }
        }
    }
}
