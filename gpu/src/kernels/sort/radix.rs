//! Long rows: a radix sort from the lowest byte up, with one pass over memory for each (Adinets and
//! Merrill's Onesweep).
//!
//! [`count_digits`] first counts every byte of every row. In each pass, a block takes the next tile from
//! an atomic counter, so that every tile before its own has a block that is running or has ended. Then:
//!
//! 1. Each warp counts the digits of its keys. The block publishes the totals.
//! 2. Each warp moves its keys to their slots in shared memory, in order of digit and then of position.
//! 3. A thread for each digit adds up the totals of the earlier tiles: a decoupled look-back. These are
//!    integers, so the order in which the tiles finish changes nothing.
//! 4. The block writes its slots out. Those of one digit are neighbours in the result too.

use super::rows::Rows;
use crate::arch::{self, no_hoist};
use crate::prelude::*;
use crate::unroll::unroll;
use crate::walk::Divisor;
use bytemuck::{Pod, Zeroable};

/// The values of a digit, and the threads of a block.
pub const DIGITS: usize = 256;
const WARPS: usize = DIGITS / Warp::LANES;
/// The most keys of a thread.
const KEYS: usize = 32;
/// The tiles that a look-back reads at a time.
const LOOK_BACK: usize = 4;

/// The keys of a tile, which fill 32 KB.
pub const fn tile_len<W>() -> usize {
    DIGITS * KEYS * 4 / size_of::<W>()
}

/// Calls `step` with the number of each of a thread's keys, as a constant.
#[inline(always)]
fn each_key<W>(mut step: impl FnMut(usize)) {
    let count = tile_len::<W>() / DIGITS;
    if const { arch::STACK_IS_SLOW } {
        crate::unroll!(i < KEYS => if const { size_of::<W>() == 4 } || i < count { step(i) });
    } else {
        (0..count).for_each(step);
    }
}

/// A thread's evenly spaced places in a tile, some or all of which may lie past the tile's end.
struct Places {
    first: usize,
    step: usize,
    /// From the first place to the tile's last key, which is negative if that comes before it.
    room: i32,
}

impl Places {
    /// Make them again for each phase. `no_hoist` stops LLVM from keeping one phase's 32 addresses and
    /// comparisons in registers for the next, and the cast to `u16` shows it that no place overflows.
    #[inline(always)]
    fn new(first: u32, step: usize, len: u32) -> Self {
        let room = no_hoist((len as i32 - 1 - first as i32) as u32) as i32;
        Self { first: no_hoist(first) as u16 as usize, step, room }
    }

    /// Those of a whole tile.
    #[inline(always)]
    fn all(first: u32, step: usize) -> Self {
        Self { first: first as u16 as usize, step, room: i32::MAX }
    }

    #[inline(always)]
    fn at(&self, i: usize) -> usize {
        self.first + i * self.step
    }

    #[inline(always)]
    fn has(&self, i: usize) -> bool {
        (i * self.step) as i32 <= self.room
    }

    /// 0 if place `i` has a key, or else all ones.
    #[inline(always)]
    fn ones_unless_has(&self, i: usize) -> u32 {
        ((self.room - (i * self.step) as i32) >> 31) as u32
    }
}

/// Adds to `counts`, which has 256 for each byte of a `W` in each row. A row has `blocks` blocks, and each
/// takes `share` keys.
#[kernel(W = [u32, u64], threads = 256)]
pub fn count_digits<W: Integer>(
    thread: Thread,
    rows: Rows,
    blocks: Divisor,
    share: u32,
    keys: &[W],
    counts: &[Atomic<u64>],
    table: &[[SharedAtomic<u32>; DIGITS]; 8],
) {
    const BATCH: usize = 8;
    let (me, table) = (thread.in_block(), &table[..size_of::<W>()]);
    let (row, part) = blocks.divide(thread.block().index() as u32);
    let first = part as usize * share as usize;
    let keys = &keys[row as usize * rows.len as usize..][first..rows.len as usize];
    let len = keys.len().min(share as usize);
    table.iter().for_each(|digits| digits[me].store(0));
    thread.block().sync();
    for first in (me..len).step_by(BATCH * DIGITS) {
        let mut batch = [W::ZERO; BATCH];
        unroll!(on_gpu i < BATCH => batch[i] = keys[..len].get(first + i * DIGITS).copied().unwrap_or(W::ZERO));
        unroll!(on_gpu i < BATCH => if first + i * DIGITS < len {
            let rank = rows.order.rank(batch[i]).cast::<u64>();
            for (byte, digits) in table.iter().enumerate() {
                digits[(rank >> (8 * byte)) as usize % DIGITS].add(1);
            }
        });
    }
    thread.block().sync();
    for (byte, digits) in table.iter().enumerate() {
        counts[(row as usize * table.len() + byte) * DIGITS + me].add(digits[me].load());
    }
}

