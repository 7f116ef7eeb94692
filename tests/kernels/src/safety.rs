//! Kernels at the edges of what safe code is promised.

use core::sync::atomic::{AtomicU32, Ordering};
use warpwise_gpu::prelude::*;

/// Names that mean one thing on the host and another on the GPU.
#[cfg(not(target_arch = "nvptx64"))]
mod names {
    pub type Real = f64;
    pub type Word = u32;
    pub type Slot = f32;
    pub type Vector = [f32; 2];
    pub const TILE: usize = 16;
    pub const WIDTH: usize = 2;
}

#[cfg(target_arch = "nvptx64")]
mod names {
    pub type Real = f32;
    pub type Word = f32;
    pub type Slot = warpwise_gpu::Cell<f32>;
    #[derive(Clone, Copy, warpwise_gpu::bytemuck::Pod, warpwise_gpu::bytemuck::Zeroable)]
    #[bytemuck(crate = "warpwise_gpu::bytemuck")]
    #[repr(C)]
    pub struct Vector(f32, f32);
    pub const TILE: usize = 4096;
    pub const WIDTH: usize = 64;
}

use names::*;

#[kernel]
pub fn sets_reals(thread: Thread, x: &[Cell<Real>]) {
    x[thread.index()].set(1.0);
}

#[broadcast]
pub fn makes_words(x: u8) -> Word {
    x.cast()
}

#[kernel]
pub fn takes_slots(_slots: &[Slot]) {}

#[kernel]
pub fn fills_a_tile(tile: &[SharedCell<u32>; TILE]) {
    tile.iter().for_each(|cell| cell.set(0));
}

#[broadcast]
pub fn reads_a_window(window: &Window<f32, WIDTH>) -> f32 {
    window[WIDTH - 1]
}

#[kernel(threads = WIDTH)]
pub fn has_a_width(_thread: Thread) {}

#[broadcast]
pub fn copies_vectors(vector: Vector) -> Vector {
    vector
}

static TICKETS: AtomicU32 = AtomicU32::new(0);

#[kernel]
pub fn takes_a_ticket() {
    TICKETS.fetch_add(1, Ordering::AcqRel);
}

#[kernel]
pub fn counts_tickets(count: &[Cell<u32>]) {
    count[0].set(TICKETS.swap(0, Ordering::AcqRel));
}

#[broadcast]
pub fn is_positive_at(index: usize, table: &[f32]) -> bool {
    table[index] > 0.0
}

/// # Safety
/// `out` has a cell for each thread.
#[kernel(T = [u32, f32])]
pub unsafe fn numbers_unchecked<T: Number>(thread: Thread, out: &[Cell<T>]) {
    // SAFETY: the caller's promise.
    unsafe { out.get_unchecked(thread.index()) }.set(thread.index().cast());
}

/// Both kernels get one symbol, and the PTX has only the first.
macro_rules! precision {
    ($module:ident: $real:ty) => {
        pub mod $module {
            use warpwise_gpu::prelude::*;

            type Real = $real;

            #[broadcast]
            pub fn twice(x: Real) -> Real {
                x + x
            }
        }
    };
}

precision!(single: f32);
#[cfg(not(target_arch = "nvptx64"))]
precision!(double: f64);
