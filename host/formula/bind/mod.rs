//! Binding: from the caller's typed arrays and numbers to the tables that a launch reads.

mod batch;
mod block;
mod convert;
mod input;
mod lookup;
mod operand;
mod output;
mod resolve;
mod untyped;

pub use batch::{Batch, Trailer, batches};
pub use block::Block;
pub use input::{Input, Origin};
pub use lookup::{Lookup, Supplied, select};
pub(super) use operand::sealed;
pub use operand::{Operand, Precision};
pub use output::Output;
pub use resolve::{Bound, BoundInput, resolve, shape};
pub use untyped::Untyped;
