//! Matching what the caller supplies to what a formula needs.

use super::Shared;
use super::input::{Given, Input, Untyped, inexact};
use super::names::{self, quoted};
use crate::error::diagnostic;
use crate::geometry::{Layout, Shape, broadcast_shapes};
use crate::{Device, Error, Result};
use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

/// An input in the formula's own type.
pub enum Port {
    Number(f64),
    Array(Untyped),
}

pub struct Bound {
    pub device: Device,
    pub double: bool,
    pub shape: Shape,
    pub ports: Vec<Port>,
}

/// `needed` indexes the graph's inputs. Other supplied names are ignored.
pub fn bind(
    formula: &Shared,
    needed: &[u32],
    device: Option<&Device>,
    supplied: &[(&str, &Input)],
) -> Result<Bound> {
    let mut by_name = HashMap::with_capacity(supplied.len());
    for (name, input) in supplied {
        if by_name.insert(*name, &input.0).is_some() {
            return Err(Error::Invalid(format!("input {} is supplied twice", quoted(name))));
        }
        if names::constant(name).is_some() {
            return Err(Error::Invalid(format!("`{name}` is a constant: choose another name")));
        }
    }
    let find = |index: &u32| {
        let (name, offset) = &formula.graph.inputs[*index as usize];
        let given = by_name.get(&**name).ok_or_else(|| missing(formula, name, *offset, supplied));
        Ok((&**name, *given?))
    };
    let used: Vec<_> = needed.iter().map(find).collect::<Result<_>>()?;

    let mut deciding = arrays(used.iter().copied());
    let shape = common_shape(&deciding)?;
    // A typed `eval` has nothing else to take its device and its type from.
    if deciding.is_empty() && device.is_none() {
        deciding = arrays(supplied.iter().map(|(name, input)| (*name, &input.0)));
    }
    let double = deciding.is_empty() || deciding.iter().any(|(_, array)| array.needs_double);
    let device = common_device(device, &deciding)?;
    // An array that has several names is converted once.
    let mut converted = HashMap::new();
    let port = |&(name, given): &(&str, _)| match given {
        &Given::Number(number) => Ok(Port::Number(number)),
        &Given::Inexact(value) => Err(inexact(name, value)),
        Given::Array(array) if array.is_float(double) => Ok(Port::Array(array.clone())),
        Given::Array(array) => {
            let Layout { shape, strides, offset } = &array.layout;
            let copy = match converted.entry((Arc::as_ptr(&array.buffer), shape, strides, offset)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(array.converted(name, double)?),
            };
            Ok(Port::Array(copy.clone()))
        }
    };
    Ok(Bound { device, double, shape, ports: used.iter().map(port).collect::<Result<_>>()? })
}

fn arrays<'a>(inputs: impl Iterator<Item = (&'a str, &'a Given)>) -> Vec<(&'a str, &'a Untyped)> {
    let array = |(name, given): (&'a str, &'a Given)| match given {
        Given::Array(array) => Some((name, array)),
        _ => None,
    };
    inputs.filter_map(array).collect()
}

fn missing(formula: &Shared, name: &str, offset: usize, supplied: &[(&str, &Input)]) -> Error {
    let advice = match name {
        _ if formula.text.is_some() && formula.graph.names.contains_key(name) => {
            ", and has no value yet here; a line that starts with an operator continues the one \
             before, unless that ends with `;`"
                .into()
        }
        "E" | "e" => "; for Euler's number write `exp(1)`".into(),
        _ => {
            let defined = formula.graph.names.keys().map(|name| &**name);
            names::nearest(name, "known name", supplied.iter().map(|it| it.0).chain(defined))
        }
    };
    let cause = format!("input {} is not supplied{advice}", quoted(name));
    match &formula.text {
        Some(text) => diagnostic::at(text, offset, cause),
        None => Error::Invalid(cause),
    }
}

/// The error names the two inputs that clash, as there may be thousands.
fn common_shape(arrays: &[(&str, &Untyped)]) -> Result<Shape> {
    let both = |a: &[usize], b: &[usize]| broadcast_shapes([a, b].into_iter());
    arrays.iter().try_fold(Shape::new(), |common, (name, array)| {
        let shape = &array.layout.shape;
        both(&common, shape).map_err(|error| {
            let clash = arrays.iter().find(|(_, other)| both(&other.layout.shape, shape).is_err());
            clash.map_or(error, |(first, other)| {
                Error::Shape(format!(
                    "inputs {} of shape {:?} and {} of shape {shape:?} do not broadcast together",
                    quoted(first),
                    other.layout.shape,
                    quoted(name)
                ))
            })
        })
    })
}

fn common_device(chosen: Option<&Device>, arrays: &[(&str, &Untyped)]) -> Result<Device> {
    let why =
        || Error::Invalid("no input is an array, so there is no device: use `eval_on`".into());
    let device =
        chosen.or(arrays.first().map(|(_, array)| &array.buffer.device)).ok_or_else(why)?;
    match arrays.iter().find(|(_, array)| array.buffer.device != *device) {
        None => Ok(device.clone()),
        Some((name, array)) => Err(Error::Invalid(format!(
            "input {} is on a different device ({}) from the rest ({device}): move it with \
             `to_device`",
            quoted(name),
            array.buffer.device
        ))),
    }
}
