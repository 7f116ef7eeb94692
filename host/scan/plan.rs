//! How a scan is cut into tiles: a pure function of the layouts, and never of the device.

use crate::geometry::{Axis, Layout, Region};
use crate::{Error, Result};
use warpwise_gpu::__private::scan::{MOST_CHAINED_LINES, Plan, THREADS};
use warpwise_gpu::__private::{AXES, Divisor};

/// The most tiles of a launch, and the most lines.
const MOST: usize = 1 << 30;
/// A scan with fewer tiles than this takes shorter runs, down to [`SHORTEST_RUN`], to fill a GPU.
const ENOUGH_TILES: usize = 256;
const SHORTEST_RUN: usize = 8;
/// The fewest neighbours on a line that a warp should copy together.
const COALESCED: usize = 8;

pub struct Launch {
    pub plan: Plan,
    pub blocks: usize,
    /// The states that its tiles publish.
    pub slots: usize,
}

/// A tile has `THREADS / threads` lines, and `threads * run` positions along them.
#[derive(Debug, PartialEq)]
struct TileShape {
    threads: usize,
    run: usize,
}

impl TileShape {
    fn new(len: usize, lines: usize, is_across: [bool; 2], longest_run: usize) -> Self {
        let side_by_side = match is_across {
            [false, false] => 1,
            _ => lines.next_power_of_two().min(MOST_CHAINED_LINES),
        };
        let (threads, padded) = (THREADS / side_by_side, len.next_power_of_two());
        if padded <= threads * longest_run {
            let fewest = if is_across == [true, true] { 1 } else { COALESCED };
            let threads = (padded / longest_run).max(fewest).min(padded);
            return Self { threads, run: padded / threads };
        }
        let filling = (len * lines / (THREADS * ENOUGH_TILES)).next_power_of_two();
        Self { threads, run: filling.max(SHORTEST_RUN).min(longest_run) }
    }
}

/// The launches that go along `axis` of both layouts. Their other axes have the same lengths, and the
/// output is not empty.
pub fn launches(
    [input, output]: [&Layout; 2],
    axis: usize,
    longest_run: usize,
    is_exclusive: bool,
) -> Result<Vec<Launch>> {
    let strides = |axis: usize| [input.strides[axis], output.strides[axis]];
    let others = (0..input.shape.len()).rev().filter(|other| *other != axis);
    let mut lines = Region {
        starts: [input.offset as isize, output.offset as isize][..].into(),
        axes: others
            .map(|it| Axis { len: input.shape[it], strides: strides(it)[..].into() })
            .collect(),
    };
    lines.simplify(0);
    let along = strides(axis);
    let is_across = [0, 1].map(|side| {
        let is_nearer = |next: &Axis| next.strides[side].abs() < along[side].abs();
        lines.axes.first().is_some_and(is_nearer)
    });
    let spanned = input.shape[axis].max(output.shape[axis]);
    let TileShape { threads, run } = TileShape::new(spanned, lines.len(), is_across, longest_run);
    let (tile_lines, depth) = (THREADS / threads, spanned.div_ceil(threads * run));
    if depth > MOST {
        let (most, shape) = (MOST * threads * run, &input.shape);
        return Err(Error::Shape(format!(
            "axis {axis} of shape {shape:?} is longer than a scan's {most}"
        )));
    }
    let mut launches = Vec::new();
    lines.cut(AXES, MOST / depth, &mut |lines| {
        let pair = |of: &[isize]| [of[0] as i64, of[1] as i64];
        let breadth = lines.len().div_ceil(tile_lines);
        let plan = Plan {
            start: pair(&lines.starts),
            steps: std::array::from_fn(|i| {
                lines.axes.get(i).map_or([0; 2], |it| pair(&it.strides))
            }),
            along: pair(&along),
            len: input.shape[axis] as u64,
            walk: lines.walk(),
            breadth: Divisor::new(breadth as u32),
            depth: depth as u32,
            thread_bits: threads.ilog2(),
            run_bits: run.ilog2(),
            is_across: is_across.map(u32::from),
            is_exclusive: is_exclusive.into(),
        };
        let slots = if depth > 1 { breadth * tile_lines * depth } else { 0 };
        launches.push(Launch { plan, blocks: breadth * depth, slots });
    });
    Ok(launches)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tile_fits_the_kernel() {
        let sizes = || (0..24).flat_map(|bits| [(1 << bits), (1 << bits) + 1]);
        let sides = [[false, false], [false, true], [true, false], [true, true]];
        for (len, lines) in sizes().flat_map(|len| sizes().map(move |lines| (len, lines))) {
            for (is_across, longest) in
                sides.into_iter().flat_map(|it| [(it, 1), (it, 16), (it, 32)])
            {
                let TileShape { threads, run } = TileShape::new(len, lines, is_across, longest);
                assert!(threads.is_power_of_two() && threads <= THREADS);
                assert!(run.is_power_of_two() && run <= longest);
                assert!(len <= threads * run || THREADS / threads <= MOST_CHAINED_LINES);
            }
        }
    }
}
