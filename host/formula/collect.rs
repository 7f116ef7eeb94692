//! Putting a pass's nodes into the arrays that the caller gets: whole, stacked, or summed.
//!
//! A node that needs no sum is written straight to its place. The others are written a block at a time, and
//! each block's sums are added to totals in `f64`. Nodes that are summed over the same axes share the
//! launches for that, so a gradient by a hundred numbers takes no more of them than one by a single number.

use super::api::Formula;
use super::bind::{self, Block, Lookup, Output, Supplied, Untyped, select};
use super::graph::{Definition, Id, Part};
use super::pass::{Pass, plan, row};
use crate::geometry::{Layout, Shape};
use crate::{Array, Broadcast, Element, Error, Result, View, ViewMut, ops, s};
use std::collections::BTreeMap;

/// A reduction that the caller asks for. It leaves derivatives alone.
#[derive(Clone, Copy)]
pub struct Summed {
    /// `None` for all of them.
    pub axis: Option<usize>,
    pub is_mean: bool,
}

impl Summed {
    pub fn new(axis: Option<usize>) -> Self {
        Self { axis, is_mean: false }
    }
}

/// `shape` with length 1 along `axis`, or along all its axes; and `shape` without those axes.
pub fn reduced(shape: &[usize], axis: Option<usize>) -> Result<[Shape; 2]> {
    if let Some(axis) = axis.filter(|axis| *axis >= shape.len()) {
        return Err(Error::Shape(format!("the result's shape {shape:?} has no axis {axis}")));
    }
    let is_kept = |at: &usize| axis.is_some_and(|axis| axis != *at);
    let with_ones = (0..shape.len()).map(|at| if is_kept(&at) { shape[at] } else { 1 }).collect();
    Ok([with_ones, (0..shape.len()).filter(is_kept).map(|at| shape[at]).collect()])
}

/// The part of `totals`, which has length 1 along each reduced axis, that a block adds to.
pub fn window<'a, U: Element>(totals: &'a mut Array<U>, block: &Block) -> ViewMut<'a, U> {
    ViewMut::new(totals.buffer.clone(), block.window(&totals.layout))
}

fn lookup<'a>(formula: &'a Formula, supplied: &'a Supplied) -> Result<Lookup<'a>> {
    Lookup::new(&formula.shared.graph, formula.shared.text.as_deref(), supplied)
}

/// A pass that computes every part of `values`, in order.
pub fn pass<'a>(
    formula: &'a Formula,
    supplied: &Supplied,
    values: &[&Definition],
) -> Result<Pass<'a>> {
    Pass::new(formula, &lookup(formula, supplied)?, &nodes(values))
}

fn nodes(values: &[&Definition]) -> Vec<Id> {
    values.iter().flat_map(|value| value.nodes()).collect()
}

/// The shape of a value, in an evaluation over `shape`.
fn shape_of<'a>(lookup: &Lookup<'a>, value: &'a Definition, shape: &[usize]) -> Result<Shape> {
    let own = value.by().map(|input| lookup.shape_of(input)).transpose()?;
    Ok(value.stack().iter().chain(own.as_deref().unwrap_or(shape)).copied().collect())
}

pub fn shapes(
    formula: &Formula,
    supplied: &Supplied,
    values: &[&Definition],
) -> Result<Vec<Vec<usize>>> {
    let lookup = lookup(formula, supplied)?;
    let shape = bind::shape(&lookup, &plan(formula, &nodes(values)).schedule.inputs)?;
    values.iter().map(|value| Ok(shape_of(&lookup, value, &shape)?.to_vec())).collect()
}

/// Where one node goes.
enum Destination {
    /// To these elements of a result.
    Direct(Untyped),
    /// Its sum to this shape, which has the pass's rank, goes to this row of that shape's totals.
    Total(Shape, usize),
}

/// A result that is not yet complete.
enum Pending {
    Direct(Output),
    Sum {
        shape: Shape,
        /// For each part, the elements that it is added to.
        targets: Vec<Layout>,
        /// The index of its first part among all the destinations.
        first: usize,
    },
}

