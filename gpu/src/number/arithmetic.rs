//! One meaning for each operation on every number, for atomics and the built-in functions.

use crate::{Float, Scalar};
use half::{bf16, f16};

/// Integers wrap, and panic on division by zero. Floats order −0 below +0 in the four extrema.
pub trait Arithmetic: Copy {
    fn plus(a: Self, b: Self) -> Self;
    fn minus(a: Self, b: Self) -> Self;
    fn times(a: Self, b: Self) -> Self;
    #[track_caller]
    fn quotient(a: Self, b: Self) -> Self;
    #[track_caller]
    fn remainder(a: Self, b: Self) -> Self;
    fn negated(a: Self) -> Self;
    fn magnitude(a: Self) -> Self;
    /// The smaller, or the one that is not NaN.
    fn lesser(a: Self, b: Self) -> Self;
    /// The larger, or the one that is not NaN.
    fn greater(a: Self, b: Self) -> Self;
    fn not_a_number(a: Self) -> bool;

    #[inline(always)]
    fn lesser_or_nan(a: Self, b: Self) -> Self {
        nan_or(a, b, Self::lesser(a, b))
    }

    #[inline(always)]
    fn greater_or_nan(a: Self, b: Self) -> Self {
        nan_or(a, b, Self::greater(a, b))
    }
}

#[inline(always)]
fn nan_or<T: Arithmetic>(a: T, b: T, otherwise: T) -> T {
    match (T::not_a_number(a), T::not_a_number(b)) {
        (true, _) => a,
        (_, true) => b,
        _ => otherwise,
    }
}

macro_rules! arithmetic {
    ($t:ty, |$a:ident, $b:ident| $($two:ident: $with_two:expr,)* ;
     $($one:ident -> $r:ty: $with_one:expr,)*) => {
        impl Arithmetic for $t {
            $(#[inline(always)] fn $two($a: Self, $b: Self) -> Self { $with_two })*
            $(#[inline(always)] fn $one($a: Self) -> $r { $with_one })*
        }
    };
}

macro_rules! integers {
    ($($t:ty)*) => {$(arithmetic! { $t, |a, b|
        plus: a.wrapping_add(b),
        minus: a.wrapping_sub(b),
        times: a.wrapping_mul(b),
        quotient: { assert!(b != 0, "attempt to divide by zero"); a.wrapping_div(b) },
        remainder: {
            assert!(b != 0, "attempt to calculate the remainder with a divisor of zero");
            a.wrapping_rem(b)
        },
        lesser: a.min(b),
        greater: a.max(b),;
        negated -> Self: a.wrapping_neg(),
        magnitude -> Self: a.abs_diff(0) as Self,
        not_a_number -> bool: { let _ = a; false },
    })*};
}

macro_rules! floats {
    ($($t:ty as $wide:ty;)*) => {$(arithmetic! { $t, |a, b|
        plus: (a.cast::<$wide>() + b.cast::<$wide>()).cast(),
        minus: (a.cast::<$wide>() - b.cast::<$wide>()).cast(),
        times: (a.cast::<$wide>() * b.cast::<$wide>()).cast(),
        quotient: (a.cast::<$wide>() / b.cast::<$wide>()).cast(),
        remainder: a.cast::<$wide>().fmod(b.cast()).cast(),
        lesser: {
            let (x, y) = (a.cast::<$wide>(), b.cast::<$wide>());
            if x < y || y.is_nan() || (x == y && x.is_sign_negative()) { a } else { b }
        },
        greater: {
            let (x, y) = (a.cast::<$wide>(), b.cast::<$wide>());
            if x > y || y.is_nan() || (x == y && y.is_sign_negative()) { a } else { b }
        },;
        negated -> Self: -a,
        magnitude -> Self: Self::from_bits(a.to_bits() << 1 >> 1),
        not_a_number -> bool: a.is_nan(),
    })*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
floats! {
    f16 as f32;
    bf16 as f32;
    f32 as f32;
    f64 as f64;
}
