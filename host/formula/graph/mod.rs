//! A formula as a directed acyclic graph, in which each distinct value is one node.

mod builder;
mod compose;
mod dag;
mod definition;
mod derivative;
mod gradient;
pub mod path;

pub use builder::Builder;
pub(super) use builder::node;
pub use dag::{Graph, Id, Node, RoundedLiteral, commutes};
pub use definition::{Definition, Part};
pub use gradient::{Derivatives, differentiate};
