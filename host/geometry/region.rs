//! The strided walk, on the host: a box of elements that several operands move through together.
//!
//! Broadcasts, reductions and formulas each describe their work as a [`Region`], merge and cut its
//! axes, and hand the kernel its [`Walk`] and each operand's strides.

use super::Layout;
use smallvec::SmallVec;
use warpwise_gpu::__private::Walk;

/// An array that takes part in a walk.
#[derive(Clone)]
pub(crate) struct Operand {
    /// Of its first element.
    pub address: usize,
    pub element_bytes: usize,
    pub layout: Layout,
}

/// One number for each operand.
type Strides = SmallVec<[isize; 6]>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Axis {
    pub len: usize,
    pub strides: Strides,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Region {
    /// Where the first element is, in each operand.
    pub starts: Strides,
    /// The fastest first.
    pub axes: SmallVec<[Axis; 2]>,
}

impl Axis {
    /// Splits this axis in two, and returns the inner one, of length `len`. `self` becomes the
    /// outer one. `len` must divide the length.
    pub fn take_near(&mut self, len: usize) -> Self {
        let near = Self { len, strides: self.strides.clone() };
        self.len /= len;
        self.strides.iter_mut().for_each(|stride| *stride *= len as isize);
        near
    }

    /// Splits this axis in two, and returns the outer one, of length `len`. `self` becomes the
    /// inner one. `len` must divide the length.
    pub fn take_far(&mut self, len: usize) -> Self {
        let near = self.take_near(self.len / len);
        std::mem::replace(self, near)
    }
}

impl Region {
    /// All of `shape`, with each operand broadcast to it and its strides in bytes. An operand that
    /// is not in memory is `None`, and stays at 0.
    pub fn over<'a>(
        shape: &[usize],
        operands: impl Iterator<Item = Option<&'a Operand>> + Clone,
    ) -> Self {
        let axis = |(&len, from_end)| {
            let stride =
                |it: &Operand| it.layout.stretched_stride(from_end) * it.element_bytes as isize;
            Axis { len, strides: operands.clone().map(|it| it.map_or(0, stride)).collect() }
        };
        let axes = shape.iter().rev().zip(1..).map(axis).collect();
        Self { starts: operands.map(|it| it.map_or(0, |it| it.address as isize)).collect(), axes }
    }

    /// What a kernel needs to turn a flat index into coordinates. The region must have at most
    /// `AXES` axes and `MOST_PLACES` elements.
    pub fn walk(&self) -> Walk {
        Walk::new(self.axes.iter().map(|axis| axis.len))
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    fn advance(&mut self, axis: usize, steps: usize) {
        for (start, stride) in self.starts.iter_mut().zip(&self.axes[axis].strides) {
            *start += stride * steps as isize;
        }
    }

    /// Keeps the first `len` steps of `axis`, and returns the rest.
    pub fn split_off(&mut self, axis: usize, len: usize) -> Self {
        let mut rest = self.clone();
        rest.advance(axis, len);
        rest.axes[axis].len -= len;
        self.axes[axis].len = len;
        rest
    }

    /// Reorders the elements so that the addresses of operand `lead` rise, and merges axes wherever
    /// every operand allows it.
    pub fn simplify(&mut self, lead: usize) {
        self.axes.retain(|axis| axis.len != 1);
        for axis in 0..self.axes.len() {
            if self.axes[axis].strides[lead] < 0 {
                self.advance(axis, self.axes[axis].len.saturating_sub(1));
                self.axes[axis].strides.iter_mut().for_each(|stride| *stride = -*stride);
            }
        }
        // An axis that the lead does not move along goes last.
        self.axes.sort_by_key(|axis| (axis.strides[lead] as usize).wrapping_sub(1));
        self.axes.dedup_by(|slow, fast| {
            let continues = |(slow, fast): (&isize, &isize), len| *slow == fast * len as isize;
            let merges = slow.strides.iter().zip(&fast.strides).all(|it| continues(it, fast.len));
            if merges {
                fast.len *= slow.len;
            }
            merges
        });
    }

    /// The index of the longest axis. A tie goes to the slower.
    pub fn longest(&self) -> usize {
        (0..self.axes.len()).max_by_key(|&axis| self.axes[axis].len).unwrap_or(0)
    }

    /// Cuts this into regions of at most `axes` axes and `len` elements.
    pub fn cut(mut self, axes: usize, len: usize, each: &mut dyn FnMut(Self)) {
        self.axes.retain(|axis| axis.len != 1);
        let axis = match self.axes.len() {
            rank if rank > axes => (0..rank).rev().min_by_key(|&axis| self.axes[axis].len),
            rank if self.len() > len => Some(rank - 1),
            _ => None,
        };
        let Some(axis) = axis else { return each(self) };
        // Halving at a power of two keeps the second part aligned.
        let rest = self.split_off(axis, self.axes[axis].len.next_power_of_two() / 2);
        self.cut(axes, len, each);
        rest.cut(axes, len, each);
    }
}
