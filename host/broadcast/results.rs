//! Allocating an array for each value that a function returns.

use crate::launch::{Arguments, Binder};
use crate::{Array, Element, Result};
use warpwise_gpu::__private::{Pair, Sink};

/// What [`Broadcast::map`](crate::Broadcast::map) makes of a function's results.
///
/// ```
/// use warpwise::{Arguments, Result, Results, ops, prelude::*};
///
/// fn to_host<G, F>(f: F, arguments: impl Arguments<F::Passed>) -> Result<Vec<f32>>
/// where
///     F: Broadcast<G, Results: Results<Arrays = Array<f32>>>,
/// {
///     f.map(arguments)?.to_vec()
/// }
///
/// let x = Device::auto()?.array(&[4.0_f32, 9.0], [2])?;
/// assert_eq!(to_host(ops::sqrt, &x)?, [2.0, 3.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`map` needs a function that returns 1 to 8 values",
    note = "use `for_each` for a function that returns nothing"
)]
pub trait Results: Sized {
    /// An [`Array`], or a tuple of them.
    type Arrays;

    #[doc(hidden)]
    fn allocate(binder: &mut Binder, shape: &[usize]) -> Result<(Self, Self::Arrays)>;
}

macro_rules! sinks {
    () => { () };
    ($first:ident $($rest:ident)*) => { Pair<Sink<$first>, sinks!($($rest)*)> };
}

macro_rules! results {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case, unused_parens)]
        impl<$first: Element $(, $rest: Element)*> Results for sinks!($first $($rest)*) {
            type Arrays = (Array<$first> $(, Array<$rest>)*);

            fn allocate(binder: &mut Binder, shape: &[usize]) -> Result<(Self, Self::Arrays)> {
                let device = binder.device("use `map_on` or `map_into`")?;
                let mut $first = device.unfilled::<$first>(shape)?;
                $(let mut $rest = device.unfilled::<$rest>(shape)?;)*
                let sinks = Arguments::bind((&mut $first, $(&mut $rest),*), binder)?;
                Ok((sinks, ($first $(, $rest)*)))
            }
        }
        results!($($rest)*);
    };
}

results!(A B C D E F G H);
