//! The sinks other than sums. Each takes a block of the result at a time, and uses the arrays' own method.

use super::api::Formula;
use super::bind::Block;
use super::collect::{Summed, pass, reduced, window};
use super::compilation::Compilation;
use super::evaluation::Evaluation;
use super::graph::Definition;
use super::pass::{Pass, row};
use crate::geometry::{Layout, Shape};
use crate::scatter::{Bins, Index, Op, Value, new_target};
use crate::storage::Storage;
use crate::{
    Array, ArrayBase, Broadcast, Element, Error, Float, RealOrComplex, Result, Scalar, View,
    ViewMut, ops,
};

/// Keeps the better of two candidates for the first index of the least value, or of a NaN. `index` counts
/// within a block, which has `len` elements in each row of a stack where the whole result has `all`.
const BETTER_CANDIDATE: &str = "
    value = value * sign
    at = first + index % len + floor(index / len) * all
    is_earlier = at < best_at
    is_better = where(isnan(value), (best == best) | is_earlier, (value < best) | (value == best) & is_earlier)
    best = where(is_better, value, best)
    best_at = where(is_better, at, best_at)
";

/// A pass over one value, which may be a stack, and over any values that go with it.
struct Blocks<'a> {
    pass: Pass<'a>,
    stack: &'a [usize],
    /// The value's whole shape.
    shape: Shape,
    values: usize,
}

impl Blocks<'_> {
    /// Calls `each` with a block of each value. A block has all of the stack's axes.
    fn for_each<T: Element>(
        &self,
        mut each: impl FnMut(&Block, &[View<T>]) -> Result<()>,
    ) -> Result<()> {
        let rows = self.values * self.stack.iter().product::<usize>();
        self.pass.for_each_block(rows, &mut |block, memory| {
            let outputs: Vec<_> =
                (0..rows).map(|at| memory.with_layout(row(memory.layout(), &[rows], at))).collect();
            self.pass.write(block, &outputs)?;
            let start = self.stack.iter().map(|_| &0).chain(&block.start).copied().collect();
            let block =
                Block { start, shape: self.stack.iter().chain(&block.shape).copied().collect() };
            let split =
                memory.layout().reshaped::<T>(&[&[self.values], &block.shape[..]].concat())?;
            let view = |value| View::new(memory.buffer.clone(), row(&split, &[self.values], value));
            each(&block, &(0..self.values).map(view).collect::<Vec<_>>())
        })
    }

    /// The row-major index of a block's first element; and the elements of one row of the stack, in the block
    /// and in the whole.
    fn span(&self, block: &Block) -> Result<[usize; 3]> {
        let first = block.window(&Layout::new::<u8>(&self.shape)?).offset;
        let in_row = |shape: &[usize]| shape[self.stack.len()..].iter().product();
        Ok([first, in_row(&block.shape), in_row(&self.shape)])
    }
}

