//! How a reduction's lines are divided among blocks and threads: plain data, with no device.
//!
//! The planner decides, in this order: which axis the lines run along; whether vector loads run
//! along lines or across them; how many threads of a block share a line; how many groups of blocks
//! take tiles of lines; and how many blocks of a group split each line.

use crate::device::TICKETS;
use crate::geometry::{Axis, Layout, Region};
use crate::tuning::Tuning;
use warpwise_gpu::__private::{AXES, Divisor, MOST_PLACES};
use warpwise_gpu::Warp;
use warpwise_gpu::kernels::reduce::{
    LOADS_IN_FLIGHT, Plan, Step, THREADS, VECTOR_LINES, vector_len,
};

/// The two operands of a region here, which become the fields of a [`Step`].
const INPUT: usize = 0;
const INDEX: usize = 1;

/// The most lines of one launch. A block looks at its next tile before it stops, so the kernel's
/// line numbers need room above this.
const MOST_LINES: usize = MOST_PLACES / 2;
/// The widest load, and so the most alignment that a vector needs.
const LOAD_BYTES: usize = 16;
/// A shorter line is read as single elements.
const SHORTEST_VECTORIZED: usize = 16;
/// A short line gets a thread for about every [`LOADS_PER_THREAD`] loads, up to this many, so that
/// its loads coalesce.
const SHORT_LINE_THREADS: usize = 8;
const LOADS_PER_THREAD: usize = 4;
/// The most tiles of short lines that a block takes to spread the cost of its start.
const MOST_TILES: usize = 16;
/// A second wave of blocks that is less than half full would cost more than it gains.
const FEWEST_HALF_WAVES: usize = 3;

pub(super) struct Planner<'a> {
    pub element_bytes: usize,
    /// Where the input's buffer starts.
    pub address: usize,
    pub processors: usize,
    pub tuning: &'a Tuning,
}

pub(super) struct Launch {
    pub plan: Plan,
    pub blocks: usize,
    /// How many partials the blocks store for the last block of their group.
    pub partials: usize,
    /// Whether it needs the kernel whose vectors run across lines.
    pub across_lines: bool,
}

/// What a thread reads with one load.
#[derive(Clone, Copy, PartialEq)]
enum Load {
    Element,
    VectorAlong,
    VectorAcross,
}

