//! The steps that the calling thread has recorded so far.
//!
//! While a thread records on a device, its launches and fills there come here instead of to the back
//! end. Its allocations are real, and the recorder keeps every buffer that a step touches. It knows
//! nothing of what a buffer is, so that buffers can report to it.

use super::handle::Device;
use super::poison::Use;
use super::step::Step;
use crate::{Error, Result};
use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

pub(super) type AnyBuffer = Arc<dyn Any + Send + Sync>;

pub(super) struct Recorder {
    device: Device,
    pub steps: Vec<Step>,
    /// By the address of the `Arc`.
    pub buffers: HashMap<usize, Kept>,
    /// The buffers that a later step may use again once their arrays are gone, by size.
    reusable: HashMap<usize, Vec<usize>>,
}

pub(super) struct Kept {
    pub buffer: AnyBuffer,
    /// What all the steps together do to it.
    pub how: Use,
    /// Whether it was allocated during the recording.
    pub is_new: bool,
}

thread_local!(static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) });

fn key(buffer: &AnyBuffer) -> usize {
    Arc::as_ptr(buffer).addr()
}

impl Recorder {
    /// Records what `work` queues on `device` from this thread.
    pub fn record(device: &Device, work: &mut dyn FnMut() -> Result<()>) -> Result<Self> {
        /// Ends the recording, even in a panic.
        struct Stop;

        impl Drop for Stop {
            fn drop(&mut self) {
                RECORDER.take();
            }
        }

        if RECORDER.with_borrow(Option::is_some) {
            let reason = "this thread is already recording";
            return Err(Error::Unrecordable { call: "record", reason });
        }
        let (steps, buffers, reusable) = Default::default();
        RECORDER.set(Some(Self { device: device.clone(), steps, buffers, reusable }));
        let _stop = Stop;
        work()?;
        Ok(RECORDER.take().expect("only this call ends the recording"))
    }

    /// Calls `f` if this thread is recording on `device`.
    #[inline]
    pub fn with<T>(device: &Device, f: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let call = |slot: &RefCell<Option<Self>>| {
            slot.borrow_mut().as_mut().filter(|recorder| recorder.device == *device).map(f)
        };
        RECORDER.try_with(call).ok().flatten()
    }

    pub fn add_use(&mut self, buffer: AnyBuffer, how: Use) {
        let kept = self.buffers.entry(key(&buffer)).or_insert(Kept { buffer, how, is_new: false });
        if kept.how == Use::Read && how != Use::Read {
            kept.how = Use::Modify;
        }
    }

    /// Notes an allocation. With a `reusable` size, [`reuse`](Self::reuse) may hand it out again.
    pub fn add_new(&mut self, buffer: AnyBuffer, how: Use, reusable: Option<usize>) {
        if let Some(bytes) = reusable {
            self.reusable.entry(bytes).or_default().push(key(&buffer));
        }
        self.buffers.insert(key(&buffer), Kept { buffer, how, is_new: true });
    }

    /// A buffer of earlier steps that no array holds any more.
    pub fn reuse(&self, bytes: usize) -> Option<AnyBuffer> {
        let mut buffers =
            self.reusable.get(&bytes)?.iter().rev().map(|key| &self.buffers[key].buffer);
        buffers.find(|buffer| Arc::strong_count(buffer) == 1).cloned()
    }
}

impl Device {
    /// Whether the calling thread is recording on this device.
    #[inline]
    pub(crate) fn is_recording(&self) -> bool {
        Recorder::with(self, |_| ()).is_some()
    }

    /// Fails if the calling thread is recording on this device.
    pub(crate) fn refuse_in_recording(
        &self,
        call: &'static str,
        reason: &'static str,
    ) -> Result<()> {
        if self.is_recording() { Err(Error::Unrecordable { call, reason }) } else { Ok(()) }
    }

    /// As [`refuse_in_recording`](Self::refuse_in_recording), for a call that waits or copies.
    pub(crate) fn refuse_host_access(&self, call: &'static str) -> Result<()> {
        self.refuse_in_recording(
            call,
            "a replay runs without the host, so do this outside `record`",
        )
    }
}
