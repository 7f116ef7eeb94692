//! The shadow of a block's shared memory.

use super::history::History;
use super::sequences::Sequence;

/// It is reused for each block that an OS thread runs.
#[derive(Default)]
pub struct SharedShadow {
    /// The number of the running block among those.
    run: u64,
    /// For each byte offset where a cell starts, its index in `cells` plus one.
    index: Vec<u32>,
    cells: Vec<SharedCell>,
}

#[derive(Default)]
pub struct SharedCell {
    /// The last run that wrote it.
    run: u64,
    pub history: History,
    pub sequence: Sequence,
}

impl SharedShadow {
    pub fn start_block(&mut self) {
        self.run += 1;
    }

    /// The cell at `offset`, unless the access `reads` it and the block has not written it.
    #[inline(always)]
    pub fn cell(&mut self, offset: usize, reads: bool) -> Option<&mut SharedCell> {
        let number = match self.index.as_slice() {
            index if offset < index.len() && index[offset] != 0 => index[offset],
            _ => self.add_cell(offset),
        };
        let cell = &mut self.cells.as_mut_slice()[number as usize - 1];
        if cell.run != self.run {
            if reads {
                return None;
            }
            cell.run = self.run;
            cell.sequence.clear();
            cell.history.clear();
        }
        Some(cell)
    }

    #[cold]
    fn add_cell(&mut self, offset: usize) -> u32 {
        self.index.resize(self.index.len().max(offset + 1), 0);
        self.cells.push(SharedCell::default());
        self.index[offset] = self.cells.len() as u32;
        self.index[offset]
    }
}
