//! Arithmetic on atomics: the native instruction where there is one, else a CAS loop.

use super::operand::Seal;
use super::order::Order;
use super::{Atomic, Operand, Ordering, Scope};
use crate::arch::{self, Native};
use crate::element::{from_bits, to_bits};
use crate::{Integer, Memory, Number, Scalar};
use core::ops::{BitAnd, BitOr, BitXor, Shl, Shr};

/// The types with `and`, `or` and `xor`: the integers and `bool`.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn flip(bits: &[Atomic<u8>]) {
///     bits[0].or(0b0111);
///     bits[0].and(0b1110);
///     bits[0].xor(0b0011);
///     assert_eq!(bits[0].fetch_or(0b1000), 0b0101);
///     assert_eq!(bits[0].fetch_and(0b1001), 0b1101);
///     assert_eq!(bits[0].fetch_xor(0b1111), 0b1001);
/// }
///
/// let mut bits = Device::cpu().zeros([1])?;
/// flip.launch(Grid::blocks(1, 1), &mut bits)?;
/// assert_eq!(bits.item()?, 0b0110);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Bitwise:
    Scalar + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
}

impl<T: Integer> Bitwise for T {}
impl Bitwise for bool {}

/// The types with a wrapping increment and decrement.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn turn(digit: &[Atomic<u32>]) {
///     digit[0].wrapping_dec(9);
///     assert_eq!(digit[0].fetch_wrapping_inc(9), 9);
///     digit[0].wrapping_inc(9);
///     assert_eq!(digit[0].fetch_wrapping_dec(9), 1);
/// }
///
/// let mut digit = Device::cpu().zeros([1])?;
/// turn.launch(Grid::blocks(1, 1), &mut digit)?;
/// assert_eq!(digit.item()?, 0);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Unsigned: Integer {}

impl Unsigned for u8 {}
impl Unsigned for u16 {}
impl Unsigned for u32 {}
impl Unsigned for u64 {}
impl Unsigned for usize {}

impl<T: Scalar, M: Memory, S: Scope, O: Ordering> Atomic<T, M, S, O> {
    /// Applies one operation, which `f` defines. The result means nothing unless `FETCH`.
    #[inline(always)]
    #[track_caller]
    pub(super) fn modify<const FETCH: bool>(
        &self,
        op: Option<Native>,
        value: T,
        f: impl Fn(T, T) -> T,
    ) -> T {
        let old = self.apply::<FETCH>(op, value, f);
        if FETCH { self.seen(old) } else { value }
    }

    /// As [`modify`](Self::modify), for a caller that cannot be waiting on the old bits.
    #[inline(always)]
    #[track_caller]
    pub(super) fn apply<const FETCH: bool>(
        &self,
        op: Option<Native>,
        value: T,
        f: impl Fn(T, T) -> T,
    ) -> u128 {
        let place = self.place();
        // Closures would hide the caller's line.
        if let Some(op) = op
            && let Some(old) = place.native::<FETCH>(op, to_bits(value))
        {
            old
        } else {
            // Most contended extrema change nothing, and a relaxed one then need not write.
            let lazy = matches!(op, Some(Native::Min | Native::Max)) && O::ORDER == Order::Relaxed;
            place.update::<FETCH>(lazy, |old| to_bits(f(from_bits(old), value)))
        }
    }
}

macro_rules! operations {
    ($bound:ident: $(
        $(#[$doc:meta])*
        $name:ident, $fetch:ident($operand:ident) = $native:expr, $f:expr;
    )*) => {
        impl<T: $bound, M: Memory, S: Scope, O: Ordering> Atomic<T, M, S, O> {$(
            $(#[$doc])*
            #[inline(always)]
            #[track_caller]
            pub fn $name<V: Operand<T>>(&self, $operand: V) {
                self.modify::<false>($native, V::convert($operand, Seal), $f);
            }

            #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "),")]
            /// returning the old value.
            #[inline(always)]
            #[track_caller]
            pub fn $fetch<V: Operand<T>>(&self, $operand: V) -> T {
                self.modify::<true>($native, V::convert($operand, Seal), $f)
            }
        )*}
    };
}

impl<T: Number, M: Memory, S: Scope, O: Ordering> Atomic<T, M, S, O> {
    /// [`add`](Self::add), returning the old value.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_add<V: Operand<T>>(&self, value: V) -> T {
        self.modify::<true>(Some(Native::Add), V::convert(value, Seal), T::plus)
    }

    /// [`sub`](Self::sub), returning the old value.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_sub<V: Operand<T>>(&self, value: V) -> T {
        self.fetch_add(T::negated(V::convert(value, Seal)))
    }
}

