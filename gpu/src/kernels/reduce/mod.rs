//! Reductions along an axis or over everything, in one launch and in a fixed order.
//!
//! The input is a set of lines, and each line gives one result. A `Reduction` maps each element
//! to a state, and turns the merge of a whole line into that result. Values merge at three
//! levels:
//!
//! 1. **Thread** (`read`). A thread merges its part of a line into a partial result, with several
//!    vector loads in flight. In the `along` kernels a vector is adjacent elements of one line. In
//!    the `across` kernels it is one element from each of [`VECTOR_LINES`] adjacent lines.
//! 2. **Block** (`crate::reduce::merge`). The threads of a line merge their partials with warp shuffles, and then
//!    through shared memory.
//! 3. **Grid** (the same). Where several blocks split a line, each writes its partial to global
//!    memory and takes a ticket. The block with the last ticket merges them all: a last-block
//!    reduction.
//!
//! The [`Plan`] alone fixes the order of every merge, so each run gives the same bits.

mod engine;
mod entries;
mod plan;
mod ranking;
mod read;
mod reduction;

pub use entries::{Kernels, extreme, locate, product, scaled_total, total, wide_mean, wide_total};
pub use plan::{LOADS_IN_FLIGHT, Plan, Step, VECTOR_LINES, vector_len};
pub use ranking::Ranking;
pub use reduction::{Extremum, Locate, Multiply, ScaledTotal, Total, WideMean, WideTotal};

pub use crate::monoid::Candidate;
pub use crate::reduce::assignment::THREADS;
