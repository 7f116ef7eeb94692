//! The order in which a formula's values are worked out.

use super::graph::{Graph, Id, Node};
use smallvec::SmallVec;
use warpwise_gpu::kernels::formula::Op;

/// An operand: a constant, or whatever `T` names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source<T> {
    Value(T),
    Constant(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Apply(Op),
    /// Writes its operand to this output.
    Output(u32),
}

/// Its operands are numbered: first the inputs, then the tasks.
pub struct Task {
    pub action: Action,
    operands: [Source<u32>; 3],
}

impl Task {
    pub fn operands(&self) -> &[Source<u32>] {
        match self.action {
            Action::Apply(op) => &self.operands[..op.arity()],
            Action::Output(_) => &self.operands[..1],
        }
    }
}

pub struct Schedule {
    /// The graph's inputs that the results depend on.
    pub inputs: Vec<u32>,
    pub outputs: usize,
    pub tasks: Vec<Task>,
}

/// Orders what `results` need: depth first or as written, whichever keeps fewer values alive.
pub fn schedule(graph: &Graph, results: &[Id]) -> Schedule {
    let deep = depth_first(&graph.nodes, results);
    let mut is_needed = vec![false; graph.nodes.len()];
    deep.iter().for_each(|id| is_needed[*id as usize] = true);
    let written: Vec<_> =
        (0..graph.nodes.len() as Id).filter(|id| is_needed[*id as usize]).collect();
    let order = std::cmp::min_by_key(deep, written, |order| most_alive(&graph.nodes, order));

    let (mut inputs, mut sources) = (Vec::new(), vec![Source::Value(0); graph.nodes.len()]);
    for (id, node) in graph.nodes.iter().enumerate().filter(|(id, _)| is_needed[*id]) {
        match *node {
            Node::Input(input) => {
                sources[id] = Source::Value(inputs.len() as u32);
                inputs.push(input);
            }
            Node::Constant(bits) => sources[id] = Source::Constant(f64::from_bits(bits)),
            Node::Apply(..) => {}
        }
    }
    let mut outputs: Vec<(Id, u32)> = results.iter().copied().zip(0..).collect();
    outputs.sort_unstable();
    let mut tasks = Vec::with_capacity(order.len());
    for id in order {
        if let Node::Apply(op, operands) = graph.nodes[id as usize] {
            let operands = operands.map(|operand| sources[operand as usize]);
            sources[id as usize] = Source::Value((inputs.len() + tasks.len()) as u32);
            tasks.push(Task { action: Action::Apply(op), operands });
        }
        let from = outputs.partition_point(|(result, _)| *result < id);
        for (_, output) in outputs[from..].iter().take_while(|(result, _)| *result == id) {
            tasks.push(Task {
                action: Action::Output(*output),
                operands: [sources[id as usize]; 3],
            });
        }
    }
    Schedule { inputs, outputs: results.len(), tasks }
}

/// Sethi and Ullman's order: of a node's operands, first the one that needs most room.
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
    let (mut order, mut is_done) = (Vec::new(), vec![false; nodes.len()]);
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

/// The most computed values that wait for a later use at one time.
fn most_alive(nodes: &[Node], order: &[Id]) -> usize {
    let (mut is_alive, mut alive, mut most) = (vec![false; nodes.len()], 0, 0);
    for id in order.iter().rev() {
        alive -= usize::from(is_alive[*id as usize]);
        for operand in nodes[*id as usize].operands().iter().map(|id| *id as usize) {
            if matches!(nodes[operand], Node::Apply(..)) && !is_alive[operand] {
                (is_alive[operand], alive) = (true, alive + 1);
            }
        }
        most = most.max(alive);
    }
    most
}
