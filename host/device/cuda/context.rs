//! A GPU's primary context, and making it the calling thread's current one.

use super::driver::{self, Handle, call};
use crate::Result;
use std::ptr::null_mut;

/// It is never released.
pub(super) struct Context(Handle);

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// A guard that restores the thread's previous context, if it had a different one.
#[must_use]
pub(super) struct Entered(Handle);

impl Context {
    /// The primary context of `device`, or the driver's error code.
    pub fn retain(device: i32) -> Result<Self, i32> {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a local.
        match unsafe { driver::cuDevicePrimaryCtxRetain(&mut handle, device) } {
            0 => Ok(Self(handle)),
            code => Err(code),
        }
    }

    /// The calling thread's context, or null.
    #[inline]
    fn current() -> Result<Handle> {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuCtxGetCurrent(&mut handle)) }.map(|()| handle)
    }

    pub fn handle(&self) -> Handle {
        self.0
    }

    pub fn is_current(&self) -> bool {
        Self::current().is_ok_and(|handle| handle == self.0)
    }

    pub fn make_current(&self) -> Result<()> {
        // SAFETY: the context is never released.
        unsafe { call!(cuCtxSetCurrent(self.0)) }
    }

    /// Makes it current while the guard lives. On a thread that had no context, it stays current.
    #[inline]
    pub fn enter(&self) -> Result<Entered> {
        match Self::current()? {
            same if same == self.0 => Ok(Entered(null_mut())),
            other => self.make_current().map(|()| Entered(other)),
        }
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the context was this thread's current one a moment ago.
            unsafe { driver::cuCtxSetCurrent(self.0) };
        }
    }
}
