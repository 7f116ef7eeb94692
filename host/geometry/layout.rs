//! The shape and strides of one array.

use crate::{Error, Result};
use ndarray::SliceInfoElem;
use smallvec::SmallVec;

pub(crate) type Shape = SmallVec<[usize; 4]>;

/// Where each element is in a buffer, counted in elements.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Layout {
    pub shape: Shape,
    pub strides: SmallVec<[isize; 4]>,
    pub offset: usize,
}

/// Not derived, for speed: every call clones the layout of each argument, and `SmallVec`'s own
/// clone goes element by element.
impl Clone for Layout {
    fn clone(&self) -> Self {
        let (shape, strides) =
            (SmallVec::from_slice(&self.shape), SmallVec::from_slice(&self.strides));
        Self { shape, strides, offset: self.offset }
    }
}

/// NumPy's rule: shapes align at the end, and a missing axis or one of length 1 stretches.
pub(crate) fn broadcast_shapes<'a>(
    shapes: impl Iterator<Item = &'a [usize]> + Clone,
) -> Result<Shape> {
    let mut common = Shape::from_elem(1, shapes.clone().map(<[_]>::len).max().unwrap_or(0));
    for shape in shapes.clone() {
        for (common, &len) in common.iter_mut().rev().zip(shape.iter().rev()) {
            if *common == 1 {
                *common = len;
            } else if len != 1 && len != *common {
                let all: Vec<_> = shapes.map(|shape| format!("{shape:?}")).collect();
                let all = all.join(" and ");
                return Err(Error::Shape(format!("shapes {all} do not broadcast together")));
            }
        }
    }
    Ok(common)
}

/// The number of elements. It fails if their size in bytes would overflow, even with each empty
/// axis taken to have length 1.
pub(crate) fn element_count(shape: &[usize], element_bytes: usize) -> Result<usize> {
    let bytes = shape.iter().try_fold(element_bytes, |bytes, len| bytes.checked_mul(*len.max(&1)));
    match bytes {
        // Half of the range, so that plans may step once past the end.
        Some(bytes) if bytes <= isize::MAX as usize / 2 => Ok(shape.iter().product()),
        _ => Err(Error::Shape(format!("the size of shape {shape:?} overflows"))),
    }
}

