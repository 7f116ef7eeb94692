//! The CUDA back end. Only this module calls the driver.
//!
//! A [`card::Card`] is one physical GPU. It lasts as long as the process, and so do the
//! [`kernels`] that are loaded on it. A [`Gpu`] is one opening of a card, with its own [`stream`],
//! memory [`pool`] and [`journal`] of queued operations.

mod assembler;
mod card;
mod compiled;
mod context;
mod driver;
mod exit;
mod function;
mod gpu;
mod journal;
mod kernels;
mod linker;
mod operation;
mod pool;
mod record;
mod stream;

pub(super) use card::count;
pub(crate) use compiled::{Compiler, Piece};
pub(crate) use gpu::Gpu;
