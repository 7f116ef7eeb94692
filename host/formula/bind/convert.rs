//! Converting an input array to the formula's precision, which is `f32` or `f64`.

use super::untyped::Untyped;
use crate::formula::text::quoted;
use crate::{Broadcast, Error, Result, Scalar, View};
use warpwise_gpu::__private::Class;
use warpwise_gpu::kernels::formula::widen;

/// Whether `f32` cannot hold every value of `T`.
pub const fn needs_double<T: Scalar>() -> bool {
    size_of::<T>() > 2 && !matches!(T::CLASS, Class::F32)
}

/// A copy of the input `name` as `f64` if `double`, and otherwise as `f32`. The elements of `array` are `T`,
/// and not yet of that precision. Those that it repeats are converted once.
///
/// The tests on `T` are constants, so that a program instantiates only the casts that it can reach.
pub fn convert<T: Scalar>(array: &Untyped, name: &str, double: bool) -> Result<Untyped> {
    let copy = convert_distinct::<T>(array, name, double)?;
    Ok(copy.with_layout(copy.layout().stretched::<u8>(&array.layout().shape)?))
}

fn convert_distinct<T: Scalar>(array: &Untyped, name: &str, double: bool) -> Result<Untyped> {
    let buffer = array.buffer.clone();
    let layout = array.elements.layout.clone().unstretched();
    if const { !matches!(T::CLASS, Class::F32) } && !double {
        return Ok(Untyped::of(&View::<T>::new(buffer, layout).cast::<f32>()?));
    }
    if const { matches!(T::CLASS, Class::F64) } {
        unreachable!("`f64` needs no converting to `f64`");
    }
    if const { size_of::<T>() == 8 } {
        let reason = "it waits to check its 64-bit integers, so cast them to `f64` first";
        buffer.device.refuse_in_recording("Formula::eval", reason)?;
        let signed = T::CLASS == Class::Signed;
        let mut rounded = buffer.device.zeros::<u64>([1])?;
        let wide = widen.map((View::<u64>::new(buffer, layout), signed, &mut rounded))?;
        return match rounded.item()? {
            0 => Ok(Untyped::of(&wide)),
            bits => Err(inexact(name, integer(bits, signed))),
        };
    }
    Ok(Untyped::of(&View::<T>::new(buffer, layout).cast::<f64>()?))
}

/// The 64-bit integer with these bits.
pub fn integer(bits: u64, signed: bool) -> i128 {
    if signed { (bits as i64).into() } else { bits.into() }
}

/// The error for an integer input that would be rounded.
pub fn inexact(name: &str, value: i128) -> Error {
    Error::Invalid(format!(
        "input {} has the integer {value}, which f64 cannot hold exactly: convert it to f64 first \
         if it may be rounded",
        quoted(name)
    ))
}
