//! Views with another type of element.

use super::base::{Array, ArrayBase, View, ViewMut};
use super::storage::Storage;
use crate::geometry::Layout;
use crate::{Element, Error, Result};
use bytemuck::Pod;
use std::any::type_name;

/// Each result has the access that `New` gives, which the caller must have. It must also know that the
/// bits suit both types.
impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// The same memory with one more axis, over the pieces of each element. `U` divides `T`.
    pub(crate) fn pieces<U: Element, New: Storage>(&self) -> ArrayBase<U, New> {
        let count = size_of::<T>() / size_of::<U>();
        let mut layout = self.layout.clone();
        layout.strides.iter_mut().for_each(|stride| *stride *= count as isize);
        layout.offset *= count;
        layout.push(count, 1);
        ArrayBase::new(self.buffer.clone(), layout)
    }

    /// The same elements as a type of their size.
    pub(crate) fn retyped<U: Element, New: Storage>(&self) -> ArrayBase<U, New> {
        assert!(size_of::<T>() == size_of::<U>());
        ArrayBase::new(self.buffer.clone(), self.layout.clone())
    }

    fn check_pieces<U>(&self) -> Result<()> {
        let fits =
            size_of::<T>().is_multiple_of(size_of::<U>()) && align_of::<U>() <= align_of::<T>();
        fits.then_some(()).ok_or_else(|| {
            let (whole, piece) = (type_name::<T>(), type_name::<U>());
            Error::Invalid(format!(
                "`{whole}` is not a whole number of aligned `{piece}`: take its `components` as a \
                 smaller type, and slice those"
            ))
        })
    }

    fn field_of<U: Element, New: Storage>(
        &self,
        field: impl FnOnce(&T) -> &U,
    ) -> Result<ArrayBase<U, New>> {
        self.check_pieces::<U>()?;
        let whole = T::zeroed();
        let offset =
            std::ptr::from_ref(field(&whole)).addr().wrapping_sub((&raw const whole).addr());
        if offset >= size_of::<T>() || !offset.is_multiple_of(size_of::<U>()) {
            let (whole, field) = (type_name::<T>(), type_name::<U>());
            return Err(Error::Invalid(format!(
                "the field must lie inside `{whole}`, at a multiple of the size of `{field}`"
            )));
        }
        let mut view = self.pieces::<U, New>();
        view.layout.shape.pop();
        view.layout.strides.pop();
        view.layout.offset += offset / size_of::<U>();
        Ok(view)
    }

    /// The reverse of [`pieces`](Self::pieces).
    pub(crate) fn joined<U: Element, New: Storage>(&self) -> Result<ArrayBase<U, New>> {
        let Layout { mut shape, mut strides, offset } = self.layout.clone();
        let (len, stride) = (shape.pop().unwrap_or(0), strides.pop());
        let (piece, whole, bytes) = (type_name::<T>(), type_name::<U>(), size_of::<U>());
        let refuse = |why: &str| {
            let shape = self.shape();
            Err(Error::Shape(format!(
                "shape {shape:?} of `{piece}` cannot be viewed as `{whole}`: {why}"
            )))
        };
        if len == 0 || len * size_of::<T>() != bytes {
            return refuse(&format!("its last axis must span {bytes} bytes"));
        }
        let mut moving = shape.iter().zip(&strides).filter(|(len, _)| **len > 1);
        let is_packed = (len == 1 || stride == Some(1))
            && offset.is_multiple_of(len)
            && moving.all(|(_, stride)| stride % len as isize == 0);
        if !(is_packed || self.is_empty()) || !self.buffer.address.is_multiple_of(align_of::<U>()) {
            return refuse(&format!(
                "each row must be contiguous, aligned, and start at a multiple of {bytes} bytes, so \
                 copy it with `to_array`"
            ));
        }
        strides.iter_mut().for_each(|stride| *stride /= len as isize);
        Ok(ArrayBase::new(
            self.buffer.clone(),
            Layout { strides, offset: offset / len, ..Layout::new::<U>(&shape)? },
        ))
    }
}

/// The methods of all three kinds, which differ in how they take `self` and what they give.
macro_rules! views {
    ($(#[$doc:meta])* $kind:ty, $this:ident: $receiver:ty => $view:ty) => {
        $(#[$doc])*
        #[allow(single_use_lifetimes, clippy::extra_unused_lifetimes, clippy::needless_arbitrary_self_type)]
        impl<'a, T: Element + Pod> $kind {
            /// With one more axis, over the pieces of type `U` that each element is made of.
            pub fn components<U: Element + Pod>($this: $receiver) -> Result<$view> {
                const { assert!(size_of::<U>() != 0, "an array's elements cannot be of size zero") };
                $this.check_pieces::<U>().map(|()| $this.pieces())
            }

            /// The reverse of [`components`](Self::components): each row of the last axis as one `U`.
            pub fn structs<U: Element + Pod>($this: $receiver) -> Result<$view> {
                $this.joined()
            }

            /// One field of each element. Its size must divide the element's, and its offset.
            pub fn field<U: Element + Pod>($this: $receiver, field: impl FnOnce(&T) -> &U) -> Result<$view> {
                $this.field_of(field)
            }
        }
    };
}

views! {
    /// Views with another type of element. None of them copies.
    ///
    /// ```
    /// use warpwise::{Complex, prelude::*};
    ///
    /// let mut z = Device::auto()?.array(&[Complex::new(1.0, 2.0), Complex::new(3.0, 4.0)], [2])?;
    /// let table = z.components::<f64>()?;
    /// assert_eq!(table.sum(1)?.to_vec()?, [3.0, 7.0]);
    /// assert_eq!(table.structs::<[f64; 2]>()?.to_vec()?, [[1.0, 2.0], [3.0, 4.0]]);
    /// z.view_mut().field(|z| &z.im)?.fill(0.0)?;
    /// assert_eq!(z.sum(None)?.item()?, Complex::new(4.0, 0.0));
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    Array<T>, self: &Self => View<'_, U>
}
views!(View<'a, T>, self: &Self => View<'a, U>);
views!(ViewMut<'a, T>, self: Self => ViewMut<'a, U>);
