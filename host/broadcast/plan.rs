//! Covering a region with launches of the broadcast kernel.
//!
//! One operand, the *lead*, sets the order: the axes are sorted by its strides and merged, so that
//! neighbouring threads access neighbouring addresses of it. A small region is then one launch,
//! with an element for each thread. In a large region each thread takes several elements:
//!
//! 1. A *lane* axis is split off. Where the lead is contiguous and can be aligned, a thread's lanes
//!    are adjacent elements, which it moves with one vector access.
//! 2. If another operand is transposed, the threads are reordered into tiles, so that the accesses
//!    of both operands are coalesced.
//! 3. A *group* axis is split off, which gives each thread a second set of lanes, and so more loads
//!    in flight.
//!
//! A function that *gathers*, or indexes arrays by its element's place, gets a lane axis alone, which
//! is never the fastest. Neighbouring threads then keep neighbouring elements.
//!
//! Each step only splits and reorders axes. What a split leaves over, such as an unaligned head or
//! a short tail, is a *remainder*, and is planned in the same way as a region of its own.

use crate::geometry::{Axis, Region};
use crate::tuning::Tuning;
use smallvec::SmallVec;
use warpwise_gpu::__private::{AXES, MOST_PLACES, Mode, Track};

/// What the plan needs to know of the function.
pub(crate) struct Kernel {
    /// For each operand, or 0 for one that is not in memory.
    pub element_bytes: SmallVec<[usize; 6]>,
    /// How many operands are outputs. They come first.
    pub outputs: usize,
    /// The elements in a group, or 0 if a thread can take only one element.
    pub lanes: usize,
    /// The most groups that a thread can take.
    pub groups: usize,
    /// Whether the function indexes arrays by its element's place.
    pub gathers: bool,
    /// Whether a thread of such a function takes any number of elements, one after another. `lanes`
    /// and `groups` then do not apply.
    pub loops: bool,
}

/// One launch. It has a thread for each element of `region`, which steps along `lane` and `group`.
#[derive(Clone, Debug)]
pub(crate) struct Pass {
    pub region: Region,
    pub lane: Option<Axis>,
    pub group: Option<Axis>,
}

/// The operand in memory with the most distinct elements. A tie goes to the first.
///
/// A function that gathers has no lead unless that one has an element for each of the region's.
pub(crate) fn lead(region: &Region, kernel: &Kernel) -> Option<usize> {
    let footprint = |operand: &usize| {
        let moving = region.axes.iter().filter(|axis| axis.strides[*operand] != 0);
        moving.map(|axis| axis.len).product::<usize>()
    };
    let in_memory = (0..region.starts.len()).filter(|operand| kernel.element_bytes[*operand] != 0);
    let largest = in_memory.rev().max_by_key(footprint);
    largest.filter(|operand| !kernel.gathers || footprint(operand) == region.len())
}

pub(crate) fn plan(
    region: Region,
    lead: usize,
    kernel: &Kernel,
    tuning: &Tuning,
) -> SmallVec<[Pass; 1]> {
    let mut passes = SmallVec::new();
    let mut remainders = Vec::new();
    let mut next = Some(region);
    while let Some(mut region) = next.take().or_else(|| remainders.pop()) {
        if region.len() == 0 {
            continue;
        }
        region.simplify(lead);
        let mut pass = Pass { region, lane: None, group: None };
        let per_thread = match kernel.loops {
            true => tuning.gather_lanes(pass.region.axes.len(), pass.region.len()),
            false => kernel.lanes * kernel.groups,
        };
        let longest = pass.region.axes.iter().map(|axis| axis.len).max().unwrap_or(0);
        if per_thread != 0 && pass.region.len() >= tuning.wide_from && longest >= 2 * per_thread {
            let (pass, remainders) = (&mut pass, &mut remainders);
            let mut widener = Widener { pass, remainders, kernel, tuning, lead };
            if kernel.gathers { widener.widen_gather(per_thread) } else { widener.widen() }
        }
        let Pass { region, lane, group } = pass;
        region.cut(AXES, MOST_PLACES, &mut |region| {
            passes.push(Pass { region, lane: lane.clone(), group: group.clone() });
        });
    }
    passes
}

impl Pass {
    /// The kernel's `Sweep::groups`.
    pub fn groups(&self, kernel: &Kernel) -> u32 {
        match &self.lane {
            None => 0,
            Some(lane) if kernel.loops => lane.len as u32,
            Some(_) => 1 + u32::from(self.group.is_some()),
        }
    }

    /// Whether two or more inputs are streamed: read once each, with no axis broadcast. One load of
    /// each then saturates the memory system, and a second group is slower.
    fn streams_several_inputs(&self, kernel: &Kernel) -> bool {
        let is_streamed = |operand: &usize| {
            let mut axes = self.region.axes.iter().chain(&self.lane);
            kernel.element_bytes[*operand] != 0 && axes.all(|axis| axis.strides[*operand] != 0)
        };
        (kernel.outputs..kernel.element_bytes.len()).filter(is_streamed).count() >= 2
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
struct Widener<'a> {
    pass: &'a mut Pass,
    remainders: &'a mut Vec<Region>,
    kernel: &'a Kernel,
    tuning: &'a Tuning,
    lead: usize,
}

/// From this length, an axis is worth cutting so that each warp starts on a cache line.
const LONG_AXIS: usize = 1 << 14;

impl Widener<'_> {
    fn axis(&mut self, axis: usize) -> &mut Axis {
        &mut self.pass.region.axes[axis]
    }

