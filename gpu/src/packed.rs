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
    pub(crate) fn get<T: Element>(&self, index: usize) -> T {
        let byte = index * size_of::<T>();
        let word = |i: usize| u128::from(self.0[(byte / 4 + i) % 4]);
        from_bits(match const { size_of::<T>() } {
            1 | 2 => (self.0[byte / 4 % 4] >> (byte % 4 * 8)).into(),
            4 => word(0),
            8 => word(0) | word(1) << 32,
            _ => word(0) | word(1) << 32 | word(2) << 64 | word(3) << 96,
        })
    }

    /// Sets an element that is still zero.
    #[inline(always)]
    pub(crate) fn put<T: Element>(&mut self, index: usize, value: T) {
        let byte = index * size_of::<T>();
        let bits = to_bits(value);
        if const { size_of::<T>() < 4 } {
            self.0[byte / 4 % 4] |= (bits as u32) << (byte % 4 * 8);
        } else {
            for i in 0..size_of::<T>() / 4 {
                self.0[(byte / 4 + i) % 4] = (bits >> (32 * i)) as u32;
            }
        }
    }
}

/// `N` adjacent elements, read 16 bytes at a time. In memory they must be aligned to their total
/// size, or to 16 bytes if that is less.
#[cfg(feature = "kernels")]
#[derive(Clone, Copy)]
pub(crate) struct Vector<T, const N: usize>([Packed; 2], core::marker::PhantomData<T>);

#[cfg(feature = "kernels")]
impl<T: crate::Scalar, const N: usize> Vector<T, N> {
    pub(crate) const ALIGN: usize = if N * size_of::<T>() < 16 { N * size_of::<T>() } else { 16 };
    /// The elements that one load reads.
    const PER_LOAD: usize = Self::ALIGN / size_of::<T>();

    #[inline(always)]
    pub(crate) fn zero() -> Self {
        // Not a `const` block, which is also evaluated for the callers that `if const` drops.
        assert!(const { N.is_power_of_two() && N * size_of::<T>() <= 32 });
        Self([Packed([0; 4]); 2], core::marker::PhantomData)
    }

    /// Whether a vector at `start` is inside `elements`, and aligned.
    #[inline(always)]
    pub(crate) fn fits(elements: &[T], start: usize) -> bool {
        let aligned = elements.as_ptr().wrapping_add(start).addr().is_multiple_of(Self::ALIGN);
        (start < elements.len().saturating_sub(N - 1)) & aligned
    }

    /// # Safety
    /// The vector at `first` [fits](Self::fits) an array, which nothing writes during the launch.
    #[inline(always)]
    pub(crate) unsafe fn read(first: *const T) -> Self {
        let mut vector = Self::zero();
        // SAFETY: the caller's promise.
        unsafe {
            if const { N * size_of::<T>() == 16 } {
                vector.0[0] = Packed(arch::stream::load_vector(first.cast()));
            } else {
                vector.0[0] = Packed::load(first.cast(), Self::ALIGN);
            }
            if const { N > Self::PER_LOAD } {
                vector.0[1] = Packed::load(first.add(Self::PER_LOAD).cast(), Self::ALIGN);
            }
        }
        vector
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> T {
        self.0[index / Self::PER_LOAD % 2].get(index % Self::PER_LOAD)
    }
}
