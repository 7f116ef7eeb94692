//! Large copies to and from ordinary host memory.
//!
//! A GPU can reach only pinned memory, so each byte is also copied on the host. One thread does that at
//! a fraction of the bus's speed. Here several threads each take the next chunk, and pass it through a
//! pinned slot and a stream of their own. While some use the bus, the others copy on the host.

use super::card::Card;
use super::event::Event;
use super::pinned::PinnedMemory;
use super::stream::Stream;
use crate::Result;
use crate::device::backend::Transfer;
use crate::device::lock;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The smallest copy that is staged. A smaller one would not repay pinning the slots.
const FEWEST_BYTES: usize = 16 << 20;
/// The size of a chunk and of a slot. With 1 MiB, a gigabyte takes 40% longer.
const CHUNK_BYTES: usize = 4 << 20;
/// The most threads. On a host with 16 cores, 4 take 50% longer, and 12 are level.
const MOST_THREADS: usize = 8;

/// A slot and its stream. They are made at the first large copy, and kept.
struct Channel {
    stream: Stream,
    slot: PinnedMemory,
}

#[derive(Default)]
pub(super) struct Staging(Mutex<Vec<Channel>>);

impl Staging {
    /// Makes `copy` after the work that is queued on `main`, and waits for it. It tells whether it
    /// did: it leaves a small copy to the caller, and any copy if no memory can be pinned.
    ///
    /// # Safety
    /// Both ranges are allocated, and no other thread writes the source or uses the destination.
    pub unsafe fn copy(&self, card: &'static Card, main: &Stream, copy: Transfer) -> Result<bool> {
        if copy.bytes < FEWEST_BYTES {
            return Ok(false);
        }
        let mut channels = lock(&self.0);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let new = |_| {
            Some(Channel {
                stream: Stream::side(card).ok()?,
                slot: PinnedMemory::new(card, CHUNK_BYTES).ok()?,
            })
        };
        let missing = channels.len()..cores.min(MOST_THREADS);
        channels.extend(missing.map_while(new));
        let Some((mine, others)) = channels.split_first() else { return Ok(false) };

        let (ready, next) = (main.mark()?, AtomicUsize::new(0));
        // SAFETY: the caller's promise. Each channel is on one thread, and `next` divides the bytes.
        let work = |channel: &Channel| unsafe { channel.take_chunks(copy, &ready, &next) };
        std::thread::scope(|scope| {
            // If a thread cannot start, the others do its share.
            let start =
                |channel| std::thread::Builder::new().spawn_scoped(scope, move || work(channel));
            let threads: Vec<_> = others.iter().filter_map(|channel| start(channel).ok()).collect();
            let joined = threads.into_iter().map(|it| it.join().expect("a copy does not panic"));
            joined.fold(work(mine), Result::and).map(|()| true)
        })
    }
}

impl Channel {
    /// Copies the chunk that starts at `next`, until there is none.
    ///
    /// # Safety
    /// As for [`Staging::copy`], and no other thread uses this channel.
    unsafe fn take_chunks(&self, copy: Transfer, ready: &Event, next: &AtomicUsize) -> Result<()> {
        let (slot, host) = (self.slot.start(), std::ptr::with_exposed_provenance_mut::<u8>);
        self.stream.follow(ready)?;
        loop {
            let start = next.fetch_add(CHUNK_BYTES, Relaxed);
            if start >= copy.bytes {
                return Ok(());
            }
            let (to, from, bytes) =
                (copy.to + start, copy.from + start, CHUNK_BYTES.min(copy.bytes - start));
            // SAFETY: the chunk is inside both ranges and fits the slot, which is idle between waits.
            unsafe {
                if copy.is_upload {
                    slot.copy_from_nonoverlapping(host(from), bytes);
                    self.stream.copy(Transfer { to, from: slot.addr(), bytes, ..copy })?;
                    self.stream.synchronize()?;
                } else {
                    self.stream.copy(Transfer { to: slot.addr(), from, bytes, ..copy })?;
                    self.stream.synchronize()?;
                    slot.copy_to_nonoverlapping(host(to), bytes);
                }
            }
        }
    }
}
