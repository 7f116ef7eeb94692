//! Random numbers from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
//!
//! Philox is a keyed bijection of 128-bit counters, so any of its outputs can be had without those
//! before it. The seed is the key. The counter's low half numbers the blocks of a stream, and its high
//! half the streams.

use crate::arch::no_hoist;
use crate::unroll::unroll;
use crate::{Float, Scalar, fast};
use core::f32::consts::{PI, TAU};

/// A stream of random numbers, for use in any kernel or broadcast. It is not for secrets.
///
/// The numbers depend only on the seed, the stream's number, and what was drawn from it before. Number
/// the streams by element, not by thread, and they do not depend on the grid either. All but the normal
/// ones have the same bits on both devices.
///
/// ```
/// use warpwise::gpu::{Random, prelude::*, reduce::Sum};
/// use warpwise::prelude::*;
///
/// #[broadcast(reduce = Sum)]
/// pub fn hits_circle(Position([i]): Position<1>, seed: u64) -> bool {
///     let mut random = Random::new(seed, i as u64);
///     let (x, y) = (random.uniform::<f32>(), random.uniform::<f32>());
///     x * x + y * y < 1.0
/// }
///
/// let hits = hits_circle.reduce_on(&Device::cpu(), [100_000], Sum, None, (7,))?.item()?;
/// assert!((4.0 * hits as f64 / 1e5 - std::f64::consts::PI).abs() < 0.02);
///
/// let mut random = Random::at(0, 0, 0);
/// assert_eq!(random.bits(), 0x6627_e8d5);
/// assert!(random.below(6) < 6 && random.normal::<f64>().abs() < 10.0);
/// assert!(random.normal_pair::<f32>().iter().all(|x| x.is_finite()));
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Random {
    seed: u64,
    stream: u64,
    next_block: u64,
    /// The words of the last block. The first `left` have not been drawn.
    words: [u32; 4],
    left: u32,
}

impl Random {
    /// The start of one of the 2⁶⁴ independent streams of `seed`.
    #[inline(always)]
    pub fn new(seed: u64, stream: u64) -> Self {
        Self::at(seed, stream, 0)
    }

    /// As [`new`](Self::new), after `block` blocks of four 32-bit words. To give each time step numbers of
    /// its own, pass `step << 32`.
    #[inline(always)]
    pub fn at(seed: u64, stream: u64, block: u64) -> Self {
        Self { seed, stream, next_block: block, words: [0; 4], left: 0 }
    }

    /// The next 32-bit word.
    #[inline(always)]
    pub fn bits(&mut self) -> u32 {
        if self.left == 0 {
            (self.words, self.left) = (philox(self.seed, self.stream, self.next_block), 4);
            self.next_block = self.next_block.wrapping_add(1);
        }
        // Rotating keeps the words in registers.
        let [word, b, c, d] = self.words;
        (self.words, self.left) = ([b, c, d, 0], self.left - 1);
        word
    }

    #[inline(always)]
    fn wide_bits(&mut self) -> u64 {
        u64::from(self.bits()) | u64::from(self.bits()) << 32
    }

    /// A value in [0, 1): the top 24 bits of one word for `f32`, or the top 53 of two for `f64`.
    #[inline(always)]
    pub fn uniform<T: Float>(&mut self) -> T {
        match const { size_of::<T>() } {
            4 => ((self.bits() >> 8) as f32 * (f32::EPSILON / 2.0)).cast(),
            _ => ((self.wide_bits() >> 11) as f64 * (f64::EPSILON / 2.0)).cast(),
        }
    }

    /// Two independent values of mean 0 and variance 1, by the Box–Muller transform. They take two words
    /// for `f32`, which reaches 6.7 from the mean, and four for `f64`, which reaches 9.4.
    #[inline(always)]
    pub fn normal_pair<T: Float>(&mut self) -> [T; 2] {
        // The logarithm is of a value in (0, 1], with all the bits that small ones can hold.
        if const { size_of::<T>() == 4 } {
            let unit = (self.bits() as f32 + 0.5) / (1_u64 << 32) as f32;
            let (radius, angle) = (
                Float::sqrt(-2.0 * Float::ln(unit)),
                Float::mul_add(self.uniform::<f32>(), TAU, -PI),
            );
            return [fast::cos(angle), fast::sin(angle)].map(|side| (radius * side).cast());
        }
        let unit = (self.wide_bits() as f64 + 0.5) / (1_u128 << 64) as f64;
        let radius = Float::sqrt(-2.0 * Float::ln(unit));
        let (sin, cos) = Float::sin_cos(core::f64::consts::TAU * (self.uniform::<f64>() - 0.5));
        [cos, sin].map(|side| (radius * side).cast())
    }

    /// The first of a [`normal_pair`](Self::normal_pair).
    #[inline(always)]
    pub fn normal<T: Float>(&mut self) -> T {
        self.normal_pair()[0]
    }

    /// An integer in `0..count`, with no bias, by Lemire's method. It takes two words, and two more with a
    /// chance under `count` / 2⁶⁴. It panics if `count` is 0.
    #[inline(always)]
    #[track_caller]
    pub fn below(&mut self, count: u64) -> u64 {
        assert!(count != 0, "there is no random integer below 0");
        self.up_to(count - 1)
    }

    /// An integer in `0..=last`.
    #[inline(always)]
    pub(crate) fn up_to(&mut self, last: u64) -> u64 {
        loop {
            let bits = self.wide_bits();
            let Some(count) = last.checked_add(1) else { return bits };
            let product = u128::from(bits) * u128::from(count);
            if product as u64 >= count || product as u64 >= count.wrapping_neg() % count {
                return (product >> 64) as u64;
            }
        }
    }
}

#[inline(always)]
fn philox(seed: u64, stream: u64, block: u64) -> [u32; 4] {
    let halves = |wide: u64| (wide as u32, (wide >> 32) as u32);
    // Without `no_hoist`, LLVM keeps the words in 64 bits, and each product takes one more instruction.
    let product = |factor: u64, word: u32| halves(factor * u64::from(no_hoist(word)));
    let ((mut a, mut b), (mut c, mut d), key) = (halves(block), halves(stream), halves(seed));
    unroll!(round < 10 => {
        let bumped = |key: u32, step: u32| key.wrapping_add(step.wrapping_mul(round as u32));
        let key = (bumped(key.0, 0x9e37_79b9), bumped(key.1, 0xbb67_ae85));
        let (first, second) = (product(0xd251_1f53, a), product(0xcd9e_8d57, c));
        (a, b, c, d) = (second.1 ^ b ^ key.0, second.0, first.1 ^ d ^ key.1, first.0);
    });
    [a, b, c, d]
}
