//! The launches of a scatter: plain data, with no device.

use super::Tuning;
use crate::device::Limits;
use warpwise_gpu::Warp;
use warpwise_gpu::kernels::scatter::{Gate, PROBE_DEPTH, Plan, SECTOR_CELLS, Window, tally};

/// Keys are 32 bits, and one of them means "no cell".
const LONGEST_WINDOW: usize = 1 << 31;
/// The shared memory that a kernel may need beside its table.
const RESERVED_BYTES: usize = 8 << 10;
/// The fewest elements that are worth a thread.
const THREAD_ELEMENTS: usize = 8;
/// The probe's blocks each sample this many neighbouring elements, which is about what L2 remembers.
const STRETCH: usize = 1 << 22;

#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub elements: usize,
    pub cells: usize,
    /// The bytes read for each element.
    pub element_bytes: usize,
    /// The size of a cell in a block's table.
    pub slot_bytes: usize,
    /// The bytes of global memory touched for each cell.
    pub cell_bytes: usize,
    pub keys: Keys,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keys {
    /// An index for each element, which the probe can sample.
    Indices,
    /// Rows, whose atomics lie side by side and so are cheap already.
    Rows,
    Bins,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pass {
    pub plan: Plan,
    pub blocks: usize,
    pub tags: usize,
    pub slots: usize,
}

/// The launch that the gates of the passes depend on.
pub struct Probe {
    pub blocks: usize,
    pub gap: usize,
    pub slots: usize,
}

pub struct Planner {
    pub work: Work,
    pub limits: Limits,
    pub tuning: Tuning,
}

impl Planner {
    /// Whatever the probe counts, the passes whose gates open cover each cell once.
    pub fn passes(&self) -> Vec<Pass> {
        let Self { work, tuning, .. } = self;
        let fitting = tuning.table_bytes.min(self.shared_bytes()) / work.slot_bytes;
        let parts = work.cells.div_ceil(fitting.max(1));
        let may_split = work.elements >= tuning.split_from && work.keys != Keys::Rows;
        let may_read =
            |times: usize| may_split && times * work.element_bytes <= tuning.reread_bytes;

        if fitting > 0 && (parts == 1 || parts <= tuning.most_parts && may_read(parts)) {
            match self.private(parts) {
                Some(pass) if parts == 1 || work.keys == Keys::Bins => return vec![pass],
                // Plain atomics win if most of them share a sector with their neighbour.
                Some(pass) => {
                    let most = self.samples() * tuning.probe_blocks / 2;
                    return self.either(tally::ADJACENT, most, vec![pass]);
                }
                None => {}
            }
        }
        let windows = (work.cells * work.cell_bytes).div_ceil(tuning.window_bytes);
        let dense = work.elements >= work.cells / 2;
        if windows > 1 && dense && work.keys == Keys::Indices && may_read(windows) {
            // One pass wins if the indices stay among few cells for a while. Samples from s
            // sectors repeat about samples² / 2s times, and the probe's table loses a fifth of that.
            let half_of_the_sectors = work.cells.div_ceil(2 * SECTOR_CELLS);
            let most = self.samples().pow(2) * tuning.probe_blocks * 2 / (5 * half_of_the_sectors);
            let len = work.cells.div_ceil(windows).min(LONGEST_WINDOW);
            return self.either(tally::REPEATED, most, self.cached(len));
        }
        self.cached(LONGEST_WINDOW)
    }

    pub fn probe(&self) -> Probe {
        let (blocks, samples) = (self.tuning.probe_blocks, self.samples());
        let gap = STRETCH.min(self.work.elements / blocks) / (samples / Warp::LANES);
        Probe { blocks, gap, slots: (2 * samples).min(floor_power(self.shared_bytes() / 4)) }
    }

    /// The samples of each of the probe's blocks.
    fn samples(&self) -> usize {
        self.tuning.threads * PROBE_DEPTH
    }

    fn shared_bytes(&self) -> usize {
        self.limits.shared - RESERVED_BYTES
    }

    /// `passes` if the tally is at most `most`, and otherwise one pass with a cache.
    fn either(&self, tally: u32, most: usize, mut passes: Vec<Pass>) -> Vec<Pass> {
        if self.tuning.probe_blocks > 0 {
            let most = most.min(i32::MAX as usize) as u32;
            passes.iter_mut().for_each(|pass| pass.plan.gate = Gate { tally, least: 0, most });
            for mut pass in self.cached(LONGEST_WINDOW) {
                pass.plan.gate = Gate { tally, least: most + 1, most: u32::MAX };
                passes.push(pass);
            }
        }
        passes
    }

    /// How many groups of `parts` blocks share the elements.
    fn teams(&self, parts: usize) -> usize {
        let (elements, at_once) = (self.work.elements, (self.limits.processors / parts).max(1));
        let waves = elements.div_ceil(at_once * self.tuning.block_elements);
        (at_once * waves).min(elements.div_ceil(self.tuning.threads * THREAD_ELEMENTS))
    }

    fn private(&self, parts: usize) -> Option<Pass> {
        let Self { work, tuning, .. } = self;
        let (teams, part_len) = (self.teams(parts), work.cells.div_ceil(parts));
        let earned = (work.elements / teams).checked_div(tuning.elements_per_slot);
        let earned = earned.unwrap_or(usize::MAX);
        let room = tuning.copies_bytes.min(self.shared_bytes()) / work.slot_bytes;
        let copies = floor_power((room.min(earned) / part_len).clamp(1, tuning.threads));
        let plan = Plan {
            window: Window { start: 0, len: work.cells as u32 },
            gate: Gate::OPEN,
            parts: parts as u32,
            part_len: part_len as u32,
            copies_log: copies.ilog2(),
            merge: (tuning.merge && copies < Warp::LANES).into(),
        };
        let pass = Pass { plan, blocks: teams * parts, tags: 0, slots: part_len * copies };
        (part_len <= earned).then_some(pass)
    }

    fn cached(&self, window_len: usize) -> Vec<Pass> {
        let Self { work, tuning, .. } = self;
        let (blocks, room) = (self.teams(1), self.shared_bytes() / (4 + work.slot_bytes));
        // Clearing and flushing must stay small beside the elements themselves.
        let earned = (work.elements / blocks / THREAD_ELEMENTS).max(tuning.threads);
        let slots = floor_power(tuning.cache_slots.min(room).min(earned));
        let pass = |start: usize| {
            let len = window_len.min(work.cells - start) as u32;
            let plan = Plan {
                window: Window { start: start as u64, len },
                gate: Gate::OPEN,
                parts: 1,
                part_len: len,
                copies_log: tuning.cache_copies.ilog2(),
                merge: tuning.merge.into(),
            };
            Pass { plan, blocks, tags: slots, slots }
        };
        (0..work.cells).step_by(window_len).map(pass).collect()
    }
}

fn floor_power(x: usize) -> usize {
    1 << x.max(1).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const H100: Limits = Limits { processors: 132, shared: 227 << 10 };

    fn passes(limits: Limits, elements: usize, cells: usize, bytes: usize) -> Vec<Pass> {
        let (element_bytes, slot_bytes, cell_bytes) = (4 + bytes, bytes, bytes);
        let work =
            Work { elements, cells, element_bytes, slot_bytes, cell_bytes, keys: Keys::Indices };
        Planner { work, limits, tuning: Tuning::GPU }.passes()
    }

    /// The parts of each private pass, and 0 for each with a cache.
    fn outline(elements: usize, cells: usize) -> Vec<u32> {
        let parts = |pass: &Pass| if pass.tags == 0 { pass.plan.parts } else { 0 };
        passes(H100, elements, cells, 4).iter().map(parts).collect()
    }

    #[test]
    fn each_threshold_changes_the_strategy() {
        let Tuning { table_bytes, most_parts, window_bytes, split_from, .. } = Tuning::GPU;
        let (many, table, window) = (1 << 26, table_bytes / 4, window_bytes / 4);
        assert_eq!(outline(many, table), [1]);
        assert_eq!(outline(many, table + 1), [2, 0]);
        assert_eq!(outline(many, table * most_parts), [most_parts as u32, 0]);
        assert_eq!(outline(many, table * most_parts + 1), [0]);
        assert_eq!(outline(many, window), [0]);
        assert_eq!(outline(many, window + 1), [0, 0, 0]);
        assert_eq!(outline(split_from - 1, table + 1), [0]);
        assert_eq!(outline(100, table), [0], "few elements do not earn a table");
        assert_eq!(outline(1 << 32, 1 << 29), [0], "too many passes");
    }

    proptest! {
        #[test]
        fn open_passes_fit_and_cover_each_cell_once(
            (elements, cells) in (0..36, 0..34, 1..=1000_usize, 1..=1000_usize)
                .prop_map(|(a, b, x, y)| ((x << a).div_ceil(1000), (y << b).div_ceil(1000))),
            bytes in prop::sample::select(vec![2, 4, 8]),
            shared in prop::sample::select(vec![64 << 10, H100.shared]),
            count in (0..20, 0..1000_u32).prop_map(|(shift, x)| (x << shift) / 1000),
        ) {
            let mut covered = 0;
            for pass in passes(Limits { shared, ..H100 }, elements, cells, bytes) {
                let Plan { window, gate, parts, part_len, .. } = pass.plan;
                prop_assert!(4 * pass.tags + bytes * pass.slots <= shared - RESERVED_BYTES);
                prop_assert!(elements / (pass.blocks / parts as usize) <= 1 << 23);
                prop_assert!(parts * part_len >= window.len);
                if (gate.least..=gate.most).contains(&count) {
                    prop_assert_eq!({ window.start }, covered);
                    covered += u64::from(window.len);
                }
            }
            prop_assert_eq!(covered, cells as u64);
        }
    }
}
