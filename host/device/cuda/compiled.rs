//! Kernels from PTX that is written at run time.

use super::assembler::{assemble, warm_up};
use super::card::Card;
use super::function::{Function, Module};
use super::{Gpu, Operation, exit};
use crate::device::queue::Target;
use crate::device::{Backend, Device, Geometry, Queue};
use crate::{Error, Result};
use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use warpwise_gpu::__private::Packet;

/// Compiles for one GPU, on any thread. Every device on that GPU can run what it makes.
#[derive(Clone, Copy)]
pub(crate) struct Compiler(&'static Card);

/// A compiled kernel. It cannot panic, so it reports nothing.
pub(crate) struct Piece(ManuallyDrop<Function>);

impl Compiler {
    /// The architecture to write PTX for.
    pub fn ptx_sm(self) -> u32 {
        self.0.ptx_sm
    }

    /// Call it before handing work to a thread that the process will not wait for.
    pub fn prepare(self) {
        warm_up(self.0.sm);
    }

    pub fn compile(self, entry: &str, ptx: String) -> Result<Piece> {
        let load = |image| {
            exit::hold_off(|| Function::new(Arc::new(Module::load(self.0, entry, image)?), entry))
        };
        // Without a cubin the driver compiles the text as it loads it, or says what is wrong.
        let cubin = exit::hold_off(|| assemble(&ptx, self.0.sm)).flatten();
        let ready = cubin.and_then(load).filter(Result::is_ok);
        let function = ready.or_else(|| load(ptx.into_bytes()));
        let function = function
            .ok_or_else(|| Error::Driver { message: "the process is exiting".into() })??;
        Ok(Piece(ManuallyDrop::new(function)))
    }
}

/// A compiling thread drops its pieces when their formula is gone, often just as `main` returns.
impl Drop for Piece {
    fn drop(&mut self) {
        // SAFETY: nothing uses the function after this.
        exit::hold_off(|| unsafe { ManuallyDrop::drop(&mut self.0) });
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

impl Device {
    fn as_gpu(&self) -> Option<&Gpu> {
        match &self.0.backend {
            Backend::Cpu(_) => None,
            Backend::Gpu(gpu) => Some(gpu),
        }
    }

    /// The CPU device has none.
    pub(crate) fn compiler(&self) -> Option<Compiler> {
        self.as_gpu().map(|gpu| Compiler(gpu.card))
    }
}

impl Queue<'_> {
    /// Launches `piece` as part of this operation, in place of the operation's own kernel.
    ///
    /// # Safety
    /// The piece is for this queue's GPU and takes a `Packet<A>`, bound to the operation's buffers.
    pub(crate) unsafe fn launch_piece<A>(
        &mut self,
        piece: &Piece,
        geometry: Geometry,
        arguments: A,
    ) -> Result<()> {
        let Target::Gpu(Operation { gpu, journal, report, entry, .. }) = &mut self.target else {
            unreachable!("only a GPU has a compiler");
        };
        let mut packet = Packet { report: *report, arguments };
        // SAFETY: the caller's promise. Buffers are freed in stream order, so after the launch.
        unsafe { piece.0.launch(gpu.raw_stream(), geometry, (&raw mut packet).cast(), false)? };
        if let Some((kernel, uses)) = entry.take() {
            journal.add(kernel, uses);
        }
        Ok(())
    }
}
