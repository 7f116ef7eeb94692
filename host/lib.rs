//! GPU kernels in Rust whose atomics, barriers and broadcasts do what they say.
//!
//! This is the host half: devices, arrays and launches. Kernels are written against
//! [`warpwise_gpu`], and the same source runs on a GPU and on the CPU device.
//!
//! ```
//! use warpwise::{ops, prelude::*};
//!
//! let device = Device::auto()?;
//! let column = device.array(&[0.0_f32, 10.0], [2, 1])?;
//! let row = device.array(&[1.0_f32, 2.0, 3.0], [3])?;
//! let table = ops::add.map((&column, &row))?;
//! assert_eq!(table.sum(1)?.to_vec()?, [6.0, 36.0]);
//! # Ok::<(), warpwise::Error>(())
//! ```
//!
//! GPUs need the `cuda` feature. Examples that define a kernel use the CPU device, because a GPU
//! needs it in a crate of its own: see [`include_kernels!`].
//!
//! The crates whose types appear in signatures are re-exported: [`ndarray`], [`gpu::bytemuck`],
//! and with that feature `cust`.

// The layers, from the bottom up. Each module uses only those before it, which `tests/layers`
// checks. Rustdoc lists the methods of `Device` and `ArrayBase` in this order too.
mod error;
mod geometry;
mod tuning;

mod device;

mod array;

mod launch;

mod broadcast;

mod elementwise;

mod reduce;
pub mod scatter;

mod fused;

mod scan;

mod filter;

mod sort;

mod random;

pub mod merge;

pub mod formula;

#[cfg(feature = "cuda")]
mod interop;

#[cfg(feature = "cuda")]
pub mod foreign;

pub use array::{Array, ArrayBase, Pinned, View, ViewMut, storage};
pub use broadcast::{Broadcast, Results};
#[cfg(feature = "cuda")]
pub use cust;
pub use device::{CpuOptions, Device, Recording};
pub use error::{Error, Fault, Result};
pub use formula::Formula;
pub use fused::{Destination, Fuse};
pub use launch::{Arguments, Grid, Launch, UnsafeLaunch};
pub use ndarray::{self, NewAxis, s};
pub use warpwise_gpu as gpu;
pub use warpwise_gpu::{
    Complex, Element, ExactSum, Float, Integer, Number, Numeric, RealOrComplex, Scalar, bf16, f16,
};

/// The built-in element-wise functions. Each has the methods of [`Broadcast`], and `call` for
/// plain values.
///
/// ```
/// use warpwise::{ops, prelude::*};
///
/// let mut x = Device::auto()?.array(&[4.0, -1.0, 9.0], [3])?;
/// let positive = ops::gt.map((&x, 0.0))?;
/// let roots = ops::select.map((&positive, &ops::sqrt.map(&x)?, 0.0))?;
/// assert_eq!(roots.to_vec()?, [2.0, 0.0, 3.0]);
/// assert_eq!(ops::not.map(&positive)?.to_vec()?, [false, true, false]);
///
/// ops::mul_add.update(&mut x, (2.0, 1.0))?;
/// assert_eq!(x.to_vec()?, [9.0, -1.0, 19.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
///
/// The maths functions are the common ones of [`Float`]. The rest are these:
///
/// ```
/// use warpwise::ops::*;
///
/// assert_eq!([add::call(255_u8, 2), sub::call(0, 1), mul::call(16, 17)], [1, 255, 16]);
/// assert_eq!([div::call(-7, 2), rem::call(-7, 2), neg::call(7), abs::call(-7)], [-3, -1, -7, 7]);
/// assert_eq!([min::call(1.0, f32::NAN), max::call(1.0, f32::NAN)], [1.0, 1.0]);
/// assert!(minimum::call(1.0, f32::NAN).is_nan() && maximum::call(1.0, f32::NAN).is_nan());
/// assert!(lt::call(1, 2) && le::call(2, 2) && eq::call(2, 2) && ge::call(2, 2) && ne::call(1, 2));
/// assert!(or::call(true, false) && !and::call(true, false));
/// ```
pub mod ops {
    #[doc(inline)]
    pub use warpwise_gpu::kernels::ops::*;
}

/// What an application usually needs: `use warpwise::prelude::*`.
///
/// ```
/// use warpwise::prelude::*;
///
/// let x: Array<i32> = Device::auto()?.arange(0, 4, 1)?;
/// assert_eq!(x.slice(s![NewAxis, 2..])?.to_string(), "[[2, 3]], shape=[1, 2]");
/// # Ok::<(), warpwise::Error>(())
/// ```
pub mod prelude {
    pub use crate::Fuse as _;
    pub use crate::{
        Array, Broadcast, Device, Formula, Grid, Launch, NewAxis, Scalar, UnsafeLaunch, View,
        ViewMut, s,
    };
}

/// What the macros, the command line and the tests need. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "cuda")]
    pub use crate::device::library::ptx;
    pub use crate::device::library::{LIBRARIES, Library, Module, Row, Target, part};
    pub use crate::merge::ranks::{Combine, Ranks};
    pub use crate::tuning::{ScatterTuning, Tuning};
    pub use linkme;
}
