//! What goes into a formula, and what comes out.

use super::names::quoted;
use crate::device::Buffer;
use crate::geometry::Layout;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Broadcast, Error, Float, Result, Scalar, View, bf16, f16};
use std::marker::PhantomData;
use std::sync::Arc;
use warpwise_gpu::__private::Class;
use warpwise_gpu::kernels::formula::{fits_double, widen};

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
pub struct Input<'a>(pub(super) Given, PhantomData<&'a ()>);

#[derive(Clone)]
pub(super) enum Given {
    Number(f64),
    /// An integer that `f64` cannot hold.
    Inexact(i128),
    Array(Untyped),
}

/// An array without its element type.
#[derive(Clone)]
pub(super) struct Untyped {
    pub buffer: Arc<Buffer>,
    pub layout: Layout,
    /// Whether `f32` cannot hold every value of the type.
    pub needs_double: bool,
    class: Class,
    convert: fn(&Self, &str, bool) -> Result<Self>,
}

/// The result of a formula over [`Input`]s, whose types decide its own. There will be no other
/// variant.
///
/// ```
/// use warpwise::formula::{Input, Output};
/// use warpwise::{Device, Formula};
///
/// let counts = Device::auto()?.array(&[1_u32, 3], [2])?;
/// let halves = match Formula::parse("n / 2")?.eval([("n", Input::from(&counts))])? {
///     Output::F32(array) => array.cast()?,
///     Output::F64(array) => array,
/// };
/// assert_eq!(halves.to_vec()?, [0.5, 1.5]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[derive(Debug)]
pub enum Output {
    /// Every array input converts to `f32` without loss.
    F32(Array<f32>),
    /// Some array input does not, or there is none.
    F64(Array<f64>),
}

/// What [`Formula::eval`](crate::Formula::eval) takes for an input.
///
/// | Inputs | Result |
/// |---|---|
/// | Arrays or views of `bool`, `i8`, `u8`, `i16`, `u16`, `f16`, `bf16` or `f32` | `Array<f32>` |
/// | Arrays or views of wider integers, or of `f64` | `Array<f64>` |
/// | [`Input`] | [`Output`] |
///
/// ```
/// use warpwise::{Device, Formula, Result, formula::Operand};
///
/// fn square<'a, X: Operand<'a>>(x: X) -> Result<X::Output> {
///     Formula::parse("x^2")?.eval([("x", x)])
/// }
///
/// let x = Device::auto()?.array(&[2_u8, 20], [2])?;
/// assert_eq!(square(&x)?.to_vec()?, [4.0_f32, 400.0]);
/// assert_eq!(square(x.cast::<u32>()?.view())?.to_vec()?, [4.0_f64, 400.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Operand<'a>: Into<Input<'a>> + sealed::Operand {
    /// The type of each result.
    type Output: sealed::Output;
}

pub(super) mod sealed {
    pub trait Operand {}

    pub trait Output: Sized {
        /// The inputs' type has decided the variant.
        fn pick(output: super::Output) -> Self;
    }
}

impl sealed::Operand for Input<'_> {}
impl<T, S> sealed::Operand for &ArrayBase<T, S> {}
impl<T> sealed::Operand for View<'_, T> {}

impl<'a> Operand<'a> for Input<'a> {
    type Output = Output;
}

impl sealed::Output for Output {
    fn pick(output: Output) -> Self {
        output
    }
}

impl<'a, T: Precision, S: Storage> Operand<'a> for &'a ArrayBase<T, S> {
    type Output = Array<T::Float>;
}

impl<'a, T: Precision> Operand<'a> for View<'a, T> {
    type Output = Array<T::Float>;
}

impl<T: Float> sealed::Output for Array<T> {
    fn pick(output: Output) -> Self {
        let Untyped { buffer, layout, needs_double, .. } = output.untyped();
        assert_eq!(needs_double, size_of::<T>() == 8, "`Precision` and `Untyped` disagree");
        Self::new(buffer, layout)
    }
}

impl Output {
    pub(super) fn untyped(&self) -> Untyped {
        match self {
            Self::F32(array) => Untyped::of(array),
            Self::F64(array) => Untyped::of(array),
        }
    }
}

