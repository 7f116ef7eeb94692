//! What may go into a cell, and how it converts.

use crate::number::{Primitive, Wide, float_from_u128};
use crate::{Element, Scalar};
use half::{bf16, f16};

/// A value that an atomic cell of `T` accepts.
///
/// Any integer or float goes into a float cell, rounded to nearest once. Any integer goes into an
/// integer cell; one that does not fit is a kernel error. An [`ExactSum`](crate::ExactSum) takes
/// floats and integers within its range. Other cells take their own type.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn add(value: i64, cells: &[Atomic<u8>]) {
///     cells[0].add(value);
/// }
///
/// let mut cells = Device::cpu().zeros([1])?;
/// add.launch(Grid::blocks(1, 1), (200, &mut cells))?;
/// assert_eq!(cells.item()?, 200);
/// let error = add.launch(Grid::blocks(1, 1), (300, &mut cells)).unwrap_err();
/// assert!(error.to_string().ends_with("300 does not fit an atomic cell of u8"));
/// # Ok::<(), warpwise::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go into an atomic cell of `{T}`",
    label = "this is `{Self}`",
    note = "an integer cell takes only integers: round a float yourself, as in `x.round() as {T}`, \
            or make the cell a float"
)]
pub trait Operand<T>: Sized {
    #[doc(hidden)]
    #[track_caller]
    fn convert(operand: Self, _: Seal) -> T;
}

pub struct Seal;

#[diagnostic::do_not_recommend]
impl<T: Element> Operand<T> for T {
    #[inline(always)]
    fn convert(operand: T, _: Seal) -> T {
        operand
    }
}

/// Implements `Operand` from each type on the left to each on the right.
macro_rules! convert {
    ($how:ident: [$($from:ty)*] => $to:tt) => {$(convert!(@ $how, $from, $to);)*};
    (@ $how:ident, $from:ty, [$($to:ty)*]) => {$(
        #[diagnostic::do_not_recommend]
        impl Operand<$to> for $from {
            #[inline(always)]
            fn convert(operand: $from, _: Seal) -> $to {
                $how!(operand, $to)
            }
        }
    )*};
}

/// The same between every two different types of a list.
macro_rules! convert_among {
    ($how:ident: $first:ty) => {};
    ($how:ident: $first:ty, $($rest:ty),*) => {
        convert!($how: [$first] => [$($rest)*]);
        convert!($how: [$($rest)*] => [$first]);
        convert_among!($how: $($rest),*);
    };
}

macro_rules! round {
    ($operand:ident, $to:ty) => {
        $operand.cast()
    };
}

macro_rules! round_128 {
    ($operand:ident, $to:ty) => {
        float_from_u128($operand.abs_diff(0), $operand.cmp(&0).is_lt())
    };
}

macro_rules! fit {
    ($operand:ident, $to:ty) => {
        match (<$to>::try_from($operand).ok(), Primitive::widen($operand)) {
            (Some(value), _) => value,
            (None, Wide::Signed(value)) => misfit!("{}", $to, value),
            (None, _) => misfit!("{}", $to, $operand.cast::<u64>()),
        }
    };
}

macro_rules! fit_128 {
    ($operand:ident, $to:ty) => {
        match <$to>::try_from($operand) {
            Ok(value) => value,
            Err(_) => misfit!("a 128-bit operand", $to),
        }
    };
}

macro_rules! misfit {
    ($what:literal, $to:ty $(, $value:expr)?) => {
        panic!(concat!($what, " does not fit an atomic cell of ", stringify!($to)) $(, $value)?)
    };
}

convert_among!(round: f16, bf16, f32, f64);
convert!(round: [i8 i16 i32 i64 isize u8 u16 u32 u64 usize] => [f16 bf16 f32 f64]);
convert!(round_128: [i128 u128] => [f16 bf16 f32 f64]);
convert_among!(fit: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
convert!(fit_128: [i128 u128] => [i8 i16 i32 i64 isize u8 u16 u32 u64 usize]);
convert!(fit_128: [i8 i16 i32 i64 isize u8 u16 u32 u64 usize] => [i128 u128]);
convert_among!(fit_128: i128, u128);
