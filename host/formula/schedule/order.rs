//! Instruction scheduling: the order in which a formula's values are computed.
//!
//! The aim is low register pressure. Sethi and Ullman's depth-first order is optimal for a tree,
//! but can lose to the source order when values are shared. So both are measured, and the one with
//! fewer values live at once is used. Nodes that no result needs are left out.

use crate::formula::graph::{Graph, Id, Node};
use smallvec::SmallVec;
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
    let hardest_first = |node: &Node, needs: &[u32]| {
        let mut operands = SmallVec::<[Id; 3]>::from_slice(node.operands());
        operands.sort_by_key(|id| std::cmp::Reverse(needs[*id as usize]));
        operands.dedup();
        operands
    };
    let mut needs = Vec::with_capacity(nodes.len());
    for node in nodes {
        let operands = hardest_first(node, &needs).into_iter().map(|id| needs[id as usize]);
        let held = operands.filter(|need| *need > 0).zip(0..).map(|(need, held)| need + held);
        needs.push(held.max().unwrap_or(u32::from(!node.operands().is_empty())));
    }
    let mut order = Vec::new();
    let mut is_done = vec![false; nodes.len()];
    let mut stack: Vec<_> = results.iter().rev().map(|id| (*id, false)).collect();
    while let Some((id, is_ready)) = stack.pop() {
        if is_ready {
            order.push(id);
        } else if !std::mem::replace(&mut is_done[id as usize], true) {
            stack.push((id, true));
            let operands = hardest_first(&nodes[id as usize], &needs);
            stack.extend(operands.iter().rev().map(|id| (*id, false)));
        }
    }
    order
}

/// The register pressure of `order`: the most computed values that are live at once.
fn pressure(nodes: &[Node], order: &[Id]) -> usize {
    let mut is_live = vec![false; nodes.len()];
    let mut live = 0;
    let mut most = 0;
    for id in order.iter().rev() {
        live -= usize::from(is_live[*id as usize]);
        for operand in nodes[*id as usize].operands().iter().map(|id| *id as usize) {
            if matches!(nodes[operand], Node::Apply(..)) && !is_live[operand] {
                is_live[operand] = true;
                live += 1;
            }
        }
        most = most.max(live);
    }
    most
}
