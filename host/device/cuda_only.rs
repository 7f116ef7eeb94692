//! What [`Device`] and [`Queue`] can do only on a GPU.

use super::code::Geometry;
use super::cuda::{Compiler, Gpu, Piece};
use super::handle::Device;
use super::queue::Queue;
use super::step::{Launch, Step};
use crate::Result;
use std::any::Any;
use std::sync::Arc;
use warpwise_gpu::__private::{Packet, Report};

impl Device {
    pub(crate) fn as_gpu(&self) -> Option<&Gpu> {
        (self.backend() as &dyn Any).downcast_ref()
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
