//! An array of fixed rank, as a kernel sees it.

use super::window::{Window, Windows};
use super::{Borrowed, check_index};
use crate::arch;
use crate::launch::Item;
use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, Index};

/// A whole array or view of rank `N`, with any strides. Index it as `u[[z, y, x]]`, which checks
/// each axis. An axis must have fewer than 2³² elements.
///
/// | Parameter | The host passes |
/// |---|---|
/// | `&Tensor<T, N>` | `&array` or a view |
/// | `&Tensor<Cell<T>, N>`, `&Tensor<Atomic<T>, N>` | `&mut array` or a mutable view |
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[broadcast]
/// pub fn add_right(Position([y, x]): Position<2>, u: &Tensor<i32, 2>) -> i32 {
///     u[[y, x]] + u.get([y, x + 1]).unwrap_or(&0)
/// }
///
/// let u = Device::cpu().array(&[1, 2, 30, 40], [2, 2])?;
/// assert_eq!(add_right.map_in([2, 2], &u)?.to_vec()?, [3, 2, 70, 40]);
/// assert_eq!(add_right.map_in([2, 2], u.t())?.to_vec()?, [31, 30, 42, 40]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[repr(transparent)]
pub struct Tensor<X, const N: usize>(Strided<X, N>, PhantomData<*const X>);

impl<X, const N: usize> Tensor<X, N> {
    /// The length of each axis.
    #[inline(always)]
    #[must_use]
    pub fn shape(&self) -> [usize; N] {
        core::array::from_fn(|axis| self.len(axis))
    }

    /// The element at `index`, or `None` if that is out of bounds on any axis.
    #[inline(always)]
    #[must_use]
    pub fn get(&self, index: [usize; N]) -> Option<&X> {
        let is_inside = (0..N).fold(true, |all, axis| all & (index[axis] < self.len(axis)));
        // SAFETY: the index is in bounds.
        is_inside.then(|| unsafe { self.element(index) })
    }

    #[inline(always)]
    fn len(&self, axis: usize) -> usize {
        self.0.shape[axis] as usize
    }

    /// # Safety
    /// `index` is in bounds.
    #[inline(always)]
    unsafe fn element(&self, index: [usize; N]) -> &X {
        // SAFETY: the host keeps the memory alive, and lends writable memory only as cells.
        unsafe { &*core::ptr::with_exposed_provenance(self.address(index)) }
    }

    /// Only the low 32 bits of each index count.
    #[inline(always)]
    fn address(&self, index: [usize; N]) -> usize {
        let mut address = self.0.address;
        #[allow(clippy::needless_range_loop)]
        for axis in 0..N {
            let offset = arch::widen(index[axis] as u32) * self.0.strides[axis];
            address = address.wrapping_add_signed(offset);
        }
        address
    }

    #[inline(always)]
    fn window<const A: usize, const B: usize, const C: usize>(
        &self,
        centre: [usize; N],
    ) -> Option<Lent<'_, Window<X, A, B, C>>> {
        let size = const {
            let size = Windows::<X, A, B, C>::SIZE;
            assert!(size.len() == N, "each axis of a `Window` must have at least one element");
            size
        };
        let (mut first, mut strides, mut is_inside) = (centre, [0; 3], true);
        for axis in 0..N {
            first[axis] = centre[axis].wrapping_sub(size[axis] / 2);
            is_inside &= first[axis] < self.len(axis).saturating_sub(size[axis] - 1);
            strides[axis] = self.0.strides[axis];
        }
        // SAFETY: the window is inside the tensor, which stays borrowed.
        is_inside.then(|| Lent(unsafe { Window::new(self.address(first), strides) }, PhantomData))
    }
}

/// A value that borrows a tensor, but has no lifetime of its own to say so.
struct Lent<'a, T>(T, PhantomData<&'a ()>);

impl<T> Deref for Lent<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<X> Tensor<X, 1> {
    /// The window whose element `A / 2` is at `centre`, or `None` if it would cross an end.
    #[inline(always)]
    #[must_use]
    pub fn window_around<const A: usize>(
        &self,
        centre: [usize; 1],
    ) -> Option<impl Deref<Target = Window<X, A>>> {
        self.window(centre)
    }
}

impl<X> Tensor<X, 2> {
    /// The window whose element `[A / 2, B / 2]` is at `centre`, or `None` if it would cross an edge.
    /// That is the only check, so a stencil can do its inside and its boundary in one pass.
    ///
    /// ```
    /// use warpwise::prelude::*;
    /// use warpwise_gpu::prelude::*;
    ///
    /// #[broadcast]
    /// pub fn relax(Position(at): Position<2>, u: &Tensor<i32, 2>) -> i32 {
    ///     let Some(near) = u.window_around::<3, 3>(at) else { return u[at] };
    ///     (near[[0, 1]] + near[[2, 1]] + near[[1, 0]] + near[[1, 2]]) / 4
    /// }
    ///
    /// let u = Device::cpu().array(&[0, 1, 0, 3, 99, 5, 0, 7, 0], [3, 3])?;
    /// assert_eq!(relax.map_in([3, 3], &u)?.to_vec()?, [0, 1, 0, 3, 4, 5, 0, 7, 0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    #[inline(always)]
    #[must_use]
    pub fn window_around<const A: usize, const B: usize>(
        &self,
        centre: [usize; 2],
    ) -> Option<impl Deref<Target = Window<X, A, B>>> {
        self.window(centre)
    }
}

impl<X> Tensor<X, 3> {
    /// The window whose element `[A / 2, B / 2, C / 2]` is at `centre`, or `None` if it would cross a
    /// face.
    #[inline(always)]
    #[must_use]
    pub fn window_around<const A: usize, const B: usize, const C: usize>(
        &self,
        centre: [usize; 3],
    ) -> Option<impl Deref<Target = Window<X, A, B, C>>> {
        self.window(centre)
    }
}

impl<X, const N: usize> Index<[usize; N]> for Tensor<X, N> {
    type Output = X;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &X {
        #[allow(clippy::needless_range_loop)]
        for axis in 0..N {
            check_index(axis, index[axis], self.len(axis));
        }
        // SAFETY: the index is in bounds.
        unsafe { self.element(index) }
    }
}

impl<X, const N: usize> fmt::Debug for Tensor<X, N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Tensor").field("shape", &self.0.shape).finish_non_exhaustive()
    }
}

impl<X: Item, const N: usize> Borrowed for Tensor<X, N> {
    type Argument = Strided<X, N>;
}

/// The argument for a `&Tensor<X, N>`.
#[allow(missing_docs)]
#[repr(C)]
pub struct Strided<X, const N: usize> {
    pub address: usize,
    /// In bytes.
    pub strides: [isize; N],
    /// With 32 bits, an index takes half the registers and half the multiplications.
    pub shape: [u32; N],
    pub item: PhantomData<fn() -> X>,
}

impl<X, const N: usize> Clone for Strided<X, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<X, const N: usize> Copy for Strided<X, N> {}

impl<X, const N: usize> Strided<X, N> {
    /// # Safety
    /// The host bound this argument for the running launch.
    #[inline(always)]
    pub unsafe fn get(&self) -> &Tensor<X, N> {
        // SAFETY: a `Tensor` is a transparent wrapper of this.
        unsafe { &*(&raw const *self).cast() }
    }
}
