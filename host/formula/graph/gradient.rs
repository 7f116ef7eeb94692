//! Reverse-mode differentiation, from a graph to a larger one.
//!
//! A sweep visits the nodes that a result depends on, from the last to the first. At each it adds up the
//! terms of the node's adjoint, and gives each operand a term by the chain rule.
//!
//! **Masks.** A branch that is not taken may hold NaN, and 0 times NaN is NaN. So each term carries a
//! mask of where it counts, which is applied with a `where` as the term leaves the branch.
//!
//! **Order.** The sweep creates nodes from the end of the formula backwards. Computing them in that order
//! would keep most of the original's values alive. So each new node gets a time, which is that of the node
//! whose rule created it, or of its latest operand. The graph is then sorted by time. In a sum of terms,
//! each term's derivatives then come right after the term.

use super::builder::{Builder, node};
use super::dag::{Graph, Id, Node};
use super::definition::{Composite, Definition, Part};
use super::derivative::{self, Term, is_differentiable};
use super::path;
use crate::{Error, Result};
use hashbrown::HashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::Arc;
use warpwise_gpu::kernels::formula::Op;

/// The most nodes of a graph with its derivatives. They take about 5 GB while it is built.
const MOST_NODES: usize = 1 << 27;

/// A value to differentiate, and the names that it and its derivatives get.
pub struct Derivatives<'a> {
    pub name: &'a str,
    pub definition: &'a Definition,
    /// A name for the derivative by each input.
    pub names: Vec<String>,
    /// Whether each row of a stack has its own derivatives. Otherwise they are those of the sum.
    pub for_each_row: bool,
}

/// A graph whose results are each of `values`, followed by its derivatives by the paths `inputs`.
pub fn differentiate(graph: &Graph, values: &[Derivatives], inputs: &[&str]) -> Result<Graph> {
    let is_reached = graph.reached_from(values.iter().flat_map(|it| it.definition.nodes()));
    let is_input = |id: &Id| is_reached[*id as usize] && graph.input_path(*id).is_some();
    let mut domain: Vec<_> = (0..graph.nodes.len() as Id).filter(is_input).collect();
    domain.extend(graph.domain.iter().filter(|id| !is_reached[**id as usize]));

    // For the node of each input, the indices of the `inputs` that it is a part of.
    let index_of: HashMap<_, _> = inputs.iter().copied().zip(0..).collect();
    let owners_of = |id: &Id| {
        let prefixes = path::prefixes(graph.input_path(*id)?);
        let owners: Vec<usize> = prefixes.filter_map(|it| index_of.get(it).copied()).collect();
        (!owners.is_empty()).then_some((*id, owners))
    };
    let owners: HashMap<_, _> = domain.iter().filter_map(owners_of).collect();

    let mut sweep = Sweep::new(graph, |id| owners.contains_key(&id));
    let mut results = Vec::new();
    for Derivatives { name, definition, names, for_each_row } in values {
        let seeds: Vec<_> = definition.parts().collect();
        let mut parts = vec![Vec::new(); inputs.len()];
        for seeds in seeds.chunk_by(|a, b| !for_each_row || a.row == b.row) {
            let row = if *for_each_row { seeds[0].row } else { 0 };
            for (input, node) in sweep.run(seeds)? {
                let part = Part { row, node, input: Some(input) };
                owners[&input].iter().for_each(|owner| parts[*owner].push(part));
            }
        }
        results.push(((*name).into(), (*definition).clone()));
        for ((name, input), parts) in names.iter().zip(inputs).zip(parts) {
            let stack = if *for_each_row { definition.stack().into() } else { Vec::new() };
            let composite = Composite { stack, by: Some((*input).into()), parts };
            results.push((name.as_str().into(), Definition::Composite(Arc::new(composite))));
        }
    }
    let Sweep { builder, times, .. } = sweep;
    // A derivative needs the shape of its input, even if it is 0.
    let chosen = (0..graph.nodes.len() as Id).filter(|id| owners_of(id).is_some());
    let names = results.iter().cloned().collect();
    let mut graph = Graph { names, result: results.len() - 1, results, domain, ..builder.graph };
    graph.compact(chosen, |id| times[id as usize]);
    Ok(graph)
}

struct Sweep {
    builder: Builder,
    /// For each of the original nodes, whether it has a derivative by a chosen input.
    is_active: Vec<bool>,
    /// For each node, old and new.
    times: Vec<u32>,
}

