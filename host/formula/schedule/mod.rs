//! From a graph to straight-line code: instruction scheduling, then register allocation.

mod allocate;
mod order;
mod step;

pub use allocate::allocate;
pub use order::{Schedule, schedule};
pub use step::{Operands, Slot, Source, Step};
