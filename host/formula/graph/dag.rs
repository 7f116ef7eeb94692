//! The graph and its nodes.

use super::definition::Definition;
pub use super::definition::Id;
use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};
use warpwise_gpu::kernels::formula::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// An index into [`Graph::inputs`].
    Input(u32),
    /// The bits of an `f64`.
    Constant(u64),
    /// Only the first `arity` operands count. The rest repeat the first.
    Apply(Op, [Id; 3]),
}

/// One write to the hasher, where a derived `Hash` would make four.
impl Hash for Node {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(match *self {
            Self::Input(input) => input.into(),
            Self::Constant(bits) => u128::from(bits) | (1 << 127),
            Self::Apply(op, [a, b, c]) => {
                u128::from(a) | (u128::from(b) << 32) | (u128::from(c) << 64) | ((op as u128) << 96)
            }
        });
    }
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

/// An addition, a remainder or a comparison, one of whose operands is an integer literal that `f64`
/// cannot hold. Its result is wrong if the other operand is an integer of that size.
#[derive(Clone, Copy)]
pub struct RoundedLiteral {
    pub operation: Id,
    /// Where the literal is in the text.
    pub offset: usize,
}

impl RoundedLiteral {
    pub const CAUSE: &str = "f64 cannot hold this integer exactly, and it meets another integer: write it \
                             with a `.` if it may be rounded";
}

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Each input's [path](super::path), and the offset in the text of its first use. They are in the
    /// order of their nodes.
    pub inputs: Vec<(Box<str>, usize)>,
    /// The last value given to each name.
    pub names: HashMap<Box<str>, Definition>,
    /// What the code returns, or else assigns and never reads.
    pub results: Vec<(Box<str>, Definition)>,
    /// The one of them that is evaluated if none is named.
    pub result: usize,
    /// Nodes of inputs that count towards the shape and the precision, even of results that do not use
    /// them. A derivative is summed over the shape of what was differentiated.
    pub domain: Vec<Id>,
    /// The values of some inputs, for when they are not supplied.
    pub defaults: HashMap<Box<str>, f64>,
    /// The arrays whose elements the text assigns. One number can stand for the elements that it reads
    /// first or leaves out.
    pub assigned_arrays: HashSet<Box<str>>,
    /// The lengths that the leading axes of some inputs must have, as the text unpacks them, or reads them whole
    /// after assigning their elements.
    pub leading_shapes: HashMap<Box<str>, Vec<usize>>,
    /// The names that stand for each element, as `i` does in `x[i]`.
    pub free_subscripts: Vec<Box<str>>,
    pub rounded_literals: Vec<RoundedLiteral>,
}

impl Graph {
    pub fn result(&self) -> &Definition {
        &self.results[self.result].1
    }

    /// The path of the input that is this node.
    pub fn input_path(&self, id: Id) -> Option<&str> {
        match self.nodes[id as usize] {
            Node::Input(input) => Some(&self.inputs[input as usize].0),
            _ => None,
        }
    }

    /// For each node, whether one of `roots` depends on it.
    pub fn reached_from(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut is_reached = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| is_reached[root as usize] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if is_reached[id] {
                node.operands().iter().for_each(|operand| is_reached[*operand as usize] = true);
            }
        }
        is_reached
    }

    /// Drops the nodes that no name or result depends on, unless they are in `kept`, and sorts the rest by
    /// `key`. No node's key may be less than an operand's.
    pub fn compact(&mut self, kept: impl IntoIterator<Item = Id>, key: impl Fn(Id) -> u32) {
        const DROPPED: Id = Id::MAX;
        let named = self.names.values().chain(self.results.iter().map(|(_, it)| it));
        let roots =
            named.flat_map(Definition::nodes).chain(self.domain.iter().copied()).chain(kept);
        let is_kept = self.reached_from(roots);
        let mut order: Vec<_> =
            (0..is_kept.len() as Id).filter(|id| is_kept[*id as usize]).collect();
        order.sort_by_key(|id| key(*id));
        let mut moved = vec![DROPPED; self.nodes.len()];
        order.iter().zip(0..).for_each(|(old, new)| moved[*old as usize] = new);
        let new = |id: Id| moved[id as usize];

        let mut inputs = Vec::new();
        let node = |id: &Id| match self.nodes[*id as usize] {
            Node::Input(input) => {
                inputs.push(std::mem::take(&mut self.inputs[input as usize]));
                Node::Input(inputs.len() as u32 - 1)
            }
            Node::Apply(op, operands) => Node::Apply(op, operands.map(new)),
            constant => constant,
        };
        self.nodes = order.iter().map(node).collect();
        self.inputs = inputs;
        for definition in self.names.values_mut().chain(self.results.iter_mut().map(|(_, it)| it)) {
            *definition = definition.renumbered(new);
        }
        self.domain.iter_mut().for_each(|id| *id = new(*id));
        self.rounded_literals.retain_mut(|literal| {
            literal.operation = new(literal.operation);
            literal.operation != DROPPED
        });
    }
}

/// Whether swapping the operands keeps every bit of the result, unless that is a NaN.
pub fn commutes(op: Op) -> bool {
    matches!(op, Op::Add | Op::Mul | Op::Equal | Op::Unequal)
}
