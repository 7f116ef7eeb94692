//! The methods of arrays that run a built-in broadcast, or may need one to make a contiguous copy.

mod complex;
mod copy;
mod create;
mod display;
mod download;
mod exact_sum;
mod flat;
mod operators;
mod upload;

pub(crate) use flat::{converted, flat, recast};
