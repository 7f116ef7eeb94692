//! Arrays on a device, and views of them.

mod copy;
mod create;
mod display;
mod layout;
mod operators;
mod view;

pub(crate) use layout::{Layout, Shape, broadcast_shapes, element_count};

use crate::device::Buffer;
use crate::{Device, Element, Result};
use std::marker::PhantomData;
use std::sync::Arc;
use storage::{Borrowed, BorrowedMut, Owned, Storage, Writable};

/// Whether an [`ArrayBase`] owns its memory or borrows it. Use these for code that takes any.
pub mod storage {
    use std::marker::PhantomData;

    /// [`Owned`], [`Borrowed`] or [`BorrowedMut`].
    pub trait Storage: Sealed {}
    /// [`Owned`] or [`BorrowedMut`].
    pub trait Writable: Storage {}

    /// Of an [`Array`](crate::Array).
    #[derive(Debug)]
    pub enum Owned {}
    /// Of a [`View`](crate::View).
    #[derive(Debug)]
    pub struct Borrowed<'a>(PhantomData<&'a ()>);
    /// Of a [`ViewMut`](crate::ViewMut).
    #[derive(Debug)]
    pub struct BorrowedMut<'a>(PhantomData<&'a mut ()>);

    use sealed::Sealed;
    mod sealed {
        pub trait Sealed {}
    }

    impl Sealed for Owned {}
    impl Sealed for Borrowed<'_> {}
    impl Sealed for BorrowedMut<'_> {}
    impl<S: Sealed> Storage for S {}
    impl Writable for Owned {}
    impl Writable for BorrowedMut<'_> {}
}

/// An array of any rank on a device: an [`Array`], a [`View`] or a [`ViewMut`].
///
/// Views cost no copy, and borrow as references do, so an output can never alias an input.
///
/// ```
/// use warpwise::prelude::*;
///
/// let mut x = Device::auto()?.arange(0, 6, 1)?.into_shape([2, 3])?;
/// assert_eq!(x.t().slice(s![..;-1, 0])?.to_vec()?, [2, 1, 0]);
/// x.view_mut().slice(s![.., 1])?.fill(-1)?;
/// assert_eq!(x.to_string(), "[[0, -1, 2],\n [3, -1, 5]], shape=[2, 3]");
/// # Ok::<(), warpwise::Error>(())
/// ```
pub struct ArrayBase<T, S> {
    pub(crate) buffer: Arc<Buffer>,
    pub(crate) layout: Layout,
    kind: PhantomData<(T, S)>,
}

/// An array that owns its memory. It is always row-major.
pub type Array<T> = ArrayBase<T, Owned>;
/// A view for reading.
pub type View<'a, T> = ArrayBase<T, Borrowed<'a>>;
/// A view for writing. No two of its elements share memory.
pub type ViewMut<'a, T> = ArrayBase<T, BorrowedMut<'a>>;

impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// `layout` stays inside `buffer`, and the caller has the access that `S` gives.
    pub(crate) fn new(buffer: Arc<Buffer>, layout: Layout) -> Self {
        Self { buffer, layout, kind: PhantomData }
    }

    /// The address of the first element.
    pub(crate) fn address(&self) -> usize {
        self.buffer.address + self.layout.offset * size_of::<T>()
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        &self.buffer.device
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The step in memory along each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.layout.shape.len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements are adjacent in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous()
    }

    /// A view of the whole.
    #[must_use]
    pub fn view(&self) -> View<'_, T> {
        View::new(self.buffer.clone(), self.layout.clone())
    }
}

impl<T: Element, S: Writable> ArrayBase<T, S> {
    /// A view of the whole, for writing.
    #[must_use]
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut::new(self.buffer.clone(), self.layout.clone())
    }

    /// Accepts whatever a failed launch left in this array's memory, so that it can be used again.
    /// It first returns any failure that has not been reported, and then clears nothing.
    pub fn clear_poison(&mut self) -> Result<()> {
        self.buffer.clear_poison()
    }
}

impl<T: Element> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        Self::new(self.buffer.clone(), self.layout.clone())
    }
}