/// One pass.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    pub rows: Rows,
    /// The tiles of a row.
    pub tiles: Divisor,
    /// The byte of the rank that it sorts by.
    pub byte: u32,
}

impl Pass {
    #[inline(always)]
    fn digit<W: Integer>(&self, key: W) -> u32 {
        let (rank, shift) = (self.rows.order.rank(key), 8 * self.byte);
        let shifted = match const { size_of::<W>() } {
            4 => rank.cast::<u32>() >> shift,
            _ => (rank.cast::<u64>() >> shift) as u32,
        };
        shifted % DIGITS as u32
    }

    /// What a tile publishes for a digit: a count, this pass's tag, and whether the count includes all
    /// the keys that go before the tile's. The tag lets the passes share their words.
    #[inline(always)]
    fn status(&self, count: u64, is_inclusive: bool) -> u64 {
        count << 8 | u64::from(self.byte + 1) << 1 | u64::from(is_inclusive)
    }

    /// The keys that go before those of this thread's digit in tile `number`, which is not the first of
    /// its row. The first tile publishes only inclusive counts, so the look-back stops there.
    #[inline(always)]
    fn look_back(&self, thread: Thread, statuses: &[[Atomic<u64>; DIGITS]], number: u32) -> u64 {
        let (mut next, mut before) = (number - 1, 0);
        thread.wait_until(|| {
            let mut words = [0; LOOK_BACK];
            unroll!(i < LOOK_BACK => if let Some(tile) = statuses.get(next.saturating_sub(i as u32) as usize) {
                words[i] = tile[thread.in_block()].load();
            });
            unroll!(i < LOOK_BACK => {
                if words[i] as u8 >> 1 != self.byte as u8 + 1 {
                    return false;
                }
                before += words[i] >> 8;
                if words[i] & 1 == 1 {
                    return true;
                }
                next -= 1;
            });
            false
        });
        before
    }
}

type Sources<'a, W> = (&'a [W], &'a [u32], &'a [u64], &'a [Atomic<u64>]);
type Results<'a, W> = (&'a [Cell<W>], &'a [Cell<u32>], &'a [Cell<usize>]);

