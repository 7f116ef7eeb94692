//! Arrays on a device, and views of them. This is the container alone: nothing here launches a
//! kernel.

mod base;
mod create;
mod pinned;
mod reinterpret;
pub mod storage;
mod view;

pub use base::{Array, ArrayBase, View, ViewMut};
pub use pinned::Pinned;
