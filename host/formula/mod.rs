//! Formulas of any size, given at run time. Start at [`Formula`].
//!
//! ```
//! use warpwise::{Device, Formula, formula::Expr};
//!
//! let x = Device::auto()?.array(&[1.0, 2.0], [2])?;
//! for formula in [Formula::parse("x^2 + 1")?, Formula::new(Expr::input("x").pow(2) + 1)?] {
//!     assert_eq!(formula.eval([("x", &x)])?.to_vec()?, [2.0, 5.0]);
//! }
//! # Ok::<(), warpwise::Error>(())
//! ```

// A formula passes through these stages, each of which uses only the ones before it:
//
// 1. `graph`: the formula as a DAG, with common subexpressions merged and constants folded. A gradient
//    is another graph.
// 2. `text` and `expr`: the two front ends that build a graph, from a string or from Rust.
// 3. `schedule`: an order for the operations, and register allocation.
// 4. `bind`: matching the caller's arrays to the inputs, and cutting the work into launches.
// 5. `tape` and `compile`: the two back ends, an interpreter kernel and generated PTX.
//
// A `plan` holds stages 3 and 5 for one list of results, and a `pass` runs it over the bound inputs, whole
// or a block at a time. `collect` and `sinks` take its results, and `evaluation` is the way in.

mod api;
mod bind;
mod cache;
mod collect;
mod compilation;
#[cfg(feature = "cuda")]
mod compile;
#[cfg(feature = "cuda")]
mod counting;
mod evaluation;
mod expr;
mod gradient;
mod graph;
mod pass;
mod plan;
mod schedule;
mod sinks;
mod tape;
mod text;
mod tuning;

pub use crate::error::diagnostic::Diagnostic;
pub use api::Formula;
pub use bind::{Input, Operand, Output, Precision};
pub use compilation::Compilation;
pub use evaluation::Evaluation;
pub use expr::Expr;
pub use text::Syntax;
