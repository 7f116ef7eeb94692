//! Cutting a shape into blocks, for results that are too large to keep.

use crate::formula::graph::path::unravel;
use crate::geometry::{Layout, Shape};
use warpwise_gpu::kernels::formula::LANES;

/// A box of elements that are adjacent in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub start: Shape,
    pub shape: Shape,
}

impl Block {
    pub fn whole(shape: &[usize]) -> Self {
        Self { start: Shape::from_elem(0, shape.len()), shape: shape.into() }
    }

    /// Blocks of at most `most` elements that cover `shape`, in order. The first is the largest.
    pub fn cover(shape: &[usize], most: usize) -> impl Iterator<Item = Self> + use<> {
        let (whole, most) = (Self::whole(shape), most.max(1));
        let len_from = |axis: usize| shape[axis..].iter().product::<usize>();
        // The axes after this one stay whole, and those before it go one index at a time.
        let cut = (0..shape.len()).rev().find(|axis| len_from(*axis) > most && !shape.contains(&0));
        let (step, steps) = cut.map_or((1, 1), |axis| {
            let longest = most / len_from(axis + 1);
            // Whole vectors keep each block's first element aligned.
            let step = if longest > LANES { longest / LANES * LANES } else { longest };
            (step, shape[axis].div_ceil(step))
        });
        let outer = Shape::from_slice(&shape[..cut.unwrap_or(0)]);
        (0..outer.iter().product::<usize>() * steps).map(move |index| {
            let mut block = whole.clone();
            if let Some(axis) = cut {
                block.start[..axis].copy_from_slice(&unravel(index / steps, &outer));
                block.shape[..axis].fill(1);
                block.start[axis] = index % steps * step;
                block.shape[axis] = step.min(whole.shape[axis] - block.start[axis]);
            }
            block
        })
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// The part of an array that lies in this block. Its axes match the block's from the last, and one of
    /// length 1 is stretched, so it stays as it is.
    pub fn window(&self, layout: &Layout) -> Layout {
        let mut window = layout.clone();
        let own = window.shape.iter_mut().zip(&layout.strides).rev();
        for ((len, stride), (start, new_len)) in own.zip(self.start.iter().zip(&self.shape).rev()) {
            if *len != 1 {
                window.offset = window.offset.wrapping_add_signed(stride * *start as isize);
                *len = *new_len;
            }
        }
        window
    }
}

#[cfg(test)]
mod tests {
    use super::Block;
    use crate::geometry::Layout;

    #[test]
    fn blocks_follow_each_other_and_stay_within_the_limit() {
        for shape in [&[][..], &[1], &[37], &[5, 1, 9], &[3, 4, 11], &[0, 50]] {
            for most in [1, 2, 7, 9, 10, 44, 45, 1000] {
                let (layout, mut end) = (Layout::new::<f32>(shape).unwrap(), 0);
                for block in Block::cover(shape, most) {
                    let window = block.window(&layout);
                    assert!(window.is_contiguous() && window.offset == end && block.len() <= most);
                    end += window.len();
                }
                assert_eq!(end, layout.len(), "{shape:?} in blocks of {most}");
            }
        }
    }
}
