//! The kernel under every `#[broadcast]` function.
//!
//! It knows nothing of shapes. The host's plan turns tiles, alignment and remainders into boxes of
//! strided axes, and each thread finds its place in a box and handles a fixed number of elements.

#[allow(missing_docs)]
pub(crate) mod engine;
#[allow(missing_docs)]
pub(crate) mod operand;

/// An element's index in the broadcast shape, which must have rank `N`. A `#[broadcast]` function
/// gets it by naming it as a parameter.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[broadcast]
/// pub fn identity(Position([row, column]): Position<2>) -> f32 {
///     if row == column { 1.0 } else { 0.0 }
/// }
///
/// let mut matrix = Device::cpu().zeros([2, 2])?;
/// identity.map_into(&mut matrix, ())?;
/// assert_eq!(matrix.to_vec()?, [1.0, 0.0, 0.0, 1.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position<const N: usize>(pub [usize; N]);