pub fn collect(
    formula: &Formula,
    supplied: &Supplied,
    values: &[&Definition],
    summed: Option<Summed>,
) -> Result<Vec<Output>> {
    let lookup = lookup(formula, supplied)?;
    let pass = Pass::new(formula, &lookup, &nodes(values))?;
    let mut destinations = Vec::new();
    // For each shape that is summed to, the number of nodes.
    let mut counts = BTreeMap::<Shape, usize>::new();
    let mut results = Vec::new();
    for value in values {
        let result = arrange(&pass, &lookup, value, summed, destinations.len())?;
        match &result {
            Pending::Direct(output) => {
                let (array, whole) = (output.untyped(), Layout::new::<f64>(&pass.bound.shape)?);
                let place = |index| Layout { offset: index * whole.len(), ..whole.clone() };
                destinations.extend(
                    value.parts().map(|it| Destination::Direct(array.with_layout(place(it.row)))),
                );
            }
            Pending::Sum { targets, .. } => {
                for Layout { shape, .. } in targets {
                    let count = counts.entry(shape.clone()).or_default();
                    destinations.push(Destination::Total(shape.clone(), *count));
                    *count += 1;
                }
            }
        }
        results.push(result);
    }
    let totals = run(&pass, &destinations, &counts)?;

    let may_widen = summed.is_some() && supplied.double.is_none() && !pass.bound.double;
    let is_whole = if may_widen { pass.whole_nodes() } else { Vec::new() };
    let finish = |(result, value): (Pending, &&Definition)| {
        let (shape, targets, first) = match result {
            Pending::Direct(output) => return Ok(output),
            Pending::Sum { shape, targets, first } => (shape, targets, first),
        };
        let total = |part: usize| match &destinations[first + part] {
            Destination::Total(shape, index) => totals[shape].slice(s![*index]),
            Destination::Direct(_) => unreachable!("a sum's parts go to totals"),
        };
        let mut sum = pass.bound.device.zeros::<f64>(&shape)?;
        for (part, target) in targets.into_iter().enumerate() {
            ops::add
                .update(&mut ViewMut::<f64>::new(sum.buffer.clone(), target), (total(part)?,))?;
        }
        if summed.is_some_and(|it| it.is_mean) && value.by().is_none() {
            let all = value
                .stack()
                .iter()
                .chain(&pass.bound.shape)
                .map(|len| *len as f64)
                .product::<f64>();
            let count = all / sum.len() as f64;
            ops::div.update(&mut sum, (count,))?;
        }
        let is_count =
            may_widen && value.by().is_none() && value.nodes().all(|id| is_whole[id as usize]);
        if pass.bound.double { Ok(Output::F64(sum)) } else { narrowed(sum, is_count) }
    };
    results.into_iter().zip(values).map(finish).collect()
}

/// Decides how one value gets to its array. Its first part has the index `first`.
fn arrange<'a>(
    pass: &Pass,
    lookup: &Lookup<'a>,
    value: &'a Definition,
    summed: Option<Summed>,
    first: usize,
) -> Result<Pending> {
    let (full, stack) = (&pass.bound.shape, value.stack());
    let shape = shape_of(lookup, value, full)?;
    let Some(by) = value.by() else {
        let Some(Summed { axis, .. }) = summed else {
            return pass.unfilled(&shape).map(Pending::Direct);
        };
        let [with_ones, shape] = reduced(&shape, axis)?;
        let layout = Layout::new::<f64>(&with_ones)?;
        let targets = value.parts().map(|part| row(&layout, stack, part.row)).collect();
        return Ok(Pending::Sum { shape, targets, first });
    };
    // The subscripts by which a part's input selects from the one that the derivative is by.
    let subscripts = |input: Option<Id>| {
        input.and_then(|id| lookup.graph.input_path(id)).map_or("", |it| &it[by.len()..])
    };
    let is_stretched =
        shape[stack.len()..].iter().product::<usize>() != full.iter().product::<usize>();
    let fills_rows = value.parts().map(|part| part.row).eq(0..stack.iter().product());
    if !is_stretched && fills_rows && value.parts().all(|part| subscripts(part.input).is_empty()) {
        return pass.unfilled(&shape).map(Pending::Direct);
    }
    let layout = Layout::new::<f64>(&shape)?;
    let target = |part: Part| {
        let own = row(&layout, stack, part.row);
        // One number may stand for every element of an array.
        let target = if own.shape.is_empty() { own } else { select(&own, subscripts(part.input))? };
        (target.shape.len()..full.len()).try_fold(target, |target, _| target.with_axis(0))
    };
    Ok(Pending::Sum { targets: value.parts().map(target).collect::<Result<_>>()?, shape, first })
}

