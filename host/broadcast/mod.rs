//! Running a `#[broadcast]` function over arrays.

mod plan;
mod results;
mod run;

pub use results::Results;

use crate::device::Use;
use crate::launch::{Argument, Arguments, Binder};
use crate::storage::Writable;
use crate::{ArrayBase, Element, Result};
use run::{common_shape, run};
use warpwise_gpu::__private::{Function, Pair, Sink, Source};

/// The methods of a `#[broadcast]` function's handle. `G` is its type arguments, inferred from the
/// call.
///
/// Shapes broadcast as in NumPy, and the function runs exactly once for each element, in no set
/// order. If it panics, the error comes from the call or from the next read, as for a kernel.
///
/// ```
/// use warpwise::{gpu::prelude::*, prelude::*};
///
/// #[broadcast]
/// pub fn axpy(y: f32, a: f32, x: f32) -> f32 {
///     a * x + y
/// }
///
/// let device = Device::cpu();
/// let x = device.array(&[1.0, 2.0], [2])?;
/// let mut y = axpy.map((10.0, 2.0, &x))?;
/// axpy.update(&mut y, (-1.0, &x))?;
/// assert_eq!(y.to_vec()?, [11.0, 12.0]);
/// axpy.map_into(&mut y, (&x, 3.0, 1.0))?;
/// assert_eq!(y.to_vec()?, [4.0, 5.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Broadcast<G>: Function<G> + Sized {
    /// Gives the results in a new row-major array, or in a tuple of them.
    fn map(
        self,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<<Self::Results as Results>::Arrays>
    where
        Self::Results: Results,
    {
        let mut binder = Binder::new(None, 0);
        let passed = arguments.bind(&mut binder)?;
        let shape = common_shape(&binder)?;
        let (results, arrays) = Self::Results::allocate(&mut binder, &shape)?;
        run::<G, Self>(&binder, &shape, results, passed).map(|()| arrays)
    }

    /// Writes the results to `&mut array`, a mutable view, or a tuple of those. The arguments
    /// broadcast to their shape.
    fn map_into(
        self,
        outputs: impl Arguments<Self::Results>,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<()> {
        let mut binder = Binder::new(None, 0);
        let results = outputs.bind(&mut binder)?;
        let passed = arguments.bind(&mut binder)?;
        run::<G, Self>(&binder, &common_shape(&binder)?, results, passed)
    }

    /// Replaces each element `x` of `array` with `f(x, rest..)`.
    fn update<T: Element, Rest>(
        self,
        array: &mut ArrayBase<T, impl Writable>,
        rest: impl Arguments<Rest>,
    ) -> Result<()>
    where
        Self: Function<G, Passed = Pair<Source<T>, Rest>, Results = Pair<Sink<T>, ()>>,
    {
        // Each element is read and then written by one thread, so input and output may alias.
        let mut binder = Binder::new(None, 0);
        let passed = Pair(binder.source(array)?, rest.bind(&mut binder)?);
        let results = Pair(Argument::bind(array, &mut binder)?, ());
        binder.uses.last_mut().into_iter().for_each(|(_, how)| *how = Use::Modify);
        run::<G, Self>(&binder, &common_shape(&binder)?, results, passed)
    }

    /// Runs a function that returns nothing, for what it does to its cells.
    ///
    /// ```
    /// use warpwise::{gpu::prelude::*, prelude::*};
    ///
    /// #[broadcast]
    /// pub fn deposit(i: usize, v: f32, sums: &[Atomic<f32>]) {
    ///     sums[i].add(v);
    /// }
    ///
    /// let device = Device::cpu();
    /// let (column, row) = (device.array(&[0, 1], [2, 1])?, device.array(&[1.0, 2.0, 3.0], [3])?);
    /// let mut sums = device.zeros([2])?;
    /// deposit.for_each((&column, &row, &mut sums))?;
    /// assert_eq!(sums.to_vec()?, [6.0, 6.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    fn for_each(self, arguments: impl Arguments<Self::Passed>) -> Result<()>
    where
        Self: Function<G, Results = ()>,
    {
        self.map_into((), arguments)
    }
}

impl<G, F: Function<G>> Broadcast<G> for F {}
