//! Matching the caller's inputs to a formula's by name, and deciding the device, the precision and
//! the shape of the evaluation.

use super::convert::inexact;
use super::input::{Input, InputArray, InputValue};
use super::untyped::Untyped;
use crate::error::diagnostic;
use crate::formula::graph::Graph;
use crate::formula::text::{constant, nearest, quoted};
use crate::geometry::{Layout, Shape, broadcast_shapes};
use crate::{Device, Error, Result};
use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

/// An input, converted to the formula's precision if it is an array.
pub enum BoundInput {
    Number(f64),
    Array(Untyped),
}

/// One evaluation, with its inputs resolved.
pub struct Bound {
    pub device: Device,
    /// Whether the precision is `f64`, and not `f32`.
    pub double: bool,
    pub shape: Shape,
    pub inputs: Vec<BoundInput>,
}

/// `needed` indexes the graph's inputs. Other supplied names are ignored. `text` is the source, for
/// errors that point into it.
pub fn resolve(
    graph: &Graph,
    text: Option<&str>,
    needed: &[u32],
    device: Option<&Device>,
    supplied: &[(&str, &Input)],
) -> Result<Bound> {
    let mut by_name = HashMap::with_capacity(supplied.len());
    for (name, input) in supplied {
        if by_name.insert(*name, &input.0).is_some() {
            return Err(Error::Invalid(format!("input {} is supplied twice", quoted(name))));
        }
        if constant(name).is_some() {
            return Err(Error::Invalid(format!("`{name}` is a constant: choose another name")));
        }
    }
    let find = |index: &u32| {
        let (name, offset) = &graph.inputs[*index as usize];
        let value =
            by_name.get(&**name).ok_or_else(|| missing(graph, text, name, *offset, supplied));
        Ok((&**name, *value?))
    };
    let used: Vec<_> = needed.iter().map(find).collect::<Result<_>>()?;

    let mut deciding = arrays(used.iter().copied());
    let shape = common_shape(&deciding)?;
    // If the results use no array, `eval` takes its device and precision from the unused ones.
    if deciding.is_empty() && device.is_none() {
        deciding = arrays(supplied.iter().map(|(name, input)| (*name, &input.0)));
    }
    let double = deciding.is_empty() || deciding.iter().any(|(_, array)| array.needs_double);
    let device = common_device(device, &deciding)?;
    // An array that has several names is converted once.
    let mut converted = HashMap::new();
    let bind = |&(name, value): &(&str, _)| match value {
        &InputValue::Number(number) => Ok(BoundInput::Number(number)),
        &InputValue::Inexact(value) => Err(inexact(name, value)),
        InputValue::Array(array) if array.has_precision(double) => {
            Ok(BoundInput::Array(array.untyped.clone()))
        }
        InputValue::Array(array) => {
            let Untyped { buffer, elements } = &array.untyped;
            let Layout { shape, strides, offset } = &elements.layout;
            let copy = match converted.entry((Arc::as_ptr(buffer), shape, strides, offset)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(array.converted(name, double)?),
            };
            Ok(BoundInput::Array(copy.clone()))
        }
    };
    Ok(Bound { device, double, shape, inputs: used.iter().map(bind).collect::<Result<_>>()? })
}

fn arrays<'a>(
    inputs: impl Iterator<Item = (&'a str, &'a InputValue)>,
) -> Vec<(&'a str, &'a InputArray)> {
    let array = |(name, value): (&'a str, &'a InputValue)| match value {
        InputValue::Array(array) => Some((name, array)),
        _ => None,
    };
    inputs.filter_map(array).collect()
}

fn missing(
    graph: &Graph,
    text: Option<&str>,
    name: &str,
    offset: usize,
    supplied: &[(&str, &Input)],
) -> Error {
    let advice = match name {
        _ if text.is_some() && graph.names.contains_key(name) => {
            ", and has no value yet here; a line that starts with an operator continues the one \
             before, unless that ends with `;`"
                .into()
        }
        "E" | "e" => "; for Euler's number write `exp(1)`".into(),
        _ => {
            let defined = graph.names.keys().map(|name| &**name);
            nearest(name, "known name", supplied.iter().map(|it| it.0).chain(defined))
        }
    };
    let cause = format!("input {} is not supplied{advice}", quoted(name));
    match text {
        Some(text) => diagnostic::at(text, offset, cause),
        None => Error::Invalid(cause),
    }
}

/// The error names the two inputs that conflict, because there may be thousands.
fn common_shape(arrays: &[(&str, &InputArray)]) -> Result<Shape> {
    let both = |a: &[usize], b: &[usize]| broadcast_shapes([a, b].into_iter());
    arrays.iter().try_fold(Shape::new(), |common, (name, array)| {
        let shape = array.shape();
        both(&common, shape).map_err(|error| {
            let clash = arrays.iter().find(|(_, other)| both(other.shape(), shape).is_err());
            clash.map_or(error, |(first, other)| {
                Error::Shape(format!(
                    "inputs {} of shape {:?} and {} of shape {shape:?} do not broadcast together",
                    quoted(first),
                    other.shape(),
                    quoted(name)
                ))
            })
        })
    })
}

fn common_device(chosen: Option<&Device>, arrays: &[(&str, &InputArray)]) -> Result<Device> {
    let why =
        || Error::Invalid("no input is an array, so there is no device: use `eval_on`".into());
    let device =
        chosen.or(arrays.first().map(|(_, array)| &array.untyped.buffer.device)).ok_or_else(why)?;
    match arrays.iter().find(|(_, array)| array.untyped.buffer.device != *device) {
        None => Ok(device.clone()),
        Some((name, array)) => Err(Error::Invalid(format!(
            "input {} is on a different device ({}) from the rest ({device}): move it with \
             `to_device`",
            quoted(name),
            array.untyped.buffer.device
        ))),
    }
}
