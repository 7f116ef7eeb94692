//! [`Evaluation`], and the methods of [`Formula`] that are short for one.

use super::api::Formula;
use super::bind::{Input, Operand, Output, Supplied, sealed};
use super::collect::{Summed, collect};
use super::graph::Definition;
use crate::{Array, Device, Float, Result, Scalar};
use std::fmt;
use std::marker::PhantomData;

impl Formula {
    /// The result, in a new row-major array on the inputs' device.
    ///
    /// The inputs broadcast together, and those that the result does not depend on are ignored.
    /// [`Operand`] gives the type of the arithmetic and of the result.
    pub fn eval<'a, I: Operand<'a>>(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, I)>,
    ) -> Result<I::Output> {
        self.bind(inputs).eval()
    }

    /// As [`eval`](Self::eval) on the given device, so all the inputs may be numbers.
    ///
    /// ```
    /// use warpwise::{Device, Formula, formula::Output};
    ///
    /// let result = Formula::parse("k / 4")?.eval_on(&Device::auto()?, [("k", 3.into())])?;
    /// let Output::F64(result) = result else { panic!() };
    /// assert_eq!(result.item()?, 0.75);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn eval_on<'a>(
        &self,
        device: &Device,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, Input<'a>)>,
    ) -> Result<Output> {
        self.bind(inputs).on(device).eval()
    }

    /// Several named values in one pass, all of one type.
    ///
    /// They have the shape that all their inputs broadcast to, after any leading axes of a stack. A
    /// derivative has the shape of its input.
    ///
    /// The tape and the compiled code are kept for the 64 lists of results that were used last, and
    /// for up to 1,024 if they are short.
    ///
    /// ```
    /// use warpwise::{Device, Formula};
    ///
    /// let x = Device::auto()?.array(&[1.0, 2.0], [2])?;
    /// let formula = Formula::parse("square = x*x; value = square*x; slope = 3*square")?;
    /// let results = formula.eval_named(["value", "slope"], [("x", &x)])?;
    /// assert_eq!(results[0].to_vec()?, [1.0, 8.0]);
    /// assert_eq!(results[1].to_vec()?, [3.0, 12.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn eval_named<'a, I: Operand<'a>>(
        &self,
        results: impl IntoIterator<Item = impl AsRef<str>>,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, I)>,
    ) -> Result<Vec<I::Output>> {
        self.bind(inputs).eval_named(results)
    }

    /// This formula with its inputs, to add numbers to, to choose a precision for, or to feed to a sink.
    pub fn bind<'a, I: Operand<'a>>(
        &self,
        inputs: impl IntoIterator<Item = (impl AsRef<str>, I)>,
    ) -> Evaluation<'a, I::Output> {
        let inputs =
            inputs.into_iter().map(|(name, input)| (name.as_ref().into(), input.into())).collect();
        let supplied =
            Supplied { inputs, device: None, double: <I::Output as sealed::Output>::DOUBLE };
        Evaluation { formula: self.clone(), supplied, chosen: None, result: PhantomData }
    }
}

/// A formula with its inputs, from [`Formula::bind`]. Each result is an `R`: an array, or an [`Output`].
///
/// Nothing is computed or checked until a method asks for a result. Sums and the other *sinks* take the
/// result a block at a time, so no array holds all of it. A block has at most 128 MiB. The tape and the
/// compiled code give a sink the same bits.
///
/// ```
/// use warpwise::{Device, Formula};
///
/// let x = Device::auto()?.array(&[0.0_f32, 1.0, 3.0], [3])?;
/// let formula = Formula::parse("k * abs(x - y)")?;
/// let pairs = formula.bind([("x", x.insert_axis(1)?), ("y", x.view())]).number("k", 2);
/// assert_eq!(pairs.eval()?.shape(), [3, 3]);
/// assert_eq!(pairs.sum(1)?.to_vec()?, [8.0_f32, 6.0, 10.0]);
/// assert_eq!(pairs.precision::<f64>().max(None)?.item()?, 6.0_f64);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[must_use]
pub struct Evaluation<'a, R> {
    pub(super) formula: Formula,
    pub(super) supplied: Supplied<'a>,
    /// The name of the value that stands in for the formula's last result.
    chosen: Option<Box<str>>,
    result: PhantomData<R>,
}

