//! The `warpwise` command, run as a user runs it.

mod check;
mod eval;
#[cfg(target_os = "linux")]
mod memory;
mod npy;
#[cfg(target_os = "linux")]
mod output;
mod scatter;
mod support;
