//! The functions of [`Float`], for each element.

use crate::prelude::*;

macro_rules! maths {
    ($($name:ident($($x:ident),*))*) => {
        functions! { Float -> T: $(
            #[doc = concat!("[`Float::", stringify!($name), "`] of each element.")]
            $name($($x),*) = Float::$name($($x),*);
        )*}
    };
}

maths! {
    sin(x) cos(x) tan(x) asin(x) acos(x) atan(x) atan2(y, x)
    sinh(x) cosh(x) tanh(x) asinh(x) acosh(x) atanh(x)
    exp(x) exp2(x) exp_m1(x) ln(x) ln_1p(x) log2(x) log10(x)
    sqrt(x) cbrt(x) powf(x, exponent) hypot(x, y) erf(x)
    floor(x) ceil(x) trunc(x) round(x) round_ties_even(x) mul_add(x, a, b)
}
