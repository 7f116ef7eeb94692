//! Everything that reads or rewrites PTX.
//!
//! `syntax` parses LLVM's output into functions and variables, and `link` finds what each kernel
//! needs. `fma` chooses between two compilations of each function. `split` then makes a small module
//! for each kernel, so that the driver compiles only the kernels that are launched. On the way, each
//! function goes through `fences`, and each kernel through `entry` and `report`. An application's
//! functions also go through `cells`, `panics` and `checks`, which read them as `statement`s.
//! `routine` turns a formula's operations into code for the host to paste. Last, `backport` makes a
//! `listing` that holds the text for both architectures.

mod backport;
mod cells;
mod checks;
mod entry;
mod fences;
pub mod fma;
mod link;
mod listing;
mod panics;
mod report;
mod routine;
mod split;
mod statement;
mod syntax;

pub use split::{Kernel, Split, Unit, split};
