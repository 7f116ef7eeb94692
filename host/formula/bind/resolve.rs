//! Deciding the device, the precision and the shape of an evaluation, and converting its inputs.

use super::block::Block;
use super::convert::inexact;
use super::input::{InputArray, InputValue, Origin};
use super::lookup::{Found, Lookup, select};
use super::untyped::Untyped;
use crate::formula::graph::Node;
use crate::formula::text::quoted;
use crate::geometry::{Layout, Shape, broadcast_shapes, element_count};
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
    pub origins: Vec<Origin>,
}

impl Bound {
    pub fn element_bytes(&self) -> usize {
        if self.double { 8 } else { 4 }
    }

    /// The same evaluation over one block of its shape.
    pub fn within(&self, block: &Block) -> Self {
        let window = |input: &BoundInput| match input {
            BoundInput::Number(number) => BoundInput::Number(*number),
            BoundInput::Array(array) => {
                BoundInput::Array(array.with_layout(block.window(array.layout())))
            }
        };
        let (device, origins) = (self.device.clone(), self.origins.clone());
        Self {
            device,
            origins,
            shape: block.shape.clone(),
            inputs: self.inputs.iter().map(window).collect(),
            ..*self
        }
    }
}

/// The values of the graph's inputs with the indices `needed`, and then of those in its domain.
fn find<'a>(lookup: &Lookup<'a>, needed: &[u32]) -> Result<Vec<Found<'a>>> {
    let graph = lookup.graph;
    let domain = graph.domain.iter().filter_map(|id| match graph.nodes[*id as usize] {
        Node::Input(input) => Some(input),
        _ => None,
    });
    let find = |index: u32| {
        let (path, offset) = &graph.inputs[index as usize];
        lookup.find(path, *offset)
    };
    needed.iter().copied().chain(domain).map(find).collect()
}

/// The shape that [`resolve`] would give.
pub fn shape(lookup: &Lookup, needed: &[u32]) -> Result<Shape> {
    common_shape(&find(lookup, needed)?)
}

/// `needed` indexes the graph's inputs. Other supplied names are ignored.
pub fn resolve(lookup: &Lookup, needed: &[u32]) -> Result<Bound> {
    let supplied = lookup.supplied;
    let found = find(lookup, needed)?;
    let shape = common_shape(&found)?;
    let mut deciding: Vec<_> = found.iter().filter_map(|it| Some((it.name, it.array()?))).collect();
    // If the results use no array, `eval` takes its device and precision from the unused ones.
    if deciding.is_empty() && supplied.device.is_none() {
        for (name, input) in &supplied.inputs {
            if let InputValue::Array(array) = &input.0 {
                deciding.push((name, array));
            }
        }
    }
    let needs_double =
        || deciding.is_empty() || deciding.iter().any(|(_, array)| array.needs_double);
    let double = supplied.double.unwrap_or_else(needs_double);
    let device = common_device(supplied.device.as_ref(), &deciding)?;
    // An array that has several names or subscripts is converted once.
    let mut converted = HashMap::new();
    let mut inputs = Vec::with_capacity(needed.len());
    let used = &found[..needed.len()];
    for found in used {
        let array = match &*found.value {
            &InputValue::Number(number) => {
                inputs.push(BoundInput::Number(number));
                continue;
            }
            &InputValue::Inexact(value) => return Err(inexact(found.name, value)),
            InputValue::Array(array) if array.has_precision(double) => &array.untyped,
            InputValue::Array(array) => {
                let Layout { shape, strides, offset } = array.untyped.layout();
                match converted.entry((Arc::as_ptr(&array.untyped.buffer), shape, strides, offset))
                {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(array.converted(found.name, double)?),
                }
            }
        };
        inputs
            .push(BoundInput::Array(array.with_layout(select(array.layout(), found.subscripts)?)));
    }
    Ok(Bound { device, double, shape, inputs, origins: used.iter().map(|it| it.origin).collect() })
}

/// The error names the two inputs that conflict, because there may be thousands.
fn common_shape(inputs: &[Found]) -> Result<Shape> {
    let both = |a: &[usize], b: &[usize]| broadcast_shapes([a, b].into_iter());
    let name = |input: &Found| quoted(&format!("{}{}", input.name, input.subscripts));
    let common = inputs.iter().try_fold(Shape::new(), |common, input| {
        let shape = &input.layout.shape;
        both(&common, shape).map_err(|error| {
            let clash = inputs.iter().find(|other| both(&other.layout.shape, shape).is_err());
            clash.map_or(error, |other| {
                Error::Shape(format!(
                    "inputs {} of shape {:?} and {} of shape {shape:?} do not broadcast together",
                    name(other),
                    other.layout.shape,
                    name(input)
                ))
            })
        })
    })?;
    element_count(&common, size_of::<f64>()).map(|_| common)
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
