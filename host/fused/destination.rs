//! The axes that a reduction takes away, and the array that gets its results.

use crate::geometry::{Operand, Shape};
use crate::launch::Binder;
use crate::storage::Writable;
use crate::{Array, ArrayBase, Element, Error, Result, ViewMut};

/// `None` for every axis, one axis, or a list of them.
#[diagnostic::on_unimplemented(message = "`{Self}` is not `None`, an axis, or a list of axes")]
pub trait Axes {
    /// `None` for every axis.
    fn list(&self) -> Option<&[usize]>;
}

macro_rules! axes {
    ($([$($generics:tt)*] $t:ty: |$this:ident| $list:expr;)*) => {$(
        impl<$($generics)*> Axes for $t {
            fn list(&self) -> Option<&[usize]> {
                let $this = self;
                $list
            }
        }
    )*};
}

axes! {
    [] Option<usize>: |axis| axis.as_ref().map(std::slice::from_ref);
    [] usize: |axis| Some(std::slice::from_ref(axis));
    [const N: usize] [usize; N]: |axes| Some(axes);
    [] &[usize]: |axes| Some(axes);
}

/// The axes to reduce, and where the results go. The results have the other axes, in their order.
///
/// | Pass | The results go to |
/// |---|---|
/// | `None` for all the axes, `1`, or `[0, 2]` | A new array, which the call returns |
/// | `(axes, &mut array)`, or the same with a mutable view | That array |
///
/// ```
/// use warpwise::gpu::{prelude::*, reduce::Max};
/// use warpwise::prelude::*;
///
/// #[broadcast(reduce = Max)]
/// pub fn negative(x: i32) -> i32 {
///     -x
/// }
///
/// let device = Device::cpu();
/// let x = device.arange(1, 9, 1)?.into_shape([2, 2, 2])?;
/// let mut two = negative.reduce(Max, [0, 2], &x)?;
/// assert_eq!(two.to_vec()?, [-1, -3]);
/// negative.reduce(Max, ([1, 2], &mut two), &x)?;
/// assert_eq!(two.to_vec()?, [-1, -5]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not say where results of `{T}` go",
    note = "pass `None`, an axis or an array of axes, alone or as `(axes, &mut array)`"
)]
pub trait Destination<T> {
    /// The new array, or `()`.
    type Result;

    #[doc(hidden)]
    fn bind(self, binder: &mut Binder, shape: &[usize]) -> Result<(Target, Self::Result)>;
}

/// A reduction's results, over the whole shape: a reduced axis has length 1.
pub struct Target {
    pub(super) operand: Operand,
    pub(super) is_reduced: Vec<bool>,
}

/// Whether each axis of `shape` is reduced, and the shape of the results.
fn reduced(axes: Option<&[usize]>, shape: &[usize]) -> Result<(Vec<bool>, Shape)> {
    let mut is_reduced = vec![axes.is_none(); shape.len()];
    for &axis in axes.unwrap_or_default() {
        match is_reduced.get_mut(axis) {
            None => return Err(Error::Shape(format!("shape {shape:?} has no axis {axis}"))),
            Some(true) => return Err(Error::Shape(format!("axis {axis} is listed twice"))),
            Some(flag) => *flag = true,
        }
    }
    let kept = shape.iter().zip(&is_reduced).filter(|(_, is_reduced)| !**is_reduced);
    let kept = kept.map(|(len, _)| *len).collect();
    Ok((is_reduced, kept))
}

impl<T: Element, A: Axes, S: Writable> Destination<T> for (A, &mut ArrayBase<T, S>) {
    type Result = ();

    fn bind(self, binder: &mut Binder, shape: &[usize]) -> Result<(Target, ())> {
        let ((is_reduced, kept), given) = (reduced(self.0.list(), shape)?, self.1.shape());
        if *kept != *given {
            return Err(Error::Shape(format!(
                "reducing shape {shape:?} gives shape {kept:?}, but the array for it has shape {given:?}"
            )));
        }
        let mut operand = binder.written(self.1)?;
        for axis in (0..shape.len()).filter(|axis| is_reduced[*axis]) {
            operand.layout = operand.layout.with_axis(axis)?;
        }
        Ok((Target { operand, is_reduced }, ()))
    }
}

impl<T: Element, A: Axes> Destination<T> for (A, ViewMut<'_, T>) {
    type Result = ();

    fn bind(mut self, binder: &mut Binder, shape: &[usize]) -> Result<(Target, ())> {
        (self.0, &mut self.1).bind(binder, shape)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, A: Axes> Destination<T> for A {
    type Result = Array<T>;

    fn bind(self, binder: &mut Binder, shape: &[usize]) -> Result<(Target, Array<T>)> {
        let (_, kept) = reduced(self.list(), shape)?;
        let mut array = binder.device("use `reduce_on`")?.unfilled(&kept)?;
        let (target, ()) = (self, &mut array).bind(binder, shape)?;
        Ok((target, array))
    }
}
