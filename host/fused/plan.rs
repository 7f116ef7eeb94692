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

/// The most places of a line, and the most lines of a launch. A thread's next may be beyond the last.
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
    /// The operand that the plan makes count along the axis of the runs.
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
        let (lines, len) = (work.lines.len(), count(&work.places));
        if lines == 0 {
            return Ok(Vec::new());
        }
        let is_side_by_side = work.lines.axes.first().is_some_and(|beside| {
            let (beside, along) = (beside.strides[self.lead], work.places[0].strides[self.lead]);
            beside != 0 && beside < along
        });
        let (threads, splits) = self.threads_per_line(&work, is_side_by_side);
        let cut = self.cut(work.places, threads, threads * splits, len)?;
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
        let len = count(&work.places);
        Ok(self.cut(work.places, threads, blocks * threads, len)?.launch(work.lines))
    }

    /// The threads of a block on each line, which is a power of two, and the blocks that split it.
    fn threads_per_line(&self, work: &Work, is_side_by_side: bool) -> (usize, usize) {
        let (lines, len, tuning) = (work.lines.len(), count(&work.places), self.tuning);
        let (ceiling, batch) = (usize::next_power_of_two, self.batch.0 * self.batch.1);
        let resident = self.processors * tuning.reduce_blocks[0] * THREADS;
        // The elements of a thread: enough to repay its merging, unless that leaves the device idle.
        let quota = (lines * len / resident).min(tuning.reduce_loads * self.batch.0).max(batch);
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
        match axes {
            // A thread that goes down a column finds the rows that it has just read in the cache.
            [row, column, ..]
                if self.gathers && row.len >= Warp::LANES && column.len >= SHORTEST_RUN =>
            {
                1
            }
            [near, ..] if near.len >= SHORTEST_RUN * self.batch.0 => 0,
            _ => (0..axes.len()).max_by_key(|&axis| axes[axis].len).unwrap_or(0),
        }
    }

    /// Cuts a line of `elements` into about a run for each of its `threads`, of which `in_block` are
    /// neighbours.
    fn cut(
        &self,
        mut axes: SmallVec<[Axis; 2]>,
        in_block: usize,
        threads: usize,
        elements: usize,
    ) -> Result<Cut> {
        let (index, (lanes, groups)) = (self.axis_of_runs(&axes), self.batch);
        let Axis { len, mut strides } = axes.remove(index);
        strides[self.position] = 1;
        let step = |len, gap: usize| Axis {
            len,
            strides: strides.iter().map(|it| it * gap as isize).collect(),
        };
        // Along the fastest axis, neighbouring threads interleave their runs.
        let width = match index {
            0 => in_block.min(len.div_ceil(lanes * groups).next_power_of_two()),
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
                "{elements} elements for one result lie in too many pieces: the reduced axes must \
                 merge into at most {} axes, and all but one of those have at most 2²² elements \
                 together",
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