/// Moves `keys` to `sorted`, in order of one digit. With `INDEXED`, it moves their indices within the row to
/// `indices` or, in the last pass, to `positions`. Any of those three may be empty. If `old_indices` is, the keys are in
/// their first order.
///
/// `scratch` has a counter for each pass, and then 256 words for each tile. It starts as zeros. `counts` is
/// from [`count_digits`]. A replay on another thread may have changed the keys since, so each write is checked.
///
/// # Safety
/// The grid has a block for each tile. `keys` has all the rows, and so has `old_indices` unless it is empty.
#[inline(always)]
unsafe fn move_by_digit<const INDEXED: bool, W: Integer>(
    thread: Thread,
    pass: Pass,
    (keys, old_indices, counts, scratch): Sources<W>,
    (sorted, indices, positions): Results<W>,
    memory: &[SharedCell<u64>; 4096],
    next_slots: &[[SharedAtomic<u32>; DIGITS]; WARPS],
    shifts: &[SharedCell<u64>; DIGITS],
) {
    let (block, warp, me) = (thread.block(), thread.warp(), thread.in_block());
    let (counters, statuses) = scratch.split_at(DIGITS);
    let statuses = statuses.as_chunks::<DIGITS>().0;
    // SAFETY: the memory has room for a tile, and the counts of a tile add up to its slots.
    let slot_at =
        |slot: usize| unsafe { &*memory.as_ptr().cast::<SharedCell<W>>().wrapping_add(slot) };

    next_slots.iter().for_each(|of_warp| of_warp[me].store(0));
    let number = if me == 0 { counters[pass.byte as usize].fetch_add(1) as u32 } else { 0 };
    let number = block.broadcast(number, 0);
    let (row, depth) = pass.tiles.divide(number);
    let row_start = row as usize * pass.rows.len as usize;
    let in_row = depth as usize * tile_len::<W>();
    let len = (pass.rows.len as usize - in_row).min(tile_len::<W>()) as u32;

    // A warp has consecutive keys, and takes them 32 at a time. The places past the end of a row get the
    // last digit, so they take the last slots. No tile reads the totals of a row's last tile.
    let first = (warp.index() * tile_len::<W>() / WARPS + thread.lane()) as u32;
    let start = row_start + in_row + first as usize;
    let warp_next_slots = &next_slots[warp.index() % WARPS];
    let (mut held, mut digits) = ([W::ZERO; KEYS], [0_u32; KEYS / 4]);
    let mut count = {
        #[inline(always)]
        |in_tile: Places| {
            each_key::<W>(
                #[inline(always)]
                |i| {
                    if in_tile.has(i) {
                        // SAFETY: it is a key of this tile.
                        held[i] = unsafe { *keys.get_unchecked(start + 32 * i) };
                    }
                },
            );
            each_key::<W>(
                #[inline(always)]
                |i| {
                    let digit = (pass.digit(held[i]) | in_tile.ones_unless_has(i)) % DIGITS as u32;
                    warp_next_slots[digit as usize].add(1);
                    // `no_hoist` keeps four digits to a register.
                    digits[i / 4] = no_hoist(digits[i / 4] | digit << (i % 4 * 8));
                },
            );
        }
    };
    // A whole tile needs no comparison for each key.
    match len as usize == tile_len::<W>() {
        true => count(Places::all(first, 32)),
        false => count(Places::new(first, 32, len)),
    }
    block.sync();

    // Registers are scarce here, so the counts are read twice, and `shifts` is built up in shared memory.
    let total = next_slots.iter().map(|of_warp| of_warp[me].load()).sum::<u32>();
    let status = &statuses[number as usize][me];
    let mut before = 0;
    if depth == 0 {
        let in_whole_row =
            counts[(row as usize * size_of::<W>() + pass.byte as usize) * DIGITS + me];
        before = block.exclusive_scan(in_whole_row, 0, |a, b| a + b);
    }
    status.store(pass.status(before + u64::from(total), depth == 0));
    shifts[me].set(row_start as u64 + before);
    let first_slot = block.exclusive_scan(total, 0, |a, b| a + b);
    next_slots.iter().fold(first_slot, |slot, of_warp| {
        let count = of_warp[me].load();
        of_warp[me].store(slot);
        slot + count
    });
    shifts[me].set(shifts[me].get().wrapping_sub(first_slot.into()));
    block.sync();

    // Each key's slot, two to a register.
    let mut key_slots = [0_u32; KEYS / 2];
    each_key::<W>(
        #[inline(always)]
        |i| {
            let digit = (digits[i / 4] >> (i % 4 * 8)) as u8;
            let (peers, next_slot) = (warp.matching(digit), &warp_next_slots[digit as usize]);
            let slot = next_slot.load() + (peers & ((1 << thread.lane()) - 1)).count_ones();
            warp.sync();
            if peers & (!1 << thread.lane()) == 0 {
                next_slot.store(slot + 1);
            }
            warp.sync();
            slot_at(slot as usize).set(held[i]);
            if INDEXED {
                key_slots[i / 2] = no_hoist(key_slots[i / 2] | slot << (i % 2 * 16));
            }
        },
    );
    // The indices take the keys' registers. Their loads overlap with the look-back and the keys' stores.
    let mut held_indices = [0_u32; KEYS];
    if INDEXED {
        let with_old_index = Places::new(first, 32, if old_indices.is_empty() { 0 } else { len });
        each_key::<W>(
            #[inline(always)]
            |i| {
                held_indices[i] = (in_row + with_old_index.at(i)) as u32;
                if with_old_index.has(i) {
                    // SAFETY: `old_indices` is not empty, and this is the index of a key of this tile.
                    held_indices[i] = unsafe { *old_indices.get_unchecked(start + 32 * i) };
                }
            },
        );
    }
    if depth != 0 {
        before = pass.look_back(thread, statuses, number);
        status.store(pass.status(before + u64::from(total), true));
        shifts[me].set(shifts[me].get().wrapping_add(before));
    }
    block.sync();

    let destination =
        |digit: u8, slot: usize| shifts[digit as usize].get().wrapping_add(slot as u64) as usize;
    let slots = Places::new(me as u32, DIGITS, len);
    digits = [0; KEYS / 4];
    each_key::<W>(
        #[inline(always)]
        |i| {
            let key = slot_at(slots.at(i)).get();
            let digit = pass.digit(key);
            let to = destination(digit as u8, slots.at(i));
            if let Some(cell) = sorted.get(to).filter(|_| slots.has(i)) {
                cell.set(key);
            }
            if INDEXED {
                digits[i / 4] = no_hoist(digits[i / 4] | digit << (i % 4 * 8));
            }
        },
    );
    if !INDEXED {
        return;
    }

    // The indices take the same way through the slots.
    block.sync();
    each_key::<W>(
        #[inline(always)]
        |i| slot_at((key_slots[i / 2] >> (i % 2 * 16)) as u16 as usize).set(held_indices[i].cast()),
    );
    block.sync();
    // A pass writes `indices` or `positions`, never both. A loop for each halves the bounds checks.
    macro_rules! write_indices {
        ($cells:ident, $value:expr) => {{
            let slots = Places::new(me as u32, DIGITS, len);
            each_key::<W>(
                #[inline(always)]
                |i| {
                    let index = slot_at(slots.at(i)).get().cast::<u32>();
                    let digit = (no_hoist(digits[i / 4]) >> (i % 4 * 8)) as u8;
                    let to = destination(digit, slots.at(i));
                    if let Some(cell) = $cells.get(to).filter(|_| slots.has(i)) {
                        cell.set($value(index));
                    }
                },
            );
        }};
    }
    let row_position = row as usize * pass.rows.position_step as usize;
    match positions.is_empty() {
        true => write_indices!(indices, |index| index),
        false => write_indices!(positions, |index| row_position + index as usize),
    }
}

