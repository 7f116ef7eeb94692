//! One thread's sequential reduction of its part of a line.
//!
//! The thread strides over the line's vectors. The main loop issues a batch of loads before it
//! uses any, to hide their latency, and a second loop takes the remainder in smaller batches. The
//! two ends of the line are checked once, which keeps bounds checks, and their registers, out of
//! the loops.

use super::plan::{LOADS_IN_FLIGHT, Plan, Step, vector_len};
use crate::Scalar;
use crate::arch::opaque;
use crate::packed::Vector;
use crate::reduce::Reduction;
use crate::unroll::unroll;

/// The loads in flight in the remainder loop, and for vectors that take two loads.
const SMALL_BATCH: usize = LOADS_IN_FLIGHT / 2;

pub struct Reader<'a, T, R: Reduction<T>, const LINES: usize> {
    pub input: &'a [T],
    pub reduction: R,
    /// The thread takes vectors `first`, `first + stride`, and so on.
    pub first: u32,
    pub stride: u32,
    pub partials: [R::State; LINES],
}

/// `count` evenly spaced vectors.
#[derive(Clone, Copy)]
struct Vectors {
    start: Step,
    step: Step,
    count: u64,
    /// The index step from one element of a vector to the next.
    element_index: i64,
}

impl<T: Scalar, R: Reduction<T>, const LINES: usize> Reader<'_, T, R, LINES> {
    /// Merges this thread's part of the `len` elements from `start` into its partials.
    #[inline(always)]
    pub fn line(&mut self, plan: &Plan, start: Step, len: u64) {
        if len <= self.first.into() {
            return;
        }
        let element_index = if plan.all == 0 { 0 } else { plan.line_index };
        let line = Vectors { start, step: plan.along, count: len, element_index };
        assert!(self.contains(line), "a line of a reduction is out of bounds or misaligned");
        // SAFETY: the line is in the input. Its elements are adjacent where that is relied on.
        unsafe {
            if const { LINES > 1 && size_of::<T>() == 8 } {
                self.read::<LINES, SMALL_BATCH>(line);
            } else if const { LINES > 1 } {
                self.read::<LINES, LOADS_IN_FLIGHT>(line);
            } else if (plan.vectors == 0) | (plan.along.input != 1) {
                self.read::<1, LOADS_IN_FLIGHT>(line);
            } else {
                match const { vector_len(size_of::<T>()) } {
                    2 => self.read_adjacent::<2>(line),
                    4 => self.read_adjacent::<4>(line),
                    _ => self.read_adjacent::<8>(line),
                }
            }
        }
    }

    /// Whether the vectors, of `LINES` elements each, are all aligned and in the input.
    #[inline(always)]
    fn contains(&self, Vectors { start, step, count, .. }: Vectors) -> bool {
        let span = (count.wrapping_sub(1) as i64).checked_mul(step.input);
        let end = span.and_then(|span| span.checked_add(start.input)).unwrap_or(-1);
        let fits = |at: i64| Vector::<T, LINES>::fits(self.input, at as usize);
        let step_bytes = (step.input as usize).wrapping_mul(size_of::<T>());
        let is_aligned = step_bytes.is_multiple_of(Vector::<T, LINES>::ALIGN);
        (count as i64 > 0) & fits(start.input) & fits(end) & is_aligned
    }

    /// Reads an unaligned head and tail as single elements, and the rest as vectors of `N`.
    ///
    /// # Safety
    /// `line` is adjacent single elements of the input.
    #[inline(always)]
    unsafe fn read_adjacent<const N: usize>(&mut self, line: Vectors) {
        let Vectors { start, count: len, .. } = line;
        let step = Step { input: 1, ..line.step };
        let address = self.input.as_ptr().wrapping_offset(start.input as isize).addr();
        let head =
            len.min((address.wrapping_neg() % Vector::<T, N>::ALIGN / size_of::<T>()) as u64);
        let (count, tail) = ((len - head) / N as u64, (len - head) % N as u64);
        let singles = |skip: u64, count| Vectors {
            start: start.plus(skip as i64, step),
            step,
            count,
            element_index: step.index,
        };
        let body = Vectors { step: Step::default().plus(N as i64, step), ..singles(head, count) };
        // SAFETY: the three parts lie in the line, and the head ends where vectors are aligned.
        unsafe {
            self.read::<1, 1>(singles(0, head));
            self.read::<1, 1>(singles(len - tail, tail));
            self.read::<N, LOADS_IN_FLIGHT>(body);
        }
    }

    /// Merges this thread's vectors of `N` elements, loading `BATCH` of them at a time.
    ///
    /// # Safety
    /// Each vector is aligned and in the input.
    #[inline(always)]
    unsafe fn read<const N: usize, const BATCH: usize>(&mut self, vectors: Vectors) {
        let Vectors { start, step, count, element_index } = vectors;
        let stride = i64::from(self.stride);
        let mut left = count as i64 - i64::from(self.first);
        if left <= 0 {
            return;
        }
        let at = start.plus(self.first.into(), step);
        let hop = Step::default().plus(stride, step);
        let hop_bytes = (hop.input as usize).wrapping_mul(size_of::<T>());
        let mut next = self.input.as_ptr().wrapping_offset(at.input as isize).expose_provenance();
        let mut load = || {
            // SAFETY: the caller's promise. `left` limits the loads to `count`.
            let vector = unsafe { Vector::<T, N>::read(core::ptr::with_exposed_provenance(next)) };
            next = opaque(next.wrapping_add(hop_bytes) as i64) as usize;
            vector
        };
        let mut index = at.index;
        let mut merge = |vector| {
            self.merge::<N>(vector, index, element_index);
            index = opaque(index + hop.index);
        };
        while left > (BATCH as i64 - 1) * stride {
            let mut batch = [Vector::zero(); BATCH];
            unroll!(i < BATCH => batch[i] = load());
            unroll!(i < BATCH => merge(batch[i]));
            left -= BATCH as i64 * stride;
        }
        if const { BATCH > 1 } {
            while left > 0 {
                let mut batch = [Vector::zero(); SMALL_BATCH];
                let exists = |i: usize| i == 0 || left > i as i64 * stride;
                unroll!(i < SMALL_BATCH => if exists(i) {
                    batch[i] = load();
                });
                unroll!(i < SMALL_BATCH => if exists(i) {
                    merge(batch[i]);
                });
                left -= SMALL_BATCH as i64 * stride;
            }
        }
    }

    #[inline(always)]
    fn merge<const N: usize>(&mut self, vector: Vector<T, N>, index: i64, element_index: i64) {
        unroll!(i < N => {
            let position = index + i as i64 * element_index;
            let value = self.reduction.__map_at(vector.get(i), position as u64);
            let partial = &mut self.partials[i % LINES];
            *partial = self.reduction.merge(*partial, value);
        });
    }
}
