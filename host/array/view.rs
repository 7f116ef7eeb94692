//! Views: the same memory under another layout.

use super::base::{Array, View, ViewMut};
use crate::geometry::Layout;
use crate::{Element, Result};
use ndarray::SliceInfoElem;

/// The methods of all three kinds, which differ in how they take `self` and what they give.
macro_rules! views {
    ($kind:ty, $this:ident: $receiver:ty => $view:ty) => {
        /// Views. The examples are under [`View`] and [`ViewMut`].
        #[allow(
            single_use_lifetimes,
            clippy::extra_unused_lifetimes,
            clippy::needless_arbitrary_self_type
        )]
        impl<'a, T: Element> $kind {
            fn with_layout($this: $receiver, layout: Layout) -> $view {
                <$view>::new($this.buffer.clone(), layout)
            }

            /// The transpose: the axes in reverse order.
            #[must_use]
            pub fn t($this: $receiver) -> $view {
                let layout = $this.layout.clone().reversed();
                $this.with_layout(layout)
            }

            /// The axes in another order: axis `i` of the result is axis `axes[i]` of this.
            pub fn permute($this: $receiver, axes: impl AsRef<[usize]>) -> Result<$view> {
                $this.layout.permuted(axes.as_ref()).map(|layout| $this.with_layout(layout))
            }

            /// A part, given as to `ndarray`: `s![1..5;2, ..;-1, NewAxis, -1]`. A negative step
            /// walks the range from its end. Later axes stay whole.
            pub fn slice($this: $receiver, items: impl AsRef<[SliceInfoElem]>) -> Result<$view> {
                $this.layout.sliced(items.as_ref()).map(|layout| $this.with_layout(layout))
            }

            /// The same elements in row-major order, under another shape. It never copies, and
            /// fails where it would have to.
            pub fn reshape($this: $receiver, shape: impl AsRef<[usize]>) -> Result<$view> {
                $this.layout.reshaped::<T>(shape.as_ref()).map(|layout| $this.with_layout(layout))
            }

            /// With a new axis of length 1 at this index.
            pub fn insert_axis($this: $receiver, axis: usize) -> Result<$view> {
                $this.layout.clone().with_axis(axis).map(|layout| $this.with_layout(layout))
            }
        }
    };
}

views!(Array<T>, self: &Self => View<'_, T>);
views!(View<'a, T>, self: &Self => View<'a, T>);
views!(ViewMut<'a, T>, self: Self => ViewMut<'a, T>);

impl<T: Element> Array<T> {
    /// Stretched to `shape`.
    pub fn broadcast(&self, shape: impl AsRef<[usize]>) -> Result<View<'_, T>> {
        self.view().broadcast(shape)
    }

    /// As [`View::windows`].
    pub fn windows(&self, size: impl AsRef<[usize]>) -> Result<View<'_, T>> {
        self.view().windows(size)
    }

    /// The same array under another shape of the same size.
    pub fn into_shape(self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let layout = self.layout.reshaped::<T>(shape.as_ref())?;
        Ok(Self::new(self.buffer, layout))
    }
}

impl<T: Element> View<'_, T> {
    /// Stretched to `shape`.
    pub fn broadcast(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        self.layout.stretched::<T>(shape.as_ref()).map(|layout| self.with_layout(layout))
    }

    /// Every window of `size` over the last axes, for a [`Window`](warpwise_gpu::Window) parameter.
    ///
    /// It is a view with more axes, as from NumPy's `sliding_window_view`: shape `[10, 20]` with
    /// size `[3, 5]` gives `[8, 16, 3, 5]`. Slice it to skip windows. An axis that is shorter than
    /// the window has none.
    ///
    /// ```
    /// use warpwise::prelude::*;
    ///
    /// let x = Device::auto()?.arange(0, 5, 1)?;
    /// assert_eq!(x.windows([3])?.sum(1)?.to_vec()?, [3_i64, 6, 9]);
    /// assert_eq!(x.windows([3])?.slice(s![..;2])?.to_vec()?, [0, 1, 2, 2, 3, 4]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn windows(&self, size: impl AsRef<[usize]>) -> Result<Self> {
        self.layout.windows::<T>(size.as_ref()).map(|layout| self.with_layout(layout))
    }
}
