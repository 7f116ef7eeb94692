//! From an element type to the kernel that scans it, and that kernel's launches.

use super::plan::{self, Launch};
use crate::elementwise::{converted, flat};
use crate::geometry::Layout;
use crate::scatter::Index;
use crate::storage::Storage;
use crate::{
    Array, ArrayBase, Element, Error, Grid, Launch as _, RealOrComplex, Result, Scalar,
    UnsafeLaunch, View,
};
use warpwise_gpu::__private::scan::{THREADS, longest_run, slot_words};
use warpwise_gpu::__private::{Class, with_word};
use warpwise_gpu::Scan;
use warpwise_gpu::kernels::scan::{RunningExtremum, RunningSum, check_offsets};

pub(super) enum Kind {
    Inclusive,
    Exclusive,
    /// Between these offsets, which a queued launch checks.
    Segments(Array<u64>),
}

/// What to do with an input. `axis` exists in it.
pub(super) struct Job {
    axis: usize,
    kind: Kind,
}

impl Job {
    /// A scan, and its input. With no axis, that is all the elements in row-major order.
    pub fn scan<T: Element>(
        array: &ArrayBase<T, impl Storage>,
        axis: Option<usize>,
        kind: Kind,
    ) -> Result<(Self, View<'_, T>)> {
        let input = match axis {
            Some(axis) => array.layout.check_axis(axis).map(|()| array.view()),
            None => array.view().reshape([array.len()]).or_else(|_| flat(array)),
        };
        Ok((Self { axis: axis.unwrap_or(0), kind }, input?))
    }

    /// A reduction of the segments of an array of this shape.
    pub fn segments<I: Index>(
        shape: &[usize],
        offsets: &ArrayBase<I, impl Storage>,
    ) -> Result<Self> {
        let (Some(&rows), &[count @ (1..)]) = (shape.first(), offsets.shape()) else {
            return Err(Error::Shape(format!(
                "offsets of shape {:?} cannot cut shape {shape:?} into segments: there must be rows, and a \
                 list of offsets that is one longer than the list of segments",
                offsets.shape()
            )));
        };
        let wide: View<i64> = converted(offsets)?;
        let mut checked = offsets.device().unfilled(&[count])?;
        check_offsets.launch(Grid::threads(count), (flat(&wide)?, rows as u64, &mut checked))?;
        Ok(Self { axis: 0, kind: Kind::Segments(checked) })
    }

    /// Each part of a complex number adds by itself.
    pub fn sum<T: RealOrComplex>(&self, input: View<T>) -> Result<Array<T::Total>> {
        match const { size_of::<T>() == size_of::<T::Real>() } {
            true => Ok(self.real_sum::<T::Real>(input.retyped())?.retyped()),
            false => self.real_sum::<T::Real>(input.pieces())?.joined(),
        }
    }

    fn real_sum<T: Scalar>(&self, input: View<T>) -> Result<Array<T::Sum>> {
        macro_rules! sum_as {
            ($wide:ty, $kernel:ty) => {{
                let wide: View<$wide> = converted(&input)?;
                converted(&self.run::<$kernel, _>(wide.retyped(), RunningSum::of::<$wide>())?)
            }};
        }
        if const { T::CLASS.is_float() } {
            with_word!(const { size_of::<T>() }, F in [8: f64, _: f32] => sum_as!(F, F))
        } else if const { size_of::<T>() == 2 } {
            // Either kind of 16-bit integer fits an `i32`.
            sum_as!(i32, u32)
        } else {
            with_word!(const { size_of::<T>() }, W in [1: u8, 4: u32, _: u64] => {
                converted(&self.run::<W, _>(input.retyped(), RunningSum::of::<T>())?)
            })
        }
    }

    pub fn extremum<T: Scalar>(&self, input: View<T>, is_largest: bool) -> Result<Array<T>> {
        let lowest = if T::CLASS == Class::Bool { 0.0 } else { f64::NEG_INFINITY };
        let none: T = if is_largest { lowest } else { f64::INFINITY }.cast();
        if const { T::CLASS.is_float() } {
            with_word!(const { size_of::<T>() }, F in [8: f64, _: f32] => {
                let extremum = RunningExtremum::of::<F>(is_largest, none.cast());
                converted(&self.run::<F, _>(converted(&input)?, extremum)?)
            })
        } else if const { size_of::<T>() < 4 } {
            let wide: View<i32> = converted(&input)?;
            let extremum = RunningExtremum::of::<i32>(is_largest, none.cast());
            self.run::<u32, _>(wide.retyped(), extremum)?.cast()
        } else {
            with_word!(const { size_of::<T>() }, W in [4: u32, _: u64] => {
                Ok(self.run::<W, _>(input.retyped(), RunningExtremum::of(is_largest, none))?.retyped())
            })
        }
    }

    pub fn run<T: Element, R: Scan<T>>(
        &self,
        input: View<T>,
        reduction: R,
    ) -> Result<Array<R::Output>> {
        let (device, mut shape) = (input.device(), input.layout.shape.clone());
        if let Kind::Segments(offsets) = &self.kind {
            shape[self.axis] = offsets.len() - 1;
        }
        let mut output = device.unfilled::<R::Output>(&shape)?;
        if output.is_empty() {
            return Ok(output);
        }
        // Plans count from the start of the buffer, and read only the layout's elements.
        let whole = Layout::new::<T>(&[input.buffer.bytes / size_of::<T>()])?;
        let whole = View::<T>::new(input.buffer.clone(), whole);
        let (run, words) = const { (longest_run::<T, R::Output>(), slot_words::<R::State>()) };
        let is_exclusive = matches!(self.kind, Kind::Exclusive);
        let launches =
            plan::launches([&input.layout, &output.layout], self.axis, run, is_exclusive)?;
        for Launch { plan, blocks, slots } in launches {
            let mut scratch = match slots {
                0 => device.unfilled::<u64>(&[0]),
                _ => device.zeros([1 + slots * words]),
            }?;
            let grid = Grid::blocks(blocks, THREADS);
            // SAFETY: the plan has these blocks and slots, and its lines are those of the two layouts.
            unsafe {
                if let Kind::Segments(offsets) = &self.kind {
                    R::SEGMENTS
                        .launch(grid, (plan, reduction, &whole, offsets, &mut output, &mut scratch))
                } else {
                    let none = View::<u64>::new(input.buffer.clone(), Layout::new::<u64>(&[0])?);
                    R::LINES
                        .launch(grid, (plan, reduction, &whole, none, &mut output, &mut scratch))
                }
            }?;
        }
        Ok(output)
    }
}
