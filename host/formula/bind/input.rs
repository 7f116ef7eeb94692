//! An input whose element type is known only at run time.

use super::convert::{convert, integer, needs_double};
use super::untyped::Untyped;
use crate::storage::Storage;
use crate::{ArrayBase, Result, Scalar, View};
use std::marker::PhantomData;
use warpwise_gpu::__private::Class;
use warpwise_gpu::kernels::formula::fits_double;

/// An array of any element type, or a number: for a formula whose inputs differ in type.
///
/// ```
/// use warpwise::formula::{Input, Output};
/// use warpwise::{Device, Formula};
///
/// let pixels = Device::auto()?.array(&[0_u8, 51], [2])?;
/// let inputs = [("pixel", Input::from(&pixels)), ("top", Input::from(102))];
/// let Output::F32(level) = Formula::parse("pixel / top")?.eval(inputs)? else { panic!() };
/// assert_eq!(level.to_vec()?, [0.0, 0.5]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Clone)]
pub struct Input<'a>(pub(super) InputValue, pub(super) Origin, PhantomData<&'a ()>);

/// What an input's values were, before they became floats.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Float,
    /// Truth values, or integers of up to 32 bits.
    Integer,
    WideInteger,
}

impl Origin {
    fn of<T: Scalar>() -> Self {
        match (T::CLASS.is_float(), size_of::<T>()) {
            (true, _) => Self::Float,
            (false, 8) => Self::WideInteger,
            (false, _) => Self::Integer,
        }
    }
}

#[derive(Clone)]
pub(super) enum InputValue {
    Number(f64),
    /// An integer that `f64` cannot hold.
    Inexact(i128),
    Array(InputArray),
}

/// An array, with what a formula needs to know of its element type.
#[derive(Clone)]
pub(super) struct InputArray {
    pub untyped: Untyped,
    /// Whether `f32` cannot hold every value of the type.
    pub needs_double: bool,
    class: Class,
    convert: fn(&Untyped, &str, bool) -> Result<Untyped>,
}

impl InputArray {
    fn of<T: Scalar>(array: &ArrayBase<T, impl Storage>) -> Self {
        Self {
            untyped: Untyped::of(array),
            needs_double: needs_double::<T>(),
            class: T::CLASS,
            convert: convert::<T>,
        }
    }

    pub fn shape(&self) -> &[usize] {
        &self.untyped.elements.layout.shape
    }

    /// Whether the elements are `f64` if `double`, and `f32` if not.
    pub fn has_precision(&self, double: bool) -> bool {
        self.class == if double { Class::F64 } else { Class::F32 }
    }

    /// See [`convert`].
    pub fn converted(&self, name: &str, double: bool) -> Result<Untyped> {
        (self.convert)(&self.untyped, name, double)
    }
}

impl<'a, T: Scalar, S: Storage> From<&'a ArrayBase<T, S>> for Input<'a> {
    fn from(array: &'a ArrayBase<T, S>) -> Self {
        Self(InputValue::Array(InputArray::of(array)), Origin::of::<T>(), PhantomData)
    }
}

impl<'a, T: Scalar> From<View<'a, T>> for Input<'a> {
    fn from(view: View<'a, T>) -> Self {
        Self(InputValue::Array(InputArray::of(&view)), Origin::of::<T>(), PhantomData)
    }
}

impl<T: Scalar> From<T> for Input<'_> {
    fn from(number: T) -> Self {
        let bits = number.cast::<u64>();
        let signed = T::CLASS == Class::Signed;
        let value = match T::CLASS.is_float() || fits_double(bits, signed) {
            true => InputValue::Number(number.cast()),
            false => InputValue::Inexact(integer(bits, signed)),
        };
        Self(value, Origin::of::<T>(), PhantomData)
    }
}

impl std::fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.0 {
            InputValue::Number(number) => write!(f, "Input({number})"),
            InputValue::Inexact(number) => write!(f, "Input({number})"),
            InputValue::Array(array) => write!(f, "Input(shape={:?})", array.shape()),
        }
    }
}
