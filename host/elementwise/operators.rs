//! Arithmetic operators on arrays, as shorthand for [`ops`]. Each gives a `Result`.

use crate::launch::Argument;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Broadcast, Complex, Number, Numeric, Result, bf16, f16, ops};
use warpwise_gpu::__private::Source;

/// Each operator with an array on the left, and then with a plain value of each type there.
macro_rules! operators {
    ($($operator:ident $name:ident: $bound:ident $(, $more:ty)*;)*) => {$(
        impl<T: $bound, S: Storage, R: Argument<Source<T>>> std::ops::$operator<R> for &ArrayBase<T, S> {
            type Output = Result<Array<T>>;

            fn $name(self, right: R) -> Self::Output {
                Broadcast::<(T,)>::map(ops::$name, (self, right))
            }
        }

        operators!(@ $operator $name: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f16, bf16, f32, f64 $(, $more)*);
    )*};
    (@ $operator:ident $name:ident: $($t:ty),*) => {$(
        impl<S: Storage> std::ops::$operator<&ArrayBase<$t, S>> for $t {
            type Output = Result<Array<$t>>;

            fn $name(self, right: &ArrayBase<$t, S>) -> Self::Output {
                Broadcast::<($t,)>::map(ops::$name, (self, right))
            }
        }
    )*};
}

operators! {
    Add add: Numeric, Complex<f32>, Complex<f64>;
    Sub sub: Numeric, Complex<f32>, Complex<f64>;
    Mul mul: Numeric, Complex<f32>, Complex<f64>;
    Div div: Numeric, Complex<f32>, Complex<f64>;
    Rem rem: Number;
}

impl<T: Numeric, S: Storage> std::ops::Neg for &ArrayBase<T, S> {
    type Output = Result<Array<T>>;

    fn neg(self) -> Self::Output {
        Broadcast::<(T,)>::map(ops::neg, self)
    }
}
