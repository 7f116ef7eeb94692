//! Shapes, strides and regions: plain data, with no device.

mod layout;
mod region;

pub(crate) use layout::{Layout, Shape, broadcast_shapes, element_count};
pub(crate) use region::{Axis, Operand, Region};
