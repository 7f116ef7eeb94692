//! The seam between kernels and the CPU device that schedules them.

pub use super::format::decode;
pub use super::print::Printed;
use super::std::thread_local;
pub use crate::arch::{Access, Site};
pub use crate::atomic::order::{Order, Reach};
use crate::barrier::Meeting;
use core::cell::Cell;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The atomic reads after which a thread gives the rest of its block a turn.
pub(super) const POLLS_PER_TURN: u32 = 256;

/// The cell that a thread touches, and the line that touches it.
#[derive(Clone, Copy)]
pub struct Target {
    pub address: usize,
    /// The alignment of the cell's type, as a power of two.
    pub align_bits: u32,
    pub is_shared: bool,
    pub site: Site,
}

#[derive(Clone, Copy)]
pub enum AtomicOperation {
    Load,
    Store,
    /// A swap, or a compare and exchange.
    Exchange,
    /// Arithmetic that returns the old value.
    FetchUpdate,
    /// Arithmetic that returns nothing.
    Update,
}

/// The ordering and the scope of an atomic operation or a fence.
#[derive(Clone, Copy)]
pub struct Mode {
    pub order: Order,
    pub reach: Reach,
}

/// What the runtime wants to hear of: the accesses to each memory, and entering and leaving `wait_until`.
#[derive(Clone, Copy, Default)]
pub struct Watched {
    pub shared: bool,
    pub global: bool,
    pub waits: bool,
}

/// The entered contexts of the whole process that watch global memory, and shared memory. While there are
/// none, an access costs one comparison more than it would with no checker.
static WATCHERS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

impl Watched {
    fn counts(self) -> impl Iterator<Item = &'static AtomicUsize> {
        WATCHERS
            .iter()
            .zip([self.global, self.shared])
            .filter_map(|(count, is)| is.then_some(count))
    }
}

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
    /// Notes a plain access.
    fn access(&self, target: &Target, access: Access);
    /// Calls `operate`, which performs the operation and returns whether it wrote, and notes it.
    fn atomic(
        &self,
        target: &Target,
        operation: AtomicOperation,
        mode: Mode,
        operate: &mut dyn FnMut() -> bool,
    );
    fn fence(&self, mode: Mode);
    /// Notes that the thread enters or leaves `wait_until`.
    fn set_waiting(&self, is_waiting: bool);
    /// Keeps an encoded line, to show when the launch ends.
    fn print(&self, line: &[u8]);
}

/// What a kernel can ask about the block that this OS thread is running.
pub struct Context {
    pub thread: Cell<u32>,
    pub block: Cell<u32>,
    pub block_size: u32,
    pub blocks: u32,
    /// The collectives' scratch, then the kernel's own shared memory.
    pub shared: *mut u8,
    pub watched: Watched,
    /// Which of its elements a thread of a broadcast was at when it panicked.
    pub failed_step: Cell<Option<u32>>,
    /// The atomic reads since the last pause. The runtime resets it.
    pub polls: Cell<u32>,
    /// Whether the runtime wants `polled` and `progressed`.
    pub reports_polls: Cell<bool>,
    pub runtime: Cell<*const dyn Runtime>,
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
        struct Restore(*const Context, Watched);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
                self.1.counts().for_each(|count| _ = count.fetch_sub(1, Relaxed));
            }
        }
        self.watched.counts().for_each(|count| _ = count.fetch_add(1, Relaxed));
        let _restore = Restore(CURRENT.replace(self), self.watched);
        f()
    }

    /// Whether this OS thread is inside [`enter`](Self::enter).
    pub fn is_entered() -> bool {
        current().is_some()
    }

    #[inline(always)]
    pub(super) fn runtime(&self) -> &dyn Runtime {
        // SAFETY: a context is reachable only inside `enter`, whose caller keeps this valid.
        unsafe { &**self.runtime.as_ptr() }
    }
}

/// The context that this OS thread has entered, if any. Keep it for one call only.
///
/// Each access comes here, and `CURRENT.get().as_ref()` takes twice as long in an unoptimised build.
#[inline(always)]
pub(super) fn current<'a>() -> Option<&'a Context> {
    match CURRENT.try_with(Cell::as_ptr) {
        // SAFETY: `Option<&Context>` has the layout of the pointer in this thread's cell. That is null
        // unless `enter` borrows the context, and then the caller is inside `enter`.
        Ok(cell) => unsafe { *(cell as *const Option<&Context>) },
        Err(_) => None,
    }
}

#[inline(always)]
pub(super) fn with_context<R>(f: impl FnOnce(&Context) -> R) -> R {
    match current() {
        Some(context) => f(context),
        None => panic!("this works only inside a launched kernel"),
    }
}

/// If this is false, there is no [`watcher`].
#[inline(always)]
pub(super) fn may_be_watched<M: crate::Memory>() -> bool {
    WATCHERS[M::SHARED as usize].load(Relaxed) != 0
}

/// The runtime of this OS thread, if it has one that watches that memory. Keep it for one call only.
#[inline(always)]
pub(super) fn watcher<'a>(is_shared: bool) -> Option<&'a dyn Runtime> {
    match (current(), is_shared) {
        (Some(context), true) if context.watched.shared => Some(context.runtime()),
        (Some(context), false) if context.watched.global => Some(context.runtime()),
        _ => None,
    }
}

impl Target {
    #[inline(always)]
    #[track_caller]
    pub(super) fn of<M: crate::Memory, T>(address: *const T) -> Self {
        let (address, site) = (address as usize, crate::arch::site());
        Self { address, align_bits: const { align_of::<T>().ilog2() }, is_shared: M::SHARED, site }
    }
}
