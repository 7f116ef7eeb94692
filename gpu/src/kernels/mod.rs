//! The kernels that the host crate ships.
#![allow(missing_docs)]

pub mod formula;
pub mod moments;
pub mod ops;
pub mod reduce;
pub mod scatter;
pub mod support;
