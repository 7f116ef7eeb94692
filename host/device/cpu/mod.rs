//! The CPU back end. It runs the same kernels as a GPU, and reports their misuse of barriers.
//!
//! # How the scheduler works
//!
//! A launch runs to its end before it returns. Its blocks are spread over OS threads ([`launch`]):
//! the calling thread and any idle rayon workers claim blocks from a shared counter. A cooperative
//! launch instead gives each block an OS thread, so that all of them can reach a grid barrier.
//!
//! Within a block, the kernel's threads are coroutines on one OS thread ([`block`]). A thread runs
//! until it returns, waits at a barrier or a warp collective, or has polled atomics for a while.
//! The scheduler then resumes a thread whose barrier is complete, or else starts a new thread, or
//! else resumes one that was polling. If threads remain and none can run, the block has deadlocked,
//! and [`diagnose`] says what each is waiting for.
//!
//! The first failure ends the launch, and the suspended threads are unwound. It may be a deadlock,
//! a [`panic`](mod@panic), a stack [`overflow`], an endless [`spin`], or a [`race`].

mod backend;
mod block;
mod diagnose;
mod grid;
mod launch;
mod memory;
mod options;
mod overflow;
mod panic;
mod race;
mod spin;
mod stacks;
mod workers;

pub(super) use backend::Cpu;
pub use options::CpuOptions;
