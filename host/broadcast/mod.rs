//! Running a `#[broadcast]` function over arrays.

pub(crate) mod locate;
pub(crate) mod plan;
mod results;
pub(crate) mod run;
pub(crate) mod update;

pub use results::Results;

use crate::launch::{Arguments, Binder};
use crate::storage::Writable;
use crate::{ArrayBase, Device, Element, Result};
use run::{common_shape, given_shape, run};
use update::StartsWith;
use warpwise_gpu::__private::{Function, Pair, Sink};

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
        map::<G, Self>(None, None, arguments)
    }

    /// As [`map`](Self::map), with results of this shape, to which the arguments broadcast.
    ///
    /// ```
    /// use warpwise::{gpu::prelude::*, prelude::*};
    ///
    /// #[broadcast]
    /// pub fn difference(Position([i]): Position<1>, x: &[i32]) -> i32 {
    ///     x[i + 1] - x[i]
    /// }
    ///
    /// let x = Device::cpu().array(&[1, 4, 9], [3])?;
    /// assert_eq!(difference.map_in([2], &x)?.to_vec()?, [3, 5]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    fn map_in(
        self,
        shape: impl AsRef<[usize]>,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<<Self::Results as Results>::Arrays>
    where
        Self::Results: Results,
    {
        map::<G, Self>(None, Some(shape.as_ref()), arguments)
    }

    /// As [`map_in`](Self::map_in), for a function that may take no array.
    ///
    /// ```
    /// use warpwise::{gpu::prelude::*, prelude::*};
    ///
    /// #[broadcast]
    /// pub fn ramp(Position([i]): Position<1>, step: f32) -> f32 {
    ///     i as f32 * step
    /// }
    ///
    /// assert_eq!(ramp.map_on(&Device::cpu(), [3], (0.5,))?.to_vec()?, [0.0, 0.5, 1.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    fn map_on(
        self,
        device: &Device,
        shape: impl AsRef<[usize]>,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<<Self::Results as Results>::Arrays>
    where
        Self::Results: Results,
    {
        map::<G, Self>(Some(device), Some(shape.as_ref()), arguments)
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
        Self: Function<G, Results = Pair<Sink<T>, ()>>,
        Self::Passed: StartsWith<Pair<Sink<T>, ()>, Rest = Rest>,
    {
        self.update_all(array, rest)
    }

    /// As [`update`](Self::update), for a tuple of arrays of one shape. Their elements are the
    /// function's first arguments, and it returns a tuple of their new values.
    ///
    /// ```
    /// use warpwise::{gpu::prelude::*, prelude::*};
    ///
    /// #[broadcast]
    /// pub fn leapfrog(x: f32, v: f32, dt: f32) -> (f32, f32) {
    ///     let v = v - x * dt;
    ///     (x + v * dt, v)
    /// }
    ///
    /// let device = Device::cpu();
    /// let (mut x, mut v) = (device.full(1.0, [1])?, device.zeros([1])?);
    /// leapfrog.update_all((&mut x, &mut v), (0.5,))?;
    /// assert_eq!((x.item()?, v.item()?), (0.75, -0.5));
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    fn update_all<Rest>(
        self,
        arrays: impl Arguments<Self::Results>,
        rest: impl Arguments<Rest>,
    ) -> Result<()>
    where
        Self::Passed: StartsWith<Self::Results, Rest = Rest>,
    {
        // Each element is read and then written by one thread, so input and output may alias.
        let mut binder = Binder::new(None, 0);
        let results = arrays.bind(&mut binder)?;
        binder.read_outputs();
        let passed = Self::Passed::prepend(rest.bind(&mut binder)?);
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

    /// As [`for_each`](Self::for_each), once for each element of `shape`, to which the arguments
    /// broadcast.
    ///
    /// ```
    /// use warpwise::{gpu::prelude::*, prelude::*};
    ///
    /// #[broadcast]
    /// pub fn tally(Position([i]): Position<1>, counts: &[Atomic<u32>]) {
    ///     counts[i % 3].add(1);
    /// }
    ///
    /// let mut counts = Device::cpu().zeros([3])?;
    /// tally.for_each_in([100], &mut counts)?;
    /// assert_eq!(counts.to_vec()?, [34, 33, 33]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    fn for_each_in(
        self,
        shape: impl AsRef<[usize]>,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<()>
    where
        Self: Function<G, Results = ()>,
    {
        let mut binder = Binder::new(None, 0);
        let passed = arguments.bind(&mut binder)?;
        run::<G, Self>(&binder, &given_shape(&binder, shape.as_ref())?, (), passed)
    }
}

impl<G, F: Function<G>> Broadcast<G> for F {}

/// Runs `F` into new arrays. The arguments give the device and the shape, where those are `None`.
fn map<G, F: Function<G, Results: Results>>(
    device: Option<&Device>,
    shape: Option<&[usize]>,
    arguments: impl Arguments<F::Passed>,
) -> Result<<F::Results as Results>::Arrays> {
    let mut binder = Binder::new(device.cloned(), 0);
    let passed = arguments.bind(&mut binder)?;
    let shape = shape.map_or_else(|| common_shape(&binder), |shape| given_shape(&binder, shape))?;
    let (results, arrays) = F::Results::allocate(&mut binder, &shape)?;
    run::<G, F>(&binder, &shape, results, passed).map(|()| arrays)
}
