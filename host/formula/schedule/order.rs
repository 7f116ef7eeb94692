//! Instruction scheduling: the order in which a formula's values are computed.
//!
//! The aim is low register pressure. Sethi and Ullman's depth-first order is optimal for a tree,
//! but can lose to the source order when values are shared. So both are measured, and the one with
//! fewer values live at once is used. Nodes that no result needs are left out.

use crate::formula::graph::{Graph, Id, Node};
use std::sync::Arc;
use warpwise_gpu::kernels::formula::Op;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Computes this node.
    Apply(Op, Id),
    /// Writes its operand to this output.
    Output(u32),
}

pub struct Task<'a> {
    pub action: Action,
    pub operands: &'a [Id],
}

/// A formula's work for some results, in order. It refers to the graph and copies none of it.
pub struct Schedule {
    pub graph: Arc<Graph>,
    /// The graph's inputs that the results depend on, in ascending order.
    pub inputs: Vec<u32>,
    /// The node of each output.
    results: Vec<Id>,
    /// The id of a node to compute, or `nodes.len()` plus the index of an output to write.
    tasks: Vec<u32>,
}

impl Schedule {
    pub fn tasks(&self) -> impl DoubleEndedIterator<Item = Task<'_>> + ExactSizeIterator {
        let nodes = &self.graph.nodes;
        self.tasks.iter().map(|&task| match nodes.get(task as usize) {
            Some(node @ Node::Apply(op, _)) => {
                Task { action: Action::Apply(*op, task), operands: node.operands() }
            }
            _ => {
                let output = task - nodes.len() as u32;
                let operands = std::slice::from_ref(&self.results[output as usize]);
                Task { action: Action::Output(output), operands }
            }
        })
    }
}

/// Orders the operations that `results` depend on. Each output is written right after its node.
pub fn schedule(graph: &Arc<Graph>, results: &[Id]) -> Schedule {
    let nodes = &graph.nodes;
    let deep = depth_first(nodes, results);
    let mut is_needed = vec![false; nodes.len()];
    deep.iter().for_each(|id| is_needed[*id as usize] = true);
    let written: Vec<_> = (0..nodes.len() as Id).filter(|id| is_needed[*id as usize]).collect();
    let input = |id: &Id| match nodes[*id as usize] {
        Node::Input(input) => Some(input),
        _ => None,
    };
    let inputs = written.iter().filter_map(input).collect();
    let order = std::cmp::min_by_key(deep, written, |order| pressure(nodes, order));

    let mut outputs: Vec<(Id, u32)> = results.iter().copied().zip(nodes.len() as u32..).collect();
    outputs.sort_unstable();
    let mut tasks = Vec::with_capacity(order.len() + outputs.len());
    for id in order {
        if matches!(nodes[id as usize], Node::Apply(..)) {
            tasks.push(id);
        }
        let from = outputs.partition_point(|(result, _)| *result < id);
        let own = outputs[from..].iter().take_while(|(result, _)| *result == id);
        tasks.extend(own.map(|(_, task)| task));
    }
    Schedule { graph: graph.clone(), inputs, results: results.into(), tasks }
}

/// Sethi and Ullman's order: of a node's operands, first the one that needs most registers.
fn depth_first(nodes: &[Node], results: &[Id]) -> Vec<Id> {
    // Go down to the hardest operand that is not yet in the order. A node with none goes into the
    // order, and its rank becomes 0. Unused operands repeat the first, so all three can be read.
    let mut ranks = ranks(nodes);
    let (mut order, mut stack) = (Vec::with_capacity(nodes.len()), Vec::new());
    for &result in results {
        stack.extend((ranks[result as usize] > 0).then_some(result));
        while let Some(&id) = stack.last() {
            if let Node::Apply(_, operands) = nodes[id as usize] {
                let rank = |id: Id| ranks[id as usize];
                let harder = |a, b| if rank(b) > rank(a) { b } else { a };
                let next = harder(harder(operands[0], operands[1]), operands[2]);
                if rank(next) > 0 {
                    stack.push(next);
                    continue;
                }
            }
            ranks[id as usize] = 0;
            order.extend(stack.pop());
        }
    }
    order
}

/// Each node's rank: one more than the registers that it needs, as if no two operations shared a value.
/// Inputs and constants need none.
fn ranks(nodes: &[Node]) -> Vec<u32> {
    let mut ranks = vec![1_u32; nodes.len()];
    for (id, node) in nodes.iter().enumerate() {
        let Node::Apply(_, [a, b, c]) = *node else { continue };
        // An operand that repeats an earlier one needs nothing more.
        let needs = [(a, true), (b, b != a), (c, c != a && c != b)]
            .map(|(id, is_first)| (ranks[id as usize] - 1) * u32::from(is_first));
        let most = needs[0].max(needs[1]).max(needs[2]);
        let least = needs[0].min(needs[1]).min(needs[2]);
        let middle = needs.iter().sum::<u32>() - most - least;
        // An operand is computed while each harder one holds a register, and the result takes one.
        let beside = |need: u32, held: u32| if need > 0 { need + held } else { 0 };
        ranks[id] = 1 + most.max(beside(middle, 1)).max(beside(least, 2)).max(1);
    }
    ranks
}

/// The register pressure of `order`: the most computed values that are live at once.
fn pressure(nodes: &[Node], order: &[Id]) -> usize {
    // Inputs and constants start as seen, so they never count.
    let mut is_seen: Vec<_> = nodes.iter().map(|node| !matches!(node, Node::Apply(..))).collect();
    let mut live = 0;
    let mut most = 0;
    for id in order.iter().rev() {
        let Node::Apply(_, operands) = nodes[*id as usize] else { continue };
        live -= usize::from(is_seen[*id as usize]);
        for operand in operands {
            live += usize::from(!std::mem::replace(&mut is_seen[operand as usize], true));
        }
        most = most.max(live);
    }
    most
}
