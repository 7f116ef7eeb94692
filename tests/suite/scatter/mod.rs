//! Scatter, gather, bincount and histograms.

mod cases;
mod histogram;
mod reproducible;
mod strategies;

use crate::support::{cpu, gpu};
use warpwise::__private::ScatterTuning as Tuning;
use warpwise::{Device, Scalar};

/// Small enough that a few thousand elements make several blocks and tiles, and that a few hundred
/// cells cross every threshold.
const SMALL: Tuning = Tuning {
    threads: 64,
    block_elements: 1500,
    table_bytes: 512,
    copies_bytes: 512,
    cache_tags: 32,
    cache_bytes: 512,
    window_bytes: 1024,
    split_from: 0,
    probe_blocks: 2,
    ..Tuning::GPU
};

/// With no probe, a target that is too large is split whatever the indices are.
const FORCED: Tuning =
    Tuning { probe_blocks: 0, elements_per_slot: 0, reread_bytes: 1 << 20, ..SMALL };

/// `None` is the device's own.
const STRATEGIES: [(&str, Option<Tuning>); 9] = [
    ("default", None),
    ("automatic", Some(SMALL)),
    ("private", Some(Tuning { table_bytes: 48 << 10, copies_bytes: 0, ..FORCED })),
    ("copies", Some(Tuning { table_bytes: 48 << 10, copies_bytes: 32 << 10, ..FORCED })),
    ("parts", Some(Tuning { table_bytes: 2048, most_parts: 16, ..FORCED })),
    ("cache", Some(Tuning { table_bytes: 0, split_from: usize::MAX, ..FORCED })),
    ("no merging", Some(Tuning { table_bytes: 0, merge: false, ..SMALL })),
    ("passes", Some(Tuning { table_bytes: 0, ..FORCED })),
    ("probed passes", Some(Tuning { table_bytes: 0, ..SMALL })),
];

/// The devices of one test, opened once for all its cases.
struct Devices(Vec<Device>);

impl Devices {
    fn open() -> Self {
        Self([Some(cpu()), gpu()].into_iter().flatten().collect())
    }

    /// Runs `test` under each strategy on each device, with a label for its messages.
    fn each_strategy(&self, mut test: impl FnMut(&Device, &str) -> warpwise::Result<()>) {
        for device in &self.0 {
            let usual = device.tuning();
            for (name, scatter) in STRATEGIES {
                let (mut tuning, label) = (usual, format!("{name} on {device}"));
                tuning.scatter = scatter.unwrap_or(usual.scatter);
                device.set_tuning(tuning);
                test(device, &label).unwrap_or_else(|error| panic!("{label}: {error}"));
            }
            device.set_tuning(usual);
        }
    }
}

/// Indices below `size`, in a pattern that `random` picks.
fn draw_indices(random: &mut fastrand::Rng, count: usize, size: usize) -> Vec<usize> {
    let (pattern, run) = (random.u32(..6), random.usize(1..70));
    let mut draw = |position: usize| match pattern {
        0 => size - 1,
        1 => position / run % size,
        2 => ((size + 1) as f64).powf(random.f64()) as usize - 1,
        _ => random.usize(..size),
    };
    let mut indices: Vec<_> = (0..count).map(&mut draw).collect();
    if pattern == 3 {
        indices.sort_unstable();
    }
    indices
}

fn cast<T: Scalar, U: Scalar>(values: &[T]) -> Vec<U> {
    values.iter().map(|value| value.cast()).collect()
}

/// Text that tells the zeros apart, and takes every NaN as the same.
fn exactly<T: Scalar>(values: &[T]) -> Vec<String> {
    values.iter().map(|value| format!("{value:?}")).collect()
}
