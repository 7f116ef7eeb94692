//! Printing from kernels and broadcasts, on both devices.
//!
//! ```
//! use warpwise::prelude::*;
//! use warpwise_gpu::prelude::*;
//! use warpwise_gpu::print::{dbg, println};
//!
//! #[broadcast]
//! pub fn halve(Position([i]): Position<1>, x: f32) -> f32 {
//!     println!("element {i} is {x:.2}");
//!     dbg!(x / 2.0)
//! }
//!
//! assert_eq!(halve.map(&Device::cpu().array(&[3.0], [1])?)?.to_vec()?, [1.5]);
//! # Ok::<(), warpwise::Error>(())
//! ```
//!
//! The macros are not in the prelude, where they would clash with those of `std`.
//!
//! - **Values** are numbers of up to 64 bits, `bool`, `char`, strings, and references, arrays and slices
//!   of those. Any other is a compile error.
//! - **Formats** are those of `std`, but a width or a precision must be a literal, and an array is always
//!   on one line.
//! - **Lines** are whole, and each thread's are in order. They are out by the next read of an array or
//!   `synchronize`, even if the launch fails.
//! - **The buffer** has 1 MiB, and a number takes 9 bytes. Lines that do not fit are counted on standard
//!   error.

#[allow(missing_docs)]
pub(crate) mod line;

#[doc(inline)]
pub use crate::{__dbg as dbg, __println as println};

/// Prints a line to standard output. The [module](crate::print) has the rules, and an example.
#[doc(hidden)]
#[macro_export]
macro_rules! __println {
    () => {
        $crate::__println!("")
    };
    ($($format:tt)+) => {
        $crate::__private::print_line!($crate, false, $($format)+)
    };
}

/// Prints an expression and its value to standard error, and gives the value back. The
/// [module](crate::print) has the rules, and an example.
#[doc(hidden)]
#[macro_export]
macro_rules! __dbg {
    () => {
        $crate::__private::print_line!($crate, true, "[{}]", $crate::__here!())
    };
    ($expression:expr $(,)?) => {
        match $expression {
            value => {
                $crate::__private::print_line!(
                    $crate, true, "[{}] {} = {:?}", $crate::__here!(), ::core::stringify!($expression), value
                );
                value
            }
        }
    };
    ($($expression:expr),+ $(,)?) => {
        ($($crate::__dbg!($expression)),+)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __here {
    () => {
        ::core::concat!(::core::file!(), ":", ::core::line!(), ":", ::core::column!())
    };
}
