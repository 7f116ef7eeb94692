//! Scans and reductions of segments, in one pass over memory and in a fixed order.
//!
//! The input is a set of lines, cut into *tiles*. A block takes the next tile from an atomic counter, so
//! every tile before its own has a block that is running or has ended. Then:
//!
//! 1. It copies the tile to shared memory (`tile`), where each thread gets a *run* of consecutive elements.
//! 2. Each thread merges its run.
//! 3. The block scans those totals, and *looks back* at the totals of the earlier tiles (`prefix`).
//! 4. Each thread goes over its run again, starting from the state of all that comes before it.
//!
//! A reduction of segments (`segments`) is the same scan, which starts afresh at each offset. So its work
//! is even, however the lengths of the segments vary.
//!
//! The [`Plan`] alone fixes the order of the merges, and no plan depends on the device.

mod entries;
mod lines;
mod plan;
mod prefix;
mod segments;
mod tile;

pub use entries::{Scan, ScanKernels, WORDS, run};
pub use plan::{MOST_CHAINED_LINES, Plan, THREADS, longest_run};
pub use prefix::{STATES, slot_words};
pub use tile::TILE_WORDS;
