//! A device's stream, and the copies and fills that are queued on it.

use super::card::Card;
use super::driver::{self, Handle, call};
use crate::Result;
use crate::device::lock;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

/// The largest upload that is staged. A larger one waits for its copy to end.
const LARGEST_STAGED: usize = 1 << 20;

/// The most host memory that staged uploads hold before the next one waits.
const STAGING_BYTES: usize = 4 << 20;

pub(super) struct Stream {
    card: &'static Card,
    /// `cust` neither makes nor destroys it, because its calls cannot return the newer error codes.
    inner: ManuallyDrop<cust::stream::Stream>,
    staged: Mutex<Staged>,
}

/// Copies of the sources of the uploads that may still be queued.
#[derive(Default)]
struct Staged {
    sources: Vec<Vec<u8>>,
    bytes: usize,
}

impl Staged {
    /// Adds a source, and returns the total bytes that are staged.
    fn push(&mut self, source: Vec<u8>) -> usize {
        self.bytes += source.len() + size_of_val(&source);
        self.sources.push(source);
        self.bytes
    }
}

impl Stream {
    /// A stream on `card`, whose context is current. It runs in order with the default stream,
    /// which `cust`'s plain copies use.
    pub fn new(card: &'static Card) -> Result<Self> {
        let mut handle = std::ptr::null_mut();
        // SAFETY: the pointer is to a local. `cust`'s stream has the handle as its one field, and
        // `transmute` checks that the sizes are equal.
        let inner = unsafe {
            call!(cuStreamCreate(&mut handle, 0))?;
            std::mem::transmute::<Handle, cust::stream::Stream>(handle)
        };
        Ok(Self { card, inner: ManuallyDrop::new(inner), staged: Mutex::default() })
    }

    pub fn as_cust(&self) -> &cust::stream::Stream {
        &self.inner
    }

    pub fn handle(&self) -> Handle {
        self.inner.as_inner().cast()
    }

    /// Waits for queued work.
    pub fn synchronize(&self) -> Result<()> {
        let _entered = self.card.context.enter()?;
        // These are dropped after the wait, and the copies that read them were queued before it.
        let _staged = std::mem::take(&mut *lock(&self.staged));
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.handle())) }
    }

    pub fn zero(&self, address: usize, bytes: usize) -> Result<()> {
        let _entered = self.card.context.enter()?;
        // SAFETY: the range is device memory, and the driver checks it.
        unsafe { call!(cuMemsetD8Async(address, 0, bytes, self.handle())) }
    }

    /// The driver may read host memory at any time until the copy ends. So a small upload is
    /// staged: it reads a copy, which is kept until the next wait. A large upload waits.
    pub fn upload(&self, address: usize, contents: &[u8]) -> Result<()> {
        if contents.is_empty() {
            return Ok(());
        }
        let _entered = self.card.context.enter()?;
        let copy = (contents.len() <= LARGEST_STAGED).then(|| contents.to_vec());
        let from = copy.as_deref().unwrap_or(contents);
        // SAFETY: `from` lives until the stream has next been synchronised.
        unsafe { call!(cuMemcpyHtoDAsync_v2(address, from.as_ptr(), from.len(), self.handle())) }?;
        match copy.is_some_and(|copy| lock(&self.staged).push(copy) <= STAGING_BYTES) {
            true => Ok(()),
            false => self.synchronize(),
        }
    }

    /// # Safety
    /// `bytes` bytes are writable at `into`.
    pub unsafe fn download(&self, address: usize, into: *mut u8, bytes: usize) -> Result<()> {
        let _entered = self.card.context.enter()?;
        // SAFETY: the caller's promise, and the copy ends before this returns.
        unsafe { call!(cuMemcpyDtoHAsync_v2(into, address, bytes, self.handle())) }?;
        self.synchronize()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handle after this.
        unsafe { driver::cuStreamDestroy_v2(self.handle()) };
    }
}
