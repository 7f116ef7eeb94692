//! A device's stream, and the copies and fills that are queued on it.

use super::card::Card;
use super::driver::{self, Handle, call};
use super::event::Event;
use crate::Result;
use crate::device::backend::Transfer;
use crate::device::lock;
use std::mem::ManuallyDrop;
use std::sync::Mutex;

/// `CU_STREAM_NON_BLOCKING`.
const NON_BLOCKING: u32 = 1;

/// The largest upload whose source is copied and kept. A larger one waits for its copy to end.
const LARGEST_KEPT: usize = 1 << 20;

/// The most host memory that those copies hold before the next one waits.
const KEPT_BYTES: usize = 4 << 20;

pub(super) struct Stream {
    card: &'static Card,
    /// `cust` neither makes nor destroys it, because its calls cannot return the newer error codes.
    inner: ManuallyDrop<cust::stream::Stream>,
    kept: Mutex<Kept>,
}

/// Copies of the sources of the uploads that may still be queued.
#[derive(Default)]
struct Kept {
    sources: Vec<Vec<u8>>,
    bytes: usize,
}

impl Kept {
    /// Adds a source, and returns the total bytes that are kept.
    fn push(&mut self, source: Vec<u8>) -> usize {
        self.bytes += source.len() + size_of_val(&source);
        self.sources.push(source);
        self.bytes
    }
}

impl Stream {
    /// A stream that runs in order with the default stream, which `cust`'s plain copies use.
    pub fn new(card: &'static Card) -> Result<Self> {
        Self::with_flags(card, 0)
    }

    /// A stream that runs in order with no other.
    pub fn side(card: &'static Card) -> Result<Self> {
        Self::with_flags(card, NON_BLOCKING)
    }

    fn with_flags(card: &'static Card, flags: u32) -> Result<Self> {
        let (_entered, mut handle) = (card.context.enter()?, std::ptr::null_mut());
        // SAFETY: the pointer is to a local. `cust`'s stream has the handle as its one field, and
        // `transmute` checks that the sizes are equal.
        let inner = unsafe {
            call!(cuStreamCreate(&mut handle, flags))?;
            std::mem::transmute::<Handle, cust::stream::Stream>(handle)
        };
        Ok(Self { card, inner: ManuallyDrop::new(inner), kept: Mutex::default() })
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
        let _kept = std::mem::take(&mut *lock(&self.kept));
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamSynchronize(self.handle())) }
    }

    /// The end of the work that is queued now.
    pub fn mark(&self) -> Result<Event> {
        // SAFETY: the stream is alive.
        unsafe { Event::after(self.card, self.handle()) }
    }

    /// Holds later work back until `event` has passed.
    pub fn follow(&self, event: &Event) -> Result<()> {
        let _entered = self.card.context.enter()?;
        // SAFETY: both are alive.
        unsafe { call!(cuStreamWaitEvent(self.handle(), event.handle(), 0)) }
    }

    /// # Safety
    /// Both ranges stay allocated until the copy has ended, and the host keeps off them.
    pub unsafe fn copy(&self, Transfer { to, from, bytes, is_upload }: Transfer) -> Result<()> {
        let (_entered, host) = (self.card.context.enter()?, std::ptr::with_exposed_provenance_mut);
        // SAFETY: the caller's promise.
        unsafe {
            match is_upload {
                true => call!(cuMemcpyHtoDAsync_v2(to, host(from), bytes, self.handle())),
                false => call!(cuMemcpyDtoHAsync_v2(host(to), from, bytes, self.handle())),
            }
        }
    }

    pub fn zero(&self, address: usize, bytes: usize) -> Result<()> {
        let _entered = self.card.context.enter()?;
        // SAFETY: the range is device memory, and the driver checks it.
        unsafe { call!(cuMemsetD8Async(address, 0, bytes, self.handle())) }
    }

    /// The driver may read host memory at any time until the copy ends. So a small upload
    /// reads a copy, which is kept until the next wait. A large upload waits.
    pub fn upload(&self, address: usize, contents: &[u8]) -> Result<()> {
        if contents.is_empty() {
            return Ok(());
        }
        let copy = (contents.len() <= LARGEST_KEPT).then(|| contents.to_vec());
        let from = copy.as_deref().unwrap_or(contents);
        let (from, bytes) = (from.as_ptr().expose_provenance(), from.len());
        // SAFETY: the source lives until the stream has next been synchronised.
        unsafe { self.copy(Transfer { to: address, from, bytes, is_upload: true }) }?;
        match copy.is_some_and(|copy| lock(&self.kept).push(copy) <= KEPT_BYTES) {
            true => Ok(()),
            false => self.synchronize(),
        }
    }

    /// # Safety
    /// `bytes` bytes are writable at `into`.
    pub unsafe fn download(&self, address: usize, into: *mut u8, bytes: usize) -> Result<()> {
        let to = into.expose_provenance();
        // SAFETY: the caller's promise, and the copy ends before this returns.
        unsafe { self.copy(Transfer { to, from: address, bytes, is_upload: false }) }?;
        self.synchronize()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handle after this.
        unsafe { driver::cuStreamDestroy_v2(self.handle()) };
    }
}
