//! The `warpwise` command, run as a user runs it.

mod check;
mod eval;
mod npy;
mod scatter;
mod support;