impl Sweep {
    fn new(graph: &Graph, is_chosen: impl Fn(Id) -> bool) -> Self {
        let mut is_active = Vec::with_capacity(graph.nodes.len());
        let mut times = Vec::with_capacity(graph.nodes.len());
        for (node, id) in graph.nodes.iter().zip(0..) {
            let (time, active) = match *node {
                Node::Input(_) => (0, is_chosen(id)),
                Node::Constant(_) => (0, false),
                Node::Apply(op, _) => (id, active_operands(op, node, &is_active).next().is_some()),
            };
            times.push(time);
            is_active.push(active);
        }
        Self { builder: Builder::extending(graph.clone()), is_active, times }
    }

    /// The derivative of the sum of `seeds` by each chosen input that it depends on.
    fn run(&mut self, seeds: &[Part]) -> Result<Vec<(Id, Id)>> {
        let one = Term { value: self.builder.constant(1.0), mask: None };
        self.set_times(0)?;
        // The terms of the nodes that are still to be visited.
        let mut pending = BTreeMap::<Id, SmallVec<[Term; 2]>>::new();
        for seed in seeds.iter().filter(|seed| self.is_active[seed.node as usize]) {
            pending.entry(seed.node).or_default().push(one);
        }
        let mut derivatives = Vec::new();
        while let Some((id, mut terms)) = pending.pop_last() {
            let time = |id: Id| self.times[id as usize];
            terms.sort_by_key(|term| time(term.value).max(term.mask.map_or(0, time)));
            let node = self.builder.graph.nodes[id as usize];
            let Node::Apply(op, operands) = node else {
                let terms: Vec<_> = terms.into_iter().map(|term| self.masked(term)).collect();
                derivatives.push((id, self.add(&terms).value));
                self.set_times(0)?;
                continue;
            };
            let adjoint = self.add(&terms);
            self.set_times(0)?;
            for operand in active_operands(op, &node, &self.is_active) {
                let builder = &mut self.builder;
                let mut term = derivative::term(builder, op, operands, operand, id, adjoint.value);
                term.mask = match (term.mask, adjoint.mask) {
                    (Some(inner), Some(outer)) => Some(node!(builder, Mul(inner, outer))),
                    (inner, outer) => inner.or(outer),
                };
                pending.entry(operands[operand]).or_default().push(term);
            }
            self.set_times(id)?;
        }
        derivatives.reverse();
        Ok(derivatives)
    }

    /// The term, with 0 wherever it does not count.
    fn masked(&mut self, Term { value, mask }: Term) -> Term {
        let zero = self.builder.constant(0.0);
        Term {
            value: mask.map_or(value, |mask| self.builder.choose(mask, value, zero)),
            mask: None,
        }
    }

    /// The sum of at least one term. It counts wherever one of them does.
    fn add(&mut self, terms: &[Term]) -> Term {
        terms[1..].iter().fold(terms[0], |sum, &term| {
            let (a, b, mask) = if sum.mask == term.mask {
                (sum.value, term.value, sum.mask)
            } else {
                let either = sum.mask.zip(term.mask).map(|(a, b)| node!(self.builder, Max(a, b)));
                (self.masked(sum).value, self.masked(term).value, either)
            };
            Term { value: node!(self.builder, Add(a, b)), mask }
        })
    }

    /// Gives the newest nodes their times, which are at least `earliest`.
    fn set_times(&mut self, earliest: u32) -> Result<()> {
        let nodes = &self.builder.graph.nodes;
        if nodes.len() > MOST_NODES {
            return Err(Error::Invalid(format!(
                "the derivatives take more than the limit of {MOST_NODES} operations: ask for fewer \
                 at a time"
            )));
        }
        for node in &nodes[self.times.len()..] {
            let latest = node.operands().iter().map(|id| self.times[*id as usize]).max();
            self.times.push(latest.map_or(0, |latest| latest.max(earliest)));
        }
        Ok(())
    }
}

/// The indices of the operands through which `node` depends on a chosen input.
fn active_operands(op: Op, node: &Node, is_active: &[bool]) -> impl Iterator<Item = usize> {
    let operands = node.operands();
    (0..operands.len())
        .filter(move |at| is_differentiable(op, *at) && is_active[operands[*at] as usize])
}
