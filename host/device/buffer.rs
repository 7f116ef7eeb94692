//! An allocation on a device.

use super::backend::{BufferUse, BufferUses};
use super::handle::Device;
use super::poison::{Poison, Use};
use crate::{Element, Error, Result};
use smallvec::SmallVec;
use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) struct Buffer {
    pub device: Device,
    pub address: usize,
    pub bytes: usize,
    owner: Owner,
    pub(super) poison: Arc<Poison>,
    /// See [`BufferUse::may_hold_invalid_values`].
    may_hold_invalid_values: AtomicBool,
}

/// Who frees a buffer's memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Buffer,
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
            may_hold_invalid_values: AtomicBool::new(false),
        })
    }

    /// A new allocation. Its contents are unspecified.
    pub fn new(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        match device.backend().allocate(padded(bytes))? {
            Ok(address) => Ok(Self::at(device, address, bytes, Owner::Buffer)),
            Err(free) => Err(Error::OutOfMemory { device: device.to_string(), asked: bytes, free }),
        }
    }

    /// As [`new`](Self::new), for `len` elements that the next launch on it must write. Even if
    /// that launch fails, they are valid values of `T` after it.
    pub fn for_output<T: Element>(device: &Device, len: usize) -> Result<Arc<Self>> {
        let buffer = Self::new(device, len * size_of::<T>())?;
        let takes_any_bits = TypeId::of::<T::Bits>() == TypeId::of::<T>();
        buffer.may_hold_invalid_values.store(!takes_any_bits, Relaxed);
        Ok(buffer)
    }

    pub fn zeroed(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        let buffer = Self::new(device, bytes)?;
        // SAFETY: the allocation is new, and of that size.
        unsafe { device.backend().zero_new_allocation(buffer.address, padded(bytes)) }?;
        Ok(buffer)
    }

    /// A copy of `contents`.
    pub fn holding(device: &Device, contents: &[u8]) -> Result<Arc<Self>> {
        let buffer = Self::new(device, contents.len())?;
        // SAFETY: the allocation is new, and at least that long.
        unsafe { device.backend().upload(buffer.address, contents) }?;
        Ok(buffer)
    }

    /// # Safety
    /// The range is memory of this device that stays valid while the buffer lives.
    #[cfg(feature = "cuda")]
    pub unsafe fn borrowed(device: &Device, address: usize, bytes: usize) -> Arc<Self> {
        Self::at(device, address, bytes, Owner::Application)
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
        match self.check_poison() {
            Ok(()) | Err(Error::Poisoned(_)) => {
                self.poison.set(None);
                Ok(())
            }
            unreported => unreported,
        }
    }

    /// Copies out `bytes` bytes from `offset`. The caller has checked for poison.
    ///
    /// # Safety
    /// That many bytes are writable at `into`.
    pub unsafe fn read(&self, offset: usize, into: *mut u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        assert!(offset + bytes <= self.bytes, "a view reaches outside its buffer");
        // SAFETY: the source is checked above, and the caller promises the destination.
        unsafe { self.device.backend().download(self.address + offset, into, bytes) }
    }
}

/// The size to allocate. It is never 0, and is whole words, because 8- and 16-bit atomics touch the
/// word around them.
fn padded(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(4)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.owner == Owner::Buffer {
            // SAFETY: `new` made this allocation, and an operation holds the buffers that it uses.
            unsafe { self.device.backend().free(self.address, padded(self.bytes)) };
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
            may_hold_invalid_values: &buffer.may_hold_invalid_values,
        }
    }
}