impl Planner<'_> {
    /// The launches, or `None` for a view with so many axes or lines that it must be copied first.
    pub fn plan(&self, layout: &Layout, axis: Option<usize>) -> Option<Vec<Launch>> {
        let Some((lines, line)) = lines_of(layout, axis) else { return Some(Vec::new()) };
        let mut launches = Vec::new();
        lines.cut(AXES, MOST_LINES, &mut |lines| {
            launches.push(self.launch(lines, &line, axis.is_none()));
        });
        (axis.is_some() || launches.len() == 1).then_some(launches)
    }

    fn launch(&self, mut lines: Region, line: &Axis, all: bool) -> Launch {
        let mut plan = Plan { along: step(&line.strides), len: line.len as u64, ..Plan::default() };
        let side_by_side = lie_side_by_side(&lines, line);
        let load = self.load(&lines, line);
        let mut loads = line.len;
        match load {
            Load::Element => {}
            Load::VectorAlong => loads /= vector_len(self.element_bytes),
            Load::VectorAcross => {
                plan.line_index = step(&lines.axes[0].take_near(VECTOR_LINES).strides).index;
            }
        }
        let across_lines = load == Load::VectorAcross;

        let threads = self.threads_per_line(&lines, loads, side_by_side);
        let tile_lines = THREADS / threads;
        let blocks = self.processors * self.tuning.reduce_blocks[usize::from(across_lines)];
        let blocks = blocks.min(TICKETS);
        let tiles = lines.len().div_ceil(tile_lines);
        let groups = match all {
            true => tiles.min(blocks),
            false => tiles.div_ceil(self.tiles_per_block(loads, threads)).max(tiles.min(blocks)),
        };
        // Enough to fill the device, while each thread keeps its quota of loads.
        let mut splits = (blocks / groups).min(loads / (threads * self.tuning.reduce_loads)).max(1);
        if load == Load::VectorAlong
            && let Some(chunk) = self.chunk(line.len, threads, splits)
        {
            plan.chunk = chunk as u64;
            splits = line.len.div_ceil(chunk);
        }

        plan.start = step(&lines.starts);
        plan.steps.iter_mut().zip(&lines.axes).for_each(|(to, axis)| *to = step(&axis.strides));
        plan.walk = lines.walk();
        plan.vectors = (load == Load::VectorAlong).into();
        // Adjacent threads read adjacent memory, so that their loads coalesce.
        plan.division.along_mask =
            ((threads - 1) * if side_by_side { tile_lines } else { 1 }) as u32;
        plan.division.groups = Divisor::new(groups as u32);
        plan.division.splits = splits as u32;
        plan.all = all.into();

        let per_thread = if across_lines { VECTOR_LINES } else { 1 };
        let per_block = per_thread * if all { 1 } else { usize::from(splits > 1) * tile_lines };
        let blocks = groups * splits;
        Launch { plan, blocks, partials: blocks * per_block, across_lines }
    }

    fn load(&self, lines: &Region, line: &Axis) -> Load {
        if line.strides[INPUT] == 1 && line.len >= SHORTEST_VECTORIZED {
            return Load::VectorAlong;
        }
        let Some((near, far)) = lines.axes.split_first() else { return Load::Element };
        let align = (VECTOR_LINES * self.element_bytes).min(LOAD_BYTES);
        let bytes = |elements: isize| (elements as usize).wrapping_mul(self.element_bytes);
        let fits = near.strides[INPUT] == 1
            && near.len.is_multiple_of(VECTOR_LINES)
            && (self.address + bytes(lines.starts[INPUT])).is_multiple_of(align)
            && far
                .iter()
                .chain([line])
                .all(|axis| bytes(axis.strides[INPUT]).is_multiple_of(align));
        if fits { Load::VectorAcross } else { Load::Element }
    }

    /// The threads of a block on each line, which takes `loads` in all. It is a power of two.
    fn threads_per_line(&self, lines: &Region, loads: usize, side_by_side: bool) -> usize {
        let ceiling = |n: usize| n.max(1).next_power_of_two();
        let busy = ceiling(loads.div_ceil(self.tuning.reduce_loads));
        let threads = if side_by_side {
            busy.min(THREADS / ceiling(lines.axes[0].len).min(self.tuning.reduce_width))
        } else {
            busy.max(ceiling(loads / LOADS_PER_THREAD).min(SHORT_LINE_THREADS))
        };
        // A few lines share the whole block.
        threads.max(THREADS / ceiling(lines.len())).min(THREADS)
    }

    /// A block takes several tiles of short lines, or its start would cost more than its loads.
    fn tiles_per_block(&self, loads: usize, threads: usize) -> usize {
        (self.tuning.reduce_loads / loads.div_ceil(threads).max(1)).clamp(1, MOST_TILES)
    }

    /// The elements of each block, if a line is long enough for several waves of `splits` blocks.
    fn chunk(&self, len: usize, threads: usize, splits: usize) -> Option<usize> {
        // The elements that a block reads when each of its threads loads one vector.
        let round = threads * vector_len(self.element_bytes);
        let chunk = (len.div_ceil(splits * self.tuning.reduce_waves))
            .max(self.tuning.reduce_loads * round)
            .next_multiple_of(LOADS_IN_FLIGHT * round);
        (splits > 1 && 2 * len.div_ceil(chunk) >= FEWEST_HALF_WAVES * splits).then_some(chunk)
    }
}

/// Where the lines start, and the axis that they run along. `None` if the result is empty.
fn lines_of(layout: &Layout, axis: Option<usize>) -> Option<(Region, Axis)> {
    let Layout { shape, strides, offset } = layout;
    // An empty view has no first element for its strides to count from.
    let no_strides = std::iter::repeat_n(0, shape.len()).collect();
    let strides = if layout.len() == 0 { &no_strides } else { strides };
    let mut lines = Region { starts: [*offset as isize, 0][..].into(), axes: Default::default() };
    let mut index = 1;
    for kept in (0..shape.len()).rev().filter(|kept| Some(*kept) != axis) {
        lines.axes.push(Axis { len: shape[kept], strides: [strides[kept], index][..].into() });
        index *= shape[kept] as isize;
    }
    let line_of = |len, stride| Axis { len, strides: [stride, 1][..].into() };
    let line = match axis {
        Some(_) if lines.len() == 0 => return None,
        Some(axis) => line_of(shape[axis], strides[axis]),
        None if lines.len() == 0 => {
            lines.axes.clear();
            line_of(0, 1)
        }
        None => {
            lines.simplify(INPUT);
            // The axis with the smallest stride, unless it is too short to keep a warp busy.
            let near = lines.axes.first().is_some_and(|near| near.len >= Warp::LANES);
            match lines.axes.is_empty() {
                true => line_of(1, 1),
                false => lines.axes.remove(if near { 0 } else { lines.longest() }),
            }
        }
    };
    lines.simplify(INPUT);
    Some((lines, line))
}

/// Whether the next line is nearer in memory than the next element, as for the columns of a matrix.
fn lie_side_by_side(lines: &Region, line: &Axis) -> bool {
    let along = line.strides[INPUT];
    let beside = lines.axes.first().map(|axis| axis.strides[INPUT]);
    beside.is_some_and(|gap| gap != 0 && gap < along.abs() || along == 0)
}

