//! The parts of a scatter that the built-in kernels share with fused ones.

pub mod binning;
pub mod slice32;
pub mod table;
pub mod window;
