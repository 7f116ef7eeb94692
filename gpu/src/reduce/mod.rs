//! What a `#[broadcast]` function's results can be reduced with: [`Sum`], [`Min`], [`Max`], or a
//! [`Reduction`] of your own.

#[allow(missing_docs)]
pub(crate) mod accumulator;
#[allow(missing_docs)]
pub(crate) mod assignment;
pub(crate) mod merge;
mod standard;

pub use standard::{Max, Min, Sum};

use crate::Element;

/// A way to reduce values of `T` to one result. Each value becomes a state, the states merge, and the
/// last state becomes the result.
///
/// States merge in an order that the shapes, the strides and the device fix, so each run gives the
/// same bits. That is not the order of the elements: `merge` must be associative and commutative,
/// apart from rounding. A [scan](crate::scan_kernels!) keeps the order, so there it need not commute.
///
/// The value of `Self` reaches the device, so it can hold settings. A state may have up to 128 bytes.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::bytemuck::{Pod, Zeroable};
/// use warpwise_gpu::{prelude::*, reduce::Reduction};
///
/// #[derive(Clone, Copy, Pod, Zeroable)]
/// #[bytemuck(crate = "warpwise_gpu::bytemuck")]
/// #[repr(C)]
/// pub struct Range;
///
/// impl Reduction<f32> for Range {
///     type State = [f32; 2];
///     type Output = f32;
///
///     fn identity(self) -> [f32; 2] {
///         [f32::INFINITY, f32::NEG_INFINITY]
///     }
///     fn map(self, value: f32) -> [f32; 2] {
///         [value, value]
///     }
///     fn merge(self, a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
///         [a[0].min(b[0]), a[1].max(b[1])]
///     }
///     fn finish(self, [low, high]: [f32; 2]) -> f32 {
///         high - low
///     }
/// }
///
/// #[broadcast(reduce = Range)]
/// pub fn square(x: f32) -> f32 {
///     x * x
/// }
///
/// let x = Device::cpu().array(&[3.0, -1.0, 2.0], [3])?;
/// assert_eq!(square.reduce(Range, None, &x)?.item()?, 8.0);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` cannot reduce values of `{T}`")]
pub trait Reduction<T>: Element {
    /// What is known of some of the values.
    type State: Element;
    /// The element of the result.
    type Output: Element;

    /// The state of no values. Merging it with another state gives that state.
    fn identity(self) -> Self::State;
    /// The state of one value.
    fn map(self, value: T) -> Self::State;
    /// The state of the values of both.
    fn merge(self, left: Self::State, right: Self::State) -> Self::State;
    /// The result, given the state of all the values.
    fn finish(self, state: Self::State) -> Self::Output;

    /// As `map`, for the built-in kernels. `index` is the value's position in its line, or in the
    /// input if all of that is reduced.
    #[doc(hidden)]
    #[inline(always)]
    fn __map_at(self, value: T, _index: u64) -> Self::State {
        self.map(value)
    }

    /// The state of four values.
    #[doc(hidden)]
    #[inline(always)]
    fn __map_four(self, [a, b, c, d]: [T; 4]) -> Self::State {
        self.merge(self.merge(self.map(a), self.map(b)), self.merge(self.map(c), self.map(d)))
    }
}