fn step(strides: &[isize]) -> Step {
    Step { input: strides[INPUT] as i64, index: strides[INDEX] as i64 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tuning::TestCard;
    use warpwise_gpu::kernels::reduce::Candidate;

    /// The blocks of the `along` kernels that an H100 holds at once.
    const RESIDENT: usize = 4 * H100.processors;
    const H100: Planner =
        Planner { element_bytes: 4, address: 0, processors: 132, tuning: &Tuning::GPU };

    fn launch(planner: &Planner, shape: &[usize], axis: impl Into<Option<usize>>) -> Launch {
        let layout = Layout::new::<f32>(shape).unwrap();
        let mut launches = planner.plan(&layout, axis.into()).unwrap();
        assert_eq!(launches.len(), 1);
        launches.remove(0)
    }

    #[test]
    fn large_reductions_fill_each_card_and_fit_its_tickets() {
        for card in TestCard::all() {
            assert!(card.fits(THREADS * size_of::<Candidate>()));
            let processors = card.limits.processors;
            let planner = Planner { processors, tuning: &Tuning::for_gpu(card.limits), ..H100 };
            for shape in [[16_384, 16_384], [10_000_000, 3], [3, 10_000_000]] {
                for axis in [None, Some(0), Some(1)] {
                    let Launch { plan, blocks, .. } = launch(&planner, &shape, axis);
                    assert!(blocks >= processors, "{card:?}, {shape:?}, {axis:?}");
                    // Each group whose blocks split their lines takes a ticket counter.
                    assert!(
                        plan.division.splits == 1 || plan.division.groups.get() as usize <= TICKETS
                    );
                }
            }
        }
    }

    #[test]
    fn rows_are_vectorized_from_16_elements() {
        assert_eq!([15, 16].map(|len| launch(&H100, &[1000, len], 1).plan.vectors), [0, 1]);
    }

    #[test]
    fn vectors_run_across_columns_only_if_all_are_aligned() {
        assert!(launch(&H100, &[1000, 64], 0).across_lines);
        assert!(!launch(&H100, &[1000, 66], 0).across_lines);
        assert!(!launch(&Planner { address: 8, ..H100 }, &[1000, 64], 0).across_lines);
        assert!(
            launch(&Planner { address: 8, element_bytes: 2, ..H100 }, &[1000, 64], 0).across_lines
        );
        let some_columns =
            Layout { shape: [1000, 64][..].into(), ..Layout::new::<f32>(&[1000, 66]).unwrap() };
        assert!(!H100.plan(&some_columns, Some(0)).unwrap()[0].across_lines);
    }

    #[test]
    fn longer_rows_get_more_threads_and_few_rows_get_the_block() {
        let threads = |rows, len| launch(&H100, &[rows, len], 1).plan.division.along_mask + 1;
        let lens = [3, 64, 128, 1024, 4096, 1 << 16];
        assert_eq!(lens.map(|len| threads(1 << 14, len)), [1, 4, 8, 8, 32, 256]);
        assert_eq!([1, 2, 16].map(|rows| threads(rows, 64)), [256, 128, 16]);
    }

    #[test]
    fn adjacent_threads_take_adjacent_columns() {
        assert_eq!(launch(&H100, &[16_384, 16_383], 0).plan.division.along_mask, 0b1100_0000);
        assert_eq!(launch(&H100, &[10_000_000, 3], 0).plan.division.along_mask, 0b1111_1100);
    }

    #[test]
    fn a_block_takes_several_tiles_of_short_rows_once_the_device_is_full() {
        let blocks = |tiles: usize, len| launch(&H100, &[tiles * THREADS, len], 1).blocks;
        assert_eq!(blocks(100, 2), 100);
        assert_eq!(blocks(1000, 2), RESIDENT);
        assert_eq!(blocks(16_000, 2), 16_000 / MOST_TILES);
        assert_eq!(blocks(16_000, 4), 2000);
    }

    #[test]
    fn a_long_line_is_split_and_then_cut_into_waves_of_chunks() {
        // The elements that give each thread of one block its quota of loads.
        let quota = THREADS * Tuning::GPU.reduce_loads * vector_len(4);
        let cut = |quotas: usize| {
            let Launch { plan, blocks, partials, .. } = launch(&H100, &[quotas * quota], None);
            assert_eq!(partials, blocks);
            (blocks, plan.chunk as usize)
        };
        assert_eq!(cut(1), (1, 0));
        assert_eq!(cut(100), (100, 0));
        assert_eq!(cut(RESIDENT * 3 / 2 - 1), (RESIDENT, 0));
        assert_eq!(cut(RESIDENT * 3 / 2), (RESIDENT * 3 / 2, quota));
        assert_eq!(cut(RESIDENT * 32), (RESIDENT * Tuning::GPU.reduce_waves, 2 * quota));
    }

    #[test]
    fn only_split_lines_need_partials() {
        assert_eq!(launch(&H100, &[16_384, 16_384], 1).partials, 0);
        let Launch { plan, partials, .. } = launch(&H100, &[16_384, 16_384], 0);
        assert_eq!((plan.division.splits, partials), (4, 4 * 16_384));
    }
}
