//! Whether an [`ArrayBase`](crate::ArrayBase) owns its memory or borrows it.
//! Use these for code that takes any.
//!
//! ```
//! use warpwise::storage::{Storage, Writable};
//! use warpwise::{ArrayBase, Device, Result, s};
//!
//! fn fill_with_largest(
//!     to: &mut ArrayBase<i32, impl Writable>,
//!     from: &ArrayBase<i32, impl Storage>,
//! ) -> Result<()> {
//!     to.assign(&from.max(None)?)
//! }
//!
//! let device = Device::auto()?;
//! let (mut x, y) = (device.zeros([3])?, device.array(&[4, 9, 2], [3])?);
//! fill_with_largest(&mut x, &y.slice(s![..1])?)?;
//! fill_with_largest(&mut x.view_mut().slice(s![1..])?, &y)?;
//! assert_eq!(x.to_vec()?, [4, 9, 9]);
//! # Ok::<(), warpwise::Error>(())
//! ```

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
