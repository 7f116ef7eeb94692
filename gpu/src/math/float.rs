//! The [`Float`] trait: float maths under the names that `std` gives it.

use crate::Number;
use crate::arch::math;
use core::cmp::Ordering;
use core::num::FpCategory;
use core::ops::Neg;

/// Calls `$then!` with the methods that `core` has for both types.
macro_rules! core_methods {
    ($then:ident) => {
        $then! {
            /// 1 over this.
            recip() -> Self;
            /// 1 with the sign of this, or NaN.
            signum() -> Self;
            /// The magnitude of this, with the sign of `sign`.
            copysign(sign) -> Self;
            /// The nearest value from `min` to `max`. It panics unless `min <= max`.
            clamp(min, max) -> Self;
            /// The value halfway to `other`.
            midpoint(other) -> Self;
            /// Radians as degrees.
            to_degrees() -> Self;
            /// Degrees as radians.
            to_radians() -> Self;
            /// The least value above this.
            next_up() -> Self;
            /// The greatest value below this.
            next_down() -> Self;
            /// Whether this is infinite.
            is_infinite() -> bool;
            /// Whether this is neither zero, subnormal, infinite nor NaN.
            is_normal() -> bool;
            /// Whether this is subnormal.
            is_subnormal() -> bool;
            /// Whether the sign bit is clear.
            is_sign_positive() -> bool;
            /// Whether the sign bit is set.
            is_sign_negative() -> bool;
            /// Whether this is zero, subnormal, normal, infinite or NaN.
            classify() -> FpCategory;
        }
    };
}

macro_rules! declare {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*) -> $result:ty;)*) => {
        $($(#[$doc])* #[must_use] fn $name(self $(, $arg: Self)*) -> $result;)*
    };
}

/// Each calls the type's own method of the same name, which takes precedence over the trait's.
macro_rules! forward {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*) -> $result:ty;)*) => {
        $(#[inline(always)] fn $name(self $(, $arg: Self)*) -> $result {
            Self::$name(self $(, $arg)*)
        })*
    };
}

/// The methods of one type that are not in the table of maths functions.
macro_rules! other_methods {
    ($jn:ident, $yn:ident) => {
        core_methods!(forward);

        #[inline(always)]
        fn total_cmp(&self, other: &Self) -> Ordering {
            Self::total_cmp(self, other)
        }

        #[inline(always)]
        fn bessel_j(self, order: i32) -> Self {
            reflected(order, |order| math::$jn(order, self))
        }

        #[inline(always)]
        fn bessel_y(self, order: i32) -> Self {
            reflected(order, |order| math::$yn(order, self))
        }
    };
}

/// A Bessel function of any order, given `bessel` for orders from 0 up, which are all that libdevice
/// has. Negating an odd order negates the value.
#[inline(always)]
fn reflected<T: Float>(order: i32, bessel: impl FnOnce(i32) -> T) -> T {
    let value = bessel(order.saturating_abs());
    if order < 0 && order % 2 != 0 { -value } else { value }
}