macro_rules! pass_kernel {
    ($name:ident, $indexed:literal, min_blocks = $blocks:literal) => {
        /// # Safety
        /// As for `move_by_digit`.
        #[kernel(W = [u32, u64], threads = 256, min_blocks = $blocks)]
        #[inline(always)]
        pub unsafe fn $name<W: Integer>(
            thread: Thread,
            pass: Pass,
            keys: &[W],
            old_indices: &[u32],
            counts: &[u64],
            scratch: &[Atomic<u64>],
            sorted: &[Cell<W>],
            indices: &[Cell<u32>],
            positions: &[Cell<usize>],
            memory: &[SharedCell<u64>; 4096],
            next_slots: &[[SharedAtomic<u32>; DIGITS]; WARPS],
            shifts: &[SharedCell<u64>; DIGITS],
        ) {
            let (from, to) = ((keys, old_indices, counts, scratch), (sorted, indices, positions));
            // SAFETY: the caller's promise.
            unsafe {
                move_by_digit::<$indexed, W>(thread, pass, from, to, memory, next_slots, shifts)
            }
        }
    };
}

// With registers for one more block, each spills, and spills can add a quarter to what a pass writes.
pass_kernel!(move_keys, false, min_blocks = 3);
pass_kernel!(move_keys_and_indices, true, min_blocks = 2);
