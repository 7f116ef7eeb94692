//! The array type: a buffer, and a layout over it.

use super::storage::{Borrowed, BorrowedMut, Owned, Storage, Writable};
use crate::device::Buffer;
use crate::geometry::Layout;
use crate::{Device, Element, Result};
use std::marker::PhantomData;
use std::sync::Arc;

/// An array of any rank on a device: an [`Array`], a [`View`] or a [`ViewMut`].
///
/// Views cost no copy, and borrow as references do, so an output can never alias an input.
///
/// `+ - * / %` and negation take a reference, with an array or a plain value on either side, and give
/// a [`Result`]. They are shorthand for [`ops`](crate::ops).
///
/// ```
/// use warpwise::prelude::*;
///
/// let device = Device::auto()?;
/// let x = device.arange(0, 6, 1)?.into_shape([2, 3])?;
/// assert_eq!((x.shape(), x.strides()), (&[2, 3][..], &[3, 1][..]));
/// assert_eq!((x.rank(), x.len(), x.is_empty(), x.device()), (2, 6, false, &device));
/// assert!(x.is_contiguous() && !x.t().is_contiguous());
/// assert_eq!(x.to_string(), "[[0, 1, 2],\n [3, 4, 5]], shape=[2, 3]");
///
/// let doubled = (&x + &x)?;
/// assert_eq!((&doubled % 4)?.to_vec()?, [0, 2, 0, 2, 0, 2]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub struct ArrayBase<T, S> {
    pub(crate) buffer: Arc<Buffer>,
    pub(crate) layout: Layout,
    kind: PhantomData<(T, S)>,
}

/// An array that owns its memory. It is always row-major. A copy can fail, so
/// [`to_array`](ArrayBase::to_array) takes the place of `clone`.
///
/// ```
/// let row = warpwise::Device::auto()?.arange(0, 2, 1)?;
/// assert_eq!(row.broadcast([2, 2])?.to_vec()?, [0, 1, 0, 1]);
/// assert_eq!(row.into_shape([2, 1])?.shape(), [2, 1]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub type Array<T> = ArrayBase<T, Owned>;
/// A view for reading.
///
/// ```
/// use warpwise::prelude::*;
///
/// let x = Device::auto()?.arange(0, 6, 1)?;
/// let table: View<i32> = x.view().reshape([2, 3])?;
/// assert_eq!(table.t().slice(s![..;-1, 0])?.to_vec()?, [2, 1, 0]);
/// assert_eq!(table.insert_axis(0)?.permute([2, 0, 1])?.shape(), [3, 1, 2]);
/// assert_eq!(table.broadcast([4, 2, 3])?.strides(), [0, 3, 1]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub type View<'a, T> = ArrayBase<T, Borrowed<'a>>;
/// A view for writing. No two of its elements share memory.
///
/// Its views consume it. To keep it, start them from [`view_mut`](ArrayBase::view_mut).
///
/// ```
/// use warpwise::prelude::*;
///
/// let device = Device::auto()?;
/// let mut x = device.zeros([2, 3])?;
/// let mut columns: ViewMut<i32> = x.view_mut().t();
/// columns.view_mut().slice(s![0])?.fill(-1)?;
/// columns.slice(s![1..])?.assign(&device.array(&[5, 7], [2])?)?;
/// assert_eq!(x.to_vec()?, [-1, 5, 5, -1, 7, 7]);
/// # Ok::<(), warpwise::Error>(())
/// ```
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

    /// The bytes of the buffer that a contiguous array covers.
    pub(crate) fn part(&self) -> std::ops::Range<usize> {
        let start = self.layout.offset * size_of::<T>();
        start..start + self.len() * size_of::<T>()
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
    ///
    /// ```
    /// use warpwise::{Error, ops, prelude::*};
    ///
    /// let device = Device::auto()?;
    /// let mut x = device.array(&[6, 8], [2])?;
    /// let failed = ops::div.update(&mut x, (0,)).and_then(|()| device.synchronize());
    /// assert!(matches!(failed, Err(Error::Kernel(_))));
    /// assert!(matches!(x.to_vec(), Err(Error::Poisoned(_))));
    /// x.clear_poison()?;
    /// assert_eq!(x.to_vec()?.len(), 2);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn clear_poison(&mut self) -> Result<()> {
        self.buffer.clear_poison()
    }
}

impl<T: Element> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        Self::new(self.buffer.clone(), self.layout.clone())
    }
}
