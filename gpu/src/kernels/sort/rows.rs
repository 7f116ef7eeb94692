//! What the host tells every kernel of a sort.

use super::order::Order;
use bytemuck::{Pod, Zeroable};

/// The keys are contiguous rows, and each row is sorted by itself.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rows {
    pub order: Order,
    /// The keys of a row.
    pub len: u64,
    /// What each row adds to the positions that the sort gives: 0, or `len` to count through all the rows.
    pub position_step: u64,
}
