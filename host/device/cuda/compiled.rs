//! Kernels from PTX that is written at run time.

use super::assembler::{assemble, warm_up};
use super::card::Card;
use super::driver::Handle;
use super::exit;
use super::function::{Function, Module};
use crate::{Error, Result};
use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;
use std::sync::Arc;

/// Compiles for one GPU, on any thread. Every device on that GPU can run what it makes.
#[derive(Clone, Copy)]
pub(crate) struct Compiler(&'static Card);

/// A compiled kernel. It cannot panic, so it reports nothing.
pub(crate) struct Piece(ManuallyDrop<Function>);

impl Compiler {
    pub(super) fn new(card: &'static Card) -> Self {
        Self(card)
    }

    /// The architecture to write PTX for.
    pub fn ptx_sm(self) -> u32 {
        self.0.ptx_sm
    }

    /// Call it before handing work to a thread that the process will not wait for.
    pub fn prepare(self) {
        warm_up(self.0.sm);
        exit::register_handler();
    }

    pub fn compile(self, entry: &str, ptx: String) -> Result<Piece> {
        let load = |image| {
            exit::unless_exiting(|| {
                Function::new(Arc::new(Module::load(self.0, entry, image)?), entry)
            })
        };
        // Without a cubin the driver compiles the text as it loads it, or says what is wrong.
        let cubin = exit::unless_exiting(|| assemble(&ptx, self.0.sm)).flatten();
        let from_cubin = cubin.and_then(load).filter(Result::is_ok);
        let function = from_cubin.or_else(|| load(ptx.into_bytes()));
        let function = function
            .ok_or_else(|| Error::Driver { message: "the process is exiting".into() })??;
        Ok(Piece(ManuallyDrop::new(function)))
    }
}

impl Piece {
    pub(in crate::device) fn handle(&self) -> Handle {
        self.0.handle()
    }
}

/// A compiling thread drops its pieces when their formula is gone, often just as `main` returns.
impl Drop for Piece {
    fn drop(&mut self) {
        // SAFETY: nothing uses the function after this.
        exit::unless_exiting(|| unsafe { ManuallyDrop::drop(&mut self.0) });
    }
}

impl PartialEq for Compiler {
    fn eq(&self, other: &Self) -> bool {
        self.0.ordinal == other.0.ordinal
    }
}

impl Eq for Compiler {}

impl Hash for Compiler {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.ordinal.hash(state);
    }
}
