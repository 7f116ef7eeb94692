//! A block's tile: where it lies, and its copy in shared memory.

use super::plan::{Plan, RUN_BYTES, THREADS, longest_run, slot_bytes};
use crate::prelude::*;
use crate::unroll::unroll;
use core::marker::PhantomData;

pub const TILE_WORDS: usize = THREADS * RUN_BYTES / 16;

/// The slots that a thread reads before it uses the first.
const BATCH: usize = 8;

pub const INPUT: usize = 0;
pub const OUTPUT: usize = 1;

/// Each slot holds a `T`, and later its result `U`.
pub struct Tile<'a, T, U> {
    pub thread: Thread,
    pub plan: &'a Plan,
    /// The number of the tile's first line, and the tiles before it along that line.
    pub first_line: u32,
    pub depth: u32,
    /// Its first position along its lines, and how many it has.
    first: u64,
    len: u32,
    memory: &'a [SharedCell<u128>; TILE_WORDS],
    types: PhantomData<(T, U)>,
}

/// The consecutive elements that one thread merges.
pub struct Run {
    /// Its line in the tile, and the runs before it there.
    pub line: u32,
    pub rank: u32,
    /// The position of its first element along the whole line.
    pub first: u64,
    pub len: u32,
    slot: u32,
}

/// The evenly spaced elements that one thread copies.
struct Share {
    offset: i64,
    step: i64,
    /// The first one's slot, swizzled. That of element `i` differs by `swizzled(i << thread_bits)`: the
    /// two terms have no bit in common, and the swizzle distributes over XOR.
    slot: u32,
    len: u32,
}

impl<'a, T: Element, U: Element> Tile<'a, T, U> {
    #[inline(always)]
    pub fn new(
        thread: Thread,
        plan: &'a Plan,
        number: u32,
        memory: &'a [SharedCell<u128>; TILE_WORDS],
    ) -> Self {
        let (depth, side) = plan.breadth.divide(number);
        let span = 1_u64 << (plan.thread_bits + plan.run_bits);
        let first = u64::from(depth) * span;
        let (first_line, len) =
            (side * (THREADS as u32 >> plan.thread_bits), span.min(plan.len.saturating_sub(first)));
        Self { thread, plan, first_line, depth, first, len: len as u32, memory, types: PhantomData }
    }

    /// Permutes the slots of each run, so that a warp meets no bank twice, whether it goes along a line,
    /// across the runs, or across the lines.
    #[inline(always)]
    fn swizzled(slot: u32) -> u32 {
        let longest = const { longest_run::<T, U>() as u32 };
        slot ^ (((slot / longest) ^ (slot / longest / 8)) % longest)
    }

    /// `V` is `T` or `U`.
    #[inline(always)]
    fn cell<V>(&self, swizzled: u32) -> &SharedCell<V> {
        let offset = swizzled * const { slot_bytes::<T, U>() as u32 };
        // SAFETY: a plan has at most a longest run for each thread, and those fit the memory. A slot is
        // aligned for both types.
        unsafe { &*self.memory.as_ptr().wrapping_byte_add(offset as usize).cast() }
    }

    /// This thread's line in the tile, and its rank among the threads on that line.
    #[inline(always)]
    fn place(&self, is_across: bool) -> (u32, u32) {
        let (me, bits) = (self.thread.in_block() as u32, self.plan.thread_bits);
        let low_bits = if is_across { THREADS.ilog2() - bits } else { bits };
        let (high, low) = (me >> low_bits, me & ((1 << low_bits) - 1));
        if is_across { (low, high) } else { (high, low) }
    }

    /// The last tiles may overhang the lines.
    #[inline(always)]
    pub fn has_line(&self, line: u32) -> bool {
        self.first_line + line < self.plan.walk.places
    }

    /// The elements that `line` has in this tile.
    #[inline(always)]
    fn len_of(&self, line: u32) -> u32 {
        if self.has_line(line) { self.len } else { 0 }
    }

    /// Where `line` starts in the input or the output.
    #[inline(always)]
    pub fn line_start(&self, line: u32, side: usize) -> i64 {
        let (plan, mut start) = (self.plan, self.plan.start[side]);
        plan.walk.visit(
            (self.first_line + line).min(plan.walk.places - 1),
            #[inline(always)]
            |axis, coordinate| start += i64::from(coordinate) * plan.steps[axis][side],
        );
        start
    }

