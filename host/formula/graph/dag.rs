//! The graph and its nodes.

use std::collections::HashMap;
use warpwise_gpu::kernels::formula::Op;

/// An index into [`Graph::nodes`]. Operands come before their users.
pub type Id = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// An index into [`Graph::inputs`].
    Input(u32),
    /// The bits of an `f64`.
    Constant(u64),
    /// Only the first `arity` operands count.
    Apply(Op, [Id; 3]),
}

impl Node {
    #[inline]
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Apply(op, operands) => &operands[..op.arity()],
            _ => &[],
        }
    }
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Each input's name, and the offset in the text of its first use.
    pub inputs: Vec<(Box<str>, usize)>,
    /// The last value given to each name.
    pub names: HashMap<Box<str>, Id>,
    pub result: Id,
}

/// Whether swapping the operands keeps every bit of the result, unless that is a NaN.
pub fn commutes(op: Op) -> bool {
    matches!(op, Op::Add | Op::Mul | Op::Equal | Op::Unequal)
}
