//! Conversion between any two scalar types, rounding once.

use crate::arch;
use half::{bf16, f16};

/// How the hardware reads a type's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    F16,
    Bf16,
    F32,
    F64,
}

impl Class {
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }
}

/// Any scalar, exactly. The variant is known at compile time, so none of this survives inlining.
#[derive(Clone, Copy)]
pub enum Wide {
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
}

/// Seals [`Scalar`](crate::Scalar).
pub trait Primitive: Copy {
    const CLASS: Class;
    fn widen(value: Self) -> Wide;
    fn narrow(wide: Wide) -> Self;
}

macro_rules! primitives {
    ($class:ident as $variant:ident: $($t:ty)*) => {$(
        impl Primitive for $t {
            const CLASS: Class = Class::$class;
            #[inline(always)]
            fn widen(value: Self) -> Wide {
                Wide::$variant(value as _)
            }
            #[inline(always)]
            fn narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Signed(value) => value as Self,
                    Wide::Unsigned(value) => value as Self,
                    Wide::Single(value) => value as Self,
                    Wide::Double(value) => value as Self,
                }
            }
        }
    )*};
}

primitives!(Signed as Signed: i8 i16 i32 i64 isize);
primitives!(Unsigned as Unsigned: u8 u16 u32 u64 usize);
primitives!(F32 as Single: f32);
primitives!(F64 as Double: f64);

macro_rules! halves {
    ($($t:ty: $class:ident, $up:ident, $down:ident;)*) => {$(
        impl Primitive for $t {
            const CLASS: Class = Class::$class;
            #[inline(always)]
            fn widen(value: Self) -> Wide {
                Wide::Single(arch::$up(value))
            }
            #[inline(always)]
            fn narrow(wide: Wide) -> Self {
                arch::$down(single_rounded_to_odd(wide))
            }
        }
    )*};
}

halves! {
    f16: F16, f16_to_f32, f32_to_f16;
    bf16: Bf16, bf16_to_f32, f32_to_bf16;
}

impl Primitive for bool {
    const CLASS: Class = Class::Bool;
    #[inline(always)]
    fn widen(value: Self) -> Wide {
        Wide::Unsigned(value.into())
    }
    #[inline(always)]
    fn narrow(wide: Wide) -> Self {
        match wide {
            Wide::Signed(value) => value != 0,
            Wide::Unsigned(value) => value != 0,
            Wide::Single(value) => value != 0.0,
            Wide::Double(value) => value != 0.0,
        }
    }
}

/// Rounds towards zero and sets the last bit if anything was lost. Rounding that to a type at
/// least two bits shorter gives the same as rounding the exact value.
#[inline(always)]
fn single_rounded_to_odd(wide: Wide) -> f32 {
    let from_integer = |value: u64| {
        let sticky = u64::from(value & 0x7ff != 0) << 11;
        (if value >> 53 == 0 { value } else { value & !0x7ff | sticky }) as f64
    };
    let exact = match wide {
        Wide::Single(value) => return value,
        Wide::Double(value) => value,
        Wide::Unsigned(value) => from_integer(value),
        Wide::Signed(value) => from_integer(value.unsigned_abs()).copysign(value as f64),
    };
    let nearest = exact as f32;
    if f64::from(nearest) == exact || exact.is_nan() {
        return nearest;
    }
    let overshot = f64::from(nearest).abs() > exact.abs();
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
}

/// A 128-bit magnitude as a float, rounded once. `u128 as f32` does not compile for the GPU.
#[inline(always)]
pub(crate) fn float_from_u128<T: Primitive>(magnitude: u128, negative: bool) -> T {
    let keep = if T::CLASS == Class::F64 { 64 } else { 53 };
    let shift = (128 - magnitude.leading_zeros()).saturating_sub(keep);
    let sticky = u64::from(magnitude.trailing_zeros() < shift);
    let scale = f64::from_bits(u64::from(1023 + shift) << 52);
    let value = ((magnitude >> shift) as u64 | sticky) as f64 * scale;
    T::narrow(Wide::Double(if negative { -value } else { value }))
}
