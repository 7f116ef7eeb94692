//! Recording a sequence of launches once, and replaying it.

use super::backend::{BufferUses, Prepared};
use super::buffer::{Buffer, Uses};
use super::handle::Device;
use super::poison::Use;
use super::recorder::{Kept, Recorder};
use super::sync::lock_alone;
use crate::{Error, Result};
use std::fmt;
use std::sync::Arc;

/// A sequence of launches, ready to run again. [`Device::record`] makes one.
///
/// It keeps the memory of its arrays alive, and does not borrow them: read and write them as usual
/// between replays. A replay never overlaps with a launch or a copy that uses one of them, even on
/// another thread, though it may come between two launches of one call. Dropping a recording waits for the device.
pub struct Recording {
    device: Device,
    steps: Prepared,
    uses: Uses,
}

impl Device {
    /// Calls `step`, and records the work that it queues on this device instead of running it. On a
    /// GPU the recording is a CUDA graph, which spares each launch most of its overhead.
    ///
    /// A replay uses the same memory and the same plain values as the recorded calls. So `step` must
    /// leave its results in arrays that exist before it, and a value that changes between replays must
    /// be in an array. Arrays that it makes are temporaries, which hold zeros until the first replay.
    ///
    /// A call that waits for the device, or copies to or from the host, is an
    /// [`Error::Unrecordable`]. Only the calling thread's work is recorded.
    ///
    /// ```
    /// use warpwise::{ops, prelude::*};
    ///
    /// let device = Device::auto()?;
    /// let mut x = device.array(&[1, 3], [2])?;
    /// let mut step = device.record(|| ops::mul.update(&mut x, (2,)))?;
    /// step.run(10)?;
    /// assert_eq!(x.to_vec()?, [1024, 3072]);
    ///
    /// let error = device.record(|| x.to_vec().map(drop)).unwrap_err();
    /// assert!(error.to_string().starts_with("`to_vec` cannot be recorded"));
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn record(&self, mut step: impl FnMut() -> Result<()>) -> Result<Recording> {
        Recording::new(self, Recorder::record(self, &mut step)?)
    }
}

impl Recording {
    fn new(device: &Device, recorder: Recorder) -> Result<Self> {
        let mut uses = Uses::new();
        for Kept { buffer, how, is_new } in recorder.buffers.into_values() {
            let buffer: Arc<Buffer> = buffer.downcast().expect("a recorder holds only buffers");
            // The device's own buffers are as good after a failure as before it.
            let how = if buffer.owns_its_memory() { how } else { Use::Overwrite };
            if Arc::strong_count(&buffer) == 1 && !is_new && how != Use::Overwrite {
                return Err(Error::Invalid(
                    "the recorded step replaces an array that it reads, as in `x = f.map(&x)?`, so \
                     each replay would read the old one: write into it with `update`, `map_into` \
                     or `assign`"
                        .into(),
                ));
            }
            uses.push((buffer, how));
        }
        Ok(Self { device: device.clone(), steps: device.backend().prepare(recorder.steps)?, uses })
    }

    /// Queues the launches, `times` times over.
    ///
    /// If one fails, the error comes from this call or from the next read, with its kernel and line.
    /// It poisons every array that the recording writes. A GPU cannot tell which replay failed, so
    /// there the failure counts for each `run` of this recording since the host last waited.
    pub fn run(&mut self, times: usize) -> Result<()> {
        let reason = "record the calls that this recording was made from instead";
        self.device.refuse_in_recording("Recording::run", reason)?;
        if times == 0 {
            return Ok(());
        }
        let uses: &dyn BufferUses = &self.uses;
        let _alone: Vec<_> = uses.locks().into_iter().map(lock_alone).collect();
        // SAFETY: the recorder kept every buffer of the steps, and each is locked.
        unsafe { self.device.backend().replay(&self.steps, uses, times) }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        // SAFETY: nothing else has the steps.
        unsafe { self.device.backend().release(&self.steps) };
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Recording").field("device", &self.device).finish_non_exhaustive()
    }
}
