//! Finding the caller's value for each of a formula's inputs.

use super::input::{Input, InputArray, InputValue, Origin};
use crate::error::diagnostic;
use crate::formula::graph::Graph;
use crate::formula::graph::path::{self, Subscript};
use crate::formula::text::{constant, nearest, quoted};
use crate::geometry::{Layout, Shape};
use crate::{Device, Error, Result};
use ndarray::SliceInfoElem;
use std::borrow::Cow;
use std::collections::HashMap;

/// What the caller has given for an evaluation.
pub struct Supplied<'a> {
    pub inputs: Vec<(Box<str>, Input<'a>)>,
    pub device: Option<Device>,
    /// Whether the precision is `f64`, unless that is left to the inputs.
    pub double: Option<bool>,
}

/// The value of one path.
pub(super) struct Found<'a> {
    /// The name that it was supplied under, which is the path or a prefix of it.
    pub name: &'a str,
    pub value: Cow<'a, InputValue>,
    pub origin: Origin,
    /// The rest of the path.
    pub subscripts: &'a str,
    /// What that leaves of an array.
    pub layout: Layout,
}

impl Found<'_> {
    pub fn array(&self) -> Option<&InputArray> {
        if let InputValue::Array(array) = &*self.value { Some(array) } else { None }
    }
}

pub struct Lookup<'a> {
    pub graph: &'a Graph,
    /// The source, for errors that point into it.
    text: Option<&'a str>,
    pub supplied: &'a Supplied<'a>,
    by_name: HashMap<&'a str, &'a Input<'a>>,
}

/// What is left of `layout` by the subscripts at the end of a path.
pub fn select(layout: &Layout, subscripts: &str) -> Result<Layout> {
    if subscripts.is_empty() {
        return Ok(layout.clone());
    }
    let item = |subscript| match subscript {
        Subscript::Index(index) => SliceInfoElem::Index(index),
        Subscript::Each => SliceInfoElem::from(..),
        Subscript::NewAxis => SliceInfoElem::NewAxis,
    };
    layout.sliced(&path::subscripts(subscripts).into_iter().flatten().map(item).collect::<Vec<_>>())
}

impl<'a> Lookup<'a> {
    pub fn new(
        graph: &'a Graph,
        text: Option<&'a str>,
        supplied: &'a Supplied<'a>,
    ) -> Result<Self> {
        let mut by_name = HashMap::with_capacity(supplied.inputs.len());
        for (name, input) in &supplied.inputs {
            let is_input = || graph.inputs.iter().any(|(it, _)| path::name(it) == &**name);
            let cause = if by_name.insert(&**name, input).is_some() {
                format!("input {} is supplied twice", quoted(name))
            } else if constant(name).is_some() && !is_input() {
                format!("`{name}` is a constant: choose another name")
            } else if graph.free_subscripts.contains(name) {
                format!(
                    "{} is a subscript that stands for each element, so it takes no value",
                    quoted(name)
                )
            } else if let (Some(leading), InputValue::Array(array)) =
                (graph.leading_shapes.get(name), &input.0)
                && !array.shape().starts_with(leading)
            {
                format!(
                    "input {} has shape {:?}, but the code takes it as a whole with leading axes {leading:?}",
                    quoted(name),
                    array.shape()
                )
            } else {
                continue;
            };
            return Err(Error::Invalid(cause));
        }
        Ok(Self { graph, text, supplied, by_name })
    }

    /// An error at this offset in the text, if there is one.
    pub fn error(&self, offset: usize, cause: String) -> Error {
        match self.text {
            Some(text) => diagnostic::at(text, offset, cause),
            None => Error::Invalid(cause),
        }
    }

    /// `offset` is where the path is used.
    pub(super) fn find(&self, path: &'a str, offset: usize) -> Result<Found<'a>> {
        let supplied = path::prefixes(path).find_map(|name| Some((name, *self.by_name.get(name)?)));
        let (name, value, origin) = match (supplied, self.graph.defaults.get(path)) {
            (Some((name, input)), _) => (name, Cow::Borrowed(&input.0), input.1),
            (None, Some(default)) => {
                (path, Cow::Owned(InputValue::Number(*default)), Origin::Float)
            }
            (None, None) => return Err(self.missing(path::name(path), offset)),
        };
        let subscripts = &path[name.len()..];
        let refuse = |what| {
            self.error(offset, format!("input {} {what}, so it has no such element", quoted(name)))
        };
        let layout = match &*value {
            InputValue::Array(array) => select(array.untyped.layout(), subscripts)
                .map_err(|_| refuse(format!("has shape {:?}", array.shape())))?,
            _ if subscripts.is_empty() || self.graph.assigned_arrays.contains(path::name(path)) => {
                Layout::default()
            }
            _ => return Err(refuse("is a number".into())),
        };
        Ok(Found { name, value, origin, subscripts, layout })
    }

    /// The shape of the input that a derivative is by.
    pub fn shape_of(&self, input: &'a str) -> Result<Shape> {
        match self.find(input, 0) {
            Ok(found) => Ok(found.layout.shape),
            Err(Error::Formula(error)) => Err(Error::Invalid(error.message().into())),
            Err(error) => Err(error),
        }
    }

    fn missing(&self, name: &str, offset: usize) -> Error {
        let graph = self.graph;
        let is_assigned =
            graph.names.contains_key(name) || graph.results.iter().any(|it| *it.0 == *name);
        let advice = match name {
            _ if graph.assigned_arrays.contains(name) => {
                ", but the code reads an element before assigning it, or leaves one out; supply the array as \
                 it was, or one number such as 0"
                    .into()
            }
            _ if self.text.is_some() && is_assigned && graph.domain.is_empty() => {
                ", and has no value yet here, at least in some branch; a line that starts with an operator \
                 continues the one before, unless that ends with `;`"
                    .into()
            }
            "E" | "e" => "; for Euler's number write `exp(1)`".into(),
            "I" | "im" => "; if it is the imaginary unit, complex numbers are not supported".into(),
            _ => {
                let defined = graph.names.keys().map(|name| &**name).chain(["pi"]);
                nearest(name, "known name", self.by_name.keys().copied().chain(defined))
            }
        };
        self.error(offset, format!("input {} is not supplied{advice}", quoted(name)))
    }
}