/// Runs the pass. For each shape in `counts`, returns an array with that many rows of totals.
fn run(
    pass: &Pass,
    destinations: &[Destination],
    counts: &BTreeMap<Shape, usize>,
) -> Result<BTreeMap<Shape, Array<f64>>> {
    let mut totals = BTreeMap::new();
    // The first row of each shape's nodes in a block.
    let (mut firsts, mut rows) = (BTreeMap::new(), 0);
    for (shape, count) in counts {
        totals.insert(
            shape.clone(),
            pass.bound.device.zeros::<f64>([&[*count], &shape[..]].concat())?,
        );
        firsts.insert(shape, rows);
        rows += count;
    }
    let write = |block: &Block, memory: Option<&Untyped>| {
        let output = |destination: &Destination| match destination {
            Destination::Direct(array) => Some(array.with_layout(block.window(array.layout()))),
            Destination::Total(shape, index) => {
                memory.map(|it| it.with_layout(row(it.layout(), &[rows], firsts[shape] + index)))
            }
        };
        pass.write(block, &destinations.iter().filter_map(output).collect::<Vec<_>>())
    };
    if rows == 0 {
        return write(&Block::whole(&pass.bound.shape), None).map(|()| totals);
    }
    pass.for_each_block(rows, &mut |block, memory| {
        write(block, Some(&memory))?;
        for (shape, total) in totals.iter_mut().filter(|_| block.len() > 0) {
            let mut own = memory.layout().clone();
            (own.shape[0], own.offset) = (counts[shape], firsts[shape] * own.strides[0] as usize);
            let mut window = window(total, block);
            let sums = sum_to(&memory.with_layout(own), window.shape())?;
            ops::add.update(&mut window, (&sums,))?;
        }
        Ok(())
    })?;
    Ok(totals)
}

/// The sums of a block's rows, along each axis where `shape` has length 1.
fn sum_to(rows: &Untyped, shape: &[usize]) -> Result<Array<f64>> {
    // Neighbouring axes merge if both are summed or neither is. The axis of the rows has gaps, so it cannot.
    let mut axes: Vec<(usize, bool)> = Vec::new();
    let mut may_merge = false;
    for (axis, (&len, &kept)) in
        rows.layout().shape.iter().zip(shape).enumerate().filter(|(_, it)| *it.0 != 1)
    {
        let is_summed = kept == 1;
        match axes.last_mut() {
            Some((merged, was_summed)) if may_merge && *was_summed == is_summed => *merged *= len,
            _ => axes.push((len, is_summed)),
        }
        may_merge = axis != 0;
    }
    let layout = rows.layout().reshaped::<f64>(&axes.iter().map(|it| it.0).collect::<Vec<_>>())?;
    // The longest goes first, which leaves the least for the others.
    let mut next = || {
        let longest = (0..axes.len()).filter(|at| axes[*at].1).max_by_key(|at| axes[*at].0)?;
        axes.remove(longest);
        Some(Some(longest).filter(|_| !axes.is_empty()))
    };
    let buffer = rows.buffer.clone();
    let mut sums = match (rows.elements.element_bytes, next()) {
        (4, Some(axis)) => View::<f32>::new(buffer, layout).wide_sum(axis),
        (4, None) => View::<f32>::new(buffer, layout).cast(),
        (_, Some(axis)) => View::<f64>::new(buffer, layout).sum(axis),
        (_, None) => View::<f64>::new(buffer, layout).to_array(),
    }?;
    while let Some(axis) = next() {
        sums = sums.sum(axis)?;
    }
    sums.into_shape(shape)
}

/// `sum` as `f32`, unless it is a count that this would round. A recording cannot wait to find that out.
fn narrowed(sum: Array<f64>, is_count: bool) -> Result<Output> {
    let single = sum.cast::<f32>()?;
    let is_rounded = || -> Result<bool> {
        let error = ops::abs.map(&ops::sub.map((&sum, &single.cast::<f64>()?))?)?;
        // `max` skips the NaN that an infinite sum leaves.
        Ok(ops::max.map((&error, 0.0))?.sum(None)?.item()? > 0.0)
    };
    match is_count && (sum.device().is_recording() || is_rounded()?) {
        true => Ok(Output::F64(sum)),
        false => Ok(Output::F32(single)),
    }
}
