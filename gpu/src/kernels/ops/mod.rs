//! The built-in element-wise functions.

use crate::Numeric;
use crate::prelude::*;

macro_rules! functions {
    ($group:ident -> $result:ty: $($(#[$doc:meta])* $name:ident($($x:ident),*) $([$sharing:ident])? = $body:expr;)*) => {$(
        $(#[$doc])*
        #[broadcast(T = $group $(, $sharing)?)]
        pub fn $name<T: $group>($($x: T),*) -> $result {
            $body
        }
    )*};
}

functions! { Numeric -> T:
    /// `a + b`. Integers wrap.
    add(a, b) [__share_by_sign] = T::__add(a, b);
    /// `a - b`. Integers wrap.
    sub(a, b) [__share_by_sign] = T::__sub(a, b);
    /// `a * b`. Integers wrap.
    mul(a, b) [__share_by_sign] = T::__mul(a, b);
    /// `a / b`. Integers round towards zero, and dividing one by zero is an error.
    div(a, b) = T::__div(a, b);
    /// `-x`. Integers wrap.
    neg(x) [__share_by_sign] = T::__neg(x);
}

functions! { Number -> T:
    /// `a % b`, exact and with the sign of `a`. An integer `b` of zero is an error.
    rem(a, b) = T::remainder(a, b);
    /// The absolute value. The lowest signed integer stays as it is.
    abs(x) = T::magnitude(x);
    /// The smaller, or the one that is not NaN.
    min(a, b) = T::lesser(a, b);
    /// The larger, or the one that is not NaN.
    max(a, b) = T::greater(a, b);
    /// The smaller, or NaN if either is.
    minimum(a, b) = T::lesser_or_nan(a, b);
    /// The larger, or NaN if either is.
    maximum(a, b) = T::greater_or_nan(a, b);
}

functions! { Scalar -> bool:
    /// `a == b`.
    eq(a, b) [__share_by_sign] = order(a, b).is_some_and(|order| order.is_eq());
    /// `a != b`.
    ne(a, b) [__share_by_sign] = order(a, b).is_none_or(|order| order.is_ne());
    /// `a < b`.
    lt(a, b) = order(a, b).is_some_and(|order| order.is_lt());
    /// `a <= b`.
    le(a, b) = order(a, b).is_some_and(|order| order.is_le());
    /// `a > b`.
    gt(a, b) = order(a, b).is_some_and(|order| order.is_gt());
    /// `a >= b`.
    ge(a, b) = order(a, b).is_some_and(|order| order.is_ge());
}

/// `partial_cmp`, through the hardware for the 16-bit floats.
#[inline(always)]
fn order<T: Scalar>(a: T, b: T) -> Option<core::cmp::Ordering> {
    if T::CLASS.is_float() && size_of::<T>() == 2 {
        a.cast::<f32>().partial_cmp(&b.cast())
    } else {
        a.partial_cmp(&b)
    }
}

mod maths;
pub use maths::*;

/// `a` where `condition` holds, else `b`.
#[broadcast(T = Scalar, __share_by_size)]
pub fn select<T: Scalar>(condition: bool, a: T, b: T) -> T {
    if condition { a } else { b }
}

/// Whether both hold.
#[broadcast]
pub fn and(a: bool, b: bool) -> bool {
    a & b
}

/// Whether either holds.
#[broadcast]
pub fn or(a: bool, b: bool) -> bool {
    a | b
}

/// Whether it does not hold.
#[broadcast]
pub fn not(a: bool) -> bool {
    !a
}
