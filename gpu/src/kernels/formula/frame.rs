//! The parameters of one launch of a formula, and how a thread reads and writes its elements.

use crate::arch::lanes;
use crate::walk::{TableAxis, visit_table};
use crate::{Float, Global};
use core::ptr::with_exposed_provenance_mut as pointer;

/// The argument of the tape kernel, and of each piece of a compiled formula.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Frame {
    /// The address of `rank` [`TableAxis`] values, the fastest first.
    pub axes: usize,
    /// The address of a [`binding`] for each input and output.
    pub bindings: usize,
    /// The address of the scratch buffer, which has one row for each spilled value.
    pub scratch: usize,
    /// The bytes from one row of the scratch buffer to the next.
    pub pitch: usize,
    /// The row-major index of the launch's first element: a multiple of 4.
    pub start: u32,
    /// The number of elements. A scratch row has room for this, rounded up to a multiple of 4.
    pub count: u32,
    /// At least 1.
    pub rank: u32,
    /// Whether every dense binding is aligned to 16 bytes.
    pub aligned: u32,
}

/// A binding tells the kernel where one input or output is. It is a list of 64-bit words: an
/// address, one of the kinds below, and a stride in bytes for each axis.
pub mod binding {
    /// The words before the strides.
    pub const HEADER_WORDS: usize = 2;
    /// One value for all elements. Its bits replace the address.
    pub const NUMBER: u64 = 0;
    /// Contiguous elements in row-major order. Every output is dense.
    pub const DENSE: u64 = 1;
    /// Any other layout.
    pub const STRIDED: u64 = 2;
}

/// The adjacent elements that one thread works on.
#[derive(Clone, Copy)]
pub(super) struct ThreadTile<'a> {
    pub frame: &'a Frame,
    /// The index of the first, counted from [`Frame::start`].
    pub offset: u32,
    /// How many there are. Only the last tile of a launch can be partial.
    pub valid: usize,
}

/// Every method needs a frame whose addresses are valid, and a tile that no other thread has.
impl ThreadTile<'_> {
    #[inline(always)]
    fn binding(self, index: u32) -> *const u64 {
        let words = binding::HEADER_WORDS + self.frame.rank as usize;
        pointer::<u64>(self.frame.bindings).wrapping_add(index as usize * words)
    }

    /// The tile's address in a dense binding, or in a row of the scratch buffer.
    #[inline(always)]
    pub unsafe fn address<T>(self, index: u32, in_scratch: bool) -> usize {
        let Frame { scratch, pitch, start, .. } = *self.frame;
        let (base, skipped) = match in_scratch {
            true => (scratch + index as usize * pitch, self.offset),
            // SAFETY: the binding exists.
            false => (unsafe { *self.binding(index) } as usize, start + self.offset),
        };
        base + skipped as usize * size_of::<T>()
    }

    #[inline(always)]
    pub unsafe fn read<T: Float, const N: usize>(self, address: usize, values: &mut [T; N]) {
        // SAFETY: `address` has `valid` elements.
        unsafe {
            if self.valid == N && address.is_multiple_of(16) {
                return lanes::load::<T, Global, N>(pointer(address), 16, values);
            }
            self.read_strided(address, size_of::<T>(), values);
        }
    }

    #[inline(always)]
    pub unsafe fn write<T: Float, const N: usize>(self, address: usize, values: &[T; N]) {
        // SAFETY: `address` has `valid` elements.
        unsafe {
            if self.valid == N && address.is_multiple_of(16) {
                return lanes::store::<T, Global, N>(pointer(address), 16, values);
            }
            for (item, value) in values.iter().enumerate() {
                if item < self.valid {
                    pointer::<T>(address).add(item).write(*value);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn read_strided<T: Float, const N: usize>(
        self,
        at: usize,
        stride: usize,
        values: &mut [T; N],
    ) {
        for (item, value) in values.iter_mut().enumerate() {
            if item < self.valid {
                // SAFETY: `valid` elements lie `stride` bytes apart from `at`.
                *value = unsafe { *pointer(at.wrapping_add(item.wrapping_mul(stride))) };
            }
        }
    }

    /// Reads the tile from the input with binding `index`.
    #[inline(always)]
    pub unsafe fn load<T: Float, const N: usize>(self, index: u32, values: &mut [T; N]) {
        let binding = self.binding(index);
        let frame = self.frame;
        // SAFETY: the binding exists, and `locate` gives only addresses of its elements.
        unsafe {
            match *binding.add(1) {
                binding::NUMBER => return *values = [*binding.cast(); N],
                binding::DENSE => return self.read(self.address::<T>(index, false), values),
                _ => {}
            }
            let first = frame.start + self.offset;
            let stride = *binding.add(binding::HEADER_WORDS) as usize;
            let (mut at, mut left) = locate(frame.axes, frame.rank, binding, first);
            if left as usize >= self.valid {
                return self.read_strided(at, stride, values);
            }
            // The tile crosses the end of the fastest axis. `left` starts above 0, and testing
            // `item` tells the compiler so.
            for (item, value) in values.iter_mut().enumerate() {
                if item < self.valid {
                    if item > 0 && left == 0 {
                        (at, left) = locate(frame.axes, frame.rank, binding, first + item as u32);
                    }
                    *value = *pointer(at);
                    at = at.wrapping_add(stride);
                    left -= 1;
                }
            }
        }
    }
}

/// The address of a binding's `element`, and the number of elements from it to the end of the
/// fastest axis.
///
/// # Safety
/// `axes`, `rank` and `binding` come from a valid frame.
#[inline(never)]
unsafe fn locate(axes: usize, rank: u32, binding: *const u64, element: u32) -> (usize, u32) {
    // SAFETY: the caller's promise.
    unsafe {
        let axes = core::slice::from_raw_parts(pointer::<TableAxis>(axes), rank as usize);
        let mut address = *binding;
        let mut left = 0;
        visit_table(axes, element, |axis, coordinate| {
            let stride = *binding.add(binding::HEADER_WORDS + axis);
            address = address.wrapping_add(stride.wrapping_mul(coordinate.into()));
            if axis == 0 {
                left = axes[axis].len.get() - coordinate;
            }
        });
        (address as usize, left)
    }
}
