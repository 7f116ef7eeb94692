//! An allocation on a device.

use super::backend::{BufferUse, BufferUses};
use super::handle::Device;
use super::poison::{Poison, Use};
use super::recorder::Recorder;
use super::step::Step;
use crate::{Element, Error, Result};
use smallvec::SmallVec;
use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

pub(crate) struct Buffer {
    pub device: Device,
    pub address: usize,
    pub bytes: usize,
    owner: Owner,
    pub(super) poison: Arc<Poison>,
    /// See [`BufferUse::access`].
    pub(super) access: RwLock<()>,
    /// See [`BufferUse::may_hold_invalid_values`].
    may_hold_invalid_values: AtomicBool,
}

/// Who frees a buffer's memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Buffer,
    /// The buffer, which is host memory.
    PinnedBuffer,
    /// The back end, when it is dropped.
    Backend,
    /// The application, which may free it as soon as a call that uses it returns.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    Application,
}

impl Buffer {
    pub(super) fn at(device: &Device, address: usize, bytes: usize, owner: Owner) -> Arc<Self> {
        Arc::new(Self {
            device: device.clone(),
            address,
            bytes,
            owner,
            poison: Arc::default(),
            access: RwLock::default(),
            may_hold_invalid_values: AtomicBool::new(false),
        })
    }

    fn allocate(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        match device.backend().allocate(padded(bytes))? {
            Ok(address) => Ok(Self::at(device, address, bytes, Owner::Buffer)),
            Err(free) => Err(Error::OutOfMemory { device: device.to_string(), asked: bytes, free }),
        }
    }

    fn allocate_zeros(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        let buffer = Self::allocate(device, bytes)?;
        // SAFETY: the allocation is new, and of that size.
        unsafe { device.backend().zero_new_allocation(buffer.address, padded(bytes)) }?;
        Ok(buffer)
    }

    /// A buffer for the steps of a recording to write. It holds zeros until they run. It reuses the
    /// memory of earlier steps only if its type `takes_any_bits`: a failed replay could otherwise
    /// leave their bytes in an array of `bool`.
    fn for_recording(device: &Device, bytes: usize, takes_any_bits: bool) -> Result<Arc<Self>> {
        let spare = Recorder::with(device, |it| it.reuse(bytes).filter(|_| takes_any_bits));
        if let Some(buffer) = spare.flatten().and_then(|buffer| buffer.downcast().ok()) {
            return Ok(buffer);
        }
        let buffer = Self::allocate_zeros(device, bytes)?;
        let reusable = takes_any_bits.then_some(bytes);
        Recorder::with(device, |it| it.add_new(buffer.clone(), Use::Overwrite, reusable));
        Ok(buffer)
    }

    /// A new allocation. Its contents are unspecified.
    pub fn new(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        Self::for_output::<u8>(device, bytes)
    }

    /// As [`new`](Self::new), for `len` elements that the next launch on it must write. Even if
    /// that launch fails, they are valid values of `T` after it.
    pub fn for_output<T: Element>(device: &Device, len: usize) -> Result<Arc<Self>> {
        if device.is_recording() {
            return Self::for_recording(device, len * size_of::<T>(), takes_any_bits::<T>());
        }
        let buffer = Self::allocate(device, len * size_of::<T>())?;
        buffer.may_hold_invalid_values.store(!takes_any_bits::<T>(), Relaxed);
        Ok(buffer)
    }

    /// `len` zeros. In a recording, each replay zeroes them again.
    pub fn zeroed<T: Element>(device: &Device, len: usize) -> Result<Arc<Self>> {
        let bytes = len * size_of::<T>();
        if !device.is_recording() {
            return Self::allocate_zeros(device, bytes);
        }
        let buffer = Self::for_recording(device, bytes, takes_any_bits::<T>())?;
        let zero = Step::Zero { address: buffer.address, bytes: padded(bytes) };
        Recorder::with(device, |it| it.steps.push(zero));
        Ok(buffer)
    }

    /// A copy of `contents`. It is made at once even in a recording, whose steps must only read it.
    pub fn holding(device: &Device, contents: &[u8]) -> Result<Arc<Self>> {
        let buffer = Self::allocate(device, contents.len())?;
        // SAFETY: the allocation is new, and at least that long.
        unsafe { device.backend().upload(buffer.address, contents) }?;
        Recorder::with(device, |it| it.add_new(buffer.clone(), Use::Read, None));
        Ok(buffer)
    }

    /// Zeros in pinned host memory.
    pub fn pinned(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        let address = device.backend().allocate_pinned(padded(bytes))?;
        Ok(Self::at(device, address, bytes, Owner::PinnedBuffer))
    }

    /// # Safety
    /// The range is memory of this device that stays valid while the buffer lives.
    #[cfg(feature = "cuda")]
    pub unsafe fn borrowed(device: &Device, address: usize, bytes: usize) -> Arc<Self> {
        Self::at(device, address, bytes, Owner::Application)
    }

    pub(super) fn owns_its_memory(&self) -> bool {
        self.owner == Owner::Buffer
    }

    pub(super) fn is_borrowed(&self) -> bool {
        self.owner == Owner::Application
    }

    /// Waits for queued work, and fails if the contents come from a failed launch. It also fails
    /// with any unreported failure of this thread's launches.
    pub fn check_poison(&self) -> Result<()> {
        self.device.backend().check_poison(&self.poison)
    }

    /// Waits for queued work, and fails if the contents come from a failed launch. Every failure
    /// stays unreported, so this suits a caller that cannot return one.
    pub fn check_poison_without_reporting(&self) -> Result<()> {
        self.device.backend().collect_faults()?;
        self.poison.check()
    }

    /// Accepts the contents as they are, unless there is a failure to report first.
    pub fn clear_poison(&self) -> Result<()> {
        self.device.refuse_host_access("clear_poison")?;
        match self.check_poison() {
            Ok(()) | Err(Error::Poisoned(_)) => {
                self.poison.set(None);
                Ok(())
            }
            unreported => unreported,
        }
    }
}

/// Whether every pattern of bits is a `T`, as is not so for `bool`.
pub(crate) fn takes_any_bits<T: Element>() -> bool {
    TypeId::of::<T::Bits>() == TypeId::of::<T>()
}

/// The size to allocate. It is never 0, and is whole words, because 8- and 16-bit atomics touch the
/// word around them.
fn padded(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(4)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let (backend, bytes) = (self.device.backend(), padded(self.bytes));
        // SAFETY: the buffer made this allocation, and an operation holds the buffers that it uses.
        unsafe {
            match self.owner {
                Owner::Buffer => backend.free(self.address, bytes),
                Owner::PinnedBuffer => backend.free_pinned(self.address, bytes),
                Owner::Backend | Owner::Application => {}
            }
        }
    }
}

/// The buffers that an operation touches.
pub(crate) type Uses = SmallVec<[(Arc<Buffer>, Use); 4]>;

/// Turns each overwrite into a modification, which passes a buffer's poison on and never clears it.
pub(crate) fn keep_poison(uses: &mut Uses) {
    for (_, how) in uses.iter_mut().filter(|(_, how)| *how == Use::Overwrite) {
        *how = Use::Modify;
    }
}

impl BufferUses for Uses {
    fn count(&self) -> usize {
        self.len()
    }

    fn at(&self, index: usize) -> BufferUse<'_> {
        let (buffer, how) = &self[index];
        BufferUse {
            address: buffer.address,
            bytes: buffer.bytes,
            how: *how,
            poison: &buffer.poison,
            access: &buffer.access,
            may_hold_invalid_values: &buffer.may_hold_invalid_values,
        }
    }
}
