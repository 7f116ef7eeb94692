//! Everything that reads or rewrites PTX.
//!
//! `syntax` parses LLVM's output into functions and variables, and `link` finds what each kernel
//! needs. `split` then makes a small module for each kernel, so that the driver compiles only the
//! kernels that are launched. On the way, each function goes through `fences`, and each kernel
//! through `report` and `entry`. `routine` turns a formula's operations into code for the host to
//! paste. Last, `backport` makes a `listing` that holds the text for both architectures.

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
