//! A thread's place in a grid of two or three axes.
//!
//! The launch itself is always flat. The host sends the number of blocks along each axis, and each
//! thread divides its flat indices by those and by the block's shape, which is a constant.

use crate::arch;
use crate::walk::Divisor;

/// A thread's place in a grid with `N` axes, the last varying fastest. A `#[kernel]` gets it by naming
/// it as a parameter. The kernel gives its block's shape as `threads = [..]`, and is launched with
/// `Grid::tiles`.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel(threads = [2, 4])]
/// pub fn number(at: ThreadPosition<2>, out: &Tensor<Cell<usize>, 2>) {
///     // The last tiles may overhang the array.
///     if let Some(cell) = out.get(at.in_grid) {
///         cell.set(10 * at.block[0] + at.in_block[1]);
///     }
/// }
///
/// let mut out = Device::cpu().zeros([3, 2])?;
/// number.launch(Grid::tiles(out.shape(), [2, 4]), &mut out)?;
/// assert_eq!(out.to_vec()?, [0, 1, 0, 1, 10, 11]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ThreadPosition<const N: usize> {
    /// The block's index in the grid.
    pub block: [usize; N],
    /// The thread's index in its block.
    pub in_block: [usize; N],
    /// The thread's index among all the grid's threads.
    pub in_grid: [usize; N],
}

/// A list of arguments that starts with the number of blocks along each axis of the grid.
#[allow(missing_docs)]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Gridded<const N: usize, Tail> {
    pub blocks: [Divisor; N],
    pub tail: Tail,
}

impl<const N: usize, Tail> Gridded<N, Tail> {
    /// The running thread's position, where a block has the shape `threads`.
    #[inline(always)]
    pub fn position(&self, threads: [usize; N]) -> ThreadPosition<N> {
        let mut at = ThreadPosition { block: [0; N], in_block: [0; N], in_grid: [0; N] };
        let (mut block, mut thread) = (arch::block(), arch::thread());
        for axis in (0..N).rev() {
            let coordinate = match axis {
                0 => block,
                _ => self.blocks[axis].take_coordinate(&mut block),
            };
            at.block[axis] = coordinate as usize;
            at.in_block[axis] = (thread % threads[axis] as u32) as usize;
            thread /= threads[axis] as u32;
            at.in_grid[axis] = at.block[axis] * threads[axis] + at.in_block[axis];
        }
        at
    }
}
