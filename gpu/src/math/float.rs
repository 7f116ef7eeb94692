//! The [`Float`] trait: float maths under the names that `std` gives it.

use crate::Number;
use crate::arch::math;
use core::ops::Neg;

macro_rules! float {
    ($(
        $(#[$doc:meta])*
        $name:ident($($arg:ident),*) = $single:ident, $double:ident, $cpu:ident;
    )*) => {
        /// `f32` and `f64`, with the maths that `core` lacks: NVIDIA's libdevice on the GPU, and
        /// the platform's on the CPU. The two may differ in the last bits.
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
        }

        impl Float for f64 {
            $(#[inline(always)] fn $name(self $(, $arg: Self)*) -> Self {
                math::$double(self $(, $arg)*)
            })*
        }
    };
}

super::table::float_functions!(float);
