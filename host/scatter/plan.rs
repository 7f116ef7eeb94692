//! The launches of a scatter: plain data, with no device.
//!
//! The size of the target picks the strategy. Each row is for targets too large for the one above.
//!
//! | Target | Strategy |
//! |---|---|
//! | Fits in shared memory | A private table in each block |
//! | Fits in that of a few blocks | Parts: those blocks read the same input, each into its own part |
//! | Fits in L2 | A cache in each block, and global atomics for its misses |
//! | Larger | The cache, and several passes that each cover what fits in L2 |
//!
//! Parts and passes read the input several times, which is wasted if the indices have locality. So
//! their plans hold a one-pass alternative, and the kernel picks by the probe's tallies.
//!
//! There are three exceptions. A histogram takes parts with no probe, and never passes. A scatter of
//! rows, or of a function's results, takes neither. An input too short to pay for a private table's flush takes the cache.

use crate::tuning::{Limits, ScatterTuning};
use warpwise_gpu::__private::SHARED_ALIGN;
use warpwise_gpu::Warp;
use warpwise_gpu::kernels::scatter::{PROBE_DEPTH, Plan, SECTOR_CELLS, Span, tally};

/// Keys are 32 bits, and one of them means "no cell".
pub const LONGEST_WINDOW: usize = 1 << 31;
/// A kernel's tags and its slots are each rounded up to the alignment of shared memory.
const PADDING_BYTES: usize = 2 * SHARED_ALIGN;
/// The fewest elements that are worth a thread.
const THREAD_ELEMENTS: usize = 8;
/// The probe's blocks each sample a region of this many elements. A sector stays in L2 for
/// about that long.
const PROBE_REGION: usize = 1 << 22;

/// A kernel's types, in bytes.
pub struct Sizes {
    pub value: usize,
    /// A slot of a block's table.
    pub slot: usize,
    /// The global memory touched for each cell.
    pub cell: usize,
}

impl Sizes {
    pub const fn of<Value, Slot, Cell>() -> Self {
        Self { value: size_of::<Value>(), slot: size_of::<Slot>(), cell: size_of::<Cell>() }
    }
}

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
    /// An index for each row. The atomics of a row coalesce, so reading twice never pays.
    Rows,
    /// The samples of a histogram.
    Bins,
    /// The results of a function, which must not run twice.
    Computed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Launch {
    pub plan: Plan,
    pub blocks: usize,
    pub tags: usize,
    pub slots: usize,
}

impl Launch {
    pub fn needs_probe(&self) -> bool {
        self.plan.spans[0] != self.plan.spans[1]
    }

    /// The same, but over `span` if `tally` is above `threshold`.
    fn unless(mut self, tally: u32, threshold: usize, span: Span) -> Self {
        self.plan.threshold = threshold.try_into().unwrap_or(u32::MAX);
        self.plan.tally = tally;
        self.plan.spans[1] = span;
        self
    }
}

/// The launch that samples the indices.
pub struct Probe {
    pub blocks: usize,
    pub gap: usize,
    pub slots: usize,
}

pub struct Planner {
    pub work: Work,
    pub limits: Limits,
    pub tuning: ScatterTuning,
}

impl Planner {
    /// Whatever the probe counts, these cover each cell once.
    pub fn launches(&self) -> Vec<Launch> {
        let Self { work, tuning, .. } = self;
        let fitting = tuning.table_bytes.min(self.shared_bytes()) / work.slot_bytes;
        let parts = work.cells.div_ceil(fitting.max(1));
        let may_split =
            work.elements >= tuning.split_from && matches!(work.keys, Keys::Indices | Keys::Bins);
        let may_read =
            |times: usize| may_split && times * work.element_bytes <= tuning.reread_bytes;

        if fitting > 0
            && (parts == 1 || parts <= tuning.most_parts && may_read(parts))
            && let Some(launch) = self.private(parts)
        {
            if parts == 1 || tuning.probe_blocks == 0 || work.keys == Keys::Bins {
                return vec![launch];
            }
            // One pass wins if most atomics share a sector with their neighbour.
            let tally = tally::ADJACENT;
            let threshold = self.samples() * tuning.probe_blocks / 2;
            let instead = self.cached(Span::default()).unless(tally, threshold, self.whole());
            return vec![launch.unless(tally, threshold, Span::default()), instead];
        }
        let passes = (work.cells * work.cell_bytes).div_ceil(tuning.window_bytes);
        let dense = work.elements >= work.cells / 2;
        if passes > 1 && dense && work.keys == Keys::Indices && may_read(passes) {
            return self.in_passes(passes);
        }
        vec![self.cached(self.whole())]
    }

