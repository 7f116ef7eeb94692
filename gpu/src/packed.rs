//! Up to 16 bytes of neighbouring elements, moved with one instruction.

use crate::arch;
use crate::element::{Element, from_bits, to_bits};

/// Word-sized elements side by side. They stay packed until they are used, so that a load does
/// not have to finish before the next one starts.
#[derive(Clone, Copy, Default)]
pub struct Packed(pub(crate) [u32; 4]);

impl Packed {
    /// # Safety
    /// `address` points to `bytes` readable bytes of global memory, aligned to `bytes`, which is
    /// 1, 2, 4, 8 or 16.
    #[inline(always)]
    pub(crate) unsafe fn load(address: *const u8, bytes: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { arch::load_packed(address, bytes) })
    }

    /// # Safety
    /// As for `load`, and no other thread touches those bytes.
    #[inline(always)]
    pub(crate) unsafe fn store(self, address: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { arch::store_packed(address, bytes, self.0) }
    }

    #[inline(always)]
    pub(crate) fn get<T: Element>(&self, lane: usize) -> T {
        let byte = lane * size_of::<T>();
        let word = |i: usize| u128::from(self.0[(byte / 4 + i) % 4]);
        from_bits(match const { size_of::<T>() } {
            1 | 2 => (self.0[byte / 4 % 4] >> (byte % 4 * 8)).into(),
            4 => word(0),
            8 => word(0) | word(1) << 32,
            _ => word(0) | word(1) << 32 | word(2) << 64 | word(3) << 96,
        })
    }

    /// Fills a lane that is still zero.
    #[inline(always)]
    pub(crate) fn put<T: Element>(&mut self, lane: usize, value: T) {
        let (byte, bits) = (lane * size_of::<T>(), to_bits(value));
        if const { size_of::<T>() < 4 } {
            self.0[byte / 4 % 4] |= (bits as u32) << (byte % 4 * 8);
        } else {
            for i in 0..size_of::<T>() / 4 {
                self.0[(byte / 4 + i) % 4] = (bits >> (32 * i)) as u32;
            }
        }
    }
}

/// The `N` elements from `start`, read 16 bytes at a time. They must be aligned to their total
/// size, or to 16 bytes if that is less.
#[cfg(feature = "kernels")]
#[derive(Clone, Copy)]
pub(crate) struct Run<T, const N: usize>([Packed; 4], core::marker::PhantomData<T>);

#[cfg(feature = "kernels")]
impl<T: crate::Scalar, const N: usize> Run<T, N> {
    pub(crate) const ALIGN: usize = if N * size_of::<T>() < 16 { N * size_of::<T>() } else { 16 };
    const LANES: usize = Self::ALIGN / size_of::<T>();

    #[inline(always)]
    pub(crate) fn zero() -> Self {
        const { assert!(N.is_power_of_two() && N * size_of::<T>() <= 64) };
        Self(Default::default(), core::marker::PhantomData)
    }

    /// Whether a run from `start` is inside `elements`, and aligned.
    #[inline(always)]
    pub(crate) fn fits(elements: &[T], start: usize) -> bool {
        let aligned = elements.as_ptr().wrapping_add(start).addr().is_multiple_of(Self::ALIGN);
        (start < elements.len().saturating_sub(N - 1)) & aligned
    }

    /// # Safety
    /// The run at `first` [fits](Self::fits) an array, which nothing writes during the launch.
    #[inline(always)]
    pub(crate) unsafe fn read(first: *const T) -> Self {
        let mut run = Self::zero();
        if const { N * size_of::<T>() == 16 } {
            // SAFETY: the caller's promise.
            run.0[0] = Packed(unsafe { arch::stream::load_vector(first.cast()) });
            return run;
        }
        for part in 0..N / Self::LANES {
            // SAFETY: the caller's promise.
            run.0[part] =
                unsafe { Packed::load(first.add(part * Self::LANES).cast(), Self::ALIGN) };
        }
        run
    }

    #[inline(always)]
    pub(crate) fn get(&self, lane: usize) -> T {
        self.0[lane / Self::LANES % 4].get(lane % Self::LANES)
    }
}