impl Layout {
    /// Row-major.
    pub fn new<T>(shape: &[usize]) -> Result<Self> {
        const {
            assert!(size_of::<T>() != 0, "an array's elements cannot be of size zero");
            assert!(
                align_of::<T>() <= 16,
                "an array's elements may be aligned to at most 16 bytes"
            );
        }
        element_count(shape, size_of::<T>())?;
        let mut strides = SmallVec::from_elem(0, shape.len());
        let mut step = 1;
        for (stride, len) in strides.iter_mut().zip(shape).rev() {
            *stride = step;
            step *= *len.max(&1) as isize;
        }
        Ok(Self { shape: shape.into(), strides, offset: 0 })
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn check_len(&self, len: usize) -> Result<()> {
        let shape = &self.shape;
        let has = self.len();
        match has == len {
            true => Ok(()),
            false => Err(Error::Shape(format!("shape {shape:?} has {has} elements, not {len}"))),
        }
    }

    pub fn check_axis(&self, axis: usize) -> Result<()> {
        match axis < self.shape.len() {
            true => Ok(()),
            false => Err(Error::Shape(format!("shape {:?} has no axis {axis}", self.shape))),
        }
    }

    /// The lengths and strides of the axes that have more than one element, the last first.
    fn moving_axes(&self) -> impl Iterator<Item = (usize, isize)> {
        self.shape
            .iter()
            .copied()
            .zip(self.strides.iter().copied())
            .rev()
            .filter(|axis| axis.0 != 1)
    }

    pub fn is_contiguous(&self) -> bool {
        let next = |step, (len, stride)| (stride == step).then(|| step * len as isize);
        self.len() == 0 || self.moving_axes().try_fold(1, next).is_some()
    }

    /// The stride of the axis that is `from_end` from the end (1 is the last), when broadcast.
    pub fn stretched_stride(&self, from_end: usize) -> isize {
        let axis = self.shape.len().checked_sub(from_end);
        axis.filter(|&axis| self.shape[axis] != 1).map_or(0, |axis| self.strides[axis])
    }

    pub fn push(&mut self, len: usize, stride: isize) {
        self.shape.push(len);
        self.strides.push(stride);
    }

    pub fn reversed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    pub fn permuted(&self, axes: &[usize]) -> Result<Self> {
        let rank = self.shape.len();
        if axes.len() != rank || !(0..rank).all(|axis| axes.contains(&axis)) {
            let shape = &self.shape;
            return Err(Error::Shape(format!(
                "{axes:?} is no order of the axes of shape {shape:?}"
            )));
        }
        let mut result = Self { offset: self.offset, ..Self::default() };
        axes.iter().for_each(|&axis| result.push(self.shape[axis], self.strides[axis]));
        Ok(result)
    }

    pub fn with_axis(mut self, axis: usize) -> Result<Self> {
        if axis != self.shape.len() {
            self.check_axis(axis)?;
        }
        self.shape.insert(axis, 1);
        self.strides.insert(axis, 0);
        Ok(self)
    }

    pub fn stretched<T>(&self, shape: &[usize]) -> Result<Self> {
        let both = broadcast_shapes([&self.shape[..], shape].into_iter());
        if !both.is_ok_and(|both| both[..] == *shape) {
            let own = &self.shape;
            return Err(Error::Shape(format!("shape {own:?} does not broadcast to {shape:?}")));
        }
        let strides = (1..=shape.len()).rev().map(|from_end| self.stretched_stride(from_end));
        Ok(Self { strides: strides.collect(), offset: self.offset, ..Self::new::<T>(shape)? })
    }

    /// With length 1 for each axis that only repeats one element. The shape broadcasts to this one.
    pub fn unstretched(mut self) -> Self {
        for (len, _) in self.shape.iter_mut().zip(&self.strides).filter(|axis| *axis.1 == 0) {
            *len = 1.min(*len);
        }
        self
    }

    /// Every window of `size` over the last axes. Those axes count the windows, and new ones after
    /// them go through a window.
    pub fn windows<T>(&self, size: &[usize]) -> Result<Self> {
        let first = self.shape.len().checked_sub(size.len()).filter(|_| !size.contains(&0));
        let Some(first) = first else {
            let shape = &self.shape;
            return Err(Error::Shape(format!("shape {shape:?} has no windows of size {size:?}")));
        };
        let mut result = self.clone();
        for (axis, &len) in (first..).zip(size) {
            result.shape[axis] = self.shape[axis].saturating_sub(len - 1);
            result.push(len, self.strides[axis]);
        }
        element_count(&result.shape, size_of::<T>())?;
        Ok(result)
    }

    /// The same elements in row-major order under another shape, if that needs no copy.
    pub fn reshaped<T>(&self, shape: &[usize]) -> Result<Self> {
        let mut result = Self { offset: self.offset, ..Self::new::<T>(shape)? };
        let (own, strides) = (&self.shape, &self.strides);
        if result.len() != self.len() {
            return Err(Error::Shape(format!("shape {own:?} cannot be reshaped to {shape:?}")));
        }
        if self.is_contiguous() {
            return Ok(result);
        }
        // From the fastest axis on, old axes merge into a run of evenly spaced elements, and each
        // new axis is split off the run. What remains of it is `run_len` elements, `run_stride`
        // apart.
        let mut old_axes = self.moving_axes();
        let (mut run_len, mut run_stride) = (1, 0);
        for (stride, &len) in result.strides.iter_mut().zip(shape).rev() {
            while run_len % len != 0 {
                match old_axes.next() {
                    Some(axis) if run_len == 1 => (run_len, run_stride) = axis,
                    Some((old_len, old_stride)) if old_stride == run_stride * run_len as isize => {
                        run_len *= old_len;
                    }
                    _ => {
                        return Err(Error::Shape(format!(
                            "a view of shape {own:?} with strides {strides:?} cannot be reshaped \
                             to {shape:?} in place: copy it with `to_array`"
                        )));
                    }
                }
            }
            *stride = run_stride;
            run_len /= len;
            run_stride *= len as isize;
        }
        Ok(result)
    }

    /// As `ndarray` slices. Axes that `items` does not reach stay whole.
    pub fn sliced(&self, items: &[SliceInfoElem]) -> Result<Self> {
        let mut result = Self::default();
        let mut offset = self.offset as isize;
        let mut axis = 0;
        for &item in items {
            if item.is_new_axis() {
                result.push(1, 0);
                continue;
            }
            self.check_axis(axis)?;
            let (len, stride) = (self.shape[axis] as isize, self.strides[axis]);
            let refuse = || {
                let shape = &self.shape;
                Error::Shape(format!("`{item}` does not fit axis {axis} of shape {shape:?}"))
            };
            let resolve = |index: isize, most| {
                let index = if index < 0 { index + len } else { index };
                (0..=most).contains(&index).then_some(index).ok_or_else(refuse)
            };
            match item {
                SliceInfoElem::Slice { start, end, step } if step != 0 => {
                    let (start, end) = (resolve(start, len)?, resolve(end.unwrap_or(len), len)?);
                    let count = ((end - start).max(0) as usize).div_ceil(step.unsigned_abs());
                    offset += stride * if step < 0 { end - 1 } else { start };
                    result.push(count, if count > 1 { stride * step } else { stride });
                }
                SliceInfoElem::Index(index) => offset += stride * resolve(index, len - 1)?,
                _ => return Err(refuse()),
            }
            axis += 1;
        }
        (axis..self.shape.len()).for_each(|axis| result.push(self.shape[axis], self.strides[axis]));
        result.offset = if result.len() == 0 { 0 } else { offset as usize };
        Ok(result)
    }
}