impl<'a, R: sealed::Output> Evaluation<'a, R> {
    /// With one more input, which is a number. It never changes the precision.
    pub fn number(mut self, name: &str, value: impl Scalar) -> Self {
        self.supplied.inputs.push((name.into(), value.into()));
        self
    }

    /// On this device, so that all the inputs may be numbers.
    pub fn on(mut self, device: &Device) -> Self {
        self.supplied.device = Some(device.clone());
        self
    }

    /// In `f32` or `f64`, whatever the types of the inputs. Other arrays are converted, and may be rounded.
    pub fn precision<T: Float>(self) -> Evaluation<'a, Array<T>> {
        let supplied = Supplied { double: <Array<T> as sealed::Output>::DOUBLE, ..self.supplied };
        Evaluation { formula: self.formula, supplied, chosen: self.chosen, result: PhantomData }
    }

    /// With the value of this name as the result, for the methods that take no names.
    ///
    /// ```
    /// let x = warpwise::Device::auto()?.array(&[1.0_f64, 2.0], [2])?;
    /// let formula = warpwise::Formula::parse("square = x*x; cube = square*x")?;
    /// assert_eq!(formula.bind([("x", &x)]).of("square").mean(None)?.item()?, 2.5);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn of(self, name: &str) -> Self {
        Self { chosen: Some(name.into()), ..self }
    }

    pub(super) fn result(&self) -> Result<&Definition> {
        match &self.chosen {
            Some(name) => Ok(self.formula.find(&[name])?[0]),
            None => Ok(self.formula.shared.graph.result()),
        }
    }

    /// As [`Formula::eval`].
    pub fn eval(&self) -> Result<R> {
        Ok(self.collected(&[self.result()?], None)?.remove(0))
    }

    /// As [`Formula::eval_named`].
    pub fn eval_named(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<R>> {
        self.collected(&self.find(names)?, None)
    }

    /// The sum of the result along an axis, or with `None` of all of it.
    ///
    /// Each block adds as [`ArrayBase::sum`](crate::ArrayBase::sum) does, the blocks add in `f64`, and that
    /// is rounded once. It has the same bits on every run on one device. A derivative is a sum already, and
    /// stays as it is.
    ///
    /// `f32` holds whole numbers only up to 2²⁴. So where a formula gives only whole numbers, as a comparison
    /// does, an [`Output`] is `f64` if `f32` would round the sum. Finding that out waits for the device.
    pub fn sum(&self, axis: impl Into<Option<usize>>) -> Result<R> {
        Ok(self.collected(&[self.result()?], Some(Summed::new(axis.into())))?.remove(0))
    }

    /// The [`sum`](Self::sum) of each of these values, in one pass.
    pub fn sum_named(
        &self,
        axis: impl Into<Option<usize>>,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<R>> {
        self.collected(&self.find(names)?, Some(Summed::new(axis.into())))
    }

    /// The shape of each of these values, as [`eval_named`](Self::eval_named) would give them.
    ///
    /// ```
    /// let x = warpwise::Device::auto()?.zeros::<f32>([5])?;
    /// let formula = warpwise::Formula::parse("both = [sin(x), cos(x)]")?;
    /// assert_eq!(formula.bind([("x", &x)]).shapes(["both"])?, [[2, 5]]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn shapes(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<Vec<usize>>> {
        super::collect::shapes(&self.formula, &self.supplied, &self.find(names)?)
    }

    pub(super) fn find(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Vec<&Definition>> {
        let names: Vec<_> = names.into_iter().collect();
        self.formula.find(&names.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    pub(super) fn collected(
        &self,
        values: &[&Definition],
        summed: Option<Summed>,
    ) -> Result<Vec<R>> {
        let outputs = collect(&self.formula, &self.supplied, values, summed)?;
        Ok(outputs.into_iter().map(R::from_output).collect())
    }
}

impl<R> fmt::Debug for Evaluation<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = f.debug_struct("Evaluation");
        fields
            .field("formula", &self.formula)
            .field("inputs", &self.supplied.inputs)
            .finish_non_exhaustive()
    }
}
