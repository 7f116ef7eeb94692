//! The types that sums are kept in.

use crate::Scalar;
use crate::monoid::{Compensated, CompensatedSum, Monoid};
use bytemuck::Pod;

/// A running sum, which starts with all its bits zero.
pub trait Accumulator: Pod + Send + Sync {
    fn of<T: Scalar>(value: T) -> Self;
    fn plus(self, other: Self) -> Self;
    fn total<T: Scalar>(self) -> T;
}

macro_rules! plain {
    ($($t:ty)*) => {$(
        impl Accumulator for $t {
            #[inline(always)]
            fn of<T: Scalar>(value: T) -> Self {
                value.cast()
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                crate::number::Arithmetic::plus(self, other)
            }
            #[inline(always)]
            fn total<T: Scalar>(self) -> T {
                self.cast()
            }
        }
    )*};
}

plain!(u64 f64);

impl Accumulator for Compensated {
    #[inline(always)]
    fn of<T: Scalar>(value: T) -> Self {
        Self::exact(value.cast())
    }
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        CompensatedSum.merge(self, other)
    }
    #[inline(always)]
    fn total<T: Scalar>(self) -> T {
        self.value().cast()
    }
}
