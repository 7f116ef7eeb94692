//! What each operation of a formula computes.
//!
//! The arithmetic is listed at the end of this file, and the maths functions come from the table in
//! `math/table.rs`. Each operation becomes a variant of [`Op`], a case of the interpreter's
//! `apply`, and an instance of the [`routine`] kernel.

use crate::arch::lanes::{IN_REGISTERS, is_small_angle};
use crate::prelude::*;
use crate::unroll::unroll;

/// The elements that one thread computes together, as in a SIMD vector. These are not warp lanes.
pub const LANES: usize = 4;

/// When an operation's code is inlined on a GPU. Otherwise it is called once for each element.
#[derive(Clone, Copy)]
pub enum Inlining {
    Always,
    /// Unless an `f32` angle is large. The inlined path then has no branch, so the instructions of
    /// the lanes can interleave.
    SmallAngles,
    Never,
}

pub trait Operation: 'static {
    const ARITY: usize;
    const INLINING: Inlining;

    /// The result for one element. Operands beyond [`Self::ARITY`] are ignored.
    fn scalar<T: Float>(a: T, b: T, c: T) -> T;
}

/// It passes two operands, so an operation with three must be [`Inlining::Always`].
#[inline(never)]
fn out_of_line<T: Float, F: Operation>(a: T, b: T) -> T {
    F::scalar(a, b, b)
}

#[inline(always)]
fn on_lanes<T: Float, F: Operation>(a: [T; LANES], b: [T; LANES], c: [T; LANES]) -> [T; LANES] {
    const { assert!(F::ARITY < 3 || matches!(F::INLINING, Inlining::Always)) };
    let small = |lane: usize| size_of::<T>() == 8 || is_small_angle(a[lane].cast());
    let in_line = match F::INLINING {
        Inlining::Always => true,
        Inlining::SmallAngles => small(0) & small(1) & small(2) & small(3),
        Inlining::Never => false,
    };
    let mut results = a;
    if in_line {
        unroll!(i < LANES => results[i] = F::scalar(a[i], b[i], c[i]));
    } else {
        unroll!(i < LANES => results[i] = out_of_line::<T, F>(a[i], b[i]));
    }
    results
}

/// Replaces at least the first `valid` elements of `a` with the results.
#[inline(always)]
fn update<T: Float, F: Operation, const N: usize>(
    valid: usize,
    a: &mut [T; N],
    b: &[T; N],
    c: &[T; N],
) {
    if !IN_REGISTERS {
        for lane in 0..valid.min(N) {
            a[lane] = F::scalar(a[lane], b[lane], c[lane]);
        }
        return;
    }
    // Unrolled by hand: a loop that stayed rolled would move the tile out of registers.
    const { assert!(!IN_REGISTERS || N <= 2 * LANES) };
    let (a, b, c) = (a.as_chunks_mut().0, b.as_chunks().0, c.as_chunks().0);
    a[0] = on_lanes::<T, F>(a[0], b[0], c[0]);
    if N > LANES {
        a[1] = on_lanes::<T, F>(a[1], b[1], c[1]);
    }
}

#[inline(always)]
fn from_bool<T: Float>(condition: bool) -> T {
    if condition { T::ONE } else { T::ZERO }
}

#[inline(always)]
fn sign<T: Float>(a: T) -> T {
    if a.is_nan() { a } else { from_bool::<T>(a > T::ZERO) - from_bool(a < T::ZERO) }
}

/// Python's `%`: the result has the sign of the divisor, even when it is zero.
#[inline(always)]
fn modulo<T: Float>(a: T, b: T) -> T {
    let rest = a.fmod(b);
    if rest == T::ZERO {
        if b < T::ZERO { -T::ZERO } else { T::ZERO }
    } else if (rest < T::ZERO) != (b < T::ZERO) {
        rest + b
    } else {
        rest
    }
}

/// `1 / (a * b)`, the last step of a negative power. The result may be subnormal where the product
/// overflows.
#[inline(always)]
fn reciprocal_of_product<T: Float>(a: T, b: T) -> T {
    let result = T::ONE / (a * b);
    if result == T::ZERO {
        out_of_line::<T, Div>(out_of_line::<T, Div>(T::ONE, a), b)
    } else {
        result
    }
}

