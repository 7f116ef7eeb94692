//! How a reduction's lines are shared among blocks and threads.

use crate::device::TICKETS;
use crate::geometry::{Axis, Layout, Region};
use crate::tuning::Tuning;
use warpwise_gpu::__private::{AXES, Divisor, MOST_PLACES};
use warpwise_gpu::kernels::reduce::{LANES, Plan, Step, THREADS};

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

pub(super) struct Launch {
    pub plan: Plan,
    pub blocks: usize,
    /// How many partials the blocks leave for the last of them.
    pub partials: usize,
    /// Whether it needs the kernel whose vectors run across lines.
    pub across_lines: bool,
}

/// The launches, or `None` for a view so scattered that it must be copied first.
pub(super) fn plan(
    input: &Input,
    axis: Option<usize>,
    processors: usize,
    tuning: &Tuning,
) -> Option<Vec<Launch>> {
    let Layout { shape, strides, offset } = input.layout;
    // An empty view has no first element for its strides to count from.
    let no_strides = std::iter::repeat_n(0, shape.len()).collect();
    let strides = if input.layout.len() == 0 { &no_strides } else { strides };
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
    lines.cut(AXES, MOST_PLACES / 2, &mut |lines| {
        plans.push(share(input, lines, &line, axis.is_none(), processors, tuning));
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
    processors: usize,
    tuning: &Tuning,
) -> Launch {
    let along = line.strides[INPUT];
    let beside = lines.axes.first().map(|axis| axis.strides[INPUT]);
    let side_by_side = beside.is_some_and(|gap| gap != 0 && gap < along.abs() || along == 0);
    let vector = (LANES * input.bytes).min(16);
    let aligned =
        |elements: isize| (elements as usize).wrapping_mul(input.bytes).is_multiple_of(vector);

    let mut plan = Plan { along: step(&line.strides), len: line.len as u64, ..Plan::default() };
    let (mut units, mut across_lines) = (line.len, false);
    let lanes_along = (16 / input.bytes).min(8);
    if along == 1 && line.len >= 16 {
        (plan.vectors, units) = (1, line.len / lanes_along);
    } else if beside == Some(1)
        && lines.axes[0].len.is_multiple_of(LANES)
        && (input.address + lines.starts[INPUT] as usize * input.bytes).is_multiple_of(vector)
        && lines.axes[1..].iter().chain([line]).all(|axis| aligned(axis.strides[INPUT]))
    {
        across_lines = true;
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
    let sets = count.div_ceil(width);
    let blocks = (processors * tuning.reduce_blocks[usize::from(across_lines)]).min(TICKETS);
    // A block takes several sets of short lines, or setting up would cost more than reading.
    let each = (tuning.reduce_loads / units.div_ceil(depth).max(1)).clamp(1, 16);
    let across = if all { sets.min(blocks) } else { sets.div_ceil(each).max(sets.min(blocks)) };
    let mut down = (blocks / across).min(units / (depth * tuning.reduce_loads)).max(1);
    // Whole turns of a thread's unrolled loop.
    let stretch = (line.len.div_ceil(down * tuning.reduce_waves))
        .max(tuning.reduce_loads * depth * lanes_along)
        .next_multiple_of(8 * depth * lanes_along);
    let stretches = line.len.div_ceil(stretch);
    // A second wave that is less than half full would cost more than it gains.
    if plan.vectors == 1 && down > 1 && 2 * stretches >= 3 * down {
        (plan.stretch, down) = (stretch as u64, stretches);
    }

    plan.start = step(&lines.starts);
    plan.steps.iter_mut().zip(&lines.axes).for_each(|(to, axis)| *to = step(&axis.strides));
    plan.walk = lines.walk();
    plan.along_bits = ((depth - 1) * if side_by_side { width } else { 1 }) as u32;
    (plan.across, plan.down, plan.all) = (Divisor::new(across as u32), down as u32, all.into());
    let lanes = if across_lines { LANES } else { 1 };
    let per_block = if all { lanes } else { usize::from(down > 1) * lanes * width };
    Launch { plan, blocks: across * down, partials: across * down * per_block, across_lines }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tuning::TestCard;

    #[test]
    fn large_reductions_fill_each_card_and_fit_its_tickets() {
        for card in TestCard::all() {
            assert!(card.fits(THREADS * size_of::<warpwise_gpu::kernels::reduce::Partial>()));
            let (processors, tuning) = (card.limits.processors, Tuning::for_gpu(card.limits));
            for shape in [[16_384, 16_384], [10_000_000, 3], [3, 10_000_000]] {
                let input =
                    Input { layout: &Layout::new::<f32>(&shape).unwrap(), bytes: 4, address: 0 };
                for axis in [None, Some(0), Some(1)] {
                    let [launch] = &plan(&input, axis, processors, &tuning).unwrap()[..] else {
                        panic!()
                    };
                    assert!(launch.blocks >= processors, "{card:?}, {shape:?}, {axis:?}");
                    // Each column of blocks that share their lines takes a ticket.
                    assert!(launch.plan.down == 1 || launch.plan.across.get() as usize <= TICKETS);
                }
            }
        }
    }
}
