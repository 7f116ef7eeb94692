//! What each reduction keeps while it runs, and how two of those combine.

use crate::element::{from_bits, to_bits};
use crate::number::{Class, float_from_u128};
use crate::prelude::*;

/// The running state of any reduction. The compiler drops the words that one does not use.
pub type Partial = [u64; 2];

pub trait Fold<T>: Copy {
    type Output: Element;

    fn identity(self) -> Partial;
    fn lift(self, value: T, index: u64) -> Partial;
    /// Commutative, so that the order of two partials never matters.
    fn merge(self, a: Partial, b: Partial) -> Partial;
    fn finish(self, partial: Partial) -> Self::Output;
}

/// Adds in `f64`, which is enough for narrower types. For 8-byte types, the second word gathers
/// what each addition rounds off.
#[inline(always)]
fn add_doubles<T>(a: Partial, b: Partial) -> Partial {
    let ([x, x_lost], [y, y_lost]) = (doubles(a), doubles(b));
    let sum = x + y;
    if size_of::<T>() < 8 {
        return [sum.to_bits(), NOTHING];
    }
    let from_y = sum - x;
    let lost = (x - (sum - from_y)) + (y - from_y);
    [sum.to_bits(), (x_lost + y_lost + lost).to_bits()]
}

#[inline(always)]
fn doubles([first, second]: Partial) -> [f64; 2] {
    [f64::from_bits(first), f64::from_bits(second)]
}

/// −0, which changes nothing that it is added to.
const NOTHING: u64 = 1 << 63;

#[inline(always)]
fn total(partial: Partial) -> f64 {
    let [sum, lost] = doubles(partial);
    // Beside an infinity, the correction is NaN.
    if lost.is_finite() { sum + lost } else { sum }
}

#[derive(Clone, Copy)]
pub struct Sum;

impl<T: Scalar> Fold<T> for Sum {
    type Output = T::Sum;

    #[inline(always)]
    fn identity(self) -> Partial {
        [0, 0]
    }
    #[inline(always)]
    fn lift(self, value: T, _: u64) -> Partial {
        [if T::CLASS.is_float() { value.cast::<f64>().to_bits() } else { value.cast() }, NOTHING]
    }
    #[inline(always)]
    fn merge(self, a: Partial, b: Partial) -> Partial {
        if T::CLASS.is_float() { add_doubles::<T>(a, b) } else { [a[0].wrapping_add(b[0]), 0] }
    }
    #[inline(always)]
    fn finish(self, partial: Partial) -> T::Sum {
        if T::CLASS.is_float() { total(partial).cast() } else { partial[0].cast() }
    }
}

/// The mean of this many elements. Integers add exactly, in 128 bits if 64 could overflow.
#[derive(Clone, Copy)]
pub struct Mean(pub u64);

#[inline(always)]
fn join([low, high]: Partial) -> i128 {
    i128::from(high as i64) << 64 | i128::from(low)
}

#[inline(always)]
fn split(value: i128) -> Partial {
    [value as u64, (value >> 64) as u64]
}

impl<T: Scalar> Fold<T> for Mean {
    type Output = T::Mean;

    #[inline(always)]
    fn identity(self) -> Partial {
        [0, 0]
    }
    #[inline(always)]
    fn lift(self, value: T, index: u64) -> Partial {
        match T::CLASS {
            Class::Signed => split(value.cast::<i64>().into()),
            Class::Bool | Class::Unsigned => split(value.cast::<u64>().into()),
            _ => Sum.lift(value, index),
        }
    }
    #[inline(always)]
    fn merge(self, a: Partial, b: Partial) -> Partial {
        match T::CLASS.is_float() || size_of::<T>() < 4 {
            true => Fold::<T>::merge(Sum, a, b),
            false => split(join(a).wrapping_add(join(b))),
        }
    }
    #[inline(always)]
    fn finish(self, partial: Partial) -> T::Mean {
        let sum = match size_of::<T>() {
            _ if T::CLASS.is_float() => total(partial),
            ..4 => partial[0] as i64 as f64,
            _ => float_from_u128(join(partial).unsigned_abs(), join(partial) < 0),
        };
        (sum / self.0 as f64).cast()
    }
}

/// [`Mean`] for `f32` and narrower floats, with one `f64` operation for each element and not two.
/// With a count of 1 it is their [`Sum`].
///
/// It widens an element by moving its bits, and leaves the exponent's bias at 127 where `f64` has
/// 1023. That gives exactly the element times 2⁻⁸⁹⁶, so every addition rounds as it would have.
#[derive(Clone, Copy)]
pub struct ScaledMean(pub u64);

impl<T: Scalar> Fold<T> for ScaledMean {
    type Output = T::Mean;