    fn in_passes(&self, passes: usize) -> Vec<Launch> {
        let Self { work, tuning, .. } = self;
        let end = work.cells as u64;
        let pass_len = work.cells.div_ceil(passes).min(LONGEST_WINDOW) as u64;
        let step = if work.elements >= tuning.launches_from * work.cells { pass_len } else { end };
        // One pass wins if the indices stay among few cells for a while. Samples from s sectors
        // repeat about samples² / 2s times, and the probe's table loses a fifth of that.
        let half_of_the_sectors = work.cells.div_ceil(2 * SECTOR_CELLS);
        let threshold = self.samples().pow(2) * tuning.probe_blocks * 2 / (5 * half_of_the_sectors);
        let launch = |start: u64| {
            let launch = self.cached(Span { start, end: end.min(start + step), pass_len });
            let instead = if start == 0 { self.whole() } else { Span::default() };
            if tuning.probe_blocks > 0 {
                launch.unless(tally::REPEATED, threshold, instead)
            } else {
                launch
            }
        };
        (0..end).step_by(step as usize).map(launch).collect()
    }

    /// Every cell, in as few passes as can be.
    fn whole(&self) -> Span {
        let cells = self.work.cells;
        Span { start: 0, end: cells as u64, pass_len: cells.min(LONGEST_WINDOW) as u64 }
    }

    pub fn probe(&self) -> Probe {
        let blocks = self.tuning.probe_blocks;
        let samples = self.samples();
        let gap = PROBE_REGION.min(self.work.elements / blocks) / (samples / Warp::LANES);
        Probe { blocks, gap, slots: (2 * samples).min(floor_power(self.shared_bytes() / 4)) }
    }

    /// The samples of each of the probe's blocks.
    fn samples(&self) -> usize {
        self.tuning.threads * PROBE_DEPTH
    }

    fn shared_bytes(&self) -> usize {
        self.limits.shared - PADDING_BYTES
    }

    fn plan(&self, span: Span, parts: usize, copies: usize) -> Plan {
        Plan {
            spans: [span; 2],
            parts: parts as u32,
            copies: copies as u32,
            // With a copy for each lane, a warp never contends, so it need not aggregate.
            merge: (self.tuning.merge && copies < Warp::LANES).into(),
            ..Plan::default()
        }
    }

    /// How many teams, each of `parts` blocks, divide the elements.
    fn teams(&self, parts: usize) -> usize {
        let elements = self.work.elements;
        let at_once = (self.limits.processors / parts).max(1);
        let waves = elements.div_ceil(at_once * self.tuning.block_elements);
        (at_once * waves).min(elements.div_ceil(self.tuning.threads * THREAD_ELEMENTS))
    }

    /// Private tables, unless a block has too few elements to pay for clearing and flushing one.
    fn private(&self, parts: usize) -> Option<Launch> {
        let Self { work, tuning, .. } = self;
        let teams = self.teams(parts);
        let part_len = work.cells.div_ceil(parts);
        let worthwhile = (work.elements / teams).checked_div(tuning.elements_per_slot);
        let worthwhile = worthwhile.unwrap_or(usize::MAX);
        let room = tuning.copies_bytes.min(self.shared_bytes()) / work.slot_bytes;
        let copies = floor_power((room.min(worthwhile) / part_len).clamp(1, tuning.threads));
        let plan = self.plan(self.whole(), parts, copies);
        let launch = Launch { plan, blocks: teams * parts, tags: 0, slots: part_len * copies };
        (part_len <= worthwhile).then_some(launch)
    }

