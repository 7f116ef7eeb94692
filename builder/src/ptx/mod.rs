//! Everything that reads or rewrites PTX.
//!
//! `syntax` parses LLVM's output into functions and variables, and `link` finds what each kernel
//! needs. `split` then makes a small module for each kernel, so that the driver compiles only the
//! kernels that are launched. On the way, each function goes through `fences`, `report`, `entry`
//! and `backport`, in that order.

mod backport;
mod entry;
mod fences;
mod link;
mod listing;
mod report;
mod routine;
mod split;
mod syntax;

pub use split::{Kernel, Split, Unit, split};
