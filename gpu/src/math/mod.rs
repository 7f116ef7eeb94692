//! Float maths: the table of functions, and the trait that is generated from it.

pub mod fast;
mod float;
pub mod table;

pub use float::Float;
