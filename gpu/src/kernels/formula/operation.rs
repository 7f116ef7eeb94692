//! What each operation of a formula computes.

use crate::arch::lanes::{IN_REGISTERS, is_small_angle};
use crate::prelude::*;

/// The elements that an operation takes at once.
pub const LANES: usize = 4;

/// Where an operation's code goes.
#[derive(Clone, Copy)]
pub enum Size {
    /// In line.
    Short,
    /// In line, but for large `f32` angles. That lets the lanes overlap, with no branch.
    Angle,
    /// In a function.
    Long,
}

pub trait Operation: 'static {
    const ARITY: usize;
    const SIZE: Size;

    fn one<T: Float>(a: T, b: T, c: T) -> T;
}

#[inline(never)]
fn out_of_line<T: Float, F: Operation>(a: T, b: T) -> T {
    F::one(a, b, b)
}

#[inline(always)]
fn lanes<T: Float, F: Operation>(a: [T; LANES], b: [T; LANES], c: [T; LANES]) -> [T; LANES] {
    let small = |lane: usize| size_of::<T>() == 8 || is_small_angle(a[lane].cast());
    macro_rules! each {
        ($lane:ident => $value:expr) => {
            each!($lane, $value, 0 1 2 3)
        };
        ($lane:ident, $value:expr, $($index:literal)*) => {
            [$({
                let $lane = $index;
                $value
            }),*]
        };
    }
    let in_line = match F::SIZE {
        Size::Short => true,
        Size::Angle => small(0) & small(1) & small(2) & small(3),
        Size::Long => false,
    };
    if in_line {
        each!(i => F::one(a[i], b[i], c[i]))
    } else {
        each!(i => out_of_line::<T, F>(a[i], b[i]))
    }
}

/// Replaces at least the first `live` elements of `a` with the results.
#[inline(always)]
fn update<T: Float, F: Operation, const N: usize>(
    live: usize,
    a: &mut [T; N],
    b: &[T; N],
    c: &[T; N],
) {
    if !IN_REGISTERS {
        for lane in 0..live.min(N) {
            a[lane] = F::one(a[lane], b[lane], c[lane]);
        }
        return;
    }
    // Written out: a loop that stayed rolled would move the run out of registers.
    const { assert!(!IN_REGISTERS || N <= 2 * LANES) };
    let (a, b, c) = (a.as_chunks_mut().0, b.as_chunks().0, c.as_chunks().0);
    a[0] = lanes::<T, F>(a[0], b[0], c[0]);
    if N > LANES {
        a[1] = lanes::<T, F>(a[1], b[1], c[1]);
    }
}

#[inline(always)]
fn truth<T: Float>(holds: bool) -> T {
    if holds { T::ONE } else { T::ZERO }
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

macro_rules! operations {
    ($($size:ident $name:ident($($x:ident),*) = $body:expr;)*) => {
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
                const SIZE: Size = Size::$size;

                #[inline(always)]
                fn one<T: Float>(a: T, b: T, c: T) -> T {
                    let [$($x,)* ..] = [a, b, c];
                    $body
                }
            }
        )*

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn arity(self) -> usize {
                [$($name::ARITY),*][self as usize]
            }

            pub fn one(self, [a, b, c]: [f64; 3]) -> f64 {
                match self {
                    $(Self::$name => $name::one(a, b, c),)*
                }
            }

            /// The PTX name of this operation's [`routine`].
            pub fn symbol(self, double: bool) -> &'static str {
                use crate::launch::Entry;
                match (self, double) {$(
                    (Self::$name, false) => <routine as Entry<(f32, $name)>>::symbol(),
                    (Self::$name, true) => <routine as Entry<(f64, $name)>>::symbol(),
                )*}
            }
        }

        /// Applies the operation with this code to `a`. `third` runs only if it has three operands.
        #[inline(always)]
        pub(super) fn apply<T: Float, const N: usize>(
            code: u8,
            live: usize,
            a: &mut [T; N],
            b: &[T; N],
            third: impl FnOnce() -> [T; N],
        ) {
            match code {
                $($name::CODE => match $name::ARITY {
                    3 => update::<T, $name, N>(live, a, b, &third()),
                    _ => update::<T, $name, N>(live, a, b, b),
                },)*
                _ => {}
            }
        }

        /// Reads each operand's lanes in order, and then writes the result's.
        #[kernel(T = [f32, f64], F = [$($name),*], __never_launched)]
        pub fn routine<T: Float, F: Operation>(cells: &[SharedCell<T>; LANES]) {
            let [p, q, r, s] = cells;
            let read = |operand| match operand < F::ARITY {
                true => [p.get(), q.get(), r.get(), s.get()],
                false => [T::ZERO; LANES],
            };
            let [w, x, y, z] = lanes::<T, F>(read(0), read(1), read(2));
            p.set(w);
            q.set(x);
            r.set(y);
            s.set(z);
        }
    };
}

operations! {
    Short Same(a) = a;
    Short Add(a, b) = a + b;
    Short Sub(a, b) = a - b;
    Short Mul(a, b) = a * b;
    Short Div(a, b) = a / b;
    Long Rem(a, b) = modulo(a, b);
    Short Neg(a) = -a;
    Short Less(a, b) = truth(a < b);
    Short LessOrEqual(a, b) = truth(a <= b);
    Short Equal(a, b) = truth(a == b);
    Short Unequal(a, b) = truth(a != b);
    Short Select(condition, a, b) = if condition != T::ZERO { a } else { b };
    Short Min(a, b) = T::lesser_or_nan(a, b);
    Short Max(a, b) = T::greater_or_nan(a, b);
    Short MinNumber(a, b) = T::lesser(a, b);
    Short MaxNumber(a, b) = T::greater(a, b);
    Short Abs(a) = Float::abs(a);
    Short Sign(a) = if a.is_nan() { a } else { truth::<T>(a > T::ZERO) - truth(a < T::ZERO) };
    Short Floor(a) = a.floor();
    Short Ceil(a) = a.ceil();
    Short Sqrt(a) = a.sqrt();
    Short Exp(a) = a.exp();
    Short Log(a) = a.ln();
    Angle Sin(a) = a.sin();
    Angle Cos(a) = a.cos();
    Long Tan(a) = a.tan();
    Long Asin(a) = a.asin();
    Long Acos(a) = a.acos();
    Long Atan(a) = a.atan();
    Long Atan2(y, x) = y.atan2(x);
    Long Sinh(a) = a.sinh();
    Long Cosh(a) = a.cosh();
    Long Tanh(a) = a.tanh();
    Long Asinh(a) = a.asinh();
    Long Acosh(a) = a.acosh();
    Long Atanh(a) = a.atanh();
    Long Expm1(a) = a.exp_m1();
    Long Log1p(a) = a.ln_1p();
    Long Log2(a) = a.log2();
    Long Log10(a) = a.log10();
    Long Cbrt(a) = a.cbrt();
    Long Pow(a, b) = a.powf(b);
    Long Hypot(a, b) = a.hypot(b);
    Long Erf(a) = Float::erf(a);
    Long Fmod(a, b) = a.fmod(b);
}
