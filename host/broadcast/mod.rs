//! Running a `#[broadcast]` function over arrays.

mod plan;

use crate::device::{Code, Queue, Use};
use crate::geometry::{Operand, Region, Shape, broadcast_shapes};
use crate::launch::{Argument, Arguments, Binder};
use crate::storage::Writable;
use crate::{Array, ArrayBase, Element, Error, Grid, Result};
use plan::{Kernel, Pass};
use warpwise_gpu::__private::{Function, Operands, Pair, Sink, Source, Sweep, Walk};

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
        let (results, passed) = (outputs.bind(&mut binder)?, arguments.bind(&mut binder)?);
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
        // Each element is read and then written by one thread, so here the two may alias.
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

/// What [`Broadcast::map`] makes of a function's results.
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
                let device = binder.device("map_into")?;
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

/// The shape that the operands broadcast to. Outputs do not stretch.
fn common_shape(binder: &Binder) -> Result<Shape> {
    let shapes = binder.inputs.iter().flatten().map(|input| input.layout.shape.as_slice());
    let shape = broadcast_shapes(shapes)?;
    let Some((first, others)) = binder.outputs.split_first() else { return Ok(shape) };
    let output = &first.layout.shape;
    if let Some(other) = others.iter().find(|other| other.layout.shape != *output) {
        let other = &other.layout.shape;
        return Err(Error::Shape(format!("the outputs differ in shape: {output:?} and {other:?}")));
    }
    match broadcast_shapes([shape.as_slice(), output].into_iter()) {
        Ok(both) if both == *output => Ok(both),
        _ => Err(Error::Shape(format!(
            "shape {shape:?} does not broadcast to the output's {output:?}"
        ))),
    }
}

fn run<G, F: Function<G>>(
    binder: &Binder,
    shape: &[usize],
    results: F::Results,
    passed: F::Passed,
) -> Result<()> {
    type Whole<G, F> = Sweep<
        Pair<<F as Function<G>>::Passed, <F as Function<G>>::Implied>,
        <F as Function<G>>::Results,
    >;
    if binder.shared != 0 {
        let name = F::NAME;
        return Err(Error::Invalid(format!(
            "broadcast `{name}` can have no shared memory: use `#[kernel]`"
        )));
    }
    // SAFETY: `Position` parameters are tracks and nothing else, and a zeroed track is valid.
    let mut implied: F::Implied = unsafe { std::mem::zeroed() };
    let mut coordinates = 0;
    implied.tracks(&mut |_| coordinates += 1);
    let mut operands = Pair(results, Pair(passed, implied));

    let (device, code) = (binder.device("map_into")?, Code::of::<G, F>());
    let (len, tuning) = (crate::geometry::element_count(shape, 1)?, device.tuning());
    let launch = |queue: &mut Queue, walk: Walk, groups, operands| {
        let geometry = Grid::threads(walk.places as usize).resolve(queue, 0)?;
        // SAFETY: the tracks cover each element of the bound arrays once, and borrowing keeps the
        // outputs apart from each other and from the inputs.
        unsafe { queue.launch(geometry, Sweep { walk, groups, operands }) }
    };

    // Small contiguous arrays of one size need no plan, which would be a tenth of the call.
    let is_flat = |it: &Operand| it.layout.len() == len && it.layout.is_contiguous();
    if (1..tuning.wide_from).contains(&len)
        && coordinates == 0
        && binder.operands().flatten().all(is_flat)
    {
        let mut arrays = binder.operands();
        operands.tracks(&mut |track| {
            if let Some(array) = arrays.next().flatten() {
                (track.start, track.strides[0]) =
                    (array.address as isize, array.element_bytes as isize);
            }
        });
        let walk = Walk::new([len].into_iter());
        return device.submit(&code, &binder.uses, &mut |queue| launch(queue, walk, 0, operands));
    }

    let kernel = Kernel {
        element_bytes: element_bytes(binder, coordinates),
        outputs: binder.outputs.len(),
        lanes: Whole::<G, F>::LANES,
        groups: Whole::<G, F>::GROUPS,
    };
    let passes = plan::plan(region(binder, shape, coordinates)?, &kernel, &tuning);
    device.submit(&code, &binder.uses, &mut |queue| {
        passes.iter().try_for_each(|pass: &Pass| {
            let mut operand = 0..;
            operands.tracks(&mut |track| pass.fill(&kernel, operand.next().unwrap_or(0), track));
            let groups = u32::from(pass.lane.is_some()) + u32::from(pass.group.is_some());
            launch(queue, pass.region.walk(), groups, operands)
        })
    })
}

/// The size of each operand's elements in the kernel's order, or 0 if it is not in memory.
fn element_bytes(binder: &Binder, coordinates: usize) -> smallvec::SmallVec<[usize; 4]> {
    let arrays = binder.operands().map(|operand| operand.map_or(0, |it| it.element_bytes));
    arrays.chain(std::iter::repeat_n(0, coordinates)).collect()
}

/// All of `shape`, with each operand's strides in bytes.
fn region(binder: &Binder, shape: &[usize], coordinates: usize) -> Result<Region> {
    if coordinates != 0 && coordinates != shape.len() {
        return Err(Error::Shape(format!(
            "the function takes a `Position<{coordinates}>`, but shape {shape:?} has rank {}",
            shape.len()
        )));
    }
    let positions = std::iter::repeat_n(None, coordinates);
    let mut region = Region::over(shape, binder.operands().chain(positions));
    // Each coordinate is an operand that moves by 1 along its own axis. The last is the fastest.
    for (axis, from_end) in region.axes.iter_mut().zip(1..=coordinates) {
        axis.strides[region.starts.len() - from_end] = 1;
    }
    Ok(region)
}
