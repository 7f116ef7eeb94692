//! Merging the partials of all the threads on a line, in a fixed order.

use super::THREADS;
use super::fold::{Fold, Partial};
use crate::prelude::*;
use crate::unroll::unroll;

/// The partials that a thread of the last block reads at a time. Summing 2²⁸ values on an H100,
/// 4 was 1% slower, and 16 was level.
const GATHERED: usize = 8;

/// Where a thread stands among those that share its line.
#[derive(Clone, Copy)]
pub struct Seat {
    /// The bits of a thread's index in its block that count along the line. The rest pick a line.
    pub along: u32,
    /// Its block is number `row` of the `rows` that share a `column` of lines.
    pub column: u32,
    pub row: u32,
    pub rows: u32,
}

impl Seat {
    /// Its line in the block, and its place along that line.
    #[inline(always)]
    pub fn place(self, thread: Thread) -> (u32, u32) {
        let field = |mask: u32| (thread.in_block() as u32 & mask) >> (mask.trailing_zeros() % 32);
        (field(!self.along), field(self.along))
    }

    /// The threads along each line.
    #[inline(always)]
    pub fn depth(self) -> u32 {
        1 << self.along.count_ones()
    }

    /// The lines in a block.
    #[inline(always)]
    pub fn width(self) -> u32 {
        THREADS as u32 >> self.along.count_ones()
    }
}

pub struct Scratch<'a> {
    /// What each block left: a partial for each of its lines.
    pub left: &'a [Cell<Partial>],
    /// For each column of blocks, how many have finished. It ends as it starts, at zero.
    pub tickets: &'a [Atomic<u32>],
    pub tile: &'a [SharedCell<Partial>; THREADS],
}

/// Has the first thread on each line `deliver` the result for each of its `L` lanes.
#[inline(always)]
pub fn combine<T, F: Fold<T>, const L: usize>(
    thread: Thread,
    fold: F,
    seat: Seat,
    mut partials: [Partial; L],
    scratch: &Scratch,
    deliver: impl Fn(usize, Partial),
) {
    let (x, y) = seat.place(thread);
    let slot = |row: u32, lane: usize| {
        let block = (seat.column * seat.rows + row) * L as u32 + lane as u32;
        (block * seat.width()) as usize
    };
    let mut gathering = false;
    loop {
        let last = gathering || seat.rows == 1;
        for lane in 0..L {
            // Rotating keeps the array in registers, and this loop rolled.
            let mine = partials[0];
            unroll!(i < L => partials[i] = partials[(i + 1) % L]);
            match (y, last, within_block(thread, fold, seat.along, mine, scratch.tile)) {
                (0, true, total) => deliver(lane, total),
                (0, false, total) => scratch.left[slot(seat.row, lane) + x as usize].set(total),
                _ => {}
            }
        }
        if last || !finishes_last(thread, seat, scratch.tickets) {
            return;
        }
        let column = &scratch.left[..slot(seat.rows, 0)];
        let mut rest = column.get(slot(y, 0) + x as usize..).unwrap_or_default();
        (gathering, partials) = (true, [fold.identity(); L]);
        while !rest.is_empty() {
            // Every other block has ended, so nothing else hides the wait for these loads.
            let mut left = [fold.identity(); GATHERED];
            unroll!(i < GATHERED => {
                let at = i / L * L * THREADS + i % L * seat.width() as usize;
                if let Some(slot) = rest.get(at) {
                    left[i] = slot.get();
                }
            });
            unroll!(i < GATHERED => partials[i % L] = fold.merge(partials[i % L], left[i]));
            rest = rest.get(GATHERED * THREADS..).unwrap_or_default();
        }
    }
}

/// Gives the first thread on each line the merge of all on it in this block.
#[inline(always)]
fn within_block<T, F: Fold<T>>(
    thread: Thread,
    fold: F,
    along: u32,
    mut mine: Partial,
    tile: &[SharedCell<Partial>; THREADS],
) -> Partial {
    if along & 31 != 0 {
        unroll!(bit < 5 => if along >> bit & 1 == 1 {
            mine = fold.merge(mine, thread.warp().shuffle_xor(mine, 1 << bit));
        });
    }
    if along >= 32 {
        let me = thread.in_block() % THREADS;
        tile[me].set(mine);
        thread.block().sync();
        if me as u32 & along == 0 {
            unroll!(warp < 8 => if warp != 0 && (32 * warp) as u32 & !along == 0 {
                mine = fold.merge(mine, tile[me | (32 * warp)].get());
            });
        }
        thread.block().sync();
    }
    mine
}

/// Whether every other block of the column has left its partials.
#[inline(always)]
fn finishes_last(thread: Thread, seat: Seat, tickets: &[Atomic<u32>]) -> bool {
    let limit = seat.rows - 1;
    let ticket = || tickets[seat.column as usize].order(AcqRel).fetch_wrapping_inc(limit);
    thread.block().sync();
    thread.block().sync_any(thread.in_block() == 0 && ticket() == limit)
}