/// The arithmetic that a formula over arrays of this type has.
///
/// ```
/// use warpwise::{Array, Device, Formula, Result, formula::Precision};
///
/// fn halve<T: Precision>(x: &Array<T>) -> Result<Array<T::Float>> {
///     Formula::parse("x / 2")?.eval([("x", x)])
/// }
///
/// assert_eq!(halve(&Device::auto()?.full(3_i16, [])?)?.item()?, 1.5_f32);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Precision: Scalar {
    /// `f32` if that holds every value of this type, and otherwise `f64`.
    type Float: Float;
}

macro_rules! precisions {
    ($($t:ty)* => $float:ty) => {$(
        impl Precision for $t {
            type Float = $float;
        }
    )*};
}

precisions!(bool i8 u8 i16 u16 f16 bf16 f32 => f32);
precisions!(i32 u32 i64 u64 isize usize f64 => f64);

impl<'a, T: Scalar, S: Storage> From<&'a ArrayBase<T, S>> for Input<'a> {
    fn from(array: &'a ArrayBase<T, S>) -> Self {
        Self(Given::Array(Untyped::of(array)), PhantomData)
    }
}

impl<'a, T: Scalar> From<View<'a, T>> for Input<'a> {
    fn from(view: View<'a, T>) -> Self {
        Self(Given::Array(Untyped::of(&view)), PhantomData)
    }
}

impl<T: Scalar> From<T> for Input<'_> {
    fn from(number: T) -> Self {
        let (bits, signed) = (number.cast::<u64>(), T::CLASS == Class::Signed);
        let given = match T::CLASS.is_float() || fits_double(bits, signed) {
            true => Given::Number(number.cast()),
            false => Given::Inexact(integer(bits, signed)),
        };
        Self(given, PhantomData)
    }
}

impl std::fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.0 {
            Given::Number(number) => write!(f, "Input({number})"),
            Given::Inexact(number) => write!(f, "Input({number})"),
            Given::Array(array) => write!(f, "Input(shape={:?})", array.layout.shape),
        }
    }
}

fn integer(bits: u64, signed: bool) -> i128 {
    if signed { (bits as i64).into() } else { bits.into() }
}

pub(super) fn inexact(name: &str, value: i128) -> Error {
    Error::Invalid(format!(
        "input {} has the integer {value}, which f64 cannot hold exactly: convert it to f64 first \
         if it may be rounded",
        quoted(name)
    ))
}

impl Untyped {
    pub fn of<T: Scalar>(array: &ArrayBase<T, impl Storage>) -> Self {
        Self {
            buffer: array.buffer.clone(),
            layout: array.layout.clone(),
            needs_double: size_of::<T>() > 2 && T::CLASS != Class::F32,
            class: T::CLASS,
            convert: convert::<T>,
        }
    }

    /// Whether the elements are `f64` if `double`, and `f32` if not.
    pub fn is_float(&self, double: bool) -> bool {
        self.class == if double { Class::F64 } else { Class::F32 }
    }

    /// A copy of the values as `f32` or `f64`, in a shape that stretches to this one's.
    pub fn converted(&self, name: &str, double: bool) -> Result<Self> {
        (self.convert)(self, name, double)
    }
}

fn convert<T: Scalar>(array: &Untyped, name: &str, double: bool) -> Result<Untyped> {
    // A stretched axis is converted once.
    let (buffer, mut layout) = (array.buffer.clone(), array.layout.clone());
    for (len, _) in layout.shape.iter_mut().zip(&layout.strides).filter(|axis| *axis.1 == 0) {
        *len = 1.min(*len);
    }
    if size_of::<T>() < 8 {
        let view = View::<T>::new(buffer, layout);
        return Ok(if double {
            Untyped::of(&view.cast::<f64>()?)
        } else {
            Untyped::of(&view.cast::<f32>()?)
        });
    }
    let (signed, mut lost) = (T::CLASS == Class::Signed, buffer.device.zeros::<u64>([1])?);
    let wide = widen.map((View::<u64>::new(buffer, layout), signed, &mut lost))?;
    match lost.item()? {
        0 => Ok(Untyped::of(&wide)),
        bits => Err(inexact(name, integer(bits, signed))),
    }
}
