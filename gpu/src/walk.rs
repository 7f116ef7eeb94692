//! The strided walk, on the device: from a flat index to its coordinates.
//!
//! Dividing the index by the length of the fastest axis leaves that axis's coordinate as the
//! remainder, and the index over the other axes as the quotient. A GPU has no hardware divider, so
//! the host prepares a multiplier and a shift for each length (Granlund and Montgomery's method).
//!
//! Broadcasts and reductions pass up to [`AXES`] lengths in the kernel's parameters, as a [`Walk`].
//! Formulas allow any rank, so they keep theirs in device memory and call [`visit_table`].

use crate::unroll::unroll;
use core::mem::offset_of;

/// The most axes of a [`Walk`].
pub const AXES: usize = 8;

/// The most elements in one walk: the limit of [`Divisor`].
pub const MOST_PLACES: usize = 1 << 31;

/// Division by multiplying and shifting, exact for dividends below 2³¹.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Divisor {
    divisor: u32,
    multiplier: u32,
    shift: u32,
}

impl Divisor {
    /// `divisor` is 1 to 2³¹.
    pub fn new(divisor: u32) -> Self {
        let shift = divisor.next_power_of_two().trailing_zeros();
        let excess = (1 << shift) - u64::from(divisor);
        Self { divisor, multiplier: ((excess << 32) / u64::from(divisor) + 1) as u32, shift }
    }

    #[inline(always)]
    pub fn get(self) -> u32 {
        self.divisor
    }

    /// The quotient and the remainder. Compiled formulas do the same arithmetic, as PTX that the
    /// host's `formula/compile/emit.rs` writes.
    #[inline(always)]
    pub fn divide(self, n: u32) -> (u32, u32) {
        let high = ((u64::from(n) * u64::from(self.multiplier)) >> 32) as u32;
        let quotient = (high + n) >> self.shift;
        (quotient, n - quotient * self.divisor)
    }

    /// One step of a walk: returns the coordinate of `index` along an axis of this length, and
    /// leaves in `index` the flat index over the slower axes.
    #[inline(always)]
    pub(crate) fn take_coordinate(self, index: &mut u32) -> u32 {
        let (rest, coordinate) = self.divide(*index);
        *index = rest;
        coordinate
    }
}

/// A box of up to [`AXES`] axes, the fastest first.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Walk {
    /// The number of elements.
    pub places: u32,
    rank: u32,
    /// The slowest axis needs no division, so its length is left out.
    lens: [Divisor; AXES - 1],
}

impl Walk {
    /// The product of `lens` is 1 to [`MOST_PLACES`].
    pub fn new(lens: impl ExactSizeIterator<Item = usize>) -> Self {
        let mut walk = Self { places: 1, rank: lens.len() as u32, ..Self::default() };
        for (axis, len) in lens.enumerate() {
            walk.places *= len as u32;
            if axis + 1 < walk.rank as usize {
                walk.lens[axis] = Divisor::new(len as u32);
            }
        }
        walk
    }

    /// Calls `step` with each axis and the coordinate of the flat `index` along it.
    #[inline(always)]
    pub fn visit(&self, mut index: u32, mut step: impl FnMut(usize, u32)) {
        // Unrolled, because indexing `lens` with a run-time value would copy every kernel parameter
        // to the thread's stack.
        unroll!(axis < AXES - 1 => {
            if self.rank <= axis as u32 + 1 {
                return step(axis, index);
            }
            step(axis, self.lens[axis].take_coordinate(&mut index));
        });
        step(AXES - 1, index);
    }
}

/// One axis in a table in device memory. It is padded to 16 bytes, so one vector load reads it.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct TableAxis {
    pub len: Divisor,
    padding: u32,
}

impl TableAxis {
    /// Which of the four 32-bit words holds the length, the multiplier, the shift and the padding.
    pub const WORDS: [usize; 4] = [
        offset_of!(Self, len.divisor) / 4,
        offset_of!(Self, len.multiplier) / 4,
        offset_of!(Self, len.shift) / 4,
        offset_of!(Self, padding) / 4,
    ];

    /// `len` is 1 to [`MOST_PLACES`].
    pub fn new(len: usize) -> Self {
        Self { len: Divisor::new(len as u32), padding: 0 }
    }
}

/// As [`Walk::visit`], over any number of `axes`, the fastest first.
#[inline(always)]
pub fn visit_table(axes: &[TableAxis], mut index: u32, mut step: impl FnMut(usize, u32)) {
    // LLVM unrolls a counted loop here, but not one over an iterator.
    #[allow(clippy::needless_range_loop)]
    for axis in 0..axes.len() {
        step(axis, axes[axis].len.take_coordinate(&mut index));
    }
}

#[cfg(test)]
mod tests {
    use super::{AXES, Divisor, TableAxis, Walk, visit_table};

    #[test]
    fn both_walks_count_with_the_first_axis_fastest() {
        const LENS: [usize; AXES] = [3, 1, 5, 2, 4, 2, 7, 3];
        let table = LENS.map(TableAxis::new);
        for rank in 1..=AXES {
            let walk = Walk::new(LENS[..rank].iter().copied());
            for index in 0..walk.places {
                let expected = core::array::from_fn(|axis| {
                    let stride: usize = LENS[..axis].iter().product();
                    (axis < rank).then_some((index as usize / stride % LENS[axis]) as u32)
                });
                let mut got = [[None; AXES]; 2];
                walk.visit(index, |axis, at| got[0][axis] = Some(at));
                visit_table(&table[..rank], index, |axis, at| got[1][axis] = Some(at));
                assert_eq!(got, [expected; 2]);
            }
        }
    }

    #[test]
    fn division_is_exact_at_the_edges() {
        let top: u32 = (1 << 31) - 1;
        for divisor in (1..2000).chain([65_535, 65_537, (1 << 30) + 1, top, top + 1]) {
            let last = top / divisor * divisor;
            for n in [0, 1, divisor - 1, divisor.min(top), last.saturating_sub(1), last, top] {
                assert_eq!(Divisor::new(divisor).divide(n), (n / divisor, n % divisor));
            }
        }
    }
}
