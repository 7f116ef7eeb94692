//! A formula's arithmetic, with each distinct value once.

use hashbrown::{DefaultHashBuilder, HashTable};
use std::collections::HashMap;
use std::hash::BuildHasher;
use warpwise_gpu::kernels::formula::Op;

/// An index into [`Graph::nodes`]. Operands come before their users.
pub type Id = u32;

/// The largest whole exponent that is multiplied out. The error grows with it.
const MULTIPLIED_OUT: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// An index into [`Graph::inputs`].
    Input(u32),
    /// The bits of an `f64`.
    Constant(u64),
    Apply(Op, [Id; 3]),
}

impl Node {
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

/// Whether swapping the operands keeps every bit of the result, but for a NaN's.
pub fn commutes(op: Op) -> bool {
    matches!(op, Op::Add | Op::Mul | Op::Equal | Op::Unequal)
}

/// Its tables hold only indices, and look the keys up in the graph. A copy of each key would take
/// several times the memory of the graph itself.
#[derive(Default)]
pub struct Builder {
    pub graph: Graph,
    hasher: DefaultHashBuilder,
    /// The constants and operations, by their node.
    known: HashTable<Id>,
    /// Each input's index and node, by its name.
    inputs: HashTable<(u32, Id)>,
}

impl Builder {
    pub fn finish(mut self) -> Graph {
        self.graph.nodes.shrink_to_fit();
        self.graph
    }

    fn add(&mut self, node: Node) -> Id {
        let Self { graph: Graph { nodes, .. }, hasher, known, .. } = self;
        let entry = known.entry(
            hasher.hash_one(node),
            |id| nodes[*id as usize] == node,
            |id| hasher.hash_one(nodes[*id as usize]),
        );
        let entry = entry.or_insert_with(|| {
            nodes.push(node);
            (nodes.len() - 1) as Id
        });
        *entry.get()
    }

    pub fn input(&mut self, name: &str, offset: usize) -> Id {
        let Self { graph, hasher, inputs, .. } = self;
        let name_of = |(index, _): &(u32, Id)| &*graph.inputs[*index as usize].0;
        let entry = inputs.entry(
            hasher.hash_one(name),
            |input| name_of(input) == name,
            |input| hasher.hash_one(name_of(input)),
        );
        let entry = entry.or_insert_with(|| {
            let index = graph.inputs.len() as u32;
            graph.inputs.push((name.into(), offset));
            graph.nodes.push(Node::Input(index));
            (index, (graph.nodes.len() - 1) as Id)
        });
        entry.get().1
    }

    pub fn constant(&mut self, value: f64) -> Id {
        self.add(Node::Constant(if value.is_nan() { f64::NAN } else { value }.to_bits()))
    }

    fn value(&self, id: Id) -> Option<f64> {
        match self.graph.nodes[id as usize] {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Arithmetic on constants alone is done here, in `f64`, as Python does it before NumPy runs.
    pub fn apply(&mut self, op: Op, given: &[Id]) -> Id {
        let mut operands = [given[0]; 3];
        operands[..given.len()].copy_from_slice(given);
        match (op, operands.map(|id| self.value(id))) {
            (_, [Some(a), Some(b), Some(c)]) => return self.constant(op.one([a, b, c])),
            (Op::Pow, [_, Some(0.5), _]) => return self.apply(Op::Sqrt, &given[..1]),
            (Op::Pow, [_, Some(n), _])
                if n.fract() == 0.0 && (1.0..=MULTIPLIED_OUT).contains(&n.abs()) =>
            {
                return self.power(given[0], n as i32);
            }
            // An instruction of the tape has no room for a constant beside a third operand.
            (Op::Select, values) => {
                for (operand, _) in operands.iter_mut().zip(values).filter(|it| it.1.is_some()) {
                    *operand = self.add(Node::Apply(Op::Same, [*operand; 3]));
                }
            }
            _ if commutes(op) && given[0] > given[1] => operands = [given[1], given[0], given[1]],
            _ => {}
        }
        self.add(Node::Apply(op, operands))
    }

    fn power(&mut self, base: Id, exponent: i32) -> Id {
        let (magnitude, mut result) = (exponent.unsigned_abs(), base);
        for bit in (0..magnitude.ilog2()).rev() {
            result = self.apply(Op::Mul, &[result, result]);
            if magnitude >> bit & 1 == 1 {
                result = self.apply(Op::Mul, &[result, base]);
            }
        }
        if exponent > 0 {
            return result;
        }
        let one = self.constant(1.0);
        self.apply(Op::Div, &[one, result])
    }
}
