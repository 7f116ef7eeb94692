//! The methods of [`Formula`] that differentiate it, and the names of the derivatives.

use super::api::Formula;
use super::graph::{Derivatives, differentiate, path};
use super::text::{nearest, quoted};
use crate::{Error, Result};
use std::collections::HashSet;

impl Formula {
    /// A formula whose results are `value`, which is this one's last result, and then its derivative by each
    /// of `inputs`: `d_a` for the input `a`. Making it takes time linear in the size of this one.
    ///
    /// `d_a` is the derivative of the *sum* of the result, and has the shape of `a`. If `a` is stretched, that
    /// sum needs no array of the full size. For the derivative at each element, pass `a` already
    /// [broadcast](crate::Array::broadcast) to the full shape.
    ///
    /// A branch that is not taken adds nothing, even where it is NaN. The slope of `abs` is 0 at 0, and that of
    /// `min` or `max` is ½ by each of two equal arguments. Steps have slope 0.
    ///
    /// ```
    /// use warpwise::{Device, Formula};
    ///
    /// let x = Device::auto()?.array(&[1.0, 2.0], [2])?;
    /// let gradient = Formula::parse("a * x^3")?.gradient(["a", "x"])?;
    /// let slopes = gradient.bind([("x", &x)]).number("a", 2).eval_named(["d_a", "d_x"])?;
    /// assert_eq!((slopes[0].item()?, slopes[1].to_vec()?), (9.0, vec![6.0, 24.0]));
    ///
    /// // The last result is `d_x`, so this is the second derivative.
    /// let curvature = gradient.gradient(["x"])?.bind([("x", &x)]).number("a", 2).eval()?;
    /// assert_eq!(curvature.to_vec()?, [12.0, 24.0]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn gradient(&self, inputs: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        self.gradient_of(self.last_result(), inputs)
    }

    /// As [`gradient`](Self::gradient), of the value with this name.
    pub fn gradient_of(
        &self,
        name: &str,
        inputs: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let inputs: Vec<_> = inputs.into_iter().collect();
        let inputs: Vec<_> = inputs.iter().map(AsRef::as_ref).collect();
        let names = inputs.iter().map(|input| format!("d_{input}")).collect();
        let definition = self.find(&[name])?[0];
        self.differentiated(
            &[Derivatives { name: "value", definition, names, for_each_row: false }],
            &inputs,
        )
    }

    /// A formula with each of `values` under its own name, and its derivative by each of `inputs`: `d_p_d_a`
    /// for the value `p` and the input `a`.
    ///
    /// Each is as in [`gradient`](Self::gradient), except that the derivative of a stack keeps its leading
    /// axes. Making it takes one sweep for each value, or each element of a stack.
    ///
    /// ```
    /// use warpwise::{Device, Formula};
    ///
    /// let polar = Formula::parse("point = [r*cos(t), r*sin(t)]")?.jacobian(["point"], ["r", "t"])?;
    /// let at = polar.bind([("r", 2.0.into()), ("t", warpwise::formula::Input::from(0.0))]);
    /// let columns = at.on(&Device::auto()?).precision::<f64>().eval_named(["d_point_d_r", "d_point_d_t"])?;
    /// assert_eq!((columns[0].to_vec()?, columns[1].to_vec()?), (vec![1.0, 0.0], vec![0.0, 2.0]));
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn jacobian(
        &self,
        values: impl IntoIterator<Item = impl AsRef<str>>,
        inputs: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let (values, inputs): (Vec<_>, Vec<_>) =
            (values.into_iter().collect(), inputs.into_iter().collect());
        let values: Vec<_> = values.iter().map(AsRef::as_ref).collect();
        let inputs: Vec<_> = inputs.iter().map(AsRef::as_ref).collect();
        let all = values.iter().zip(self.find(&values)?).map(|(name, definition)| {
            let names = inputs.iter().map(|input| format!("d_{name}_d_{input}")).collect();
            Derivatives { name, definition, names, for_each_row: true }
        });
        self.differentiated(&all.collect::<Vec<_>>(), &inputs)
    }

    fn differentiated(&self, values: &[Derivatives], inputs: &[&str]) -> Result<Self> {
        let graph = &self.shared.graph;
        if values.is_empty() || inputs.is_empty() {
            return Err(Error::Invalid(
                "a derivative needs at least one value and one input".into(),
            ));
        }
        let known: HashSet<_> =
            graph.inputs.iter().flat_map(|(it, _)| path::prefixes(it)).collect();
        if let Some(input) = inputs.iter().find(|input| !known.contains(**input)) {
            let advice = match graph.names.contains_key(*input) {
                true => "; the text assigns that name".into(),
                false => nearest(input, "one", self.inputs()),
            };
            return Err(Error::Invalid(format!(
                "the formula has no input {}{advice}",
                quoted(input)
            )));
        }
        let mut seen = HashSet::new();
        let mut names =
            values.iter().flat_map(|it| it.names.iter().map(String::as_str).chain([it.name]));
        if let Some(name) = names.find(|name| !seen.insert(*name)) {
            return Err(Error::Invalid(format!(
                "two of the results would be named {}",
                quoted(name)
            )));
        }
        let formula =
            Self::from_graph(differentiate(graph, values, inputs)?, self.shared.text.clone());
        Ok(formula.with_compilation(self.compilation))
    }
}
