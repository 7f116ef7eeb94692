//! Copies to and from pinned memory, which overlap with kernels.
//!
//! They go on two side streams, one for each direction. A copy first follows everything that is queued
//! on the main stream. It is then *pending*, and whatever conflicts with it must follow it in turn:
//! anything that touches the bytes that it writes, or that writes the bytes that it reads.

use super::card::Card;
use super::event::Event;
use super::stream::Stream;
use crate::Result;
use crate::device::backend::Transfer;
use crate::device::{Use, lock};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

/// Every address. Host and device memory share one space.
pub(super) const EVERYWHERE: Range<usize> = 0..usize::MAX;

#[derive(Default)]
pub(super) struct Overlap {
    /// For downloads and for uploads. They are made at the first copy.
    streams: Mutex<[Option<Stream>; 2]>,
    pending: Mutex<Vec<(Transfer, Arc<Event>)>>,
    /// Whether `pending` has any. It spares each launch the lock.
    has_pending: AtomicBool,
}

impl Overlap {
    /// # Safety
    /// Both ranges are allocated, and are not freed or touched by the host until the copy has been
    /// followed or waited for.
    pub unsafe fn start(&self, card: &'static Card, main: &Stream, copy: Transfer) -> Result<()> {
        let mut streams = lock(&self.streams);
        let stream = match &mut streams[usize::from(copy.is_upload)] {
            Some(stream) => stream,
            none => none.insert(Stream::side(card)?),
        };
        stream.follow(&main.mark()?)?;
        self.hold_back(stream, copy.from..copy.from + copy.bytes, Use::Read)?;
        self.hold_back(stream, copy.to..copy.to + copy.bytes, Use::Overwrite)?;
        // SAFETY: the caller's promise.
        unsafe { stream.copy(copy) }?;
        // Nothing could follow a copy that has no event, so it must end here.
        let end = stream.mark().inspect_err(|_| _ = stream.synchronize())?;
        let mut pending = lock(&self.pending);
        pending.push((copy, Arc::new(end)));
        self.has_pending.store(true, Ordering::Release);
        Ok(())
    }

    /// Makes later work on `stream` follow the copies that conflict with this use of `range`.
    #[inline]
    pub fn hold_back(&self, stream: &Stream, range: Range<usize>, how: Use) -> Result<()> {
        if !self.has_pending.load(Ordering::Acquire) {
            return Ok(());
        }
        self.conflicts(range, how).iter().try_for_each(|end| stream.follow(end))
    }

    /// Waits for the copies that conflict with this use of `range`.
    pub fn wait(&self, range: Range<usize>, how: Use) -> Result<()> {
        self.conflicts(range, how).iter().try_for_each(|end| end.wait())
    }

    /// The end of the last such copy in each direction. It also forgets the copies that have ended.
    fn conflicts(&self, range: Range<usize>, how: Use) -> Vec<Arc<Event>> {
        let mut pending = lock(&self.pending);
        let ended = pending.iter().take_while(|(_, end)| end.has_passed()).count();
        pending.drain(..ended);
        self.has_pending.store(!pending.is_empty(), Ordering::Release);
        let conflicts = |copy: &Transfer| {
            let touches = |start| start < range.end && range.start < start + copy.bytes;
            touches(copy.to) || how != Use::Read && touches(copy.from)
        };
        let last = |is_upload| {
            pending.iter().rfind(|(copy, _)| copy.is_upload == is_upload && conflicts(copy))
        };
        [false, true].into_iter().filter_map(last).map(|(_, end)| end.clone()).collect()
    }
}
