//! A point in a stream's work.

use super::card::Card;
use super::driver::{self, Handle, call};
use crate::Result;

/// `CU_EVENT_DISABLE_TIMING`.
const NO_TIMING: u32 = 2;

pub(super) struct Event {
    card: &'static Card,
    handle: Handle,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Sync for Event {}

impl Event {
    /// The end of the work that is queued on `stream` now.
    ///
    /// # Safety
    /// `stream` is alive, and on this card.
    pub unsafe fn after(card: &'static Card, stream: Handle) -> Result<Self> {
        let (_entered, mut handle) = (card.context.enter()?, std::ptr::null_mut());
        // SAFETY: the caller's promise, and the pointer is to a local.
        unsafe {
            call!(cuEventCreate(&mut handle, NO_TIMING))?;
            let event = Self { card, handle };
            call!(cuEventRecord(handle, stream)).map(|()| event)
        }
    }

    pub fn handle(&self) -> Handle {
        self.handle
    }

    pub fn has_passed(&self) -> bool {
        let _entered = self.card.context.enter();
        // SAFETY: the event is alive.
        unsafe { driver::cuEventQuery(self.handle) != driver::NOT_READY }
    }

    pub fn wait(&self) -> Result<()> {
        let _entered = self.card.context.enter()?;
        // SAFETY: the event is alive.
        unsafe { call!(cuEventSynchronize(self.handle)) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _entered = self.card.context.enter();
        // SAFETY: the driver keeps it for as long as any stream waits for it.
        unsafe { driver::cuEventDestroy_v2(self.handle) };
    }
}
