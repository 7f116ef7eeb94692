//! Waiting for a device, and copies between its buffers and the host or another device.

use super::backend::Transfer;
use super::buffer::{Buffer, Uses};
use super::handle::Device;
use super::poison::Use;
use super::sync::lock_shared;
use crate::Result;
use std::ops::Range;
use std::sync::Arc;

impl Device {
    /// Waits for all queued work, and returns the first kernel failure not yet reported.
    pub fn synchronize(&self) -> Result<()> {
        self.refuse_host_access("synchronize")?;
        self.backend().synchronize().and(self.backend().show_printed())
    }
}

/// Each `part` is a range of bytes of the buffer.
impl Buffer {
    fn address_of(&self, part: &Range<usize>) -> usize {
        assert!(part.is_empty() || part.end <= self.bytes, "a view reaches outside its buffer");
        self.address + part.start
    }

    fn use_for_writing(self: &Arc<Self>, part: &Range<usize>) -> (Arc<Self>, Use) {
        (self.clone(), if part.len() == self.bytes { Use::Overwrite } else { Use::Modify })
    }

    /// Copies `part` out, if the buffer passes `check`, which waits for its contents.
    ///
    /// # Safety
    /// That many bytes are writable at `into`.
    pub unsafe fn read(
        &self,
        part: Range<usize>,
        into: *mut u8,
        check: fn(&Self) -> Result<()>,
    ) -> Result<()> {
        let (backend, no_replay) = (self.device.backend(), lock_shared(&self.access));
        let read = check(self).and_then(|()| match part.len() {
            0 => Ok(()),
            // SAFETY: the source is inside the buffer, and the caller promises the destination.
            bytes => unsafe { backend.download(self.address_of(&part), into, bytes) },
        });
        drop(no_replay);
        read.and(backend.show_printed())
    }

    /// # Safety
    /// The caller may write `part`, and `contents` are as long, and valid for its elements.
    pub unsafe fn write(self: &Arc<Self>, part: Range<usize>, contents: &[u8]) -> Result<()> {
        let (backend, _no_replay) = (self.device.backend(), lock_shared(&self.access));
        let uses = Uses::from_iter([self.use_for_writing(&part)]);
        // A partial write is refused before it changes anything. A whole one clears the buffer's poison
        // only once it has succeeded.
        let is_whole = part.len() == self.bytes;
        if !is_whole {
            backend.admit_upload(&uses)?;
        }
        // SAFETY: the caller's promise.
        unsafe { backend.upload(self.address_of(&part), contents) }?;
        if is_whole {
            backend.admit_upload(&uses)?;
        }
        if self.is_borrowed() { backend.collect_faults() } else { Ok(()) }
    }

    /// Starts a copy between `part` and the whole of `pinned`, which is as long.
    ///
    /// # Safety
    /// The caller may write the destination, whose elements are those of the source.
    pub unsafe fn start_copy(
        self: &Arc<Self>,
        part: Range<usize>,
        pinned: &Arc<Self>,
        is_upload: bool,
    ) -> Result<()> {
        let (backend, _no_replay) = (self.device.backend(), lock_shared(&self.access));
        let (here, there, bytes) = (self.address_of(&part), pinned.address, part.len());
        let ([to, from], uses) = match is_upload {
            true => ([here, there], [self.use_for_writing(&part), (pinned.clone(), Use::Read)]),
            false => ([there, here], [(pinned.clone(), Use::Overwrite), (self.clone(), Use::Read)]),
        };
        // SAFETY: the caller's promise. The host reaches pinned memory only by `wait_for_copies`.
        unsafe {
            backend.start_copy(Transfer { to, from, bytes, is_upload }, &Uses::from_iter(uses))
        }?;
        // A borrow may end with this call.
        if self.is_borrowed() { self.wait_for_copies(Use::Modify) } else { Ok(()) }
    }

    /// Waits for the started copies that conflict with this use, and fails if the contents come from
    /// a failed launch.
    pub fn wait_for_copies(&self, how: Use) -> Result<()> {
        let backend = self.device.backend();
        backend.wait_for_copies(self.address..self.address + self.bytes, how)?;
        backend.report_poison(&self.poison)
    }

    /// A copy of `part` on another device, if that needs no stop on the host.
    pub fn copy_to(&self, part: Range<usize>, device: &Device) -> Result<Option<Arc<Self>>> {
        if !(self.device.is_gpu() && device.is_gpu()) || part.is_empty() {
            return Ok(None);
        }
        let _no_replay = lock_shared(&self.access);
        self.check_poison()?;
        let (copy, from) = (Self::new(device, part.len())?, self.address_of(&part));
        // SAFETY: the source is inside the buffer, and the destination is new.
        unsafe { device.backend().copy_from(self.device.backend(), copy.address, from, part.len()) }
            .map(|is_done| is_done.then_some(copy))
    }
}
