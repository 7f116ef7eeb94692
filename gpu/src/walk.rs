//! From a flat index to coordinates, without dividing.

/// The most axes that one launch walks.
pub const AXES: usize = 8;

/// The most places in one walk: the limit of [`Divisor`].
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

    /// The quotient and the remainder.
    #[inline(always)]
    pub fn divide(self, n: u32) -> (u32, u32) {
        let high = ((u64::from(n) * u64::from(self.multiplier)) >> 32) as u32;
        let quotient = (high + n) >> self.shift;
        (quotient, n - quotient * self.divisor)
    }
}

/// A box of up to [`AXES`] axes, the fastest first.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Walk {
    pub places: u32,
    rank: u32,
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

    /// Calls `step` with each axis and the coordinate of `place` along it.
    #[inline(always)]
    pub fn visit(&self, mut place: u32, mut step: impl FnMut(usize, u32)) {
        // Written out: one index not known at compile time would copy every kernel parameter to
        // the thread's stack.
        macro_rules! axes {
            ($($axis:literal)*) => {$(
                if self.rank <= $axis + 1 {
                    return step($axis, place);
                }
                let (rest, coordinate) = self.lens[$axis].divide(place);
                step($axis, coordinate);
                place = rest;
            )*};
        }
        axes!(0 1 2 3 4 5 6);
        step(AXES - 1, place);
    }
}

#[cfg(test)]
mod tests {
    use super::Divisor;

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
