//! The CUDA back end. Only this module calls the driver.
//!
//! A [`card::Card`] is one physical GPU. It lasts as long as the process, and so do the
//! [`kernels`] that are loaded on it. A [`Gpu`] is one opening of a card, with its own [`stream`],
//! memory [`pool`] and [`journal`] of queued operations. Copies also use side streams: see
//! [`staging`] and [`overlap`]. A recording becomes a [`graph`].

mod assembler;
mod card;
mod compiled;
mod context;
mod driver;
mod event;
mod exit;
mod function;
mod gpu;
mod graph;
mod journal;
mod kernels;
mod lines;
mod linker;
mod operation;
mod overlap;
mod pinned;
mod pool;
mod record;
mod staging;
mod stream;

pub(super) use card::count;
pub(crate) use compiled::{Compiler, Piece};
pub(crate) use function::{Dimensions, Function, Module};
pub(crate) use gpu::Gpu;
