//! Stream-ordered allocation and copies.

use super::Gpu;
use super::card::Card;
use super::driver::{self, Handle, PoolProperties, call};
use crate::Result;
use crate::device::lock;
use std::sync::Mutex;

/// The largest allocation that is kept here when freed, and how many are. The pool's own calls
/// would be a third of the time of a small operation.
const SMALL: usize = 1 << 20;
const KEPT: usize = 32;

/// The most host memory that queued uploads hold before the next one waits.
const KEPT_UPLOADS: usize = 4 << 20;

/// The sources of the uploads that may still be queued.
#[derive(Default)]
pub(super) struct Uploads {
    sources: Vec<Vec<u8>>,
    bytes: usize,
}

impl Uploads {
    /// Returns the bytes of them all.
    fn keep(&mut self, source: Vec<u8>) -> usize {
        self.bytes += source.len() + size_of_val(&source);
        self.sources.push(source);
        self.bytes
    }
}

/// From `CUmemPool_attribute`.
const RELEASE_THRESHOLD: i32 = 4;
const RESERVED: i32 = 5;

/// A pool of this device's own, so that its settings disturb no other library.
pub(super) struct Pool {
    handle: Handle,
    /// The sizes and addresses of freed allocations, the newest last. All work is on one stream,
    /// so whatever uses one next runs after whatever used it last.
    small: Mutex<Vec<(usize, usize)>>,
}

impl Pool {
    pub fn new(card: &Card) -> Result<Self> {
        let mut handle = std::ptr::null_mut();
        // SAFETY: the pointers are to locals.
        unsafe {
            call!(cuMemPoolCreate(&mut handle, &PoolProperties::on(card.ordinal)))?;
            let pool = Self { handle, small: Mutex::default() };
            // By default the pool gives everything back at each synchronisation.
            call!(cuMemPoolSetAttribute(handle, RELEASE_THRESHOLD, &u64::MAX)).map(|()| pool)
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the driver keeps the pool until its last allocation is freed.
        _ = unsafe { call!(cuMemPoolDestroy(self.handle)) };
    }
}

impl Gpu {
    /// The address, or else the bytes that are free.
    pub fn allocate(&self, bytes: usize) -> Result<Result<usize, usize>> {
        if bytes <= SMALL {
            let mut small = lock(&self.pool.small);
            if let Some(found) = small.iter().rposition(|(size, _)| *size == bytes) {
                return Ok(Ok(small.remove(found).1));
            }
        }
        let _entered = self.enter()?;
        let (mut address, mut free, mut total) = (0, 0, 0);
        // SAFETY: the pointers are to locals.
        unsafe {
            for _attempt in 0..2 {
                // A request beyond the card's size makes the driver map all that there is first.
                let (pool, stream) = (self.pool.handle, self.raw_stream());
                match (bytes <= self.card.memory)
                    .then(|| driver::cuMemAllocFromPoolAsync(&mut address, bytes, pool, stream))
                {
                    None | Some(driver::OUT_OF_MEMORY) => self.release_unused()?,
                    Some(code) => return driver::check("allocation", code).map(|()| Ok(address)),
                }
            }
            call!(cuMemGetInfo_v2(&mut free, &mut total))?;
        }
        Ok(Err(free))
    }

    /// Gives back to the driver what no array uses.
    pub(super) fn release_unused(&self) -> Result<()> {
        let small = std::mem::take(&mut *lock(&self.pool.small));
        small.into_iter().for_each(|(_, address)| self.give_back(address));
        self.drain()?;
        // SAFETY: it frees only what is not allocated.
        unsafe { call!(cuMemPoolTrimTo(self.pool.handle, 0)) }
    }

    /// Frees an allocation once the queued work is done with it.
    pub fn free(&self, mut address: usize, bytes: usize) {
        if bytes <= SMALL {
            let mut small = lock(&self.pool.small);
            small.push((bytes, address));
            if small.len() <= KEPT {
                return;
            }
            address = small.remove(0).1;
        }
        self.give_back(address);
    }

    pub(super) fn give_back(&self, address: usize) {
        let Ok(_entered) = self.enter() else { return };
        // SAFETY: the allocation is the pool's, and nothing queued later uses it.
        _ = unsafe { call!(cuMemFreeAsync(address, self.raw_stream())) };
    }

    pub fn memory_held(&self) -> Result<usize> {
        let mut bytes = 0;
        let _entered = self.enter()?;
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuMemPoolGetAttribute(self.pool.handle, RESERVED, &mut bytes)) }?;
        Ok(bytes as usize)
    }

    pub fn zero(&self, address: usize, bytes: usize) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the range is device memory, and the driver checks it.
        unsafe { call!(cuMemsetD8Async(address, 0, bytes, self.raw_stream())) }
    }

    /// The driver may read host memory at any time until the copy ends. So a small upload keeps a
    /// copy of its own until the next wait, and a large one waits.
    pub fn upload(&self, address: usize, contents: &[u8]) -> Result<()> {
        if contents.is_empty() {
            return Ok(());
        }
        let _entered = self.enter()?;
        let kept = (contents.len() <= SMALL).then(|| contents.to_vec());
        let from = kept.as_deref().unwrap_or(contents);
        // SAFETY: `from` lives until the stream has next been drained.
        unsafe {
            call!(cuMemcpyHtoDAsync_v2(address, from.as_ptr(), from.len(), self.raw_stream()))
        }?;
        match kept.is_some_and(|kept| lock(&self.uploads).keep(kept) <= KEPT_UPLOADS) {
            true => Ok(()),
            false => self.drain(),
        }
    }

    /// # Safety
    /// `into` has room for `bytes` bytes.
    pub unsafe fn download(&self, address: usize, into: *mut u8, bytes: usize) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the caller's promise, and the copy ends before this returns.
        unsafe { call!(cuMemcpyDtoHAsync_v2(into, address, bytes, self.raw_stream())) }?;
        self.drain()
    }
}
