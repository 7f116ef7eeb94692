//! Scatter, gather and histograms.
//!
//! Each scatter and histogram is one loop, `engine::run`, with three parts plugged in: the cell
//! of each element (`keys`, `bins`), its value (`values`, `exact`), and the monoid that merges the
//! values of a cell. Global atomics are the bottleneck, and three techniques spare them:
//!
//! - **Privatization** (`crate::scatter::table`). Each block accumulates in shared memory, and flushes once.
//! - **Warp aggregation** (`engine`). A warp merges runs of equal keys with shuffles.
//! - **Multiple passes** (`plan`). Each covers a window of the target that fits in shared memory or
//!   in L2. A probe (`locality`) samples the indices first, to tell whether reading them again will
//!   pay.

mod bins;
mod engine;
mod entries;
mod exact;
mod keys;
mod locality;
mod lookup;
mod plan;
mod tile;
mod values;

pub use crate::scatter::binning::{Ruler, Widened};
pub use bins::cell_of_point;
pub use entries::{
    add, add_digits, count, extreme, find_scales, first_scale, histogram, round_sums,
    weighted_histogram,
};
pub use exact::{Fixed, MOST_LIMBS};
pub use keys::{Bounds, Indexing, Rows, check_indices, first_bad};
pub use locality::{PROBE_DEPTH, SECTOR_CELLS, probe, tally};
pub use lookup::gather;
pub use plan::{Plan, Span};
pub use values::Addend;
