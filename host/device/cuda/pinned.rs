//! Host memory that is never paged out, and that a GPU can reach at the same address.

use super::card::Card;
use super::driver::{self, call};
use crate::{Error, Result};

/// `CU_MEMHOSTALLOC_DEVICEMAP`.
const DEVICE_MAP: u32 = 2;

pub(super) struct PinnedMemory {
    card: &'static Card,
    address: usize,
}

impl PinnedMemory {
    /// `bytes` zeros.
    pub fn new(card: &'static Card, bytes: usize) -> Result<Self> {
        let (_entered, mut start) = (card.context.enter()?, std::ptr::null_mut());
        // SAFETY: the pointer is to a local.
        match unsafe { driver::cuMemHostAlloc(&mut start, bytes, DEVICE_MAP) } {
            driver::OUT_OF_MEMORY => {
                return Err(Error::Invalid(format!("the host has no room to pin {bytes} bytes")));
            }
            code => driver::check("cuMemHostAlloc", code)?,
        }
        // SAFETY: the driver has allocated that many.
        unsafe { start.write_bytes(0, bytes) };
        Ok(Self { card, address: start.expose_provenance() })
    }

    pub fn start(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// The address, which [`from_address`](Self::from_address) can take back.
    pub fn into_address(self) -> usize {
        std::mem::ManuallyDrop::new(self).address
    }

    /// # Safety
    /// `into_address` gave it for this card, and nothing else has taken it back.
    pub unsafe fn from_address(card: &'static Card, address: usize) -> Self {
        Self { card, address }
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        let _entered = self.card.context.enter();
        // SAFETY: its owner has waited for the work that uses it.
        _ = unsafe { call!(cuMemFreeHost(self.start())) };
    }
}
