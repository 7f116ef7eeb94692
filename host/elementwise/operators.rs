//! Arithmetic operators on arrays, as shorthand for [`ops`]. Each gives a `Result`.

use crate::launch::Argument;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Broadcast, Number, Result, ops};
use warpwise_gpu::__private::Source;

macro_rules! operators {
    ($($operator:ident $name:ident,)*) => {$(
        impl<T: Number, S: Storage, R: Argument<Source<T>>> std::ops::$operator<R> for &ArrayBase<T, S> {
            type Output = Result<Array<T>>;

            fn $name(self, right: R) -> Self::Output {
                Broadcast::<(T,)>::map(ops::$name, (self, right))
            }
        }
    )*};
}

operators! {
    Add add,
    Sub sub,
    Mul mul,
    Div div,
    Rem rem,
}

impl<T: Number, S: Storage> std::ops::Neg for &ArrayBase<T, S> {
    type Output = Result<Array<T>>;

    fn neg(self) -> Self::Output {
        Broadcast::<(T,)>::map(ops::neg, self)
    }
}
