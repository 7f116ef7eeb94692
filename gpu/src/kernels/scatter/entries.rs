//! The kernels of scatters and histograms, and the types that they are built for.

use super::bins::Bins;
use super::engine::run;
use super::exact::{Digits, Fixed, Scales};
use super::keys::{Bounds, Indexing, Indices, Rows};
use super::plan::Plan;
use super::values::{Addend, Converted, Ones};
use crate::monoid::{Extreme, Sum};
use crate::prelude::*;
use crate::scatter::binning::Ruler;
use crate::scatter::table::Storage;

/// Each line gives a kernel's own parameters, the types of its cells and slots, its values and its
/// monoid.
macro_rules! scatters {
    ($(
        $(#[$doc:meta])*
        $name:ident<$($t:ident: $bound:ident = $types:tt)?>($($parameter:ident: [$($type:tt)*]),*)
            -> $cell:ty, $slot:ty = $values:expr, $monoid:expr;
    )*) => {$(
        $(#[$doc])*
        #[kernel(K = [u32, u64, Rows], $($t = $types,)? max_threads = 1024)]
        pub fn $name<K: Indexing $(, $t: $bound)?>(
            thread: Thread,
            plan: Plan,
            tallies: &[u32],
            tags: &[SharedAtomic<u32>],
            slots: &[SharedAtomic<$slot>],
            target: &[Atomic<$cell>],
            bounds: Bounds,
            words: &[K::Word],
            bad_index: &[Atomic<u32>],
            $($parameter: $($type)*),*
        ) {
            let keys = Indices::<K> { words, bounds, bad_index };
            run(thread, &plan, tallies, keys, $values, $monoid, Storage { tags, slots, target });
        }
    )*};
}

scatters! {
    /// Signed integers add as unsigned ones do.
    add<T: Addend = [u32, u64, f16, bf16, f32, f64]>(values: [&[T]])
        -> T::Total, T::Total = Converted::new(values), Sum::negative_zero();
    extreme<T: Number = [i32, i64, u32, u64, f16, bf16, f32, f64]>(values: [&[T]], largest: [bool])
        -> T, T = Converted::new(values), Extreme::new(largest);
    count<>() -> u64, u32 = Ones, Sum::negative_zero();
    /// The first pass of a reproducible sum. `B` is the bits of a float.
    find_scales<B: Integer = [u16, u32, u64]>(values: [&[B]], fixed: [Fixed])
        -> u32, u32 = Scales { values, fixed }, Extreme::MAX;
    /// One of its later passes.
    add_digits<B: Integer = [u16, u32, u64]>(
        values: [&[B]], fixed: [Fixed], scales: [&[u32]], limb: [u32]
    ) -> i64, i64 = Digits { values, fixed, scales, limb }, Sum::negative_zero();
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

#[kernel(T = [u8, i8, u16, i16, u32, u64, f16, bf16, f32, f64], max_threads = 1024)]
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
    let bins = Bins::new(samples, ruler, edges);
    run(thread, &plan, &[], bins, Ones, Sum::negative_zero(), Storage { tags, slots, target });
}

#[kernel(T = [u8, i8, u16, i16, u32, u64, f16, bf16, f32, f64], W = Float, max_threads = 1024)]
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
    let bins = Bins::new(samples, ruler, edges);
    run(
        thread,
        &plan,
        &[],
        bins,
        Converted::new(weights),
        Sum::negative_zero(),
        Storage { tags, slots, target },
    );
}
