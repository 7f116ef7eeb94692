//! The kernels that the host crate ships.
#![allow(missing_docs)]

pub mod filter;
pub mod formula;
pub mod moments;
pub mod ops;
pub mod random;
pub mod reduce;
pub mod scan;
pub mod scatter;
pub mod sort;
pub mod support;
