//! The CPU's maths functions, under their C names.
//!
//! Most come from `std`. The rest come from `libm`, because `std` has no stable error function, and
//! its inverse hyperbolic functions lose digits near ±1 and overflow too soon.

macro_rules! define {
    ($(
        $(#[$doc:meta])*
        $name:ident($($arg:ident),*) = $single:ident, $double:ident, $cpu:ident;
    )*) => {$(
        define!(@ $cpu, f32, $single, $name $(, $arg)*);
        define!(@ $cpu, f64, $double, $name $(, $arg)*);
    )*};
    (@ std, $t:ty, $c:ident, $name:ident $(, $arg:ident)*) => {
        #[inline]
        pub fn $c(value: $t $(, $arg: $t)*) -> $t {
            <$t>::$name(value $(, $arg)*)
        }
    };
    (@ libm, $t:ty, $c:ident, $($unused:tt)*) => {
        pub use libm::$c;
    };
    // `libm` returns a number, and not NaN, for some arguments below −1.
    (@ custom, $t:ty, $c:ident, acosh) => {
        #[inline]
        pub fn $c(value: $t) -> $t {
            if value >= 1.0 { libm::$c(value) } else { <$t>::NAN }
        }
    };
    (@ custom, $t:ty, $c:ident, rsqrt) => {
        #[inline]
        pub fn $c(value: $t) -> $t {
            value.sqrt().recip()
        }
    };
    (@ custom, $t:ty, $c:ident, fmod, $divisor:ident) => {
        #[inline]
        pub fn $c(value: $t, $divisor: $t) -> $t {
            value % $divisor
        }
    };
}

crate::math::table::float_functions!(define);

pub use libm::{jn, jnf, yn, ynf};

pub mod fast {
    macro_rules! define {
        ($($(#[$doc:meta])* $name:ident($($arg:ident),*) = $gpu:ident, $cpu:expr;)*) => {$(
            #[inline]
            pub fn $name($($arg: f32),*) -> f32 {
                $cpu
            }
        )*};
    }

    crate::math::table::fast_functions!(define);
}

/// The receiver of a maths method in a very large function. The CPU's maths is never inlined.
#[inline(always)]
pub fn apart<T>(value: T) -> T {
    value
}
