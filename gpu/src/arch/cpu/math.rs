//! Maths from `std`, under the C names.

macro_rules! define {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*) = $single:ident, $double:ident;)*) => {$(
        define!(@ f32, $single, $name $(, $arg)*);
        define!(@ f64, $double, $name $(, $arg)*);
    )*};
    // `std` has no stable error function.
    (@ $t:ty, $c:ident, erf) => {
        pub use libm::$c;
    };
    // Its inverse hyperbolic functions lose digits near ±1, and overflow too soon.
    (@ $t:ty, $c:ident, asinh) => {
        pub use libm::$c;
    };
    (@ $t:ty, $c:ident, acosh) => {
        // `libm` gives numbers for some arguments below −1.
        #[inline]
        pub fn $c(value: $t) -> $t {
            if value >= 1.0 { libm::$c(value) } else { <$t>::NAN }
        }
    };
    (@ $t:ty, $c:ident, atanh) => {
        pub use libm::$c;
    };
    (@ $t:ty, $c:ident, fmod, $divisor:ident) => {
        #[inline]
        pub fn $c(value: $t, $divisor: $t) -> $t {
            value % $divisor
        }
    };
    (@ $t:ty, $c:ident, $name:ident $(, $arg:ident)*) => {
        #[inline]
        pub fn $c(value: $t $(, $arg: $t)*) -> $t {
            <$t>::$name(value $(, $arg)*)
        }
    };
}

crate::math::functions!(define);