    fn cached(&self, span: Span) -> Launch {
        let Self { work, tuning, .. } = self;
        let blocks = self.teams(1);
        let room = tuning.cache_bytes.min(self.shared_bytes());
        // The most slots whose clearing and flushing cost little beside the elements themselves.
        let worthwhile = (work.elements / blocks / THREAD_ELEMENTS).max(tuning.threads);
        let tags = floor_power(tuning.cache_tags.min(room / (4 + work.slot_bytes)).min(worthwhile));
        let slots = (room.saturating_sub(4 * tags) / work.slot_bytes).min(worthwhile).max(tags);
        Launch { plan: self.plan(span, 1, 1), blocks, tags, slots }
    }
}

fn floor_power(x: usize) -> usize {
    1 << x.max(1).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tuning::TestCard;
    use proptest::prelude::*;

    fn planner(limits: Limits, elements: usize, cells: usize, bytes: usize) -> Planner {
        let (element_bytes, slot_bytes, cell_bytes) = (4 + bytes, bytes, bytes);
        let work =
            Work { elements, cells, element_bytes, slot_bytes, cell_bytes, keys: Keys::Indices };
        Planner { work, limits, tuning: crate::tuning::Tuning::for_gpu(limits).scatter }
    }

    /// The strategy for indices that are all over the target.
    fn outline(elements: usize, cells: usize) -> (&'static str, usize) {
        outline_on("H100", elements, cells)
    }

    fn outline_on(card: &str, elements: usize, cells: usize) -> (&'static str, usize) {
        let limits = TestCard::plain(card).limits;
        let Launch { plan, tags, .. } = planner(limits, elements, cells, 4).launches()[0];
        match tags {
            0 => ("parts", plan.parts as usize),
            _ => ("passes", cells.div_ceil(plan.spans[0].pass_len as usize)),
        }
    }

    #[test]
    fn each_threshold_changes_the_strategy() {
        let ScatterTuning { table_bytes, most_parts, window_bytes, split_from, .. } =
            ScatterTuning::GPU;
        let (many, table, window) = (1 << 26, table_bytes / 4, window_bytes / 4);
        assert_eq!(outline(many, table), ("parts", 1));
        assert_eq!(outline(many, table + 1), ("parts", 2));
        assert_eq!(outline(many, table * most_parts), ("parts", most_parts));
        assert_eq!(outline(many, table * most_parts + 1), ("passes", 1));
        assert_eq!(outline(many, window), ("passes", 1));
        assert_eq!(outline(many, window + 1), ("passes", 2));
        assert_eq!(outline(split_from - 1, table + 1), ("passes", 1));
        assert_eq!(outline(100, table), ("passes", 1), "few elements do not pay for a table");
        assert_eq!(outline(1 << 32, 1 << 29), ("passes", 1), "more would read too much");
    }

    #[test]
    fn tables_follow_a_cards_shared_memory_and_passes_its_cache() {
        let cards = ["T4", "RTX 2070", "RTX 3090", "RTX 4090", "A100", "H100"];
        let counts = |cells| cards.map(|card| outline_on(card, 1 << 26, cells).1);
        assert_eq!(counts(40_000), [3, 3, 2, 2, 1, 1]);
        assert_eq!(counts(1 << 22), [10, 10, 7, 1, 1, 1]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4096, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn launches_fit_and_cover_each_cell_once(
            (elements, cells) in (0..36_u32, 0..34_u32, 1..=1000_usize, 1..=1000_usize)
                .prop_map(|(a, b, x, y): (_, _, usize, usize)| ((x << a).div_ceil(1000), (y << b).div_ceil(1000))),
            bytes in prop::sample::select(vec![2, 4, 8]),
            card in prop::sample::select(TestCard::all()),
        ) {
            let planner = planner(card.limits, elements, cells, bytes);
            prop_assert!(card.fits(4 * planner.probe().slots));
            let launches = planner.launches();
            for Launch { plan, blocks, tags, slots } in &launches {
                prop_assert!(card.fits((4 * tags).next_multiple_of(16) + (bytes * slots).next_multiple_of(16)));
                prop_assert!(elements / (blocks / plan.parts as usize) <= 1 << 23);
            }
            for verdict in 0..2 {
                let mut covered = 0;
                for span in launches.iter().map(|launch| launch.plan.spans[verdict]) {
                    prop_assert!(span == Span::default() || span.start == covered);
                    covered += span.end - span.start;
                }
                prop_assert_eq!(covered, cells as u64);
            }
        }
    }
}
