//! One thread's fold over its share of a line.

use super::fold::{Fold, Partial};
use super::{LANES, Plan, Step};
use crate::Scalar;
use crate::arch::opaque;
use crate::packed::Run;
use crate::unroll::unroll;

/// It keeps `L` partials: one for each line of a vector that runs across lines, or else one.
pub struct Reader<'a, T, F, const L: usize> {
    pub input: &'a [T],
    pub fold: F,
    /// The thread takes units `first`, `first + stride`, and so on.
    pub first: u32,
    pub stride: u32,
    pub partials: [Partial; L],
}

impl<T: Scalar, F: Fold<T>, const L: usize> Reader<'_, T, F, L> {
    /// Folds its share of `count` units of `N` elements, with `DEPTH` loads in flight.
    #[inline(always)]
    fn read<const N: usize, const DEPTH: usize>(
        &mut self,
        start: Step,
        step: Step,
        lane_index: i64,
        count: u64,
    ) {
        let (stride, mut left) = (i64::from(self.stride), count as i64 - i64::from(self.first));
        if left <= 0 {
            return;
        }
        // Checking the two ends keeps the checks, and their registers, out of the loop.
        let span = (count as i64 - 1).checked_mul(step.input);
        let end = span.and_then(|span| span.checked_add(start.input)).unwrap_or(-1);
        let fits = |at: i64| Run::<T, N>::fits(self.input, at as usize);
        let step_bytes = (step.input as usize).wrapping_mul(size_of::<T>());
        let aligned = step_bytes.is_multiple_of(Run::<T, N>::ALIGN);
        assert!(fits(start.input) & fits(end) & aligned, "a line is out of place");

        let (at, hop) = (start.plus(self.first.into(), step), Step::default().plus(stride, step));
        let mut next = self.input.as_ptr().wrapping_offset(at.input as isize).expose_provenance();
        let hop_bytes = (hop.input as usize).wrapping_mul(size_of::<T>());
        let mut load = || {
            // SAFETY: each unit lies between the two ends, a whole number of aligned steps along.
            let run = unsafe { Run::<T, N>::read(core::ptr::with_exposed_provenance(next)) };
            next = opaque(next.wrapping_add(hop_bytes) as i64) as usize;
            run
        };
        let mut index = at.index;
        while DEPTH > 1 && left > (DEPTH as i64 - 1) * stride {
            let mut runs = [Run::zero(); DEPTH];
            unroll!(i < DEPTH => runs[i] = load());
            unroll!(i < DEPTH => self.add(runs[i], &mut index, hop.index, lane_index));
            left -= DEPTH as i64 * stride;
        }
        while left > 0 {
            let (mut runs, few) = ([Run::zero(); 4], if DEPTH == 1 { 1 } else { 4 });
            let wanted = |i: usize| i == 0 || (i < few && left > i as i64 * stride);
            unroll!(i < 4 => if wanted(i) {
                runs[i] = load();
            });
            unroll!(i < 4 => if wanted(i) {
                self.add(runs[i], &mut index, hop.index, lane_index);
            });
            left -= few as i64 * stride;
        }
    }

    #[inline(always)]
    fn add<const N: usize>(&mut self, run: Run<T, N>, index: &mut i64, hop: i64, lane_index: i64) {
        unroll!(lane < N => {
            let lifted = self.fold.lift(run.get(lane), (*index + lane as i64 * lane_index) as u64);
            self.partials[lane % L] = self.fold.merge(self.partials[lane % L], lifted);
        });
        *index = opaque(*index + hop);
    }

    #[inline(always)]
    pub fn line(&mut self, plan: &Plan, start: Step, len: u64) {
        let lane_index = if plan.all == 0 { 0 } else { plan.lane_index };
        match const { (L, size_of::<T>()) } {
            (1, 1 | 2) => self.along::<8, 8>(plan, start, len),
            (1, 4) => self.along::<4, 8>(plan, start, len),
            (1, _) => self.along::<2, 8>(plan, start, len),
            (_, ..8) => self.read::<LANES, 8>(start, plan.along, lane_index, len),
            _ => self.read::<LANES, 4>(start, plan.along, lane_index, len),
        }
    }

    /// A head of single elements, vectors of `N`, and a tail of single elements.
    #[inline(always)]
    fn along<const N: usize, const DEPTH: usize>(&mut self, plan: &Plan, start: Step, len: u64) {
        if plan.vectors == 0 {
            return self.read::<1, 8>(start, plan.along, 0, len);
        }
        let along = Step { input: 1, ..plan.along };
        let address = self.input.as_ptr().wrapping_offset(start.input as isize).addr();
        let head = len.min((address.wrapping_neg() % Run::<T, N>::ALIGN / size_of::<T>()) as u64);
        let (vectors, tail) = ((len - head) / N as u64, (len - head) % N as u64);
        self.read::<1, 1>(start, along, 0, head);
        self.read::<1, 1>(start.plus((len - tail) as i64, along), along, 0, tail);
        let step = Step::default().plus(N as i64, along);
        self.read::<N, DEPTH>(start.plus(head as i64, along), step, along.index, vectors);
    }
}
