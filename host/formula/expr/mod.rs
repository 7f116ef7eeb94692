//! Building a formula in Rust, with operators and methods.

mod lower;
mod tree;

pub use lower::lower;
pub use tree::Expr;
