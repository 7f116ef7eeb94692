//! The crate that takes the place of `libm` in the GPU's build. The builder writes this file out.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(ffi_const))]

// A name that is defined below takes precedence. Build scripts and macros get only these.
pub use software::*;

macro_rules! from_libdevice {
    ($($arguments:tt: $($single:ident $double:ident),*;)*) => {$($(
        from_libdevice!(@ $single, f32, $arguments);
        from_libdevice!(@ $double, f64, $arguments);
    )*)*};
    (@ $name:ident, $t:ty, ($($argument:ident),*)) => {
        #[cfg(target_arch = "nvptx64")]
        #[inline(always)]
        pub fn $name($($argument: $t),*) -> $t {
            unsafe extern "C" {
                #[link_name = concat!("__nv_", stringify!($name))]
                #[unsafe(ffi_const)]
                safe fn libdevice($($argument: $t),*) -> $t;
            }
            libdevice($($argument),*)
        }
    };
}

from_libdevice! {
    (x): floorf floor, ceilf ceil, truncf trunc, roundf round, rintf rint, sqrtf sqrt, cbrtf cbrt,
        expf exp, exp2f exp2, exp10f exp10, expm1f expm1, logf log, log2f log2, log10f log10,
        log1pf log1p, sinf sin, cosf cos, tanf tan, asinf asin, acosf acos, atanf atan, sinhf sinh,
        coshf cosh, tanhf tanh, asinhf asinh, acoshf acosh, atanhf atanh, erff erf, erfcf erfc,
        tgammaf tgamma, lgammaf lgamma, j0f j0, j1f j1, y0f y0, y1f y1;
    (x, y): atan2f atan2, fmodf fmod, hypotf hypot, powf pow;
    (x, y, z): fmaf fma;
}

#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub fn sincosf(x: f32) -> (f32, f32) {
    (sinf(x), cosf(x))
}

#[cfg(target_arch = "nvptx64")]
#[inline(always)]
pub fn sincos(x: f64) -> (f64, f64) {
    (sin(x), cos(x))
}
