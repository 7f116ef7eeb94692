//! Running the threads of one block as coroutines.
//!
//! A coroutine runs threads one after another until one has to wait. It then stays with that
//! thread, and a new coroutine takes the rest. So a kernel that never waits runs as a plain loop.
//!
//! [`scheduler`] runs on the OS thread's stack, and resumes coroutines. [`runtime`] is what a
//! kernel calls, on a coroutine's stack, and suspends them.
//!
//! The processor mispredicts every return from a call in which the stack was switched. So the two
//! functions that switch, `switch_to` and `suspend`, are `#[inline(always)]`, and so are those that
//! lead to them. Without that, kernels with barriers take 60% longer.

mod runtime;
mod scheduler;
mod shared;
mod state;
mod stop;

pub use shared::Block;
