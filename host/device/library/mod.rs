//! The PTX that is built into the program.
#![cfg_attr(not(feature = "cuda"), allow(dead_code, unused_imports))]

mod built_in;
mod included;
mod stored;

pub(crate) use built_in::{BuiltIn, target_for};
pub(crate) use included::find;
pub use included::{LIBRARIES, Library};
pub(crate) use stored::Stored;
pub use stored::{Module, Row, Target, part};

/// The PTX that a GPU of architecture `sm` would load for a kernel. It is for tests, and keeps every
/// built-in kernel in the program.
#[cfg(feature = "cuda")]
pub fn ptx(symbol: &str, sm: u32) -> Option<String> {
    BuiltIn::named(symbol).for_sm(sm).or_else(|| find(symbol, sm).next()).map(Stored::ptx)
}