operations! { Number:
    /// Multiplies. Integers wrap.
    mul, fetch_mul(value) = None, T::times;
    /// Keeps the smaller value. NaN loses to any number, and −0 is below +0.
    min, fetch_min(value) = Some(Native::Min), T::lesser;
    /// Keeps the larger value. NaN loses to any number, and −0 is below +0.
    max, fetch_max(value) = Some(Native::Max), T::greater;
    /// Keeps the smaller value, or NaN if either is.
    minimum, fetch_minimum(value) = Some(Native::Min), T::lesser_or_nan;
    /// Keeps the larger value, or NaN if either is.
    maximum, fetch_maximum(value) = Some(Native::Max), T::greater_or_nan;
}

operations! { Bitwise:
    /// Bitwise and.
    and, fetch_and(value) = Some(Native::And), T::bitand;
    /// Bitwise or.
    or, fetch_or(value) = Some(Native::Or), T::bitor;
    /// Bitwise exclusive or.
    xor, fetch_xor(value) = Some(Native::Xor), T::bitxor;
}

operations! { Unsigned:
    /// Counts up through `0..=limit`: adds 1, or goes to 0 from `limit` and above.
    wrapping_inc, fetch_wrapping_inc(limit) = Some(Native::Inc),
        |old, limit| if old >= limit { T::ZERO } else { old + T::ONE };
    /// Counts down through `0..=limit`: subtracts 1, or goes to `limit` from 0 and from above it.
    wrapping_dec, fetch_wrapping_dec(limit) = Some(Native::Dec),
        |old, limit| if old == T::ZERO || old > limit { limit } else { old - T::ONE };
}

/// The rest of `atomic!`'s operators.
#[doc(hidden)]
impl<T: Number, M: Memory, S: Scope, O: Ordering> Atomic<T, M, S, O> {
    #[inline(always)]
    #[track_caller]
    pub fn __div<V: Operand<T>>(&self, value: V) {
        self.modify::<false>(None, divisor(value), T::quotient);
    }

    #[inline(always)]
    #[track_caller]
    pub fn __rem<V: Operand<T>>(&self, value: V) {
        self.modify::<false>(None, divisor(value), T::remainder);
    }

    #[inline(always)]
    #[track_caller]
    pub fn __shl<V: Operand<u32>>(&self, bits: V)
    where
        T: Shl<u32, Output = T>,
    {
        let bits = shift::<T, V>(bits);
        self.update(|old| old << bits);
    }

    #[inline(always)]
    #[track_caller]
    pub fn __shr<V: Operand<u32>>(&self, bits: V)
    where
        T: Shr<u32, Output = T>,
    {
        let bits = shift::<T, V>(bits);
        self.update(|old| old >> bits);
    }
}

#[inline(always)]
#[track_caller]
fn divisor<T: Number, V: Operand<T>>(value: V) -> T {
    let value = V::convert(value, Seal);
    assert!(T::CLASS.is_float() || value != T::ZERO, "attempt to divide an atomic cell by zero");
    value
}

#[inline(always)]
#[track_caller]
fn shift<T, V: Operand<u32>>(bits: V) -> u32 {
    let (bits, width) = (V::convert(bits, Seal), size_of::<T>() as u32 * 8);
    assert!(bits < width, "attempt to shift a cell of {width} bits by {bits}");
    bits
}

/// Adds `values` to the first `N` of `cells`. Each addition is atomic by itself, relaxed and
/// device-wide. On sm_90, an aligned run of `f32`, `f16` or `bf16` in global memory takes one
/// instruction for up to 16 bytes.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::{atomic::add_run, prelude::*};
///
/// #[broadcast]
/// pub fn splat(pixel: usize, colour: [f32; 4], image: &[Atomic<f32>]) {
///     add_run(&image[4 * pixel..], colour);
/// }
///
/// let device = Device::cpu();
/// let (pixels, mut image) = (device.array(&[1, 1], [2])?, device.zeros([2, 4])?);
/// splat.for_each((&pixels, [0.5, 0.25, 0.0, 1.0], &mut image))?;
/// assert_eq!(image.slice(s![1])?.to_vec()?, [1.0, 0.5, 0.0, 2.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[inline(always)]
#[track_caller]
pub fn add_run<T: Number, M: Memory, const N: usize>(cells: &[Atomic<T, M>], values: [T; N]) {
    assert!(N <= cells.len(), "a run of {N} values does not fit {} cells", cells.len());
    // SAFETY: the `N` cells are atomics in global memory.
    if M::SHARED || !unsafe { arch::atomic::add_run(cells.as_ptr().cast_mut().cast(), values) } {
        for (cell, value) in cells.iter().zip(values) {
            cell.add(value);
        }
    }
}