macro_rules! operations {
    ($($inlining:ident $name:ident($($x:ident),*) = $body:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Op {
            $($name,)*
        }

        $(
            pub struct $name;

            impl $name {
                const CODE: u8 = Op::$name as u8;
            }

            impl Operation for $name {
                const ARITY: usize = [$(stringify!($x)),*].len();
                const INLINING: Inlining = Inlining::$inlining;

                #[inline(always)]
                fn scalar<T: Float>(a: T, b: T, c: T) -> T {
                    let [$($x,)* ..] = [a, b, c];
                    $body
                }
            }
        )*

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            #[inline]
            pub fn arity(self) -> usize {
                const ARITIES: &[usize] = &[$($name::ARITY),*];
                ARITIES[self as usize]
            }

            /// The result in `f64` on the host, for constant folding.
            pub fn fold(self, [a, b, c]: [f64; 3]) -> f64 {
                match self {
                    $(Self::$name => $name::scalar(a, b, c),)*
                }
            }

            /// The PTX name of this operation's [`routine`].
            pub const fn symbol(self, double: bool) -> &'static str {
                use crate::launch::Entry;
                match (self, double) {$(
                    (Self::$name, false) => <routine as Entry<(f32, $name)>>::SYMBOL,
                    (Self::$name, true) => <routine as Entry<(f64, $name)>>::SYMBOL,
                )*}
            }
        }

        /// Applies the operation with this opcode to `a`. `third` is called only for three
        /// operands.
        #[inline(always)]
        pub(super) fn apply<T: Float, const N: usize>(
            code: u8,
            valid: usize,
            a: &mut [T; N],
            b: &[T; N],
            third: impl FnOnce() -> [T; N],
        ) {
            match code {
                $($name::CODE => match $name::ARITY {
                    3 => update::<T, $name, N>(valid, a, b, &third()),
                    _ => update::<T, $name, N>(valid, a, b, b),
                },)*
                _ => {}
            }
        }

        /// One operation by itself, for the host to copy. It reads the lanes of each operand in
        /// order from shared memory, and then writes the lanes of the result.
        #[kernel(T = [f32, f64], F = [$($name),*], __routine)]
        pub fn routine<T: Float, F: Operation>(cells: &[SharedCell<T>; LANES]) {
            let [p, q, r, s] = cells;
            let read = |operand| match operand < F::ARITY {
                true => [p.get(), q.get(), r.get(), s.get()],
                false => [T::ZERO; LANES],
            };
            let [w, x, y, z] = on_lanes::<T, F>(read(0), read(1), read(2));
            p.set(w);
            q.set(x);
            r.set(y);
            s.set(z);
        }
    };
}

/// The arithmetic, followed by the rows of the maths table.
macro_rules! arithmetic_and {
    ($($name:ident($($x:ident),*) = $text:ident, $op:ident, $inlining:ident;)*) => {
        operations! {
            Always Same(a) = a;
            Always Add(a, b) = a + b;
            Always Sub(a, b) = a - b;
            Always Mul(a, b) = a * b;
            Always Div(a, b) = a / b;
            Never Rem(a, b) = modulo(a, b);
            Always Neg(a) = -a;
            Always Less(a, b) = from_bool(a < b);
            Always LessOrEqual(a, b) = from_bool(a <= b);
            Always Equal(a, b) = from_bool(a == b);
            Always Unequal(a, b) = from_bool(a != b);
            Always Select(condition, a, b) = if condition != T::ZERO { a } else { b };
            Always Min(a, b) = T::lesser_or_nan(a, b);
            Always Max(a, b) = T::greater_or_nan(a, b);
            Always MinNumber(a, b) = T::lesser(a, b);
            Always MaxNumber(a, b) = T::greater(a, b);
            Always Abs(a) = Float::abs(a);
            Always Sign(a) = sign(a);
            // The sign of a NaN depends on how it was computed, so it counts as positive.
            Always Copysign(a, b) = Float::copysign(a, if b.is_nan() { T::ONE } else { b });
            Always ReciprocalOfProduct(a, b) = reciprocal_of_product(a, b);
            Never BesselJ(order, a) = a.bessel_j(order.cast());
            Never BesselY(order, a) = a.bessel_y(order.cast());
            $($inlining $op(value $(, $x)*) = Float::$name(value $(, $x)*);)*
        }
    };
}

crate::math::table::formula_functions!(arithmetic_and);
