//! Finding the element that a failed thread of a broadcast was working on.
//!
//! A plan reorders, merges and splits axes. To undo that, it is given one more operand, which is in
//! no memory and which numbers the elements. Following that operand through a pass gives a thread's
//! number, and [`Numbering::index`] turns that back into an index.

use crate::error::{Details, Elements};
use crate::geometry::{Axis, Region, Shape};
use smallvec::SmallVec;

/// The numbers of a shape's elements. They are as the offsets in a dense array.
#[derive(Clone)]
pub(crate) struct Numbering {
    shape: Shape,
    strides: SmallVec<[isize; 4]>,
}

impl Numbering {
    /// Adds the numbers to a region over a whole shape, as its last operand. They rise in the order
    /// that the plan gives the elements of `lead`, so that they keep no axes from merging.
    pub fn add_to(region: &mut Region, lead: Option<usize>) -> Self {
        let lead_stride = |axis: &Axis| lead.map_or(0, |lead| axis.strides[lead]);
        let mut axes: SmallVec<[_; 4]> = region.axes.iter_mut().collect();
        axes.sort_by_key(|axis| lead_stride(axis).unsigned_abs().wrapping_sub(1));
        let (mut start, mut stride) = (0, 1);
        for axis in axes {
            let (is_reversed, len) = (lead_stride(axis) < 0, axis.len.max(1) as isize);
            axis.strides.push(if is_reversed { -stride } else { stride });
            start += if is_reversed { stride * (len - 1) } else { 0 };
            stride *= len;
        }
        let numbers = region.starts.len();
        region.starts.push(start);
        let axes = || region.axes.iter().rev();
        Self {
            shape: axes().map(|axis| axis.len).collect(),
            strides: axes().map(|axis| axis.strides[numbers]).collect(),
        }
    }

    fn index(&self, number: usize) -> Vec<usize> {
        let coordinate = |(&len, &stride): (&usize, &isize)| {
            let coordinate = number / stride.unsigned_abs() % len;
            if stride < 0 { len - 1 - coordinate } else { coordinate }
        };
        self.shape.iter().zip(&self.strides).map(coordinate).collect()
    }

    /// The elements of the failed thread of a launch with blocks of `threads`. `region` and `steps`
    /// are the axes across threads and within one, the fastest first.
    pub fn locate(
        &self,
        region: &Region,
        steps: &[Axis],
        threads: usize,
        fault: &Details,
    ) -> Elements {
        let numbers = region.starts.len() - 1;
        let offset = |axes: &[Axis], mut place: usize| {
            let offsets = axes.iter().map(|axis| {
                let coordinate = place % axis.len;
                place /= axis.len;
                coordinate as isize * axis.strides[numbers]
            });
            offsets.sum::<isize>()
        };
        let start = region.starts[numbers] + offset(&region.axes, fault.place(threads));
        let index = |step| self.index((start + offset(steps, step)) as usize);
        match fault.step {
            Some(step) => vec![index(step as usize)],
            None => (0..steps.iter().map(|axis| axis.len).product()).map(index).collect(),
        }
    }
}

/// The element of the failed thread of a launch that takes `shape` in row-major order.
pub(crate) fn locate_flat(shape: &[usize], threads: usize, fault: &Details) -> Elements {
    let mut region = Region::over(shape, std::iter::empty());
    Numbering::add_to(&mut region, None).locate(&region, &[], threads, fault)
}