/// The other sinks. Each gives what the method of arrays with its name does, on the result.
///
/// ```
/// use warpwise::scatter::{Bins, Op};
/// use warpwise::{Device, Formula};
///
/// let device = Device::auto()?;
/// let x = device.array(&[1.0, -2.0, 3.0, 0.0], [2, 2])?;
/// let formula = Formula::parse("cell = x < 1; square = x^2")?;
/// let squares = formula.bind([("x", &x)]);
/// assert_eq!((squares.min(0)?.to_vec()?, squares.argmax(None)?.item()?), (vec![1.0, 0.0], 2));
/// assert_eq!((squares.product(1)?.to_vec()?, squares.count_nonzero(None)?.item()?), (vec![4.0, 0.0], 3));
/// assert_eq!(squares.histogram(&Bins::even(2, 0.0, 10.0)?)?.to_vec()?, [3, 1]);
/// assert_eq!(squares.scatter(&device.array(&[1, 0], [2])?, 2, Op::Add)?.to_vec()?, [4.0, 10.0]);
/// assert_eq!(squares.scatter_by("cell", 2, Op::Max)?.to_vec()?, [9.0, 4.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Float> Evaluation<'_, Array<T>> {
    fn blocks<'a>(&'a self, values: &[&'a Definition]) -> Result<Blocks<'a>> {
        let stack = values[0].stack();
        if values.iter().any(|value| value.by().is_some()) {
            return Err(Error::Invalid(
                "a derivative is a sum already: evaluate it, and use its array".into(),
            ));
        }
        if let Some(other) = values.iter().map(|value| value.stack()).find(|other| *other != stack)
        {
            return Err(Error::Shape(format!(
                "the values are stacks of shapes {stack:?} and {other:?}"
            )));
        }
        let pass = pass(&self.formula, &self.supplied, values)?;
        let shape = stack.iter().chain(&pass.bound.shape).copied().collect();
        Ok(Blocks { pass, stack, shape, values: values.len() })
    }

    /// Calls `each` with each block of the result in turn, for a sink of your own. It gets the index of the
    /// block's first element along each axis, and the block.
    ///
    /// ```
    /// use warpwise::{ops, prelude::*};
    ///
    /// let x = Device::auto()?.array(&[3.0, -1.0, 2.0], [3])?;
    /// let mut largest = Vec::new();
    /// Formula::parse("x^2")?.bind([("x", &x)]).for_each_block(|_, block| {
    ///     largest.extend(block.filter(&ops::gt.map((&block, 2.0))?)?.to_vec()?);
    ///     Ok(())
    /// })?;
    /// assert_eq!(largest, [9.0, 4.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn for_each_block(
        &self,
        mut each: impl FnMut(&[usize], View<T>) -> Result<()>,
    ) -> Result<()> {
        self.blocks(&[self.result()?])?
            .for_each(|block, views| each(&block.start, views[0].clone()))
    }

    /// Starts each total at `identity`, and has `merge` add a block to its totals.
    fn reduce<U: Scalar>(
        &self,
        axis: Option<usize>,
        identity: U,
        partial: impl Fn(&View<T>) -> Result<Array<U>>,
        merge: impl Fn(&mut ViewMut<U>, &Array<U>) -> Result<()>,
    ) -> Result<Array<U>> {
        let blocks = self.blocks(&[self.result()?])?;
        let [with_ones, shape] = reduced(&blocks.shape, axis)?;
        let mut totals = blocks.pass.bound.device.full(identity, with_ones)?;
        blocks.for_each(|block, views| {
            let mut window = window(&mut totals, block);
            let partial = partial(&views[0])?.into_shape(window.shape())?;
            merge(&mut window, &partial)
        })?;
        totals.into_shape(shape)
    }

    /// The [`sum`](Self::sum), divided before it is rounded.
    pub fn mean(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        Ok(self
            .collected(&[self.result()?], Some(Summed { axis: axis.into(), is_mean: true }))?
            .remove(0))
    }

    /// The product, multiplied in `f64`.
    pub fn product(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        let axis = axis.into();
        let partial = |block: &View<T>| block.cast::<f64>()?.product(axis);
        self.reduce(axis, 1.0, partial, |totals, it| ops::mul.update(totals, (it,)))?.cast()
    }

    /// The smallest element, or NaN if there is one.
    pub fn min(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        let axis = axis.into();
        self.reduce(
            axis,
            T::HIGHEST,
            |it| it.min(axis),
            |totals, it| ops::minimum.update(totals, (it,)),
        )
    }

    /// The largest element, or NaN if there is one.
    pub fn max(&self, axis: impl Into<Option<usize>>) -> Result<Array<T>> {
        let axis = axis.into();
        self.reduce(
            axis,
            T::LOWEST,
            |it| it.max(axis),
            |totals, it| ops::maximum.update(totals, (it,)),
        )
    }

    /// How many elements are not zero.
    pub fn count_nonzero(&self, axis: impl Into<Option<usize>>) -> Result<Array<u64>> {
        let axis = axis.into();
        self.reduce(
            axis,
            0,
            |it| it.count_nonzero(axis),
            |totals, it| ops::add.update(totals, (it,)),
        )
    }

    /// The first index of the [`min`](Self::min); with `None`, in row-major order.
    pub fn argmin(&self, axis: impl Into<Option<usize>>) -> Result<Array<usize>> {
        self.locate(axis.into(), false)
    }

    /// The first index of the [`max`](Self::max); with `None`, in row-major order.
    pub fn argmax(&self, axis: impl Into<Option<usize>>) -> Result<Array<usize>> {
        self.locate(axis.into(), true)
    }

    fn locate(&self, axis: Option<usize>, is_max: bool) -> Result<Array<usize>> {
        let blocks = self.blocks(&[self.result()?])?;
        let [with_ones, shape] = reduced(&blocks.shape, axis)?;
        let unset = || blocks.pass.bound.device.full(f64::INFINITY, &with_ones);
        let (mut best, mut best_at) = (unset()?, unset()?);
        let better = Formula::parse(BETTER_CANDIDATE)?.with_compilation(Compilation::Off);
        blocks.for_each::<T>(|block, views| {
            let (mut best, mut best_at) = (window(&mut best, block), window(&mut best_at, block));
            let (value, index) = match is_max {
                true => (views[0].max(axis)?, views[0].argmax(axis)?),
                false => (views[0].min(axis)?, views[0].argmin(axis)?),
            };
            let (value, index) = (value.cast::<f64>()?, index.cast::<f64>()?);
            let [first, len, all] = match axis {
                Some(axis) => [block.start[axis], block.shape[axis], 0],
                None => blocks.span(block)?,
            };
            let inputs = [
                ("value", value.reshape(best.shape())?),
                ("index", index.reshape(best.shape())?),
                ("best", best.view()),
                ("best_at", best_at.view()),
            ];
            let evaluation = better.bind(inputs).number("sign", if is_max { -1 } else { 1 });
            let evaluation =
                evaluation.number("first", first).number("len", len).number("all", all);
            let merged = evaluation.eval_named(["best", "best_at"])?;
            best.assign(&merged[0])?;
            best_at.assign(&merged[1])
        })?;
        best_at.cast()?.into_shape(shape)
    }

    /// How many elements lie in each bin. With up to 8,192 bins, compiled code counts them as it computes them.
    pub fn histogram(&self, bins: &Bins) -> Result<Array<u64>> {
        let blocks = self.blocks(&[self.result()?])?;
        let mut counts = blocks.pass.bound.device.zeros([bins.count()])?;
        #[cfg(feature = "cuda")]
        if blocks.stack.is_empty() && super::counting::count::<T>(&blocks.pass, bins, &mut counts)?
        {
            return Ok(counts);
        }
        blocks.for_each::<T>(|_, views| {
            ops::add.update(&mut counts, (&views[0].histogram(bins)?,))
        })?;
        Ok(counts)
    }
}

