//! The seam between kernels and the CPU device that schedules them.

use super::std::thread_local;
pub use crate::arch::{Access, Site};
use crate::barrier::Meeting;
use core::cell::Cell;
use core::ptr::NonNull;

/// The atomic reads after which a thread gives the rest of its block a turn.
pub(super) const POLLS_PER_TURN: u32 = 256;

/// What only a scheduler can do. Each call is made for the running thread.
pub trait Runtime {
    /// Waits for the block (for the grid, at a grid sync), and counts the block's votes.
    fn meet_block(&self, meeting: Meeting, vote: bool, site: Site) -> u32;
    /// Waits for the warp, and gives each lane's word.
    fn meet_warp(&self, meeting: Meeting, word: u32, site: Site) -> [u32; 32];
    /// Lets other threads run, in case this one spins.
    fn pause(&self, site: Site);
    /// Notes what an atomic read gave.
    fn polled(&self, address: usize, bits: u64);
    /// Notes that a spin has ended.
    fn progressed(&self);
    /// Notes an access to the cell at this offset in shared memory.
    fn access(&self, offset: usize, access: Access, site: Site);
    /// Notes an operation that orders memory.
    fn order(&self, acquires: bool, releases: bool);
}

/// What a kernel can ask about the block that this OS thread is running.
pub struct Context {
    pub thread: Cell<u32>,
    pub block: Cell<u32>,
    pub block_size: u32,
    pub blocks: u32,
    /// The collectives' scratch, then the kernel's own shared memory.
    pub shared: *mut u8,
    /// Whether the runtime wants `access` and `order`.
    pub checks: bool,
    /// Which of its elements a thread of a broadcast was at when it panicked.
    pub failed_step: Cell<Option<u32>>,
    /// The atomic reads since the last pause. The runtime resets it.
    pub polls: Cell<u32>,
    /// Whether the runtime wants `polled` and `progressed`.
    pub reports_polls: Cell<bool>,
    pub runtime: Cell<NonNull<dyn Runtime>>,
}

thread_local! {
    static CURRENT: Cell<*const Context> = const { Cell::new(core::ptr::null()) };
}

impl Context {
    /// Runs `f` with this as the context of any kernel code that it calls.
    ///
    /// # Safety
    /// `runtime` and `shared` stay valid meanwhile.
    pub unsafe fn enter<R>(&self, f: impl FnOnce() -> R) -> R {
        struct Restore(*const Context);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = Restore(CURRENT.replace(self));
        f()
    }

    /// Whether this OS thread is inside [`enter`](Self::enter).
    pub fn is_entered() -> bool {
        !CURRENT.get().is_null()
    }

    #[inline]
    pub(super) fn runtime(&self) -> &dyn Runtime {
        // SAFETY: a context is reachable only inside `enter`, whose caller keeps this valid.
        unsafe { self.runtime.get().as_ref() }
    }
}

#[inline]
pub(super) fn with_context<R>(f: impl FnOnce(&Context) -> R) -> R {
    // SAFETY: the pointer is set only while `enter` borrows the context.
    f(unsafe { CURRENT.get().as_ref() }.expect("this works only inside a launched kernel"))
}
