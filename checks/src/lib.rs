//! The kernels of `warpwise check` and `warpwise bench`. They use only the public API, as an
//! application's kernels do. This crate serves the command alone, and may change in any release.
#![no_std]
#![forbid(unsafe_code)]
#![allow(missing_docs)]

pub mod bench;
pub mod cases;
pub mod scatter;
