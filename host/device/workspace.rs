//! The small buffers that a device lends to the built-in kernels: a flag, and tickets.

use super::backend::TICKETS;
use super::buffer::{Buffer, Owner};
use super::handle::Device;
use crate::Result;
use std::sync::Arc;

impl Device {
    /// Calls `launch` with a zeroed `u32` flag, waits for its kernels, and tells whether any set
    /// the flag. The flag is in host memory, which saves a copy. `launch` must not call this.
    pub(crate) fn run_with_flag(
        &self,
        launch: impl FnOnce(Arc<Buffer>) -> Result<()>,
    ) -> Result<bool> {
        let (buffer, _guard) = match self.backend().host_flag() {
            Some((address, guard)) => (Buffer::at(self, address, 4, Owner::Backend), Some(guard)),
            None => (Buffer::new(self, 4)?, None),
        };
        let word = std::ptr::with_exposed_provenance_mut::<u32>(buffer.address);
        // SAFETY: the word is host memory that only this call uses.
        unsafe { word.write_volatile(0) };
        // Even after an error, the kernels must end before the flag is unlocked.
        launch(buffer.clone()).inspect_err(|_| self.wait())?;
        buffer.check_poison()?;
        // SAFETY: as above, and the kernels have ended.
        Ok(unsafe { word.read_volatile() } != 0)
    }

    /// [`TICKETS`] zeroed `u32` counters. One launch may change them, if it leaves them zero again.
    pub(crate) fn tickets(&self) -> Result<Arc<Buffer>> {
        match self.backend().tickets() {
            Some(address) => Ok(Buffer::at(self, address, 4 * TICKETS, Owner::Backend)),
            None => Buffer::zeroed::<u32>(self, TICKETS),
        }
    }
}
