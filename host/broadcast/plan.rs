//! Covering a region with launches of the broadcast kernel.
//!
//! Vectors, tiles, and heads and tails are all made here, by splitting and ordering axes. What a
//! split leaves over is planned as a region of its own.

use crate::geometry::{Axis, Region};
use crate::tuning::Tuning;
use smallvec::SmallVec;
use warpwise_gpu::__private::{AXES, MOST_PLACES, Mode, Track};

/// What the plan needs to know of the function.
pub(super) struct Kernel {
    /// For each operand, or 0 for one that is not in memory.
    pub element_bytes: SmallVec<[usize; 4]>,
    /// How many of those, the first, are outputs.
    pub outputs: usize,
    /// 0 if the kernel can only take one element to a thread.
    pub lanes: usize,
    pub groups: usize,
}

/// One launch: a thread for each place of the region, and in each thread the lanes and groups.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    pub region: Region,
    pub lane: Option<Axis>,
    pub group: Option<Axis>,
}

pub(super) fn plan(region: Region, kernel: &Kernel, tuning: &Tuning) -> SmallVec<[Pass; 1]> {
    // The operand whose memory sets the order: the first of those that cover most.
    let cover = |operand: &usize| {
        let moving = region.axes.iter().filter(|axis| axis.strides[*operand] != 0);
        (kernel.element_bytes[*operand] != 0, moving.map(|axis| axis.len).product::<usize>())
    };
    let Some(lead) = (0..region.starts.len()).rev().max_by_key(cover) else {
        return smallvec::smallvec![Pass { region, lane: None, group: None }];
    };

    let (mut passes, mut left) = (SmallVec::new(), Vec::new());
    let mut next = Some(region);
    while let Some(mut region) = next.take().or_else(|| left.pop()) {
        if region.len() == 0 {
            continue;
        }
        region.simplify(lead);
        let mut pass = Pass { region, lane: None, group: None };
        let per_thread = kernel.lanes * kernel.groups;
        let longest = pass.region.axes.iter().map(|axis| axis.len).max().unwrap_or(0);
        if per_thread != 0 && pass.region.len() >= tuning.wide_from && longest >= 2 * per_thread {
            Cutter { pass: &mut pass, left: &mut left, kernel, tuning, lead }.widen();
        }
        let Pass { region, lane, group } = pass;
        region.cut(AXES, MOST_PLACES, &mut |region| {
            passes.push(Pass { region, lane: lane.clone(), group: group.clone() });
        });
    }
    passes
}

impl Pass {
    /// Whether two or more inputs are read once each, so that one load of each fills the memory
    /// pipe. More in flight than that is slower.
    fn streams(&self, kernel: &Kernel) -> bool {
        let moves = |operand: &usize| {
            let mut axes = self.region.axes.iter().chain(&self.lane);
            kernel.element_bytes[*operand] != 0 && axes.all(|axis| axis.strides[*operand] != 0)
        };
        (kernel.outputs..kernel.element_bytes.len()).filter(moves).count() >= 2
    }

    /// Writes this pass into the track of one operand.
    pub fn fill(&self, kernel: &Kernel, operand: usize, track: &mut Track) {
        if track.mode == Mode::Constant {
            return;
        }
        let stride = |axis: &Axis| axis.strides[operand];
        *track = Track {
            start: self.region.starts[operand],
            lane: self.lane.as_ref().map_or(0, stride),
            group: self.group.as_ref().map_or(0, stride),
            ..Track::default()
        };
        track.strides.iter_mut().zip(&self.region.axes).for_each(|(to, axis)| *to = stride(axis));
        let bytes = kernel.element_bytes[operand];
        let offsets = track.strides.iter().fold(track.start | track.group, |all, one| all | one);
        let adjacent = bytes != 0 && track.lane == bytes as isize;
        if adjacent && (offsets as usize).is_multiple_of(bytes * kernel.lanes) {
            track.mode = Mode::Vector;
        }
    }
}

/// Gives each thread of a pass several elements.
struct Cutter<'a> {
    pass: &'a mut Pass,
    left: &'a mut Vec<Region>,
    kernel: &'a Kernel,
    tuning: &'a Tuning,
    lead: usize,
}

/// From this length, an axis is worth cutting so that each warp starts on a cache line.
const LONG: usize = 1 << 14;

