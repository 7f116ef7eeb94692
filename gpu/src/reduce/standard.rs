//! The reductions that come ready-made.

use super::Reduction;
use super::accumulator::Accumulator;
use crate::monoid::{Extreme, Monoid};
use crate::{Complex, Float, Number, Scalar};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;

/// The sum of numbers, of `bool`, of complex numbers, or of arrays component by component. The result
/// has the type that the `sum` of an array gives.
///
/// Integers add in 64 bits and wrap. Floats first add in groups of up to four, in `f32` unless they
/// are `f64`. The groups then add in `f64`, compensated if the values are `f64` themselves.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Sum;

/// The smallest value, or NaN if there is one. No values give the type's highest.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Min;

/// The largest value, or NaN if there is one. No values give the type's lowest.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Max;

/// Adding four floats before they widen saves most of the `f64` work, which is slow on most cards.
#[inline(always)]
fn sum_of_four<T: Scalar>([a, b, c, d]: [T; 4]) -> T::__Accumulator {
    macro_rules! sum_in {
        ($t:ty) => {{
            let add = |x: $t, y: $t| crate::number::Arithmetic::plus(x, y);
            Accumulator::of(add(add(a.cast(), b.cast()), add(c.cast(), d.cast())))
        }};
    }
    match const { (T::CLASS.is_float(), size_of::<T>()) } {
        (false, _) => sum_in!(u64),
        (true, 8) => sum_in!(f64),
        (true, _) => sum_in!(f32),
    }
}

impl<T: Scalar> Reduction<T> for Sum {
    type State = T::__Accumulator;
    type Output = T::Sum;

    #[inline(always)]
    fn identity(self) -> Self::State {
        Zeroable::zeroed()
    }
    #[inline(always)]
    fn map(self, value: T) -> Self::State {
        Accumulator::of(value)
    }
    #[inline(always)]
    fn merge(self, left: Self::State, right: Self::State) -> Self::State {
        left.plus(right)
    }
    #[inline(always)]
    fn finish(self, sum: Self::State) -> T::Sum {
        sum.total()
    }
    #[inline(always)]
    fn __map_four(self, values: [T; 4]) -> Self::State {
        sum_of_four(values)
    }
}

/// Implements [`Sum`] for a type that converts to and from an array of `$len` components.
macro_rules! componentwise {
    ([$($generics:tt)*] $value:ty => $output:ty, $len:expr, $split:expr, $join:expr) => {
        impl<$($generics)*> Reduction<$value> for Sum {
            type State = [T::__Accumulator; $len];
            type Output = $output;

            #[inline(always)]
            fn identity(self) -> Self::State {
                Zeroable::zeroed()
            }
            #[inline(always)]
            fn map(self, value: $value) -> Self::State {
                $split(value).map(Accumulator::of)
            }
            #[inline(always)]
            fn merge(self, left: Self::State, right: Self::State) -> Self::State {
                from_fn(|i| left[i].plus(right[i]))
            }
            #[inline(always)]
            fn finish(self, sums: Self::State) -> $output {
                $join(sums.map(Accumulator::total))
            }
            #[inline(always)]
            fn __map_four(self, values: [$value; 4]) -> Self::State {
                let [a, b, c, d] = values.map($split);
                from_fn(|i| sum_of_four([a[i], b[i], c[i], d[i]]))
            }
        }
    };
}

componentwise!([T: Scalar, const N: usize] [T; N] => [T::Sum; N], N, |it: [T; N]| it, |it| it);
componentwise!([T: Float] Complex<T> => Complex<T>, 2, |z: Complex<T>| [z.re, z.im], |[re, im]: [T; 2]| {
    Complex::new(re, im)
});

macro_rules! extremes {
    ($($name:ident = $is_largest:literal),*) => {$(
        impl<T: Number> Reduction<T> for $name {
            type State = T;
            type Output = T;

            #[inline(always)]
            fn identity(self) -> T {
                Extreme::new($is_largest).identity()
            }
            #[inline(always)]
            fn map(self, value: T) -> T {
                value
            }
            #[inline(always)]
            fn merge(self, left: T, right: T) -> T {
                Extreme::new($is_largest).merge(left, right)
            }
            #[inline(always)]
            fn finish(self, extreme: T) -> T {
                extreme
            }
        }
    )*};
}

extremes!(Min = false, Max = true);
