//! The functions behind array constructors, copies and casts.

use crate::Complex;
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
