//! Stream-ordered allocation: the driver's memory pool, with a cache of small allocations in front.

use super::card::Card;
use super::driver::{self, Handle, PoolProperties, call};
use super::stream::Stream;
use crate::Result;
use crate::device::lock;
use std::sync::Mutex;

/// The largest allocation that is cached when freed. Without the cache, the driver's calls would
/// be a third of the time of a small operation.
const LARGEST_CACHED: usize = 1 << 20;
const CACHE_ENTRIES: usize = 32;

/// From `CUmemPool_attribute`.
const RELEASE_THRESHOLD: i32 = 4;
const RESERVED: i32 = 5;

/// A pool of this device's own, so that its settings disturb no other library. Every call on it
/// must pass the same stream.
pub(super) struct Pool {
    card: &'static Card,
    handle: Handle,
    /// The sizes and addresses of freed allocations, the newest last. All work is on one stream,
    /// so an allocation's next user runs after its last.
    cache: Mutex<Vec<(usize, usize)>>,
}

impl Pool {
    pub fn new(card: &'static Card) -> Result<Self> {
        let mut handle = std::ptr::null_mut();
        // SAFETY: the pointers are to locals.
        unsafe {
            call!(cuMemPoolCreate(&mut handle, &PoolProperties::on(card.ordinal)))?;
            let pool = Self { card, handle, cache: Mutex::default() };
            // By default the pool gives everything back at each synchronisation.
            call!(cuMemPoolSetAttribute(handle, RELEASE_THRESHOLD, &u64::MAX)).map(|()| pool)
        }
    }

    /// The address of a new allocation or, if memory has run out, the number of free bytes.
    pub fn allocate(&self, stream: &Stream, bytes: usize) -> Result<Result<usize, usize>> {
        if bytes <= LARGEST_CACHED {
            let mut cache = lock(&self.cache);
            if let Some(found) = cache.iter().rposition(|(size, _)| *size == bytes) {
                return Ok(Ok(cache.remove(found).1));
            }
        }
        let _entered = self.card.context.enter()?;
        for _attempt in 0..2 {
            let mut address = 0;
            // Asked for more than the card has, the driver would map all of it before it failed.
            let code = match bytes <= self.card.memory {
                // SAFETY: the pointer is to a local.
                true => unsafe {
                    driver::cuMemAllocFromPoolAsync(
                        &mut address,
                        bytes,
                        self.handle,
                        stream.handle(),
                    )
                },
                false => driver::OUT_OF_MEMORY,
            };
            if code != driver::OUT_OF_MEMORY {
                return driver::check("allocation", code).map(|()| Ok(address));
            }
            self.release_unused(stream)?;
        }
        let (mut free, mut total) = (0, 0);
        // SAFETY: the pointers are to locals.
        unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(Err(free))
    }

    /// Empties the cache, and returns the pool's unused memory to the system.
    pub fn release_unused(&self, stream: &Stream) -> Result<()> {
        let cache = std::mem::take(&mut *lock(&self.cache));
        cache.into_iter().for_each(|(_, address)| self.free_uncached(stream, address));
        stream.synchronize()?;
        // SAFETY: it frees only what is not allocated.
        unsafe { call!(cuMemPoolTrimTo(self.handle, 0)) }
    }

    /// Frees an allocation once the queued work is done with it. A small one goes to the cache,
    /// which evicts its oldest when it is full.
    pub fn free(&self, stream: &Stream, mut address: usize, bytes: usize) {
        if bytes <= LARGEST_CACHED {
            let mut cache = lock(&self.cache);
            cache.push((bytes, address));
            if cache.len() <= CACHE_ENTRIES {
                return;
            }
            address = cache.remove(0).1;
        }
        self.free_uncached(stream, address);
    }

    pub fn free_uncached(&self, stream: &Stream, address: usize) {
        let Ok(_entered) = self.card.context.enter() else { return };
        // SAFETY: the allocation is the pool's, and nothing queued later uses it.
        _ = unsafe { call!(cuMemFreeAsync(address, stream.handle())) };
    }

    /// Lets another card reach this pool's memory directly, if the two are connected.
    pub fn open_to(&self, other: &Card) {
        // `CUmemAccessDesc`: the location's kind and number, and read and write access.
        let (access, mut is_connected) = ([1, other.ordinal, 3], 0);
        // SAFETY: the pointers are to locals. Where either call fails, the driver still copies.
        unsafe {
            driver::cuDeviceCanAccessPeer(&mut is_connected, other.ordinal, self.card.ordinal);
            if is_connected != 0 {
                driver::cuMemPoolSetAccess(self.handle, &access, 1);
            }
        }
    }

    /// The bytes that the pool holds, whether or not they are allocated.
    pub fn reserved_bytes(&self) -> Result<usize> {
        let mut bytes = 0;
        let _entered = self.card.context.enter()?;
        // SAFETY: the pointer is to a local.
        unsafe { call!(cuMemPoolGetAttribute(self.handle, RESERVED, &mut bytes)) }?;
        Ok(bytes as usize)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the driver keeps the pool until its last allocation is freed.
        _ = unsafe { call!(cuMemPoolDestroy(self.handle)) };
    }
}
