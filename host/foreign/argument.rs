//! The arguments of a foreign kernel, and matching them with its parameters.

use crate::device::{Buffer, Use};
use crate::storage::{Storage, Writable};
use crate::{ArrayBase, Element};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// One argument of a foreign [`Kernel`](super::Kernel). Use a `_mut` form for an array that it writes.
///
/// ```
/// use warpwise::{Device, foreign::Argument};
///
/// let (x, mut y) = (Device::auto()?.zeros::<f32>([4])?, Device::auto()?.zeros::<f32>([4])?);
/// // For `fn axpy(a: f32, x: &[f32], y: &mut [f32])`.
/// let _ = [Argument::value(2.0_f32), Argument::slice(&x), Argument::slice_mut(&mut y)];
/// // For `void copy(const float* x, float* y, int n)`.
/// let _ = [Argument::pointer(&x), Argument::pointer_mut(&mut y), Argument::value(4_i32)];
/// # Ok::<(), warpwise::Error>(())
/// ```
pub struct Argument<'a> {
    bytes: Vec<u8>,
    is_slice: bool,
    pub(super) array: Option<Lent>,
    borrow: PhantomData<&'a mut ()>,
}

/// An array that the kernel is given.
pub(super) struct Lent {
    pub buffer: Arc<Buffer>,
    pub how: Use,
    pub is_contiguous: bool,
}

impl<'a> Argument<'a> {
    /// A number, or a `repr(C)` struct that is passed by value.
    pub fn value(value: impl Element) -> Self {
        let bytes = bytemuck::bytes_of(&value).to_vec();
        Self { bytes, is_slice: false, array: None, borrow: PhantomData }
    }

    /// The address of a contiguous array.
    pub fn pointer(array: &'a ArrayBase<impl Element, impl Storage>) -> Self {
        Self::array(array, Use::Read, false)
    }

    /// As [`pointer`](Self::pointer), for writing.
    pub fn pointer_mut(array: &'a mut ArrayBase<impl Element, impl Writable>) -> Self {
        Self::array(array, Use::Modify, false)
    }

    /// The address of a contiguous array, and then its number of elements. They fill two parameters of 8 bytes, as
    /// Rust-CUDA passes a slice, or one of 16, as rustc's own back end does.
    pub fn slice(array: &'a ArrayBase<impl Element, impl Storage>) -> Self {
        Self::array(array, Use::Read, true)
    }

    /// As [`slice`](Self::slice), for writing.
    pub fn slice_mut(array: &'a mut ArrayBase<impl Element, impl Writable>) -> Self {
        Self::array(array, Use::Modify, true)
    }

    fn array<T: Element>(array: &ArrayBase<T, impl Storage>, how: Use, is_slice: bool) -> Self {
        // The address of a Rust slice must be aligned and not null, even if it is empty.
        let address = if array.is_empty() { align_of::<T>() } else { array.address() };
        let words = [address, array.len()];
        let bytes = bytemuck::cast_slice(&words[..1 + usize::from(is_slice)]).to_vec();
        let lent = Lent { buffer: array.buffer.clone(), how, is_contiguous: array.is_contiguous() };
        Self { bytes, is_slice, array: Some(lent), borrow: PhantomData }
    }

    fn describe(&self) -> String {
        match (self.is_slice, &self.array) {
            (true, _) => "a slice, which is a pointer and a length of 8 bytes each".into(),
            (false, Some(_)) => "a pointer of 8 bytes".into(),
            (false, None) => format!("a value of {} bytes", self.bytes.len()),
        }
    }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.describe())
    }
}

/// The bytes of each parameter, if the arguments fill parameters of exactly these sizes.
pub(super) fn parameters<'a>(
    arguments: &'a [Argument],
    sizes: &[usize],
) -> Result<Vec<&'a [u8]>, String> {
    let mut filled = Vec::new();
    let refuse = |why| format!("its {} parameters have {sizes:?} bytes, but {why}", sizes.len());
    for (position, argument) in arguments.iter().enumerate() {
        match sizes[filled.len()..] {
            [size, ..] if size == argument.bytes.len() => filled.push(&*argument.bytes),
            [8, 8, ..] if argument.is_slice => filled.extend(argument.bytes.chunks(8)),
            [] => return Err(refuse(format!("none is left for argument {position}"))),
            _ => {
                let (what, at) = (argument.describe(), filled.len());
                return Err(refuse(format!("argument {position}, for parameter {at}, is {what}")));
            }
        }
    }
    match filled.len() == sizes.len() {
        true => Ok(filled),
        false => Err(refuse(format!("the arguments fill only {}", filled.len()))),
    }
}