    /// Makes `part` a remainder, and gives it back the lane and group axes that were split off.
    fn defer(&mut self, mut part: Region) {
        part.axes.extend(self.pass.lane.iter().chain(&self.pass.group).cloned());
        self.remainders.push(part);
    }

    /// Shortens `axis` to a multiple of `unit`, which is no longer than it.
    fn trim(&mut self, axis: usize, unit: usize) {
        let len = self.axis(axis).len;
        if !len.is_multiple_of(unit) {
            let rest = self.pass.region.split_off(axis, len / unit * unit);
            self.defer(rest);
        }
    }

    /// Takes `count` far-apart elements for each thread, so that neighbouring threads keep
    /// neighbouring elements.
    fn take_far(&mut self, count: usize) -> Axis {
        let axis = self.pass.region.longest();
        let unit = if self.axis(axis).len >= LONG_AXIS { 32 * count } else { count };
        self.trim(axis, unit);
        self.axis(axis).take_far(count)
    }

    /// The three steps in this module's description.
    fn widen(&mut self) {
        let lanes = self.kernel.lanes;
        let across = self.transposed_axis();
        let groups = if across.is_none() && self.pass.streams_several_inputs(self.kernel) {
            1
        } else {
            self.kernel.groups
        };
        let vector = self.align();
        if vector {
            let vectors = if across.is_none() && self.axis(0).len >= LONG_AXIS {
                self.tuning.group_gap * groups
            } else {
                1
            };
            self.trim(0, lanes * vectors);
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
            if len.is_multiple_of(gap * groups) || len >= LONG_AXIS {
                self.trim(0, gap * groups);
                let near = self.axis(0).take_near(gap);
                self.pass.group = Some(self.axis(0).take_near(groups));
                self.pass.region.axes.insert(0, near);
            } else {
                self.pass.group = Some(self.take_far(groups));
            }
        }
    }

    /// Where rows are long enough for a warp, a thread goes down a column. A stencil then finds the
    /// rows that it has just read in the cache.
    fn widen_gather(&mut self, most: usize) {
        let fewest = if self.kernel.loops { most.div_ceil(2) } else { most };
        let lane = match &self.pass.region.axes[..] {
            [row, column, ..] if row.len >= 32 && column.len >= most => {
                // A count that divides the column saves a launch for the remainder.
                let divides = |lanes: &usize| column.len.is_multiple_of(*lanes);
                let lanes = (fewest..=most).rev().find(divides).unwrap_or(most);
                self.trim(1, lanes);
                self.axis(1).take_near(lanes)
            }
            _ => self.take_far(most),
        };
        self.pass.lane = Some(lane);
    }

    /// Tells whether the lead can use vector accesses. If so, it defers the unaligned head of each
    /// row, so that every row starts on a vector boundary.
    fn align(&mut self) -> bool {
        let bytes = self.kernel.element_bytes[self.lead];
        let lanes = self.kernel.lanes;
        let Region { starts, axes } = &self.pass.region;
        let aligned = |offset: isize| (offset as usize).is_multiple_of(bytes * lanes);
        if bytes == 0
            || axes[0].strides[self.lead] != bytes as isize
            || !(starts[self.lead] as usize).is_multiple_of(bytes)
            || !axes[1..].iter().all(|axis| aligned(axis.strides[self.lead]))
        {
            return false;
        }
        let head = (starts[self.lead] as usize).wrapping_neg() / bytes % lanes;
        let len = axes[0].len;
        // On short rows, heads and tails would be a second pass over the same memory.
        if (head != 0 || !len.is_multiple_of(lanes)) && len < 16 * lanes {
            return false;
        }
        if head != 0 {
            let body = self.pass.region.split_off(0, head);
            let head = std::mem::replace(&mut self.pass.region, body);
            self.defer(head);
        }
        true
    }

    /// For the first operand that is transposed against the lead: its fastest axis, and the size of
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

    /// Orders the threads in patches, which use whole 32-byte sectors along axis 0 and along
    /// `across`, and orders the patches in tiles.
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

    /// The `wanted` factors, each reduced until their product fits in `axis`. It trims the axis to
    /// a multiple of that product.
    fn factors<const N: usize>(&mut self, axis: usize, wanted: [usize; N]) -> [usize; N] {
        let mut remaining = self.axis(axis).len;
        // A short axis goes whole into the patch, which leaves nothing over.
        let whole = remaining < 4 * wanted[0];
        let factors = wanted.map(|wanted| {
            let factor = if whole { remaining } else { wanted.min(remaining) };
            remaining /= factor;
            factor
        });
        self.trim(axis, factors.iter().product());
        factors
    }
}

#[cfg(test)]
mod tests;
