//! Arrays on a device, and views of them. This is the container alone: nothing here launches a
//! kernel.

mod base;
mod create;
pub mod storage;
mod view;

pub use base::{Array, ArrayBase, View, ViewMut};
