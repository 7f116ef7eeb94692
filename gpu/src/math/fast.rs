//! Fast approximations for `f32`, from the GPU's special function units.
//!
//! Each takes a few instructions, where the method of [`Float`](crate::Float) with the same name
//! takes tens. The errors below are NVIDIA's bounds. The CPU device uses the accurate functions.
//!
//! ```
//! use warpwise_gpu::fast;
//!
//! fn gaussian(x: f32, width: f32) -> f32 {
//!     fast::exp(-fast::div(x * x, 2.0 * width * width))
//! }
//!
//! assert!((gaussian(1.0, 1.0) - 0.60653).abs() < 1e-5);
//! ```

use crate::arch::math::fast;

macro_rules! forward {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*) = $gpu:ident, $cpu:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[must_use]
        pub fn $name($($arg: f32),*) -> f32 {
            fast::$name($($arg),*)
        }
    )*};
}

super::table::fast_functions!(forward);