impl Cutter<'_> {
    fn axis(&mut self, axis: usize) -> &mut Axis {
        &mut self.pass.region.axes[axis]
    }

    /// Leaves a part of the pass for later, with the axes that have gone into threads.
    fn leave(&mut self, mut part: Region) {
        part.axes.extend(self.pass.lane.iter().chain(&self.pass.group).cloned());
        self.left.push(part);
    }

    /// Shortens `axis` to a multiple of `unit`, which is no longer than it.
    fn trim(&mut self, axis: usize, unit: usize) {
        let len = self.axis(axis).len;
        if !len.is_multiple_of(unit) {
            let rest = self.pass.region.split_off(axis, len / unit * unit);
            self.leave(rest);
        }
    }

    /// Takes `count` far-apart elements for each thread, so that neighbouring threads keep
    /// neighbouring elements.
    fn take_far(&mut self, count: usize) -> Axis {
        let axis = self.pass.region.longest();
        let unit = if self.axis(axis).len >= LONG { 32 * count } else { count };
        self.trim(axis, unit);
        self.axis(axis).take_far(count)
    }

    fn widen(&mut self) {
        let (lanes, across) = (self.kernel.lanes, self.transposed_axis());
        let groups =
            if across.is_none() && self.pass.streams(self.kernel) { 1 } else { self.kernel.groups };
        let vector = self.align();
        if vector {
            let whole = if across.is_none() && self.axis(0).len >= LONG {
                self.tuning.group_gap * groups
            } else {
                1
            };
            self.trim(0, lanes * whole);
            self.pass.lane = Some(self.axis(0).take_near(lanes));
        } else if let Some((axis, _)) =
            across.filter(|(axis, _)| self.axis(0).len >= 32 && self.axis(*axis).len >= 16 * lanes)
        {
            self.trim(axis, lanes);
            self.pass.lane = Some(self.axis(axis).take_near(lanes));
        } else {
            self.pass.lane = Some(self.take_far(lanes));
        }
        // With short rows, neighbouring threads already run along the next axis.
        if let Some((axis, bytes)) = across.filter(|(axis, _)| *axis > 1 || self.axis(0).len >= 8) {
            self.tile(axis, bytes, vector);
        }
        if groups > 1 && self.pass.group.is_none() {
            let gap = self.tuning.group_gap;
            let len = self.axis(0).len;
            if len.is_multiple_of(gap * groups) || len >= LONG {
                self.trim(0, gap * groups);
                let near = self.axis(0).take_near(gap);
                self.pass.group = Some(self.axis(0).take_near(groups));
                self.pass.region.axes.insert(0, near);
            } else {
                self.pass.group = Some(self.take_far(groups));
            }
        }
    }

    /// Makes the lead's rows start on a vector, leaving their heads, if they all can.
    fn align(&mut self) -> bool {
        let (bytes, lanes) = (self.kernel.element_bytes[self.lead], self.kernel.lanes);
        let Region { starts, axes } = &self.pass.region;
        let aligned = |offset: isize| (offset as usize).is_multiple_of(bytes * lanes);
        if bytes == 0
            || axes[0].strides[self.lead] != bytes as isize
            || !(starts[self.lead] as usize).is_multiple_of(bytes)
            || !axes[1..].iter().all(|axis| aligned(axis.strides[self.lead]))
        {
            return false;
        }
        let (head, len) =
            ((starts[self.lead] as usize).wrapping_neg() / bytes % lanes, axes[0].len);
        // On short rows, heads and tails would be a second pass over the same memory.
        if (head != 0 || !len.is_multiple_of(lanes)) && len < 16 * lanes {
            return false;
        }
        if head != 0 {
            let body = self.pass.region.split_off(0, head);
            let head = std::mem::replace(&mut self.pass.region, body);
            self.leave(head);
        }
        true
    }

    /// The axis along which an operand's memory runs, if that is not the lead's, and the size of
    /// its elements.
    fn transposed_axis(&self) -> Option<(usize, usize)> {
        let axes = &self.pass.region.axes;
        let in_memory = self.kernel.element_bytes.iter().enumerate().filter(|(_, b)| **b != 0);
        in_memory.into_iter().find_map(|(operand, &bytes)| {
            let step = |axis: usize| axes[axis].strides[operand].unsigned_abs();
            let nearest =
                (1..axes.len()).filter(|&axis| step(axis) != 0).min_by_key(|&a| step(a))?;
            (step(nearest) < step(0).min(32)).then_some((nearest, bytes))
        })
    }

    /// Orders threads in patches that use whole 32-byte sectors both ways, and patches in tiles.
    fn tile(&mut self, across: usize, bytes: usize, vector: bool) {
        let [patch_along, patch_across, tile_along, tile_across] = self.tuning.tile;
        let patch_across = (patch_across * 4 / bytes).clamp(1, 16);
        let (patch_along, patch_across) = match vector {
            true => (patch_along, patch_across),
            false => (32, (32 / self.axis(0).len).max(1)),
        };
        let [along, along_patches] = self.factors(0, [patch_along, tile_along]);
        let [down, group, down_patches] =
            self.factors(across, [patch_across, self.kernel.groups, tile_across]);
        let mut near = |axis, len| self.axis(axis).take_near(len);
        let patch = [near(0, along), near(across, down)];
        let group = near(across, group);
        let tile = [near(0, along_patches), near(across, down_patches)];
        self.pass.region.axes.insert_many(0, patch.into_iter().chain(tile));
        self.pass.group = (group.len > 1).then_some(group);
    }

    /// As much of each `wanted` factor as `axis` has room for. It is trimmed to their product.
    fn factors<const N: usize>(&mut self, axis: usize, wanted: [usize; N]) -> [usize; N] {
        let mut room = self.axis(axis).len;
        // A short axis goes whole into the patch, which leaves nothing over.
        let whole = room < 4 * wanted[0];
        let factors = wanted.map(|wanted| {
            let factor = if whole { room } else { wanted.min(room) };
            room /= factor;
            factor
        });
        self.trim(axis, factors.iter().product());
        factors
    }
}

#[cfg(test)]
mod tests;
