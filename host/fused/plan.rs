//! How a fused kernel's elements are divided among threads: plain data, with no device.
//!
//! The kept axes are the *lines*. Of the reduced axes, one is cut into *runs*, along which a thread
//! loops. The runs and the other reduced axes are a line's *places*, over which its threads stride.
//!
//! The planner decides, in this order: whether neighbouring threads take neighbouring lines or
//! neighbouring places; how many threads share a line; which axis the runs lie along; and how long a
//! run must be to give each thread about one. Addresses play no part, so the order of the merges
//! depends only on the shapes and the strides.

use crate::broadcast::plan::Pass;
use crate::geometry::{Axis, Region};
use crate::tuning::Tuning;
use crate::{Error, Result};
use smallvec::SmallVec;
use warpwise_gpu::__private::{AXES, Division, Divisor, MOST_PLACES, Runs, Walk};
use warpwise_gpu::Warp;
use warpwise_gpu::kernels::reduce::THREADS;

/// The most places of a line, and the most lines of a launch. A thread's step past the last must fit
/// in 32 bits too.
const MOST: usize = MOST_PLACES / 2;
/// A short line gets a thread for each batch, up to this many, so that its loads coalesce.
const SHORT_LINE_THREADS: usize = 8;
/// The fewest steps for which a run is worth finding.
const SHORTEST_RUN: usize = 4;

pub(super) struct Planner<'a> {
    /// For each operand, or 0 for one that is not in memory.
    pub element_bytes: &'a [usize],
    /// The operand whose strides order the axes.
    pub lead: usize,
    /// An operand in no memory. The plan gives it a stride of 1 along the runs' axis, and 0 elsewhere.
    pub position: usize,
    /// The lanes of a group, and the groups of a batch.
    pub batch: (usize, usize),
    /// Whether the function indexes arrays by its element's place.
    pub gathers: bool,
    pub processors: usize,
    pub tuning: &'a Tuning,
}

/// A shape whose axes are sorted into lines and places.
pub(super) struct Work {
    lines: Region,
    places: SmallVec<[Axis; 2]>,
}

pub(super) struct Launch {
    /// It has [`AXES`] axes, in the order that [`Runs`] gives.
    pub pass: Pass,
    pub runs: Runs,
}

/// A line's places, and the steps within a run.
struct Cut {
    places: SmallVec<[Axis; 2]>,
    lane: Axis,
    group: Axis,
    len: usize,
    span: usize,
}

fn count(axes: &[Axis]) -> usize {
    axes.iter().map(|axis| axis.len).product()
}