    #[inline(always)]
    fn identity(self) -> Partial {
        [0, 0]
    }
    #[inline(always)]
    fn lift(self, value: T, _: u64) -> Partial {
        let single = value.cast::<f32>();
        // The three new bits of the exponent are set only for an infinity or a NaN.
        let extension = if single.is_finite() { 0 } else { 0x7000_0000 };
        let high = (single.to_bits() as i32 >> 3) as u32 & 0x8fff_ffff | extension;
        [u64::from(high) << 32 | u64::from(single.to_bits() << 29), NOTHING]
    }
    #[inline(always)]
    fn merge(self, a: Partial, b: Partial) -> Partial {
        add_doubles::<T>(a, b)
    }
    #[inline(always)]
    fn finish(self, partial: Partial) -> T::Mean {
        let scale = f64::from_bits((1023 + 896) << 52);
        (total(partial) * scale / self.0 as f64).cast()
    }
}

#[derive(Clone, Copy)]
pub struct Product;

impl<T: Scalar> Fold<T> for Product {
    type Output = T::Sum;

    #[inline(always)]
    fn identity(self) -> Partial {
        [if T::CLASS.is_float() { 1_f64.to_bits() } else { 1 }, 0]
    }
    #[inline(always)]
    fn lift(self, value: T, index: u64) -> Partial {
        Sum.lift(value, index)
    }
    #[inline(always)]
    fn merge(self, [a, _]: Partial, [b, _]: Partial) -> Partial {
        let doubles = (f64::from_bits(a) * f64::from_bits(b)).to_bits();
        [if T::CLASS.is_float() { doubles } else { a.wrapping_mul(b) }, 0]
    }
    #[inline(always)]
    fn finish(self, [product, _]: Partial) -> T::Sum {
        if T::CLASS.is_float() { f64::from_bits(product).cast() } else { product.cast() }
    }
}

/// The largest element, or the smallest. NaN beats all.
#[derive(Clone, Copy)]
pub struct Extreme {
    pub largest: bool,
}

impl Extreme {
    /// Turns bits into an unsigned number that grows with the value, or turns that back.
    #[inline(always)]
    fn recode<T: Scalar>(bits: u64, back: bool) -> u64 {
        let sign = 1 << (8 * size_of::<T>() - 1);
        match T::CLASS {
            Class::Bool | Class::Unsigned => bits,
            Class::Signed => bits ^ sign,
            _ if (bits & sign != 0) != back => bits ^ Self::mask::<T>(),
            _ => bits ^ sign,
        }
    }

    #[inline(always)]
    fn mask<T>() -> u64 {
        u64::MAX >> (64 - 8 * size_of::<T>())
    }

    #[inline(always)]
    fn flip<T>(self, key: u64) -> u64 {
        key ^ if self.largest { 0 } else { Self::mask::<T>() }
    }

    /// A number that is larger for the element that wins.
    #[inline(always)]
    fn key<T: Scalar>(self, value: T) -> u64 {
        let nan = match T::CLASS {
            Class::F64 => value.cast::<f64>().is_nan(),
            class => class.is_float() && value.cast::<f32>().is_nan(),
        };
        let key = self.flip::<T>(Self::recode::<T>(to_bits(value) as u64, false));
        if nan { Self::mask::<T>() } else { key }
    }
}

impl<T: Scalar> Fold<T> for Extreme {
    type Output = T;

    #[inline(always)]
    fn identity(self) -> Partial {
        [0, 0]
    }
    #[inline(always)]
    fn lift(self, value: T, _: u64) -> Partial {
        [self.key(value), 0]
    }
    #[inline(always)]
    fn merge(self, [a, _]: Partial, [b, _]: Partial) -> Partial {
        [if size_of::<T>() < 8 { (a as u32).max(b as u32).into() } else { a.max(b) }, 0]
    }
    /// The key of NaN decodes to a NaN.
    #[inline(always)]
    fn finish(self, [key, _]: Partial) -> T {
        from_bits(Self::recode::<T>(self.flip::<T>(key), true).into())
    }
}

/// The first index of the extreme element.
#[derive(Clone, Copy)]
pub struct Locate(pub Extreme);

impl<T: Scalar> Fold<T> for Locate {
    type Output = usize;

    #[inline(always)]
    fn identity(self) -> Partial {
        [0, u64::MAX]
    }
    #[inline(always)]
    fn lift(self, value: T, index: u64) -> Partial {
        // The two zeros tie.
        let zero = T::CLASS.is_float() && (to_bits(value) as u64) << 1 & Extreme::mask::<T>() == 0;
        [self.0.key(if zero { T::zeroed() } else { value }), index]
    }
    #[inline(always)]
    fn merge(self, a: Partial, b: Partial) -> Partial {
        if (b[0] > a[0]) | ((b[0] == a[0]) & (b[1] < a[1])) { b } else { a }
    }
    #[inline(always)]
    fn finish(self, [_, index]: Partial) -> usize {
        index as usize
    }
}
