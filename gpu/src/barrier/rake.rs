//! Block reduce and scan by raking: the threads leave their values in shared memory, and each lane
//! of the first warp takes a run of them. That needs far fewer shuffles than going warp by warp.

use super::Meeting;
use super::slots::{RUN, Run, SLOTS, Slots};
use crate::unroll::unroll;
use crate::{Element, Thread, arch};

const LAST: usize = RUN as usize - 1;

#[derive(Clone, Copy)]
pub struct Rake<T> {
    thread: Thread,
    /// In a block with more threads than there are slots, 2 or 4 neighbours share one.
    sharing_bits: u32,
    before: Slots<T>,
    between: Slots<T>,
}

impl<T: Element> Rake<T> {
    /// `None` unless the values are of 4 or 8 bytes.
    #[inline(always)]
    pub fn new(thread: Thread) -> Option<Self> {
        let (size, [before, between]) = (thread.block_size(), Slots::halves()?);
        let sharing_bits = u32::from(size > SLOTS) + u32::from(size > 2 * SLOTS);
        Some(Self { thread, sharing_bits, before, between })
    }

    #[inline(always)]
    fn sharers(self) -> u32 {
        1 << self.sharing_bits
    }

    /// This thread's slot, and its rank among those that share it.
    #[inline(always)]
    fn seat(self) -> (u32, u32) {
        let me = arch::thread();
        (me >> self.sharing_bits, me & (self.sharers() - 1))
    }

    #[inline(always)]
    fn slots(self) -> u32 {
        ((self.thread.block_size() - 1) >> self.sharing_bits) + 1
    }

    #[inline(always)]
    fn lanes(self) -> u32 {
        self.slots().div_ceil(RUN)
    }

    /// Fills the slots and passes the first barrier. Gives an inclusive scan of each slot's sharers.
    #[inline(always)]
    #[track_caller]
    fn fill(self, at: Meeting, mut value: T, op: &impl Fn(T, T) -> T) -> T {
        let ((slot, rank), size) = (self.seat(), self.thread.block_size());
        unroll!(step < 2 => if 1 << step < self.sharers() {
            let earlier = self.thread.warp().earlier(at, value, 1 << step);
            if rank >= 1 << step {
                value = op(earlier, value);
            }
        });
        let is_ragged = size & (self.sharers() - 1) != 0;
        if rank == self.sharers() - 1 || (is_ragged && arch::thread() == size - 1) {
            // SAFETY: the sharing leaves at most `SLOTS` slots.
            unsafe { self.before.span(slot) }.set([value]);
        }
        arch::sync::block(at);
        value
    }

    /// This lane's run and its length. Spare lanes repeat the last, so `op` sees only real values.
    #[inline(always)]
    #[track_caller]
    fn run(self) -> (Run<T>, u32) {
        let (me, slots) = (arch::thread(), self.slots());
        let run =
            if self.thread.is_size_fixed && slots == SLOTS { me } else { me.min(self.lanes() - 1) };
        let len = if slots.is_multiple_of(RUN) { RUN } else { RUN.min(slots - run * RUN) };
        // SAFETY: only the first warp calls this, so the run is one of 32.
        (unsafe { self.before.span(run) }.get(len), len)
    }

    /// A reduction up to its second barrier. Thread 0 gets the result.
    #[inline(always)]
    #[track_caller]
    pub fn gather(self, at: Meeting, value: T, op: &impl Fn(T, T) -> T) -> Option<T> {
        self.fill(at, value, op);
        if arch::thread() >= 32 {
            return None;
        }
        let (mut run, len) = self.run();
        scan_run(&mut run, len, op);
        let total = self.thread.warp().reduce_first(at, run[LAST], self.lanes() as usize, op);
        (arch::thread() == 0).then_some(total)
    }

    /// Passes both barriers of a scan, and gives what `fill` does. The slots then hold a scan of
    /// each run, and the totals a scan of the runs.
    #[inline(always)]
    #[track_caller]
    fn scan(self, value: T, op: &impl Fn(T, T) -> T) -> T {
        let (at, me) = (Meeting::Scan, arch::thread());
        let in_slot = self.fill(at, value, op);
        if me < 32 {
            let (mut run, len) = self.run();
            scan_run(&mut run, len, op);
            // SAFETY: each of the 32 lanes has a run and a total.
            let (slots, total) = unsafe { (self.between.span(me), self.between.total(me)) };
            if me < self.lanes() {
                slots.set(run);
            }
            total.set([self.thread.warp().scan_first(at, run[LAST], self.lanes() as usize, op)]);
        }
        arch::sync::block(at);
        in_slot
    }

    /// After a scan, slots `0..=slot` combined.
    #[inline(always)]
    #[track_caller]
    fn up_to(self, slot: u32, op: &impl Fn(T, T) -> T) -> T {
        // SAFETY: the callers pass their own slot, or the one before.
        let [in_run] = unsafe { self.between.span(slot) }.get(1);
        if slot < RUN {
            return in_run;
        }
        // SAFETY: that slot's run is one of 32, and not the first.
        let [earlier] = unsafe { self.between.total(slot / RUN - 1) }.get(1);
        op(earlier, in_run)
    }

    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan(self, value: T, op: &impl Fn(T, T) -> T) -> T {
        let (in_slot, (slot, _)) = (self.scan(value, op), self.seat());
        match self.sharers() {
            1 => self.up_to(slot, op),
            _ if slot == 0 => in_slot,
            _ => op(self.up_to(slot - 1, op), in_slot),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan(self, value: T, initial: T, op: &impl Fn(T, T) -> T) -> T {
        let (in_slot, (slot, rank)) = (self.scan(value, op), self.seat());
        let start = if slot == 0 { initial } else { op(initial, self.up_to(slot - 1, op)) };
        if self.sharers() == 1 {
            return start;
        }
        let earlier = self.thread.warp().earlier(Meeting::Scan, in_slot, 1);
        if rank == 0 { start } else { op(start, earlier) }
    }
}

/// An inclusive scan of the first `len` values, in three steps. The rest become their total.
#[inline(always)]
fn scan_run<T: Copy>(run: &mut Run<T>, len: u32, op: &impl Fn(T, T) -> T) {
    unroll!(step < 3 => {
        unroll!(i < RUN as usize => if i >> step & 1 == 1 {
            let half = i >> step << step;
            let left = run[half.saturating_sub(1)];
            run[i] = if (half as u32) < len { op(left, run[i]) } else { left };
        });
    });
}
