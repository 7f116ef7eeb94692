//! A formula as a directed acyclic graph, in which each distinct value is one node.

mod builder;
mod dag;

pub use builder::Builder;
pub use dag::{Graph, Id, Node, commutes};
