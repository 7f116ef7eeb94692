//! A small part of an array, of a size known at compile time, for each element of a broadcast.

use super::{Borrowed, check_index};
use crate::Element;
use crate::broadcast::operand::Track;
use core::fmt;
use core::marker::PhantomData;
use core::ops::Index;

/// One window of an array, with one to three axes: `Window<T, 3>`, `Window<T, 5, 5>` or
/// `Window<T, 3, 3, 3>`. A `#[broadcast]` function that takes `&Window` runs once for each window.
///
/// The host passes `array.windows(size)?`, or any array whose last axes have the window's size. The
/// axes before those are broadcast. The last axis must be contiguous. A function can also take windows
/// from a [`Tensor`](crate::Tensor), with `window_around`.
///
/// An index is checked against the window's size, which costs nothing if the index is a constant or
/// comes from a loop of fixed length.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[broadcast]
/// pub fn laplacian(u: &Window<i32, 3, 3>) -> i32 {
///     u[[0, 1]] + u[[2, 1]] + u[[1, 0]] + u[[1, 2]] - 4 * u[[1, 1]]
/// }
///
/// let u = Device::cpu().array(&[0, 1, 2, 0, 3, 0, 5, 4, 0, 6, 7, 0], [3, 4])?;
/// assert_eq!(laplacian.map(u.windows([3, 3])?)?.to_vec()?, [15, -7]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub struct Window<T, const A: usize, const B: usize = 0, const C: usize = 0> {
    first: *const T,
    /// In bytes.
    strides: [isize; 3],
}

impl<T, const A: usize, const B: usize, const C: usize> Window<T, A, B, C> {
    /// # Safety
    /// Every element of the window is in one array, which outlives it.
    #[inline(always)]
    pub(super) unsafe fn new(first: usize, strides: [isize; 3]) -> Self {
        Self { first: core::ptr::with_exposed_provenance(first), strides }
    }

    #[inline(always)]
    #[track_caller]
    fn element<const N: usize>(&self, index: [usize; N]) -> &T {
        const {
            assert!(
                N == Windows::<T, A, B, C>::SIZE.len(),
                "give an index for each axis of the `Window`"
            )
        };
        let mut element = self.first;
        for axis in 0..N {
            check_index(axis, index[axis], [A, B, C][axis]);
            element = element.wrapping_byte_offset(index[axis] as isize * self.strides[axis]);
        }
        // SAFETY: the index is inside the window, which is inside its array.
        unsafe { &*element }
    }
}

impl<T, const A: usize> Index<usize> for Window<T, A> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        self.element([index])
    }
}

impl<T, const A: usize, const B: usize> Index<[usize; 2]> for Window<T, A, B> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; 2]) -> &T {
        self.element(index)
    }
}

impl<T, const A: usize, const B: usize, const C: usize> Index<[usize; 3]> for Window<T, A, B, C> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; 3]) -> &T {
        self.element(index)
    }
}

impl<T, const A: usize, const B: usize, const C: usize> fmt::Debug for Window<T, A, B, C> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let size = Windows::<T, A, B, C>::SIZE;
        f.debug_struct("Window").field("size", &size).finish_non_exhaustive()
    }
}

impl<T: Element, const A: usize, const B: usize, const C: usize> Borrowed for Window<T, A, B, C> {
    type Argument = Windows<T, A, B, C>;
}

/// The argument for a `&Window<T, A, B, C>`.
#[allow(missing_docs)]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Windows<T, const A: usize, const B: usize, const C: usize> {
    /// Of each window's first element.
    pub track: Track,
    /// In bytes, for each axis but the last, which is contiguous.
    pub strides: [isize; 2],
    pub element: PhantomData<T>,
}

impl<T, const A: usize, const B: usize, const C: usize> Windows<T, A, B, C> {
    /// The length of each axis of a window.
    pub const SIZE: &'static [usize] = match (A, B, C) {
        (1.., 0, 0) => &[A],
        (1.., 1.., 0) => &[A, B],
        (1.., 1.., 1..) => &[A, B, C],
        _ => panic!("each axis of a `Window` must have at least one element"),
    };

    /// # Safety
    /// `address` is on the track, and the window is dropped before the launch ends.
    #[inline(always)]
    pub(crate) unsafe fn at(&self, address: isize) -> Window<T, A, B, C> {
        let mut strides = [self.strides[0], self.strides[1], 0];
        strides[const { Self::SIZE.len() - 1 }] = size_of::<T>() as isize;
        // SAFETY: the host has checked each window on the track against the array.
        unsafe { Window::new(address as usize, strides) }
    }
}
