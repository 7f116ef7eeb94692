//! The methods that run a fused kernel.

use super::destination::Destination;
use super::run::Call;
use crate::broadcast::run::{common_shape, given_shape};
use crate::broadcast::update::StartsWith;
use crate::device::Use;
use crate::launch::{Arguments, Binder};
use crate::scatter::Bins;
use crate::storage::Writable;
use crate::{Array, ArrayBase, Device, Error, Integer, Number, Result};
use warpwise_gpu::__private::{
    Combine, Counting, Feeds, Function, Histogram, Pair, Reduce, Scatter, Sink, SplitLast,
};
use warpwise_gpu::reduce::Reduction;

/// The type of a function's last result, and the list of the others.
type Last<G, F> = <<F as Function<G>>::Results as SplitLast>::Last;
type Rest<G, F> = <<F as Function<G>>::Results as SplitLast>::Rest;

/// The methods of a `#[broadcast]` function whose attribute has `reduce`, `scatter` or `histogram`.
///
/// The function's results go there in the same pass, with no array in between. So the memory that a
/// call needs does not grow with the broadcast shape.
///
/// ```
/// use warpwise::gpu::{prelude::*, reduce::Sum};
/// use warpwise::prelude::*;
///
/// #[broadcast(reduce = Sum)]
/// pub fn squared_error(x: f32, y: f32) -> f32 {
///     (x - y) * (x - y)
/// }
///
/// let device = Device::cpu();
/// let (column, row) = (device.array(&[0.0, 1.0], [2, 1])?, device.array(&[1.0, 2.0, 3.0], [3])?);
/// assert_eq!(squared_error.reduce(Sum, None, (&row, 2.0))?.item()?, 2.0);
/// assert_eq!(squared_error.reduce(Sum, 1, (&column, &row))?.to_vec()?, [14.0, 5.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Fuse<G>: Function<G> + Sized {
    /// Reduces the function's results over the axes that [`to`](Destination) names. The same call gives
    /// the same bits on every run on one device.
    fn reduce<R, To>(
        self,
        reduction: R,
        to: To,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<To::Result>
    where
        Self: Feeds<G, Reduce<R>, Results: SplitLast<Rest = ()>>,
        R: Reduction<Last<G, Self>>,
        To: Destination<R::Output>,
    {
        self.map_reduce((), reduction, to, arguments)
    }

    /// As [`reduce`](Self::reduce) over `shape`, to which the arguments broadcast. There need be no array
    /// among them.
    ///
    /// ```
    /// use warpwise::gpu::{prelude::*, reduce::Sum};
    /// use warpwise::prelude::*;
    ///
    /// #[broadcast(reduce = Sum)]
    /// pub fn is_inside(Position([x, y]): Position<2>, radius: usize) -> bool {
    ///     x * x + y * y < radius * radius
    /// }
    ///
    /// assert_eq!(is_inside.reduce_on(&Device::cpu(), [10, 10], Sum, None, (10,))?.item()?, 86);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    fn reduce_on<R, To>(
        self,
        device: &Device,
        shape: impl AsRef<[usize]>,
        reduction: R,
        to: To,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<To::Result>
    where
        Self: Feeds<G, Reduce<R>, Results: SplitLast<Rest = ()>>,
        R: Reduction<Last<G, Self>>,
        To: Destination<R::Output>,
    {
        let mut binder = Binder::new(Some(device.clone()), 0);
        let passed = arguments.bind(&mut binder)?;
        let shape = given_shape(&binder, shape.as_ref())?;
        reduce::<G, Self, R, To>(binder, &shape, (), passed, reduction, to)
    }

    /// For a function that returns a tuple: reduces the last of it, and writes the others to `outputs`,
    /// as [`map_into`](crate::Broadcast::map_into) does.
    ///
    /// ```
    /// use warpwise::gpu::{prelude::*, reduce::Max};
    /// use warpwise::prelude::*;
    ///
    /// #[broadcast(reduce = Max)]
    /// pub fn newton(x: f64, square: f64) -> (f64, f64) {
    ///     let next = 0.5 * (x + square / x);
    ///     (next, (next - x).abs())
    /// }
    ///
    /// let device = Device::cpu();
    /// let (squares, mut x) = (device.array(&[4.0, 9.0], [2])?, device.zeros([2])?);
    /// let mut change = newton.map_reduce(&mut x, Max, None, (1.0, &squares))?;
    /// while change.item()? > 0.0 {
    ///     newton.update_reduce(&mut x, Max, (None, &mut change), &squares)?;
    /// }
    /// assert_eq!(x.to_vec()?, [2.0, 3.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    fn map_reduce<R, To>(
        self,
        outputs: impl Arguments<Rest<G, Self>>,
        reduction: R,
        to: To,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<To::Result>
    where
        Self: Feeds<G, Reduce<R>, Results: SplitLast>,
        R: Reduction<Last<G, Self>>,
        To: Destination<R::Output>,
    {
        let mut binder = Binder::new(None, 0);
        let written = outputs.bind(&mut binder)?;
        let passed = arguments.bind(&mut binder)?;
        let shape = common_shape(&binder)?;
        reduce::<G, Self, R, To>(binder, &shape, written, passed, reduction, to)
    }

    /// As [`map_reduce`](Self::map_reduce), where the elements of `arrays` are also the function's first
    /// arguments, as in [`update_all`](crate::Broadcast::update_all).
    fn update_reduce<R, To, Others>(
        self,
        arrays: impl Arguments<Rest<G, Self>>,
        reduction: R,
        to: To,
        others: impl Arguments<Others>,
    ) -> Result<To::Result>
    where
        Self: Feeds<G, Reduce<R>, Results: SplitLast>,
        Self::Passed: StartsWith<Rest<G, Self>, Rest = Others>,
        R: Reduction<Last<G, Self>>,
        To: Destination<R::Output>,
    {
        // Each element is read and then written by one thread, so input and output may alias.
        let mut binder = Binder::new(None, 0);
        let written = arrays.bind(&mut binder)?;
        binder.read_outputs();
        let passed = Self::Passed::prepend(others.bind(&mut binder)?);
        let shape = common_shape(&binder)?;
        reduce::<G, Self, R, To>(binder, &shape, written, passed, reduction, to)
    }

    /// For a function that returns an index and a value: merges each value into that cell of `target`,
    /// with `Sum`, `Min` or `Max`. Floats add in no fixed order.
    ///
    /// `target` is contiguous, has at most 2³¹ cells, and is indexed in row-major order. The call does
    /// not wait. A bad index is an [`Error::Kernel`], which poisons `target`.
    ///
    /// ```
    /// use warpwise::gpu::{prelude::*, reduce::Sum};
    /// use warpwise::prelude::*;
    ///
    /// #[broadcast(scatter = Sum)]
    /// pub fn energy_in_cell(x: f32, speed: f32) -> (u32, f32) {
    ///     (x as u32, 0.5 * speed * speed)
    /// }
    ///
    /// let device = Device::cpu();
    /// let (x, mut cells) = (device.array(&[0.5, 1.5, 1.75], [3])?, device.zeros([2])?);
    /// energy_in_cell.scatter_into(&mut cells, Sum, (&x, 2.0))?;
    /// assert_eq!(cells.to_vec()?, [2.0, 4.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    fn scatter_into<I: Integer, T: Number, R: Combine>(
        self,
        target: &mut ArrayBase<T, impl Writable>,
        _reduction: R,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<()>
    where
        Self: Feeds<G, Scatter<R>, Results = Pair<Sink<I>, Pair<Sink<T>, ()>>>,
    {
        if !target.is_contiguous() {
            let (shape, strides) = (target.shape(), target.strides());
            return Err(Error::Shape(format!(
                "a function scatters into a contiguous array, not shape {shape:?} with strides {strides:?}"
            )));
        }
        let mut binder = Binder::new(Some(target.device().clone()), 0);
        let passed = arguments.bind(&mut binder)?;
        let shape = common_shape(&binder)?;
        Call::<G, Self, Scatter<R>>::new(binder, &shape, (), passed, None)?.scatter(target, |it| it)
    }

    /// How many of the function's results lie in each bin, as [`ArrayBase::histogram`] counts them.
    ///
    /// ```
    /// use warpwise::{gpu::prelude::*, prelude::*, scatter::Bins};
    ///
    /// #[broadcast(histogram)]
    /// pub fn distance(x: f32, y: f32) -> f32 {
    ///     (x - y).abs()
    /// }
    ///
    /// let x = Device::cpu().array(&[0.0, 1.0, 3.0], [3])?;
    /// let counts = distance.histogram(&Bins::even(2, 0.5, 3.5)?, (x.insert_axis(1)?, &x))?;
    /// assert_eq!(counts.to_vec()?, [2, 4]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    fn histogram<T: Number>(
        self,
        bins: &Bins,
        arguments: impl Arguments<Self::Passed>,
    ) -> Result<Array<u64>>
    where
        Self: Feeds<G, Histogram, Results = Pair<Sink<T>, ()>>,
    {
        let mut binder = Binder::new(None, 0);
        let passed = arguments.bind(&mut binder)?;
        let (shape, device) = (common_shape(&binder)?, binder.device("pass one")?.clone());
        let (edges, ruler) = bins.upload::<T>(&device)?;
        let (edges, counts) = (binder.slice(&edges, Use::Read)?, device.zeros([bins.count()])?);
        let call = Call::<G, Self, Histogram>::new(binder, &shape, (), passed, None)?;
        call.scatter(&counts, |table| Counting { table, ruler, edges }).map(|()| counts)
    }
}

impl<G, F: Function<G>> Fuse<G> for F {}

fn reduce<G, F, R, To>(
    mut binder: Binder,
    shape: &[usize],
    written: Rest<G, F>,
    passed: F::Passed,
    reduction: R,
    to: To,
) -> Result<To::Result>
where
    F: Feeds<G, Reduce<R>, Results: SplitLast>,
    R: Reduction<Last<G, F>>,
    To: Destination<R::Output>,
{
    let (target, result) = to.bind(&mut binder, shape)?;
    let call = Call::<G, F, Reduce<R>>::new(binder, shape, written, passed, Some(&target))?;
    call.reduce(reduction, &target).map(|()| result)
}
