//! From an element type to the kernel that reads it, and that kernel's launches.
//!
//! Types whose bits a reduction treats alike share a kernel: `bool` runs as `u8`, `usize` as `u64`,
//! and so on. The choice is made at compile time.

use super::plan::{self, Planner};
use crate::device::{Buffer, TICKETS};
use crate::geometry::Layout;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Element, Grid, Launch, Result, Scalar, View, bf16, f16};
use std::sync::Arc;
use warpwise_gpu::__private::{Class, with_word};
use warpwise_gpu::kernels::reduce::{Kernels, THREADS, WideMean};

/// A reduction's input, and its axis, which exists.
pub(super) struct Job<'a, T, S> {
    pub input: &'a ArrayBase<T, S>,
    pub axis: Option<usize>,
}

impl<T: Scalar, S: Storage> Job<'_, T, S> {
    /// Runs a sum or a product. An integer's sign matters only if it is extended to 64 bits.
    pub fn arithmetic<R, U: Element>(&self, reduction: R) -> Result<Array<U>>
    where
        R: Kernels<u8> + Kernels<u16> + Kernels<u32> + Kernels<u64>,
        R: Kernels<i8> + Kernels<i16> + Kernels<i32>,
        R: Kernels<f16> + Kernels<bf16> + Kernels<f32> + Kernels<f64>,
    {
        if const { matches!(T::CLASS, Class::F64) } {
            self.run::<f64, R, U>(reduction)
        } else if const { T::CLASS.is_float() } {
            self.narrow_floats(reduction)
        } else if const { matches!(T::CLASS, Class::Signed) } {
            with_word!(const { size_of::<T>() }, K in [1: i8, 2: i16, 4: i32, _: u64] => {
                self.run::<K, R, U>(reduction)
            })
        } else {
            self.unsigned(reduction)
        }
    }

    /// Runs a reduction whose `Ranking` holds an integer's sign and a 16-bit float's format.
    pub fn ranked<R, U: Element>(&self, reduction: R) -> Result<Array<U>>
    where
        R: Kernels<u8> + Kernels<u16> + Kernels<u32> + Kernels<u64>,
        R: Kernels<f16> + Kernels<f32> + Kernels<f64>,
    {
        if const { T::CLASS.is_float() } {
            with_word!(const { size_of::<T>() }, K in [2: f16, 4: f32, _: f64] => {
                self.run::<K, R, U>(reduction)
            })
        } else {
            self.unsigned(reduction)
        }
    }

    /// `T` is `f16`, `bf16` or `f32`.
    pub fn narrow_floats<R, U: Element>(&self, reduction: R) -> Result<Array<U>>
    where
        R: Kernels<f16> + Kernels<bf16> + Kernels<f32>,
    {
        if const { matches!(T::CLASS, Class::F16) } {
            self.run::<f16, R, U>(reduction)
        } else if const { matches!(T::CLASS, Class::Bf16) } {
            self.run::<bf16, R, U>(reduction)
        } else {
            self.run::<f32, R, U>(reduction)
        }
    }

    /// `T` is an integer of 32 or 64 bits.
    pub fn wide_mean<U: Element>(&self, mean: WideMean) -> Result<Array<U>> {
        if const { matches!(T::CLASS, Class::Signed) } {
            with_word!(const { size_of::<T>() }, K in [4: i32, _: i64] => self.run::<K, _, U>(mean))
        } else {
            with_word!(const { size_of::<T>() }, K in [4: u32, _: u64] => self.run::<K, _, U>(mean))
        }
    }

    fn unsigned<R, U: Element>(&self, reduction: R) -> Result<Array<U>>
    where
        R: Kernels<u8> + Kernels<u16> + Kernels<u32> + Kernels<u64>,
    {
        with_word!(const { size_of::<T>() }, K in [1: u8, 2: u16, 4: u32, _: u64] => {
            self.run::<K, R, U>(reduction)
        })
    }

    /// Runs the kernels for `K` on the bits of `T`, and takes the bits of their output as `U`.
    pub fn run<K: Scalar, R: Kernels<K>, U: Element>(&self, reduction: R) -> Result<Array<U>> {
        assert!(size_of::<K>() == size_of::<T>() && size_of::<R::Output>() == size_of::<U>());
        let output = launch::<K, R>(reduction, &self.input.buffer, &self.input.layout, self.axis)?;
        Ok(Array::new(output.buffer, output.layout))
    }
}

fn launch<K: Scalar, R: Kernels<K>>(
    reduction: R,
    buffer: &Arc<Buffer>,
    layout: &Layout,
    axis: Option<usize>,
) -> Result<Array<R::Output>> {
    // Plans count from the start of the buffer, and read only the layout's elements.
    let whole = Layout::new::<K>(&[buffer.bytes / size_of::<K>()])?;
    let input = View::<K>::new(buffer.clone(), whole);
    let device = input.device();
    let mut shape = layout.shape.clone();
    match axis {
        Some(axis) => _ = shape.remove(axis),
        None => shape.clear(),
    }
    let mut output = device.unfilled::<R::Output>(&shape)?;
    let planner = Planner {
        element_bytes: size_of::<K>(),
        address: buffer.address,
        processors: device.limits().processors,
        tuning: &device.tuning(),
    };
    let Some(launches) = planner.plan(layout, axis) else {
        let copy = View::<K>::new(buffer.clone(), layout.clone()).to_array()?;
        return launch::<K, R>(reduction, &copy.buffer, &copy.layout, axis);
    };
    for plan::Launch { plan, blocks, partials, across_lines } in launches {
        let mut partials = device.unfilled::<R::State>(&[partials])?;
        let mut tickets = Array::<u32>::new(device.tickets()?, Layout::new::<u32>(&[TICKETS])?);
        let arguments = (plan, reduction, &input, &mut output, &mut partials, &mut tickets);
        match across_lines {
            true => R::ACROSS.launch(Grid::blocks(blocks, THREADS), arguments),
            false => R::ALONG.launch(Grid::blocks(blocks, THREADS), arguments),
        }?;
    }
    Ok(output)
}
