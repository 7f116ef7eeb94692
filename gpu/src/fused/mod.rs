//! A `#[broadcast]` function whose results go straight into a reduction, a scatter or a histogram.
//!
//! The kernel has two halves. `runs` calls the function for a thread's elements, and writes any
//! results that go to arrays. A `Consumer` chooses each thread's elements, and takes the other
//! results: `reducing` merges them as the built-in reductions do, and `scattering` puts them in the
//! built-in scatters' table.

pub mod consumer;
pub mod reducing;
pub mod runs;
pub mod scattering;
