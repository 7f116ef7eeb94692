//! The element types that a file can hold, and an array of any of them.

use super::dtype::{Dtype, Kind};
use anyhow::{Result, bail};
use warpwise::{Array, Complex, RealOrComplex, f16};

/// A type of element that a file can hold.
pub trait Stored: RealOrComplex {
    const KIND: Kind;
}

/// Elements that can be read as whichever type their header names.
pub trait Upload {
    fn upload<T: Stored>(self) -> Result<Array<T>>;
}

macro_rules! arrays {
    ($($variant:ident($t:ty) = $kind:ident,)*) => {
        /// A file's real contents, on the device and row-major.
        pub enum Any {
            $($variant(Array<$t>),)*
        }

        $(impl Stored for $t {
            const KIND: Kind = Kind::$kind;
        })*

        impl Any {
            pub(super) fn read(dtype: Dtype, data: impl Upload) -> Result<Self> {
                $(if (dtype.kind, dtype.bytes) == (Kind::$kind, size_of::<$t>()) {
                    return data.upload().map(Self::$variant);
                })*
                if dtype.kind == Kind::Complex && matches!(dtype.bytes, 8 | 16) {
                    bail!("it holds complex numbers, which can only be the values of a scatter: save `.real` and `.imag` apart")
                }
                bail!("it holds `{dtype}`, a size that is not supported")
            }
        }
    };
}

arrays! {
    Bool(bool) = Bool,
    I8(i8) = Signed,
    I16(i16) = Signed,
    I32(i32) = Signed,
    I64(i64) = Signed,
    U8(u8) = Unsigned,
    U16(u16) = Unsigned,
    U32(u32) = Unsigned,
    U64(u64) = Unsigned,
    F16(f16) = Float,
    F32(f32) = Float,
    F64(f64) = Float,
}

/// A file's contents, where those may be complex.
pub enum AnyOrComplex {
    Real(Any),
    C64(Array<Complex<f32>>),
    C128(Array<Complex<f64>>),
}

impl Stored for Complex<f32> {
    const KIND: Kind = Kind::Complex;
}

impl Stored for Complex<f64> {
    const KIND: Kind = Kind::Complex;
}

impl AnyOrComplex {
    pub(super) fn read(dtype: Dtype, data: impl Upload) -> Result<Self> {
        match (dtype.kind, dtype.bytes) {
            (Kind::Complex, 8) => data.upload().map(Self::C64),
            (Kind::Complex, 16) => data.upload().map(Self::C128),
            _ => Any::read(dtype, data).map(Self::Real),
        }
    }
}

/// Evaluates `$body` with `$array` as the typed array in an [`Any`].
macro_rules! with_array {
    ($any:expr, $array:ident => $body:expr) => {
        $crate::npy::with_array!(@ $any, $array, $body, Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 F32 F64)
    };
    (@ $any:expr, $array:ident, $body:expr, $($variant:ident)*) => {
        match $any {
            $($crate::npy::Any::$variant($array) => $body,)*
        }
    };
}
pub(crate) use with_array;
