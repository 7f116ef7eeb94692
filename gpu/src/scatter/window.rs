//! The part of a scatter's target that a block covers.

/// The key of an element that goes nowhere. Any other key is a cell's offset in the [`Window`].
pub const NONE: u32 = u32::MAX;

/// The cells of the target that a block covers in one pass. It skips the elements of other cells.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: u64,
    pub len: u32,
}

impl Window {
    #[inline(always)]
    pub fn key(self, cell: u64) -> u32 {
        let offset = cell.wrapping_sub(self.start);
        if offset < u64::from(self.len) { offset as u32 } else { NONE }
    }

    /// The same, for a window that ends by 2³².
    #[inline(always)]
    pub fn key32(self, cell: u32) -> u32 {
        let offset = cell.wrapping_sub(self.start as u32);
        if offset < self.len { offset } else { NONE }
    }
}
