//! The elements that add exactly, as words that add with no carry between them.

use crate::{Element, Error, ExactSum, Result};

/// An element that [`Group::add_arrays`](super::Group::add_arrays) takes: an [`ExactSum`], or an integer of 32 or 64 bits.
///
/// ```
/// use warpwise::merge::{Group, Summand};
/// use warpwise::{Array, Device, Result};
///
/// fn twice<T: Summand>(x: &Array<T>) -> Result<Vec<T>> {
///     Group::new(x.device()).add_arrays([x, x])?.to_vec()
/// }
///
/// assert_eq!(twice(&Device::auto()?.array(&[3, -4], [2])?)?, [6, -8]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Summand: Words {}

impl<T: Words> Summand for T {}

/// No other crate can name this, which seals [`Summand`].
pub trait Words: Element {
    #[doc(hidden)]
    const __WORDS: usize;

    #[doc(hidden)]
    fn __split(self) -> impl Iterator<Item = u64>;

    /// The element for the wrapping sums of several elements' words.
    #[doc(hidden)]
    fn __join(words: &[u64]) -> Result<Self>;
}

macro_rules! integers {
    ($($t:ty)*) => {$(
        impl Words for $t {
            const __WORDS: usize = 1;

            fn __split(self) -> impl Iterator<Item = u64> {
                std::iter::once(self as u64)
            }

            fn __join(words: &[u64]) -> Result<Self> {
                Ok(words[0] as Self)
            }
        }
    )*};
}

integers!(i32 i64 isize u32 u64 usize);

/// The bits of an exact sum in each word. The other 32 are room for the carries of 2³¹ shares.
const DIGIT_BITS: usize = 32;

impl<const E: i32> Words for ExactSum<E> {
    const __WORDS: usize = 128 / DIGIT_BITS;

    /// The digits from the lowest up. Only the last has a sign.
    fn __split(self) -> impl Iterator<Item = u64> {
        let digit = |index| self.__units() >> (index * DIGIT_BITS);
        let [a, b, c] = [0, 1, 2].map(|index| u64::from(digit(index) as u32));
        [a, b, c, digit(3) as u64].into_iter()
    }

    fn __join(words: &[u64]) -> Result<Self> {
        let digit = |index: usize| i128::from(words[index] as i64);
        let low = digit(0) + (digit(1) << DIGIT_BITS);
        let high = digit(2) + (digit(3) << DIGIT_BITS) + (low >> 64);
        let high = i64::try_from(high)
            .map_err(|_| Error::Invalid(format!("the total of an `ExactSum<{E}>` overflows")))?;
        Ok(Self::__from_units(i128::from(high) << 64 | i128::from(low as u64)))
    }
}
