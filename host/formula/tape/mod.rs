//! The interpreting back end. A tape is a formula as instructions for the `tape` kernel.

mod encode;
mod launch;

pub use launch::Tape;
#[cfg(feature = "cuda")]
pub use launch::kernel;
