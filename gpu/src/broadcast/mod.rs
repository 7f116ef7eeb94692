//! The kernel under every `#[broadcast]` function.
//!
//! It knows nothing of shapes. The host's plan turns tiles, alignment and remainders into boxes of
//! strided axes, and each thread finds its place in a box and handles a fixed number of elements.

#[allow(missing_docs)]
pub(crate) mod engine;
#[allow(missing_docs)]
pub(crate) mod operand;
#[allow(missing_docs)]
pub(crate) mod walk;

/// An element's index in the broadcast shape, which must have rank `N`. A `#[broadcast]` function
/// gets it by naming it as a parameter.
///
/// ```
/// use warpwise_gpu::prelude::*;
///
/// #[broadcast]
/// pub fn identity(Position([row, column]): Position<2>) -> f32 {
///     if row == column { 1.0 } else { 0.0 }
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position<const N: usize>(pub [usize; N]);
