//! The device half of Warpwise. Write kernels against this crate in a `no_std` crate of your own,
//! and launch them with the `warpwise` host crate, on a GPU or on the CPU device.
//!
//! ```
//! use warpwise_gpu::prelude::*;
//!
//! /// One call for each thread of a grid.
//! #[kernel]
//! pub fn tally(thread: Thread, counts: &[Atomic<f32>]) {
//!     counts[thread.in_block()].add(1);
//! }
//!
//! /// One call for each element of the broadcast shape.
//! #[broadcast]
//! pub fn wave(x: f32, k: f32) -> f32 {
//!     (k * x).cos()
//! }
//!
//! assert_eq!(wave::call(0.0, 3.0), 1.0);
//! ```
//!
//! The other examples here define a kernel and launch it in one file, which only the CPU device
//! can do. A GPU needs the kernel in a crate that `warpwise-build` has built.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(
        allow_internal_unstable,
        asm_experimental_arch,
        const_type_name,
        ffi_const,
        stdarch_nvptx
    ),
    allow(internal_features)
)]

// The macros name this crate, and our own kernels use the macros.
extern crate self as warpwise_gpu;

#[allow(missing_docs)]
mod arch;
pub mod atomic;
mod barrier;
mod broadcast;
mod cell;
mod element;
#[allow(missing_docs)]
mod fault;
#[allow(missing_docs)]
mod fused;
#[cfg(feature = "kernels")]
#[doc(hidden)]
pub mod kernels;
#[allow(missing_docs)]
mod launch;
mod math;
#[allow(missing_docs)]
#[cfg_attr(not(feature = "kernels"), allow(dead_code))]
mod monoid;
mod number;
mod outline;
mod packed;
#[allow(missing_docs)]
mod parameter;
pub mod print;
mod random;
pub mod reduce;
#[allow(missing_docs)]
mod scan;
#[allow(missing_docs)]
#[cfg_attr(not(feature = "kernels"), allow(dead_code))]
mod scatter;
mod shaped;
#[allow(missing_docs)]
mod signature;
mod thread;
mod thread_position;
mod unroll;
#[allow(missing_docs)]
mod walk;

pub use atomic::exact_sum::ExactSum;
pub use atomic::{Atomic, SharedAtomic};
pub use barrier::{Block, Cooperative, Warp};
pub use broadcast::Position;
pub use bytemuck;
pub use cell::{Cell, Global, Memory, Shared, SharedCell};
pub use element::Element;
pub use half::{bf16, f16};
pub use math::{Float, fast};
pub use num_complex::{self, Complex};
pub use number::{Integer, Number, Numeric, RealOrComplex, Scalar};
pub use random::Random;
pub use scan::Scan;
pub use shaped::tensor::Tensor;
pub use shaped::window::Window;
pub use thread::Thread;
pub use thread_position::ThreadPosition;
pub use warpwise_macros::{Fields, atomic, broadcast, kernel};

/// What a kernel usually needs: `use warpwise_gpu::prelude::*`.
///
/// ```
/// use warpwise_gpu::prelude::*;
///
/// #[broadcast(T = Float)]
/// pub fn halve<T: Float>(x: T) -> T {
///     x / 2.cast()
/// }
///
/// assert_eq!(halve::call(3.0_f32), 1.5);
/// ```
pub mod prelude {
    // The macros' code names this crate. This is for crates that reach it only through `warpwise`.
    #[doc(hidden)]
    pub use crate as warpwise_gpu;
    pub use crate::atomic::{AcqRel, Acquire, Relaxed, Release, SeqCst, fence, scope};
    pub use crate::{
        Atomic, Block, Cell, Cooperative, Element, ExactSum, Float, Integer, Number, Position,
        Scalar, SharedAtomic, SharedCell, Tensor, Thread, ThreadPosition, Warp, Window, bf16, f16,
    };
    pub use warpwise_macros::{Fields, atomic, broadcast, kernel};
}

/// What the macros and the host crate need. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::__with_word as with_word;
    #[cfg(target_arch = "nvptx64")]
    pub use crate::arch::run_thread;
    #[cfg(not(target_arch = "nvptx64"))]
    pub use crate::arch::runtime;
    pub use crate::barrier::{CHECKS_BYTES, Meeting, SCRATCH_BYTES};
    pub use crate::broadcast::{engine::*, operand::*};
    pub use crate::element::checked;
    pub use crate::fault::*;
    pub use crate::fused::{consumer::*, reducing::*, runs::*, scattering::*};
    pub use crate::launch::*;
    pub use crate::math::table::{formula_functions, ops_functions};
    pub use crate::number::{Class, Primitive};
    pub use crate::outline::*;
    pub use crate::parameter::*;
    pub use crate::print::line::*;
    pub use crate::reduce::assignment::Division;
    pub use crate::shaped::{Borrowed, fields::*, fixed::*, tensor::Strided, window::Windows};
    pub use crate::signature::*;
    pub use crate::thread_position::Gridded;
    pub use crate::walk::*;
    pub use warpwise_macros::print_line;

    pub mod scan {
        pub use crate::scan::*;
    }
}