macro_rules! float {
    ($(
        $(#[$doc:meta])*
        $name:ident($($arg:ident),*) = $single:ident, $double:ident, $cpu:ident;
    )*) => {
        /// `f32` and `f64`, with the maths that `core` lacks: NVIDIA's libdevice on the GPU, and
        /// the platform's on the CPU. The two may differ in the last bits.
        ///
        /// It has each stable method of `std`'s floats, but for the deprecated `abs_sub` and the
        /// conversions to bits and bytes, which `bytemuck::cast` does.
        ///
        /// ```
        /// use warpwise_gpu::prelude::*;
        ///
        /// fn check<T: Float>(x: T) {
        ///     let is = |got: T, want: f64| assert!((got - want.cast()).abs() < 1e-5.cast());
        ///     let ((sin, cos), two) = (x.sin_cos(), 2.cast());
        ///
        ///     // Each of these undoes itself.
        ///     for same in [
        ///         x.sin().asin(), x.cos().acos(), x.tan().atan(), sin.atan2(cos),
        ///         x.sinh().asinh(), x.cosh().acosh(), x.tanh().atanh(),
        ///         x.exp().ln(), x.exp2().log2(), x.exp_m1().ln_1p(), x * sin.hypot(cos),
        ///         x.powi(2).sqrt(), x.powi(3).cbrt(), 10.cast::<T>().powf(x).log10(),
        ///         x.trunc() + x.fract(),
        ///     ] {
        ///         is(same, 0.5);
        ///     }
        ///     is(Float::erf(x), 0.5205);
        ///     is(x.mul_add(two, x), 1.5);
        ///     is((-x).fmod(two), -0.5);
        ///     is((-x).rem_euclid(two), 1.5);
        ///     assert_eq!([x.floor(), x.round_ties_even(), x.min(two) - x], [T::ZERO; 3]);
        ///     assert_eq!([x.ceil(), x.round(), x.max(T::ONE)], [T::ONE; 3]);
        ///     assert!(x.is_finite() && (-x).sqrt().is_nan());
        /// }
        ///
        /// check(0.5_f32);
        /// check(0.5_f64);
        /// ```
        pub trait Float: Number + Neg<Output = Self> {
            $($(#[$doc])* #[must_use] fn $name(self $(, $arg: Self)*) -> Self;)*

            core_methods!(declare);

            /// The order of IEEE 754's `totalOrder`, in which NaN has a place.
            #[must_use]
            fn total_cmp(&self, other: &Self) -> Ordering;

            /// The Bessel function of the first kind, J, of this order.
            #[must_use]
            fn bessel_j(self, order: i32) -> Self;

            /// The Bessel function of the second kind, Y, of this order.
            #[must_use]
            fn bessel_y(self, order: i32) -> Self;

            /// The logarithm to this base.
            #[inline(always)]
            #[must_use]
            fn log(self, base: Self) -> Self {
                self.ln() / base.ln()
            }

            /// The quotient that goes with [`rem_euclid`](Self::rem_euclid).
            #[inline(always)]
            #[must_use]
            fn div_euclid(self, divisor: Self) -> Self {
                let quotient = (self / divisor).trunc();
                if self.fmod(divisor) < Self::ZERO { quotient - divisor.signum() } else { quotient }
            }

            /// `self` to an integer power.
            #[inline(always)]
            #[must_use]
            fn powi(self, n: i32) -> Self {
                let (mut result, mut base, mut rest) = (Self::ONE, self, n.unsigned_abs());
                while rest != 0 {
                    if rest & 1 == 1 {
                        result = result * base;
                    }
                    (base, rest) = (base * base, rest >> 1);
                }
                if n < 0 { Self::ONE / result } else { result }
            }

            /// The sine and the cosine.
            #[inline(always)]
            #[must_use]
            fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }

            /// The fractional part.
            #[inline(always)]
            #[must_use]
            fn fract(self) -> Self {
                self - self.trunc()
            }

            /// The least non-negative remainder.
            #[inline(always)]
            #[must_use]
            fn rem_euclid(self, divisor: Self) -> Self {
                let remainder = self.fmod(divisor);
                if remainder < Self::ZERO { remainder + divisor.abs() } else { remainder }
            }

            /// The absolute value.
            #[inline(always)]
            #[must_use]
            fn abs(self) -> Self {
                Self::magnitude(self)
            }

            /// The smaller of the two, or the one that is not NaN.
            #[inline(always)]
            #[must_use]
            fn min(self, other: Self) -> Self {
                Self::lesser(self, other)
            }

            /// The larger of the two, or the one that is not NaN.
            #[inline(always)]
            #[must_use]
            fn max(self, other: Self) -> Self {
                Self::greater(self, other)
            }

            /// Whether this is NaN.
            #[inline(always)]
            #[must_use]
            fn is_nan(self) -> bool {
                Self::not_a_number(self)
            }

            /// Whether this is neither infinite nor NaN.
            #[inline(always)]
            #[must_use]
            fn is_finite(self) -> bool {
                self.abs() < Self::HIGHEST
            }
        }

        impl Float for f32 {
            $(#[inline(always)] fn $name(self $(, $arg: Self)*) -> Self {
                math::$single(self $(, $arg)*)
            })*
            other_methods!(jnf, ynf);
        }

        impl Float for f64 {
            $(#[inline(always)] fn $name(self $(, $arg: Self)*) -> Self {
                math::$double(self $(, $arg)*)
            })*
            other_methods!(jn, yn);
        }
    };
}

super::table::float_functions!(float);