    #[inline(always)]
    fn share(&self, side: usize) -> Share {
        let Plan { thread_bits, run_bits, along, is_across, .. } = self.plan;
        let (line, rank) = self.place(is_across[side] != 0);
        Share {
            offset: self.line_start(line, side)
                + (self.first + u64::from(rank)) as i64 * along[side],
            step: along[side] << thread_bits,
            slot: Self::swizzled((line << (thread_bits + run_bits)) + rank),
            len: (self.len_of(line) + (1 << thread_bits) - 1 - rank) >> thread_bits,
        }
    }

    #[inline(always)]
    pub fn run(&self) -> Run {
        let ((line, rank), bits) = (self.place(false), self.plan.run_bits);
        let len = self.len_of(line).saturating_sub(rank << bits).min(1 << bits);
        let slot = Self::swizzled((self.thread.in_block() as u32) << bits);
        Run { line, rank, first: self.first + u64::from(rank << bits), len, slot }
    }

    #[inline(always)]
    pub fn element(&self, run: &Run, i: u32) -> T {
        self.cell(run.slot ^ i).get()
    }

    /// Calls `take` with the cell and the value of slot `start ^ flips(i)`, for each `i` below `len`.
    ///
    /// The compiler moves no read of a cell above a write, so without batches each element would wait
    /// for the one before.
    #[inline(always)]
    fn each_slot<V: Element>(
        &self,
        (start, len): (u32, u32),
        flips: impl Fn(u32) -> u32,
        mut take: impl FnMut(&SharedCell<U>, V),
    ) {
        let batched =
            if const { longest_run::<T, U>() < BATCH } { 0 } else { len & !(BATCH as u32 - 1) };
        for first in (0..batched).step_by(BATCH) {
            let slot = |i: usize| start ^ flips(first) ^ flips(i as u32);
            let mut batch = [V::zeroed(); BATCH];
            unroll!(on_gpu i < BATCH => batch[i] = self.cell(slot(i)).get());
            unroll!(on_gpu i < BATCH => take(self.cell(slot(i)), batch[i]));
        }
        for slot in (batched..len).map(|i| start ^ flips(i)) {
            take(self.cell(slot), self.cell(slot).get());
        }
    }

    /// Calls `take` for each element of the run in turn, with the cell for its result.
    #[inline(always)]
    pub fn each_of_run(&self, run: &Run, take: impl FnMut(&SharedCell<U>, T)) {
        self.each_slot((run.slot, run.len), |i| i, take);
    }

    /// Copies the tile in, and syncs.
    ///
    /// # Safety
    /// The plan's lines lie in `input`.
    #[inline(always)]
    pub unsafe fn load(&self, input: &[T]) {
        let Share { offset, step, mut slot, len } = self.share(INPUT);
        let mut address = input.as_ptr().wrapping_offset(offset as isize);
        let copy = |i: u32| {
            // SAFETY: the element is on one of the plan's lines.
            self.cell(slot).set(unsafe { address.read() });
            address = address.wrapping_offset(step as isize);
            // Only a few different patterns of bits flip from one element to the next.
            slot ^= Self::swizzled((i ^ (i + 1)) << self.plan.thread_bits);
        };
        let longest = const { longest_run::<T, U>() as u32 };
        if len == longest {
            // LLVM unrolls this, and then the loads are in flight together.
            (0..longest).for_each(copy);
        } else {
            (0..len).for_each(copy);
        }
        self.thread.block().sync();
    }

    /// Syncs, and copies the results out.
    ///
    /// # Safety
    /// The plan's lines lie in `output`.
    #[inline(always)]
    pub unsafe fn store(&self, output: &[Cell<U>]) {
        self.thread.block().sync();
        let Share { offset, step, slot, len } = self.share(OUTPUT);
        let mut address = output.as_ptr().wrapping_offset(offset as isize);
        let flips = |i| Self::swizzled(i << self.plan.thread_bits);
        self.each_slot((slot, len), flips, |_, result| {
            // SAFETY: the element is on one of the plan's lines.
            unsafe { &*address }.set(result);
            address = address.wrapping_offset(step as isize);
        });
    }
}
