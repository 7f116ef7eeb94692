//! What the macros call in a very large function, to keep code from being inlined.

pub use crate::arch::math::apart;

/// Runs one part of the function. The builder knows a large kernel by this name.
#[inline(never)]
pub fn part<R>(part: impl FnOnce() -> R) -> R {
    part()
}

/// Calls `function`. Each function has a type of its own, so all its calls share one copy of this.
#[inline(never)]
pub fn call_apart<A, R>(function: impl FnOnce(A) -> R, a: A) -> R {
    function(a)
}

/// As [`call_apart`], with two arguments.
#[inline(never)]
pub fn call_apart_2<A, B, R>(function: impl FnOnce(A, B) -> R, a: A, b: B) -> R {
    function(a, b)
}
