//! One pass of a formula over its inputs, whole or a block at a time.

use super::api::Formula;
use super::bind::{self, Block, Bound, BoundInput, Lookup, Origin, Output, Trailer, Untyped};
use super::graph::{Id, Node, RoundedLiteral, path};
use super::plan::Plan;
use super::schedule::schedule;
use super::text::quoted;
use crate::Result;
use crate::device::lock;
use crate::geometry::Layout;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use warpwise_gpu::kernels::formula::{LANES, Op};

pub struct Pass<'a> {
    pub formula: &'a Formula,
    pub plan: Arc<Plan>,
    pub bound: Bound,
}

/// The formula's plan for these nodes.
pub fn plan(formula: &Formula, nodes: &[Id]) -> Arc<Plan> {
    let shared = &formula.shared;
    let (plan, evicted) =
        lock(&shared.plans).get(nodes, || Plan::new(schedule(&shared.graph, nodes)));
    drop(evicted);
    plan
}

impl<'a> Pass<'a> {
    /// A pass that computes `nodes`.
    pub fn new(formula: &'a Formula, lookup: &Lookup, nodes: &[Id]) -> Result<Self> {
        let plan = plan(formula, nodes);
        let bound = bind::resolve(lookup, &plan.schedule.inputs)?;
        let graph = lookup.graph;
        if !graph.rounded_literals.is_empty() && bound.origins.contains(&Origin::WideInteger) {
            let is_needed = graph.reached_from(nodes.iter().copied());
            if let Some(literal) =
                graph.rounded_literals.iter().find(|it| is_needed[it.operation as usize])
            {
                return Err(lookup.error(literal.offset, RoundedLiteral::CAUSE.into()));
            }
        }
        formula.shared.ran_compiled.store(false, Relaxed);
        let pass = Self { formula, plan, bound };
        if !pass.bound.double {
            pass.warn_of_range(nodes);
        }
        Ok(pass)
    }

    /// Warns if `f32` turns a literal or a number into infinity or 0, once for each list of results.
    fn warn_of_range(&self, nodes: &[Id]) {
        let graph = &self.plan.schedule.graph;
        let is_lost = |it: f64| {
            it.is_finite() && it != 0.0 && matches!((it as f32).abs(), 0.0 | f32::INFINITY)
        };
        let warn = |what: String, value: f64| {
            eprintln!(
                "warning: {what} is beyond the range of f32, and becomes {}: use `--precision f64`, or \
                 `precision::<f64>()` in Rust",
                value as f32
            );
        };
        self.plan.literals_checked.call_once(|| {
            let constant = |node: &Node| {
                if let Node::Constant(bits) = node { f64::from_bits(*bits) } else { 0.0 }
            };
            if graph.nodes.iter().map(constant).any(is_lost) {
                let needed = graph.nodes.iter().zip(graph.reached_from(nodes.iter().copied()));
                let mut values =
                    needed.filter(|(_, is_needed)| *is_needed).map(|(node, _)| constant(node));
                if let Some(value) = values.find(|value| is_lost(*value)) {
                    warn(format!("the constant {value:e}"), value);
                }
            }
        });
        for (input, index) in self.bound.inputs.iter().zip(&self.plan.schedule.inputs) {
            if let BoundInput::Number(value) = *input
                && is_lost(value)
            {
                let name = quoted(&graph.inputs[*index as usize].0);
                self.plan
                    .numbers_warned
                    .call_once(|| warn(format!("input {name}, {value:e},"), value));
            }
        }
    }

    /// For each node, whether its values are whole numbers, as far as that is plain from the operations.
    pub fn whole_nodes(&self) -> Vec<bool> {
        let schedule = &self.plan.schedule;
        let mut is_whole = Vec::with_capacity(schedule.graph.nodes.len());
        for node in &schedule.graph.nodes {
            let all = |operands: &[Id]| operands.iter().all(|id| is_whole[*id as usize]);
            is_whole.push(match *node {
                Node::Constant(bits) => f64::from_bits(bits).fract() == 0.0,
                Node::Input(input) => schedule.inputs.binary_search(&input).is_ok_and(|at| {
                    match self.bound.inputs[at] {
                        BoundInput::Number(number) => number.fract() == 0.0,
                        BoundInput::Array(_) => self.bound.origins[at] != Origin::Float,
                    }
                }),
                Node::Apply(op, _) => match op {
                    Op::Less | Op::LessOrEqual | Op::Equal | Op::Unequal => true,
                    Op::Sign | Op::Floor | Op::Ceil | Op::Trunc | Op::Rint => true,
                    Op::Select => all(&node.operands()[1..]),
                    Op::Same
                    | Op::Add
                    | Op::Sub
                    | Op::Mul
                    | Op::Neg
                    | Op::Abs
                    | Op::Rem
                    | Op::Fmod => all(node.operands()),
                    Op::Min | Op::Max | Op::MinNumber | Op::MaxNumber => all(node.operands()),
                    _ => false,
                },
            });
        }
        is_whole
    }

    /// A new array in the pass's precision.
    pub fn unfilled(&self, shape: &[usize]) -> Result<Output> {
        match self.bound.double {
            true => self.bound.device.unfilled(shape).map(Output::F64),
            false => self.bound.device.unfilled(shape).map(Output::F32),
        }
    }

    /// Computes one block of each node into its contiguous output.
    pub fn write(&self, block: &Block, outputs: &[Untyped]) -> Result<()> {
        if outputs.is_empty() || block.len() == 0 {
            return Ok(());
        }
        let window = (block.shape != self.bound.shape).then(|| self.bound.within(block));
        for batch in
            bind::batches(window.as_ref().unwrap_or(&self.bound), outputs, &Trailer::default())?
        {
            let is_compiled = self.plan.run(&batch, self.formula.compilation)?;
            self.formula.shared.ran_compiled.store(is_compiled, Relaxed);
        }
        Ok(())
    }

    /// Calls `each` with blocks that cover the shape, and with memory that has a row for each of `rows` nodes.
    /// Its first axis is the rows, and the rest are the block's. An empty shape is one empty block.
    pub fn for_each_block(
        &self,
        rows: usize,
        each: &mut dyn FnMut(&Block, Untyped) -> Result<()>,
    ) -> Result<()> {
        let most = self.bound.device.tuning().formula_block_bytes
            / (rows.max(1) * self.bound.element_bytes());
        let mut blocks = Block::cover(&self.bound.shape, most).peekable();
        // Each row starts at a whole vector.
        let pitch = blocks.peek().map_or(0, Block::len).next_multiple_of(LANES);
        let memory = self.unfilled(&[rows, pitch])?.untyped();
        for block in blocks {
            let mut layout = Layout::new::<f64>(&block.shape)?.with_axis(0)?;
            (layout.shape[0], layout.strides[0]) = (rows, pitch as isize);
            each(&block, memory.with_layout(layout))?;
        }
        Ok(())
    }
}

/// What is left of `layout` at one place of its leading axes, which have the lengths `stack`. An axis that
/// has length 1 in `layout` is stretched.
pub fn row(layout: &Layout, stack: &[usize], row: usize) -> Layout {
    let mut rest = Layout { offset: layout.offset, ..Layout::default() };
    let place = path::unravel(row, stack);
    for (axis, (&len, &stride)) in layout.shape.iter().zip(&layout.strides).enumerate() {
        match place.get(axis) {
            Some(&index) if len > 1 && layout.len() > 0 => rest.offset += index * stride as usize,
            Some(_) => {}
            None => rest.push(len, stride),
        }
    }
    rest
}
