//! Devices: their memory, their queue of work, and the failures of that work.
//!
//! [`Device`], [`Buffer`] and [`Queue`] are the same for every kind of device. They reach the CPU
//! and CUDA back ends through the traits in [`backend`].

// Rustdoc lists methods in the order of these modules, and the constructors belong first.
mod open;

mod backend;
mod buffer;
mod cell_array;
mod code;
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(feature = "cuda")]
mod cuda_only;
mod handle;
pub(crate) mod library;
mod pages;
mod poison;
mod queue;
mod recorder;
mod recording;
mod seeds;
mod step;
mod sync;
mod transfer;
mod workspace;

pub(crate) use backend::TICKETS;
pub(crate) use buffer::{Buffer, Uses, keep_poison, takes_any_bits};
pub(crate) use cell_array::CellArray;
pub(crate) use code::{Code, Geometry};
pub use cpu::CpuOptions;
#[cfg(feature = "cuda")]
pub(crate) use cuda::{Compiler, Dimensions, Function, Module as LoadedModule, Piece};
pub use handle::Device;
pub(crate) use pages::prefer_huge_pages;
pub(crate) use poison::Use;
pub(crate) use queue::Queue;
pub use recording::Recording;
pub(crate) use sync::lock;
