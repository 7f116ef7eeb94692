//! Stable sorts of rows, and searches of sorted keys.
//!
//! Every kernel sees keys as unsigned words, and compares their ranks under an [`Order`]. So there are
//! kernels for keys of 32 and of 64 bits, and none for each type. Rows that fit one block are merge
//! sorted there (`merge`). Longer ones are radix sorted (`radix`).

mod merge;
mod order;
mod radix;
mod rows;
mod search;

pub use merge::{MERGE_SLOTS, MERGE_THREADS, merge_sort};
pub use order::Order;
pub use radix::{DIGITS, Pass, count_digits, move_keys, move_keys_and_indices, tile_len};
pub use rows::Rows;
pub use search::{find_places, starts_group};
