//! How a reduction's lines are shared among blocks and threads.

use crate::array::Layout;
use crate::broadcast::region::{Axis, Region};
use crate::device::{TICKETS, Tuning};
use warpwise_gpu::__private::{AXES, MOST_PLACES, Walk};
use warpwise_gpu::kernels::reduce::{LANES, Plan, Step, THREADS, mode};

/// The two operands of a region here.
const INPUT: usize = 0;
const INDEX: usize = 1;

pub(super) struct Input<'a> {
    pub layout: &'a Layout,
    /// The size of an element.
    pub bytes: usize,
    /// Where the buffer starts.
    pub address: usize,
}

/// The launches, or `None` for a view so scattered that it must be copied first.
pub(super) fn plan(
    input: &Input,
    axis: Option<usize>,
    processors: usize,
    tuning: &Tuning,
) -> Option<Vec<Plan>> {
    let Layout { shape, strides, offset } = input.layout;
    let mut lines = Region { starts: [*offset as isize, 0][..].into(), axes: Default::default() };
    let mut index = 1;
    for kept in (0..shape.len()).rev().filter(|kept| Some(*kept) != axis) {
        lines.axes.push(Axis { len: shape[kept], strides: [strides[kept], index][..].into() });
        index *= shape[kept] as isize;
    }
    let line_of = |len, stride| Axis { len, strides: [stride, 1][..].into() };
    let line = match axis {
        Some(_) if lines.len() == 0 => return Some(Vec::new()),
        Some(axis) => line_of(shape[axis], strides[axis]),
        None if lines.len() == 0 => {
            lines.axes.clear();
            line_of(0, 1)
        }
        None => {
            lines.simplify(INPUT);
            // The nearest axis, unless it is too short to keep a warp busy.
            let near = lines.axes.first().is_some_and(|near| near.len >= 32);
            match lines.axes.is_empty() {
                true => line_of(1, 1),
                false => lines.axes.remove(if near { 0 } else { lines.longest() }),
            }
        }
    };
    lines.simplify(INPUT);

    let mut plans = Vec::new();
    let blocks = (processors * tuning.reduce_blocks).min(TICKETS);
    lines.cut(AXES, MOST_PLACES, &mut |lines| {
        plans.push(share(input, lines, &line, axis.is_none(), blocks, tuning));
    });
    (axis.is_some() || plans.len() == 1).then_some(plans)
}

fn step(strides: &[isize]) -> Step {
    Step { input: strides[INPUT] as i64, index: strides[INDEX] as i64 }
}

fn share(
    input: &Input,
    mut lines: Region,
    line: &Axis,
    all: bool,
    blocks: usize,
    tuning: &Tuning,
) -> Plan {
    let along = line.strides[INPUT];
    let beside = lines.axes.first().map(|axis| axis.strides[INPUT]);
    let side_by_side = beside.is_some_and(|gap| gap != 0 && gap < along.abs() || along == 0);
    let vector = (LANES * input.bytes).min(16);
    let aligned =
        |elements: isize| (elements as usize).wrapping_mul(input.bytes).is_multiple_of(vector);

    let mut plan = Plan { along: step(&line.strides), len: line.len as u64, ..Plan::default() };
    let mut units = line.len;
    if along == 1 && line.len >= 4 * LANES {
        (plan.mode, units) = (mode::ALONG, line.len / LANES);
    } else if beside == Some(1)
        && lines.axes[0].len.is_multiple_of(LANES)
        && (input.address + lines.starts[INPUT] as usize * input.bytes).is_multiple_of(vector)
        && lines.axes[1..].iter().chain([line]).all(|axis| aligned(axis.strides[INPUT]))
    {
        plan.mode = mode::ACROSS;
        plan.lane_index = step(&lines.axes[0].take_near(LANES).strides).index;
    }

    // Threads along a line: enough to fill the device or to use whole sectors, but each with work.
    let (count, ceiling) = (lines.len(), |n: usize| n.max(1).next_power_of_two());
    let useful = ceiling(units.div_ceil(tuning.reduce_loads));
    let depth = if side_by_side {
        let near = ceiling(lines.axes[0].len).min(tuning.reduce_width);
        useful.min(THREADS / near)
    } else {
        useful.max(ceiling(units / 4).min(8))
    };
    let depth = depth.max(THREADS / ceiling(count)).min(THREADS);
    let width = THREADS / depth;
    let across = if all { count.div_ceil(width).min(blocks) } else { count.div_ceil(width) };
    let down = (blocks / across).min(units / (depth * tuning.reduce_loads)).max(1);

    plan.start = step(&lines.starts);
    plan.steps.iter_mut().zip(&lines.axes).for_each(|(to, axis)| *to = step(&axis.strides));
    Plan {
        walk: Walk::new(lines.axes.iter().map(|axis| axis.len)),
        width_log: width.trailing_zeros(),
        side_by_side: side_by_side.into(),
        across: across as u32,
        down: down as u32,
        all: all.into(),
        ..plan
    }
}

/// How many partials the blocks of this launch leave.
pub(super) fn partials(plan: &Plan) -> usize {
    let blocks = plan.across as usize * plan.down as usize;
    match (plan.all, plan.down) {
        (0, 1) => 0,
        (0, _) => (blocks * if plan.mode == mode::ACROSS { LANES } else { 1 }) << plan.width_log,
        _ => blocks,
    }
}
