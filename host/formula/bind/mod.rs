//! Binding: from the caller's typed arrays and numbers to the tables that a launch reads.

mod batch;
mod convert;
mod input;
mod operand;
mod output;
mod resolve;
mod untyped;

pub use batch::{Batch, batches};
pub use input::Input;
pub(super) use operand::sealed;
pub use operand::{Operand, Precision};
pub use output::Output;
pub use resolve::resolve;
