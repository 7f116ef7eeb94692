//! Scatter, gather and histograms.
//!
//! Each scatter and histogram is one loop, `engine::run`, with three parts plugged in: the cell
//! of each element (`keys`, `bins`), its value (`values`, `exact`), and how values meet (`combine`).

mod bins;
mod combine;
mod engine;
mod exact;
mod keys;
mod share;
mod short;
mod table;
mod values;

pub use bins::{Ruler, Widened};
pub use engine::{Plan, Span};
pub use exact::{Fixed, MOST_LIMBS};
pub use keys::{Bounds, Indexing, Rows};
pub use values::Addend;

use crate::prelude::*;
use bins::Bins;
use combine::{Extreme, Sum};
use engine::Memories;
use exact::{Digits, Scales};
use keys::Indices;
use values::{Converted, Ones};

/// The cells that the probe takes to share a sector of memory.
pub const SECTOR_CELLS: usize = 8;
/// The indices that each thread of the probe reads.
pub const PROBE_DEPTH: usize = 16;

/// What the probe counts.
pub mod tally {
    /// Samples in the same sector as the element before them.
    pub const ADJACENT: u32 = 0;
    /// Samples in a sector that the block has seen.
    pub const REPEATED: u32 = 1;
}

macro_rules! scatters {
    ($(
        $(#[$doc:meta])*
        $name:ident<$($t:ident: $bound:ident = $types:tt)?>($($parameter:ident: [$($type:tt)*]),*)
            -> $cell:ty, $partial:ty = $values:expr, $combine:expr;
    )*) => {$(
        $(#[$doc])*
        #[kernel(K = [u32, u64, Rows], $($t = $types,)? max_threads = 1024)]
        pub fn $name<K: Indexing $(, $t: $bound)?>(
            thread: Thread,
            plan: Plan,
            tallies: &[u32],
            tags: &[SharedAtomic<u32>],
            slots: &[SharedAtomic<$partial>],
            target: &[Atomic<$cell>],
            bounds: Bounds,
            words: &[K::Word],
            alarm: &[Cell<u32>],
            $($parameter: $($type)*),*
        ) {
            let keys = Indices::<K> { words, bounds, alarm };
            let memories = Memories { tallies, tags, slots, target };
            engine::run(thread, &plan, keys, $values, $combine, memories);
        }
    )*};
}

scatters! {
    /// Signed integers add as unsigned ones do.
    add<T: Addend = [u32, u64, f16, bf16, f32, f64]>(values: [&[T]])
        -> T::Total, T::Total = Converted::new(values), Sum::new();
    extreme<T: Number = [i32, i64, u32, u64, f16, bf16, f32, f64]>(values: [&[T]], largest: [bool])
        -> T, T = Converted::new(values), Extreme::new(largest);
    count<>() -> u64, u32 = Ones, Sum::new();
    /// The first pass of a reproducible sum. `B` is the bits of a float.
    find_scales<B: Integer = [u16, u32, u64]>(values: [&[B]], fixed: [Fixed])
        -> u32, u32 = Scales { values, fixed }, Extreme::new(true);
    /// One of its later passes.
    add_digits<B: Integer = [u16, u32, u64]>(
        values: [&[B]], fixed: [Fixed], scales: [&[u32]], limb: [u32]
    ) -> i64, i64 = Digits { values, fixed, scales, limb }, Sum::new();
}

/// The scale of a cell before any value reaches it.
#[broadcast(B = [u16, u32, u64])]
pub fn first_scale<B: Integer>(start: B, fixed: Fixed) -> u32 {
    fixed.scale(start.cast())
}

/// Ends a reproducible sum. `sums` has a plane of cells for each limb.
#[kernel(B = [u16, u32, u64], max_threads = 256)]
pub fn round_sums<B: Integer>(
    thread: Thread,
    fixed: Fixed,
    scales: &[u32],
    sums: &[i64],
    target: &[Cell<B>],
) {
    for cell in thread.share_of(target.len()) {
        let sum = |limb| sums[limb * target.len() + cell];
        target[cell].set(fixed.total(target[cell].get().cast(), scales[cell], sum).cast());
    }
}

#[kernel(T = Number, max_threads = 1024)]
pub fn histogram<T: Number>(
    thread: Thread,
    plan: Plan,
    tags: &[SharedAtomic<u32>],
    slots: &[SharedAtomic<u32>],
    target: &[Atomic<u64>],
    samples: &[T],
    ruler: Ruler,
    edges: &[T::Edge],
) {
    let memories = Memories { tallies: &[], tags, slots, target };
    engine::run(thread, &plan, Bins::new(samples, ruler, edges), Ones, Sum::new(), memories);
}

#[kernel(T = Number, W = Float, max_threads = 1024)]
pub fn weighted_histogram<T: Number, W: Float>(
    thread: Thread,
    plan: Plan,
    tags: &[SharedAtomic<u32>],
    slots: &[SharedAtomic<f64>],
    target: &[Atomic<f64>],
    samples: &[T],
    ruler: Ruler,
    edges: &[T::Edge],
    weights: &[W],
) {
    let (bins, weights) = (Bins::new(samples, ruler, edges), Converted::new(weights));
    let memories = Memories { tallies: &[], tags, slots, target };
    engine::run(thread, &plan, bins, weights, Sum::new(), memories);
}

/// Samples the indices, and adds to the [`tally`] counts. Each block takes a stretch of its own,
/// in runs of a warp's width that are `gap` apart. The length of `seen` is a power of two.
#[kernel(I = [u32, u64], max_threads = 1024)]
pub fn probe<I: Integer>(
    thread: Thread,
    indices: &[I],
    gap: usize,
    seen: &[SharedAtomic<u32>],
    tallies: &[Atomic<u32>],
) {
    let (block, warp) = (thread.block(), thread.warp());
    let stretch = indices.len() / block.count() * block.index();
    let mut sectors = [0; PROBE_DEPTH];
    share::unrolled::<PROBE_DEPTH>(|i| {
        let at = stretch + (warp.index() * PROBE_DEPTH + i) * gap + thread.lane();
        sectors[i] = (indices[at.min(indices.len() - 1)].cast::<usize>() / SECTOR_CELLS) as u32;
    });
    table::each(thread, seen.len() as u32, |slot| seen[slot as usize].store(u32::MAX));
    block.sync();
    let mut counts = [0_u32; 2];
    share::unrolled::<PROBE_DEPTH>(|i| {
        let (sector, before) = (sectors[i], warp.shuffle_up(sectors[i], 1));
        let slot = table::mix(sector) as usize & (seen.len() - 1);
        counts[tally::ADJACENT as usize] += u32::from(thread.lane() > 0 && sector == before);
        counts[tally::REPEATED as usize] += u32::from(seen[slot].swap(sector) == sector);
    });
    let counts = block.reduce(counts, |a, b| [a[0] + b[0], a[1] + b[1]]);
    if thread.in_block() == 0 {
        tallies[0].add(counts[0]);
        tallies[1].add(counts[1]);
    }
}

/// One word of one row of a gather.
#[broadcast(I = [u32, u64], W = [u8, u16, u32, u64, u128])]
pub fn gather<I: Integer, W: Element>(
    Position([_, column]): Position<2>,
    index: I,
    bounds: Bounds,
    source: &[W],
    alarm: &[Cell<u32>],
) -> W {
    if index.cast::<u64>() > bounds.last {
        alarm[0].set(1);
        return W::zeroed();
    }
    source[index.cast::<usize>() * bounds.width as usize + column]
}

/// Lowers `first` to the position of each index above `last`.
#[broadcast(I = [u32, u64])]
pub fn first_bad<I: Integer>(
    Position([position]): Position<1>,
    index: I,
    last: u64,
    first: &[Atomic<usize>],
) {
    if index.cast::<u64>() > last && position < first[0].load() {
        first[0].min(position);
    }
}
