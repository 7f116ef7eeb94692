//! The functions behind array constructors, copies and casts.

use crate::Complex;
use crate::atomic::exact_sum::{Units, round_units};
use crate::prelude::*;

/// Any element type is copied as words of its alignment.
#[broadcast(W = [u8, u16, u32, u64, u128])]
pub fn copy<W: Element>(word: W) -> W {
    word
}

#[broadcast(From = Scalar, To = Scalar, __share_as_cast)]
pub fn cast<From: Scalar, To: Scalar>(value: From) -> To {
    value.cast()
}

/// Integers count in wrapping 64-bit arithmetic, so that large ones stay exact.
#[broadcast(T = Number, __share_by_sign)]
pub fn count<T: Number>(Position([i]): Position<1>, start: u64, step: u64) -> T {
    start.wrapping_add(step.wrapping_mul(i as u64)).cast()
}

/// `start + i * step`, but exactly `end` at index `last`.
#[broadcast(T = Number)]
pub fn linspace<T: Number>(
    Position([i]): Position<1>,
    start: f64,
    step: f64,
    last: usize,
    end: f64,
) -> T {
    (if i == last { end } else { start + i as f64 * step }).cast()
}

#[broadcast(T = Float)]
pub fn conjugate<T: Float>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.re, -z.im)
}

/// Rounds each [`ExactSum`], whatever its range.
#[kernel(max_threads = 256)]
pub fn round_exact_sums(thread: Thread, sums: &[Units], unit: f64, totals: &[Cell<f64>]) {
    for i in thread.share_of(totals.len()) {
        totals[i].set(round_units(sums[i], unit));
    }
}
