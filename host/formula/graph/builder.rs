//! Building a graph, with its simplifications.
//!
//! Nodes are hash-consed: adding one that exists returns its id, which merges common
//! subexpressions. Operations on constants are folded, and small whole powers become
//! multiplications.

use super::dag::{Graph, Id, Node, commutes};
use hashbrown::{DefaultHashBuilder, HashTable};
use std::hash::BuildHasher;
use warpwise_gpu::kernels::formula::Op;

/// The largest whole exponent that becomes multiplications. Their rounding error grows with it.
const MAX_EXPANDED_POWER: f64 = 8.0;

/// Adds nested operations to a builder: `node!(builder, Div(1.0, Cos(x)))`. An operand is another
/// operation, the name of an [`Id`], a literal, or an `f64` in braces.
macro_rules! node {
    ($builder:expr, $op:ident($($operand:tt $(($($inner:tt)*))?),*)) => {{
        let operands = [$(node!($builder, $operand $(($($inner)*))?)),*];
        $builder.apply(warpwise_gpu::kernels::formula::Op::$op, &operands)
    }};
    ($builder:expr, $value:literal) => {
        $builder.constant($value)
    };
    ($builder:expr, { $value:expr }) => {
        $builder.constant($value)
    };
    ($builder:expr, $id:ident) => {
        $id
    };
}
pub(in crate::formula) use node;

/// The hash tables hold only indices, and look the keys up in the graph. A copy of each key would
/// take several times the memory of the graph itself.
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
    /// With room for this many nodes. Growing the table reads every node again, in no order.
    pub fn with_capacity(nodes: usize) -> Self {
        let graph = Graph { nodes: Vec::with_capacity(nodes), ..Graph::default() };
        Self { graph, known: HashTable::with_capacity(nodes), ..Self::default() }
    }

    /// A builder that goes on from `graph`. It cannot look up that graph's inputs by name.
    pub fn extending(graph: Graph) -> Self {
        let (hasher, mut known) =
            (DefaultHashBuilder::default(), HashTable::with_capacity(2 * graph.nodes.len()));
        let hash = |id: &Id| hasher.hash_one(graph.nodes[*id as usize]);
        for id in 0..graph.nodes.len() as Id {
            known.insert_unique(hash(&id), id, hash);
        }
        Self { graph, hasher, known, inputs: HashTable::new() }
    }

    pub fn finish(mut self) -> Graph {
        self.graph.nodes.shrink_to_fit();
        self.graph
    }

    #[inline(always)]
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

    /// The value of a constant.
    pub fn value(&self, id: Id) -> Option<f64> {
        match self.graph.nodes[id as usize] {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// `op` of exactly as many arguments as its arity.
    ///
    /// Constants are folded in `f64`, as Python evaluates them before NumPy sees an array.
    pub fn apply(&mut self, op: Op, arguments: &[Id]) -> Id {
        debug_assert_eq!(arguments.len(), op.arity(), "{op:?}");
        let [a, b, c] = [0, 1, 2].map(|at| *arguments.get(at).unwrap_or(&arguments[0]));
        let [a, b, c] = match (op, [self.value(a), self.value(b), self.value(c)]) {
            (_, [Some(a), Some(b), Some(c)]) => return self.constant(op.fold([a, b, c])),
            (Op::Pow, [_, Some(0.5), _]) => return self.apply(Op::Sqrt, &[a]),
            (Op::Pow, [_, Some(n), _])
                if n.fract() == 0.0 && (1.0..=MAX_EXPANDED_POWER).contains(&n.abs()) =>
            {
                return self.power(a, n as i32);
            }
            _ if op.arity() == 3 => {
                [self.non_constant(a), self.non_constant(b), self.non_constant(c)]
            }
            // The unused third operand repeats the first.
            _ if commutes(op) => [a.min(b), a.max(b), a.min(b)],
            _ => [a, b, c],
        };
        self.add(Node::Apply(op, [a, b, c]))
    }

    /// The same value, but not as a constant. A tape instruction has no room for both a constant and a
    /// third operand.
    fn non_constant(&mut self, id: Id) -> Id {
        if self.value(id).is_some() { self.add(Node::Apply(Op::Same, [id; 3])) } else { id }
    }

    /// Exponentiation by squaring.
    fn power(&mut self, base: Id, exponent: i32) -> Id {
        let magnitude = exponent.unsigned_abs();
        let factors = match magnitude {
            1 if exponent > 0 => return base,
            1 => return node!(self, Div(1.0, base)),
            _ if magnitude % 2 == 1 => [self.power(base, magnitude as i32 - 1), base],
            _ => [self.power(base, magnitude as i32 / 2); 2],
        };
        self.apply(if exponent > 0 { Op::Mul } else { Op::ReciprocalOfProduct }, &factors)
    }
}
