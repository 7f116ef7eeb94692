//! Places that several threads can write, in global or shared memory.

use crate::__private::with_word;
use crate::arch;
use crate::element::{Element, map_pieces};
use core::any::TypeId;
use core::cell::UnsafeCell;
use core::fmt;
use core::marker::PhantomData;

/// Where a cell lives: [`Global`] or [`Shared`]. It is part of the cell's type, so that each
/// access compiles to that memory's own instruction.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::{Global, Memory, Shared, prelude::*};
///
/// fn copy(from: &Cell<u32, impl Memory>, to: &Cell<u32, impl Memory>) {
///     to.set(from.get());
/// }
///
/// #[kernel]
/// pub fn relay(data: &[Cell<u32, Global>], stop: &[Cell<u32, Shared>; 1]) {
///     copy(&data[0], &stop[0]);
///     copy(&stop[0], &data[1]);
/// }
///
/// let mut data = Device::cpu().array(&[7, 0], [2])?;
/// relay.launch(Grid::blocks(1, 1), &mut data)?;
/// assert_eq!(data.to_vec()?, [7, 7]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Memory: sealed::Memory + 'static {}

/// The [`Memory`] of arrays, which every thread of the grid sees.
#[derive(Debug)]
pub enum Global {}

/// The fast [`Memory`] that the threads of one block share. It starts out unwritten.
#[derive(Debug)]
pub enum Shared {}

impl Memory for Global {}
impl Memory for Shared {}

mod sealed {
    pub trait Memory {
        const SHARED: bool;
    }
    impl Memory for super::Global {
        const SHARED: bool = false;
    }
    impl Memory for super::Shared {
        const SHARED: bool = true;
    }
}

/// A place that any thread can read and write. Kernels get cells as parameters; nothing else makes
/// one.
///
/// A race gives a stale or torn value, and never undefined behaviour. To see another thread's write,
/// put a sync between the two.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn reverse(thread: Thread, data: &[Cell<f32>], tile: &[SharedCell<f32>; 256]) {
///     let i = thread.in_block();
///     tile[i].set(data[i].get());
///     thread.block().sync();
///     data[i].set(tile[255 - i].get());
/// }
///
/// let mut data = Device::cpu().arange(0.0, 256.0, 1.0)?;
/// reverse.launch(Grid::blocks(1, 256), &mut data)?;
/// assert_eq!(data.to_vec()?[..3], [255.0, 254.0, 253.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[repr(transparent)]
pub struct Cell<T, M = Global>(UnsafeCell<T>, PhantomData<M>);

/// A [`Cell`] in shared memory. As a kernel parameter, `&[SharedCell<T>; N]` is allocated for the
/// kernel, and `&[SharedCell<T>]` takes its length as the argument of the launch.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn rotate(thread: Thread, data: &[Cell<u32>], tile: &[SharedCell<u32>]) {
///     let i = thread.in_block();
///     tile[i].set(data[i].get());
///     thread.block().sync();
///     data[i].set(tile[(i + 1) % tile.len()].get());
/// }
///
/// let mut data = Device::cpu().array(&[1, 2, 3], [3])?;
/// rotate.launch(Grid::blocks(1, 3), (&mut data, 3))?;
/// assert_eq!(data.to_vec()?, [2, 3, 1]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub type SharedCell<T> = Cell<T, Shared>;

impl<T: Element, M: Memory> Cell<T, M> {
    /// Reads the value.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> T {
        let base = self.0.get().cast::<u8>();
        arch::observe::<M, T>(base.cast(), arch::Access::Read);
        with_word!(const { align_of::<T>() }, W => map_pieces(T::zeroed(), |offset, _: W| {
            // SAFETY: the piece is aligned and inside this cell, which is in memory `M`.
            unsafe { arch::read::<W, M>(base.add(offset).cast()) }
        }))
    }

    /// Writes the value.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        let base = self.0.get().cast::<u8>();
        arch::observe::<M, T>(base.cast(), arch::Access::Write);
        with_word!(const { align_of::<T>() }, W => map_pieces(value, |offset, piece: W| {
            // Not every pattern is a `bool` or an enum, so the bits that were checked must be written.
            if TypeId::of::<T>() != TypeId::of::<T::Bits>() {
                arch::read_once(piece);
            }
            // SAFETY: the piece is aligned and inside this cell, which is in memory `M`.
            unsafe { arch::write::<W, M>(base.add(offset).cast(), piece) };
            piece
        }));
    }
}

/// Without the value, because a read could race.
impl<T, M> fmt::Debug for Cell<T, M> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Cell").finish_non_exhaustive()
    }
}