impl Planner<'_> {
    /// `is_reduced` is given each axis's index in `region`.
    pub fn sort(&self, region: Region, is_reduced: impl Fn(usize) -> bool) -> Work {
        let axes = |wanted| {
            let axes =
                region.axes.iter().enumerate().filter(|(index, _)| is_reduced(*index) == wanted);
            axes.map(|(_, axis)| axis.clone()).collect()
        };
        let mut places = Region { starts: region.starts.clone(), axes: axes(true) };
        places.simplify(self.lead);
        let mut lines = Region { starts: places.starts, axes: axes(false) };
        lines.simplify(self.lead);
        if places.axes.is_empty() || count(&places.axes) == 0 {
            let strides = lines.starts.iter().map(|_| 0).collect();
            places.axes = [Axis { len: count(&places.axes), strides }].into_iter().collect();
        }
        Work { lines, places: places.axes }
    }

    /// The launches of a reduction, each with its grid. There are several only for very many lines.
    pub fn reduction(&self, work: Work) -> Result<Vec<(Launch, Division)>> {
        if work.lines.len() == 0 {
            return Ok(Vec::new());
        }
        let is_side_by_side = work.lines.axes.first().is_some_and(|beside| {
            let (beside, along) = (beside.strides[self.lead], work.places[0].strides[self.lead]);
            beside != 0 && beside < along
        });
        let (threads, splits) = self.threads_per_line(&work, is_side_by_side);
        let cut = self.cut(work.places, threads, threads * splits)?;
        let rounds = count(&cut.places).div_ceil(threads * splits);
        let splits = count(&cut.places).div_ceil(threads * rounds);

        let tile_lines = THREADS / threads;
        // Adjacent threads read adjacent memory, so that their loads coalesce.
        let along_mask = ((threads - 1) * if is_side_by_side { tile_lines } else { 1 }) as u32;
        let mut launches = Vec::new();
        work.lines.cut(AXES - cut.places.len(), MOST, &mut |lines| {
            let groups = Divisor::new(lines.len().div_ceil(tile_lines) as u32);
            launches
                .push((cut.launch(lines), Division { along_mask, groups, splits: splits as u32 }));
        });
        Ok(launches)
    }

    /// The launch for work that is all one line, on a grid of `blocks` blocks of `threads`.
    pub fn one_line(&self, work: Work, blocks: usize, threads: usize) -> Result<Launch> {
        Ok(self.cut(work.places, threads, blocks * threads)?.launch(work.lines))
    }

    /// The threads of a block on each line, which is a power of two, and the blocks that split it.
    fn threads_per_line(&self, work: &Work, is_side_by_side: bool) -> (usize, usize) {
        let (lines, len, tuning) = (work.lines.len(), count(&work.places), self.tuning);
        let (ceiling, batch) = (usize::next_power_of_two, self.batch.0 * self.batch.1);
        let resident = self.processors * tuning.reduce_blocks[0] * THREADS;
        // The elements of a thread: enough to repay its merging, unless that leaves the device idle.
        let arrays = self.element_bytes.iter().filter(|bytes| **bytes != 0).count().max(1);
        let most = tuning.reduce_loads.div_ceil(arrays) * self.batch.0;
        let quota = (lines * len / resident).min(most).max(batch);
        // Lines side by side need a partial for each line of each block, so they get one wave.
        let waves = if is_side_by_side { 1 } else { tuning.reduce_waves };
        let wanted = len.div_ceil(quota).min(resident * waves / lines).max(1);
        let threads = if is_side_by_side {
            let width = ceiling(work.lines.axes[0].len).min(tuning.reduce_width);
            (1 << wanted.ilog2()).min(THREADS / width)
        } else {
            (1 << wanted.ilog2()).max(ceiling(len / batch).min(SHORT_LINE_THREADS))
        };
        // A few lines share the whole block.
        let threads = threads.max(THREADS / ceiling(lines)).min(THREADS);
        (threads, (wanted / threads).max(1))
    }

    /// The index of the axis that the runs lie along.
    fn axis_of_runs(&self, axes: &[Axis]) -> usize {
        let preferred = match axes {
            // A thread that goes down a column finds the rows that it has just read in the cache.
            [row, column, ..]
                if self.gathers && row.len >= Warp::LANES && column.len >= SHORTEST_RUN =>
            {
                Some(1)
            }
            [near, ..] if near.len >= SHORTEST_RUN * self.batch.0 => Some(0),
            _ => None,
        };
        let longest = || (0..axes.len()).max_by_key(|&axis| axes[axis].len).unwrap_or(0);
        preferred.filter(|&axis| count(axes) / axes[axis].len <= MOST).unwrap_or_else(longest)
    }

    /// Cuts a line into about a run for each of its `threads`, of which `in_block` are
    /// neighbours.
    fn cut(&self, mut axes: SmallVec<[Axis; 2]>, in_block: usize, threads: usize) -> Result<Cut> {
        let lens = Vec::from_iter(axes.iter().rev().map(|axis| axis.len));
        let (index, (lanes, groups)) = (self.axis_of_runs(&axes), self.batch);
        let Axis { len, mut strides } = axes.remove(index);
        strides[self.position] = 1;
        let step = |len, gap: usize| Axis {
            len,
            strides: strides.iter().map(|it| it * gap as isize).collect(),
        };
        // Along the fastest axis, neighbouring threads interleave their runs.
        let width = match index {
            0 => {
                let room = 1 << (MOST / count(&axes)).max(1).ilog2();
                in_block.min(len.div_ceil(lanes * groups).next_power_of_two()).min(room)
            }
            _ => 1,
        };
        let is_contiguous =
            |(stride, bytes): (&isize, &usize)| *bytes != 0 && *stride == *bytes as isize;
        let has_vectors =
            !self.gathers && strides.iter().zip(self.element_bytes).any(is_contiguous);
        let (lane_gap, thread_gap) = if has_vectors { (1, lanes) } else { (width, 1) };

        let steps = len.div_ceil(width * lanes).max(1);
        let runs = threads.div_ceil(width * count(&axes));
        let span = steps.div_ceil(runs).next_multiple_of(groups) * width * lanes;
        axes.insert(index, step(len.div_ceil(span).max(1), span));
        axes.insert(0, step(width, thread_gap));
        axes.retain(|axis| axis.len != 1);
        if axes.len() > AXES || count(&axes) > MOST {
            return Err(Error::Shape(format!(
                "cannot reduce over axes of lengths {lens:?} in one pass: there may be {} that are not \
                 contiguous, with at most 2³⁰ elements in all but the longest. Reduce in two steps",
                AXES - 1
            )));
        }
        Ok(Cut {
            places: axes,
            lane: step(lanes, lane_gap),
            group: step(groups, width * lanes),
            len,
            span,
        })
    }
}

