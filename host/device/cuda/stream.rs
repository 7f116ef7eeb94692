//! A device's stream, in the form that `cust` gives it.

use super::driver::{self, Handle, call};
use crate::Result;
use std::mem::ManuallyDrop;

/// `cust` neither makes nor destroys it, because its calls cannot return the newer error codes.
pub(super) struct Stream(ManuallyDrop<cust::stream::Stream>);

impl Stream {
    /// A stream of the current context. It runs in order with the default stream, which `cust`'s
    /// plain copies use.
    pub fn new() -> Result<Self> {
        let mut handle = std::ptr::null_mut();
        // SAFETY: the pointer is to a local. `cust`'s stream has the handle as its one field, and
        // `transmute` checks that it has room for nothing else.
        unsafe {
            call!(cuStreamCreate(&mut handle, 0))?;
            Ok(Self(ManuallyDrop::new(std::mem::transmute::<Handle, cust::stream::Stream>(handle))))
        }
    }

    pub fn as_cust(&self) -> &cust::stream::Stream {
        &self.0
    }

    pub fn handle(&self) -> Handle {
        self.0.as_inner().cast()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handle after this.
        unsafe { driver::cuStreamDestroy_v2(self.handle()) };
    }
}
