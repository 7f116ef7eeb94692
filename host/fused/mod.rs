//! Feeding a `#[broadcast]` function's results to a reduction, a scatter or a histogram.

mod destination;
mod moments;
mod plan;
mod run;
mod traits;

pub use destination::Destination;
pub use traits::Fuse;