impl<T: Float + RealOrComplex<Real: Value>> Evaluation<'_, Array<T>> {
    /// A new array of `size` cells, in which cell `i` combines the elements whose index is `i`. `indices`
    /// broadcasts to the result's shape.
    ///
    /// It waits for the device. With `Op::ReproducibleAdd` each block's sum is rounded once, so the bits are the
    /// same on every run, and depend on the shape.
    pub fn scatter<I: Index>(
        &self,
        indices: &ArrayBase<I, impl Storage>,
        size: usize,
        op: Op,
    ) -> Result<Array<T>> {
        let blocks = self.blocks(&[self.result()?])?;
        let indices = indices.view().broadcast(&blocks.shape)?;
        let part = |block: &Block, _: &[View<T>]| {
            Ok(View::<I>::new(indices.buffer.clone(), block.window(&indices.layout)))
        };
        scatter(&blocks, size, op, part)
    }

    /// As [`scatter`](Self::scatter), where the indices are the formula's value of this name, rounded down.
    /// `f32` holds whole numbers only up to 2²⁴, so more cells than that need `f64`.
    pub fn scatter_by(&self, indices: &str, size: usize, op: Op) -> Result<Array<T>> {
        if size_of::<T>() == 4 && size > 1 << f32::MANTISSA_DIGITS {
            let cause =
                format!("f32 cannot hold each index of {size} cells: use `precision::<f64>()`");
            return Err(Error::Invalid(cause));
        }
        let blocks = self.blocks(&[self.result()?, self.find([indices])?[0]])?;
        // `max` turns NaN into an index that is out of range, where a cast would give 0.
        scatter(&blocks, size, op, |_, views| {
            ops::max.map((&ops::floor.map(&views[1])?, T::LOWEST))?.cast::<i64>()
        })
    }
}

/// Scatters the first value of each block, by the indices that `indices` gives for that block.
fn scatter<T: Float + RealOrComplex<Real: Value>, I: Index, S: Storage>(
    blocks: &Blocks,
    size: usize,
    op: Op,
    indices: impl Fn(&Block, &[View<T>]) -> Result<ArrayBase<I, S>>,
) -> Result<Array<T>> {
    let mut cells = new_target(&blocks.pass.bound.device, &[size], op)?;
    blocks.for_each(|block, views| {
        match cells.scatter_from(&indices(block, views)?, &views[0], op) {
            Err(Error::Index { position, index, size }) => {
                let [first, len, all] = blocks.span(block)?;
                Err(Error::Index {
                    position: first + position % len + position / len * all,
                    index,
                    size,
                })
            }
            other => other,
        }
    })?;
    Ok(cells)
}
