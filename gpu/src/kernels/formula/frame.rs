//! What one launch of a formula works on, and how a thread reaches its elements.

use crate::arch::lanes;
use crate::walk::Divisor;
use crate::{Float, Global};
use core::ptr::with_exposed_provenance_mut as pointer;

/// The argument of the tape kernel, and of each piece of a compiled formula.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Frame {
    /// The address of `rank` [`Axis`] values, the fastest first.
    pub axes: usize,
    /// The address of a [`port`] for each input and output.
    pub ports: usize,
    /// The address of the rows that hold spilled values, and the bytes from one to the next.
    pub scratch: usize,
    pub pitch: usize,
    /// The launch takes `count` elements from `start`, in row-major order. `start` is a multiple
    /// of 4, and a row of the scratch has room for `count` rounded up to one.
    pub start: u32,
    pub count: u32,
    /// At least 1.
    pub rank: u32,
    /// Whether every dense port is aligned to 16 bytes.
    pub aligned: u32,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Axis {
    pub divisor: Divisor,
    pub len: u32,
}

/// A port is 64-bit words: an address, a kind, and a stride in bytes for each axis.
pub mod port {
    /// The words before the strides.
    pub const HEAD: usize = 2;
    /// One value for all elements. Its bits stand in place of the address.
    pub const NUMBER: u64 = 0;
    /// Adjacent elements in row-major order. Outputs are always so.
    pub const DENSE: u64 = 1;
    pub const STRIDED: u64 = 2;
}

/// A thread's run: `live` elements, `local` after the launch's first.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub frame: &'a Frame,
    pub local: u32,
    pub live: usize,
}

/// Every method needs a frame whose addresses are valid, and a run that is this thread's alone.
impl Run<'_> {
    #[inline(always)]
    fn port(self, index: u32) -> *const u64 {
        let words = port::HEAD + self.frame.rank as usize;
        pointer::<u64>(self.frame.ports).wrapping_add(index as usize * words)
    }

    /// Where the run is in a dense port or in a row of the scratch.
    #[inline(always)]
    pub unsafe fn address<T>(self, index: u32, in_scratch: bool) -> usize {
        let Frame { scratch, pitch, start, .. } = *self.frame;
        let (base, skipped) = match in_scratch {
            true => (scratch + index as usize * pitch, self.local),
            // SAFETY: the port exists.
            false => (unsafe { *self.port(index) } as usize, start + self.local),
        };
        base + skipped as usize * size_of::<T>()
    }

    #[inline(always)]
    pub unsafe fn read<T: Float, const N: usize>(self, address: usize, run: &mut [T; N]) {
        // SAFETY: `address` has `live` elements.
        unsafe {
            if self.live == N && address.is_multiple_of(16) {
                return lanes::load::<T, Global, N>(pointer(address), 16, run);
            }
            self.gather(address, size_of::<T>(), run);
        }
    }

    #[inline(always)]
    pub unsafe fn write<T: Float, const N: usize>(self, address: usize, run: &[T; N]) {
        // SAFETY: `address` has `live` elements.
        unsafe {
            if self.live == N && address.is_multiple_of(16) {
                return lanes::store::<T, Global, N>(pointer(address), 16, run);
            }
            for (lane, value) in run.iter().enumerate() {
                if lane < self.live {
                    pointer::<T>(address).add(lane).write(*value);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn gather<T: Float, const N: usize>(self, at: usize, stride: usize, run: &mut [T; N]) {
        for (lane, value) in run.iter_mut().enumerate() {
            if lane < self.live {
                // SAFETY: `live` elements lie `stride` bytes apart from `at`.
                *value = unsafe { *pointer(at.wrapping_add(lane.wrapping_mul(stride))) };
            }
        }
    }

    #[inline(always)]
    pub unsafe fn load<T: Float, const N: usize>(self, index: u32, run: &mut [T; N]) {
        let (port, frame) = (self.port(index), self.frame);
        // SAFETY: the port exists, and `locate` gives only addresses of its elements.
        unsafe {
            match *port.add(1) {
                port::NUMBER => return *run = [*port.cast(); N],
                port::DENSE => return self.read(self.address::<T>(index, false), run),
                _ => {}
            }
            let (first, stride) = (frame.start + self.local, *port.add(port::HEAD) as usize);
            let (mut at, mut left) = locate(frame.axes, frame.rank, port, first);
            if left as usize >= self.live {
                return self.gather(at, stride, run);
            }
            for (lane, value) in run.iter_mut().enumerate() {
                if lane < self.live {
                    if left == 0 {
                        (at, left) = locate(frame.axes, frame.rank, port, first + lane as u32);
                    }
                    *value = *pointer(at);
                    (at, left) = (at.wrapping_add(stride), left - 1);
                }
            }
        }
    }
}

/// The address of a port's element, and how many are left along the fastest axis, with itself.
///
/// # Safety
/// `axes`, `rank` and `port` are a valid frame's.
#[inline(never)]
unsafe fn locate(axes: usize, rank: u32, port: *const u64, mut element: u32) -> (usize, u32) {
    // SAFETY: the caller's promise.
    unsafe {
        let (mut address, mut left) = (*port, 0);
        for index in 0..rank as usize {
            let axis = *pointer::<Axis>(axes).add(index);
            let (rest, coordinate) = axis.divisor.divide(element);
            let step = *port.add(port::HEAD + index);
            address = address.wrapping_add(step.wrapping_mul(coordinate.into()));
            if index == 0 {
                left = axis.len - coordinate;
            }
            element = rest;
        }
        (address as usize, left)
    }
}
