//! The loop over a block's tiles of lines, which every reduction runs.

use super::plan::Plan;
use super::read::Reader;
use crate::prelude::*;
use crate::reduce::Reduction;
use crate::reduce::assignment::{Assignment, THREADS};
use crate::reduce::merge::{Scratch, merge_lines};
use crate::unroll::unroll;

/// Each thread works on `LINES` lines at once.
#[inline(always)]
pub fn reduce<T: Scalar, R: Reduction<T>, const LINES: usize>(
    thread: Thread,
    reduction: R,
    plan: &Plan,
    input: &[T],
    output: &[Cell<R::Output>],
    scratch: Scratch<R::State>,
) {
    let mut partials = [reduction.identity(); LINES];
    let mut tiles_before = 0;
    loop {
        let block = plan.division.assignment(thread);
        let (in_tile, offset) = (block.line(thread), block.offset(thread));
        let threads = block.threads_per_line();
        let line = (block.group + tiles_before) * block.tile_lines() + in_tile;
        let mut target = None;
        if line < plan.walk.places {
            let mut start = plan.start;
            plan.walk.visit(
                line,
                #[inline(always)]
                |axis, coordinate| start = start.plus(coordinate.into(), plan.steps[axis]),
            );
            target = Some(start.index);
            start.index = if plan.all == 0 { 0 } else { start.index };
            let (mut first, mut stride) = (block.split * threads + offset, block.splits * threads);
            let mut len = plan.len;
            if LINES == 1 && plan.chunk != 0 {
                let before = u64::from(block.split) * plan.chunk;
                start = start.plus(before as i64, plan.along);
                (first, stride) = (offset, threads);
                len = plan.chunk.min(len - before);
            }
            let mut reader = Reader { input, reduction, first, stride, partials };
            reader.line(plan, start, len);
            partials = reader.partials;
        }
        tiles_before += plan.division.groups.get();
        let mut block = plan.division.assignment(thread);
        let more = (block.group + tiles_before) * block.tile_lines() < plan.walk.places;
        if plan.all != 0 && more {
            continue;
        }
        let mut partials = core::mem::replace(&mut partials, [reduction.identity(); LINES]);
        if plan.all != 0 {
            // Every thread of the grid merges as if it were on one line.
            let (split, splits) = (thread.block().index() as u32, thread.block().count() as u32);
            block = Assignment { along_mask: THREADS as u32 - 1, group: 0, split, splits };
            target = Some(0);
            unroll!(i < LINES => if i != 0 {
                partials[0] = reduction.merge(partials[0], partials[i]);
            });
        }
        merge_lines(thread, reduction, block, partials, &scratch, |i, total| {
            if let Some(target) = target.filter(|_| i == 0 || plan.all == 0) {
                output[(target + i as i64 * plan.line_index) as usize].set(reduction.finish(total));
            }
        });
        if !more {
            return;
        }
    }
}
