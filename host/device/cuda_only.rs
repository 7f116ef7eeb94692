//! What [`Device`] and [`Queue`] can do only on a GPU.

use super::buffer::Uses;
use super::code::Geometry;
use super::cuda::{Compiler, Dimensions, Function, Gpu, Piece};
use super::handle::Device;
use super::queue::Queue;
use super::step::{Launch, Step};
use crate::{Error, Result};
use std::any::Any;
use std::sync::Arc;
use warpwise_gpu::__private::{Packet, Report};

impl Device {
    pub(crate) fn as_gpu(&self) -> Option<&Gpu> {
        (self.backend() as &dyn Any).downcast_ref()
    }

    pub(crate) fn require_gpu(&self) -> Result<&Gpu> {
        self.as_gpu().ok_or_else(|| Error::Invalid("this needs a GPU, not the CPU device".into()))
    }

    /// Queues a kernel from another compiler as one operation, unless an input is poisoned.
    ///
    /// # Safety
    /// It is loaded on this GPU, takes these parameters, and uses only these buffers, as `uses` says.
    pub(crate) unsafe fn launch_foreign(
        &self,
        function: &Function,
        dimensions: Dimensions,
        parameters: &[&[u8]],
        uses: &Uses,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let result =
            unsafe { self.require_gpu()?.launch_foreign(function, dimensions, parameters, uses) };
        self.end_borrows(uses, result)
    }

    /// The compiler for kernels that are written at run time. The CPU device has none.
    pub(crate) fn compiler(&self) -> Option<Compiler> {
        self.as_gpu().map(Gpu::compiler)
    }
}

impl Queue<'_> {
    /// Launches `piece` as part of this operation, in place of the operation's own kernel.
    ///
    /// # Safety
    /// The piece is for this queue's GPU and takes a `Packet<A>`, bound to the operation's buffers.
    pub(crate) unsafe fn launch_piece<A>(
        &mut self,
        piece: &Arc<Piece>,
        geometry: Geometry,
        arguments: A,
    ) -> Result<()> {
        let mut packet = Packet { report: Report::default(), arguments };
        if let Some(steps) = &mut self.recorded {
            let whole = ((&raw const packet).cast(), size_of_val(&packet));
            let arguments = (&raw const packet.arguments).cast();
            // SAFETY: the pointers are to a local packet.
            let mut launch = unsafe { Launch::new(*self.code, geometry, whole, arguments) };
            launch.piece = Some(piece.clone());
            steps.push(Step::Launch(launch));
            return Ok(());
        }
        // SAFETY: the caller's promise. A packet starts with its report.
        unsafe {
            self.operation.launch_compiled(piece.handle(), geometry, (&raw mut packet).cast())
        }
    }
}