impl Cut {
    fn launch(&self, lines: Region) -> Launch {
        let runs = Runs {
            places: Walk::new(self.places.iter().map(|axis| axis.len)),
            lines: lines.walk(),
            len: self.len as isize,
            span: self.span as isize,
        };
        let mut axes = self.places.clone();
        let unused = Axis { len: 1, strides: lines.starts.iter().map(|_| 0).collect() };
        axes.resize(AXES - lines.axes.len(), unused);
        axes.extend(lines.axes.into_iter().rev());
        let region = Region { starts: lines.starts, axes };
        Launch {
            pass: Pass { region, lane: Some(self.lane.clone()), group: Some(self.group.clone()) },
            runs,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Layout, Operand};

    const H100: Planner = Planner {
        element_bytes: &[4, 4, 0],
        lead: 0,
        position: 2,
        batch: (4, 4),
        gathers: false,
        processors: 132,
        tuning: &Tuning::GPU,
    };

    /// Two arrays of `f32` over `shape`, reduced over the axes that are `true`.
    fn work<const N: usize>(
        shape: [usize; N],
        arrays: [[usize; N]; 2],
        reduced: [bool; N],
    ) -> Work {
        let operand = |shape: [usize; N]| Operand {
            address: 0,
            element_bytes: 4,
            layout: Layout::new::<f32>(&shape).unwrap(),
        };
        let [x, y] = arrays.map(operand);
        H100.sort(Region::over(&shape, [Some(&x), Some(&y), None].into_iter()), |axis| {
            reduced[N - 1 - axis]
        })
    }

    #[test]
    fn huge_shapes_fill_the_device_and_need_few_partials() {
        let n = 1_100_000;
        for work in [
            work([n, n], [[n, 1], [1, n]], [true, true]),
            work([n, n], [[n, 1], [1, n]], [false, true]),
            work([n, 1000], [[n, 1000], [1, 1000]], [true, false]),
            work([20_000, 20_000, 64], [[20_000, 1, 64], [1, 20_000, 64]], [true; 3]),
            work([40_000, 40_000, 64], [[40_000, 1, 64], [1, 40_000, 64]], [true; 3]),
        ] {
            let [(_, Division { along_mask, groups, splits })] = H100.reduction(work).unwrap()[..]
            else {
                panic!()
            };
            let blocks = (groups.get() * splits) as usize;
            assert!(blocks >= 3 * H100.processors);
            assert!(splits == 1 || blocks * (THREADS >> along_mask.count_ones()) <= 1 << 18);
        }
        assert!(H100.one_line(work([n, n], [[n, 1], [1, n]], [true, true]), 132, 1024).is_ok());
    }

    #[test]
    fn adjacent_threads_take_adjacent_memory() {
        let mask = |reduced| {
            H100.reduction(work([4096; 2], [[4096; 2]; 2], reduced)).unwrap()[0].1.along_mask
        };
        assert_eq!((mask([false, true]) & 31, mask([true, false]) & 31), (31, 0));
    }
}
