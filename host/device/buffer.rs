//! An allocation, and whether its contents can be trusted.

use super::{Backend, Device, lock};
use crate::{Element, Error, Fault, Result};
use std::any::TypeId;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The counters in [`Device::tickets`].
pub(crate) const TICKETS: usize = 8192;

pub(crate) struct Buffer {
    pub device: Device,
    pub address: usize,
    pub bytes: usize,
    origin: Origin,
    pub(super) health: Arc<Health>,
    /// Whether it is new, and holds leftover bytes that may be no values of its element type.
    pub(super) may_hold_invalid_values: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Allocated,
    /// The device's own, for as long as it lives.
    Fixed,
    /// Somebody else's, who may free it as soon as a call that uses it returns.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code))]
    Borrowed,
}

/// The failure that an allocation's contents come from, if any.
#[derive(Default)]
pub(super) struct Health(Mutex<Option<Fault>>);

impl Health {
    pub fn get(&self) -> Option<Fault> {
        lock(&self.0).clone()
    }

    pub fn set(&self, fault: Option<Fault>) {
        *lock(&self.0) = fault;
    }
}

/// What a launch does to a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    Read,
    Modify,
    /// Writes all of it, and reads none.
    Overwrite,
}

impl Buffer {
    fn at(device: &Device, address: usize, bytes: usize, origin: Origin) -> Arc<Self> {
        let (device, health) = (device.clone(), Arc::default());
        let may_hold_invalid_values = AtomicBool::new(false);
        Arc::new(Self { device, address, bytes, origin, health, may_hold_invalid_values })
    }

    pub(super) fn is_borrowed(&self) -> bool {
        self.origin == Origin::Borrowed
    }

    /// As [`new`](Self::new), for `len` elements that the next launch on it must write. If that
    /// launch fails, they are still values of `T`.
    pub fn for_output<T: Element>(device: &Device, len: usize) -> Result<Arc<Self>> {
        let buffer = Self::new(device, len * size_of::<T>())?;
        let takes_any_bits = TypeId::of::<T::Bits>() == TypeId::of::<T>();
        buffer.may_hold_invalid_values.store(!takes_any_bits, Relaxed);
        Ok(buffer)
    }

    /// Its contents are unspecified.
    pub fn new(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        let found = match &device.0.backend {
            Backend::Cpu(cpu) => cpu.memory.allocate(padded(bytes)),
            Backend::Gpu(gpu) => gpu.allocate(padded(bytes))?,
        };
        let lacking = |free| Error::OutOfMemory { device: device.to_string(), asked: bytes, free };
        Ok(Self::at(device, found.map_err(lacking)?, bytes, Origin::Allocated))
    }

    pub fn zeroed(device: &Device, bytes: usize) -> Result<Arc<Self>> {
        let buffer = Self::new(device, bytes)?;
        // The CPU device's memory comes zeroed.
        if let Backend::Gpu(gpu) = &device.0.backend {
            gpu.zero(buffer.address, padded(bytes))?;
        }
        Ok(buffer)
    }

    pub fn holding(device: &Device, contents: &[u8]) -> Result<Arc<Self>> {
        let buffer = Self::new(device, contents.len())?;
        match &device.0.backend {
            // SAFETY: the allocation is new, and at least that long.
            Backend::Cpu(_) => unsafe {
                let start = std::ptr::with_exposed_provenance_mut(buffer.address);
                contents.as_ptr().copy_to_nonoverlapping(start, contents.len());
            },
            Backend::Gpu(gpu) => gpu.upload(buffer.address, contents)?,
        }
        Ok(buffer)
    }

    /// # Safety
    /// The range is memory of this device that stays valid while the buffer lives.
    #[cfg(feature = "cuda")]
    pub unsafe fn borrowed(device: &Device, address: usize, bytes: usize) -> Arc<Self> {
        Self::at(device, address, bytes, Origin::Borrowed)
    }

    /// Waits for queued work. It fails if the contents come from a failed launch, or with a failure
    /// of this thread's launches that has not been reported.
    pub fn vouch(&self) -> Result<()> {
        match &self.device.0.backend {
            Backend::Cpu(_) => self.peek_at_poison(),
            Backend::Gpu(gpu) => gpu.vouch(&self.health),
        }
    }

    /// Waits for queued work, and fails if the contents come from a failed launch. No failure
    /// counts as reported, so this suits a caller that cannot return it.
    pub fn peek_at_poison(&self) -> Result<()> {
        if let Backend::Gpu(gpu) = &self.device.0.backend {
            gpu.collect_faults()?;
        }
        self.health.get().map_or(Ok(()), |fault| Err(Error::Poisoned(fault)))
    }

    pub fn clear_poison(&self) -> Result<()> {
        match self.vouch() {
            Ok(()) | Err(Error::Poisoned(_)) => {
                self.health.set(None);
                Ok(())
            }
            unreported => unreported,
        }
    }

    /// Copies out `bytes` bytes from `offset`. The caller has checked for poison.
    ///
    /// # Safety
    /// `into` has room for them.
    pub unsafe fn read(&self, offset: usize, into: *mut u8, bytes: usize) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        assert!(offset + bytes <= self.bytes, "a view reaches outside its buffer");
        let from = self.address + offset;
        // SAFETY: the source is checked above, and the caller promises the destination.
        unsafe {
            match &self.device.0.backend {
                Backend::Cpu(_) => into.copy_from(std::ptr::with_exposed_provenance(from), bytes),
                Backend::Gpu(gpu) => gpu.download(from, into, bytes)?,
            }
        }
        Ok(())
    }
}

/// Never empty, and whole words, because 8- and 16-bit atomics touch the word around them.
fn padded(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of(4)
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let (address, bytes) = (self.address, padded(self.bytes));
        match (&self.device.0.backend, self.origin) {
            // SAFETY: `new` made this allocation, and launches on the CPU have ended.
            (Backend::Cpu(cpu), Origin::Allocated) => unsafe { cpu.memory.free(address, bytes) },
            (Backend::Gpu(gpu), Origin::Allocated) => gpu.free(address, bytes),
            _ => {}
        }
    }
}

impl Device {
    /// Has `launch` queue kernels that may set a zeroed flag, waits, and tells whether any did.
    /// The flag is in host memory, which saves a copy. `launch` must not call this.
    pub(crate) fn run_with_flag(
        &self,
        launch: impl FnOnce(Arc<Buffer>) -> Result<()>,
    ) -> Result<bool> {
        let (buffer, _turn) = match &self.0.backend {
            Backend::Cpu(_) => (Buffer::new(self, 4)?, None),
            Backend::Gpu(gpu) => {
                let (address, turn) = gpu.flag();
                (Buffer::at(self, address, 4, Origin::Fixed), Some(turn))
            }
        };
        let word = std::ptr::with_exposed_provenance_mut::<u32>(buffer.address);
        // SAFETY: the word is host memory that only this call uses.
        unsafe { word.write_volatile(0) };
        // Even after an error, no kernel may outlive this turn.
        launch(buffer.clone()).inspect_err(|_| self.wait())?;
        buffer.vouch()?;
        // SAFETY: as above, and the kernels have ended.
        Ok(unsafe { word.read_volatile() } != 0)
    }

    /// [`TICKETS`] `u32` zeros, which one launch may change if it leaves them zero again.
    pub(crate) fn tickets(&self) -> Result<Arc<Buffer>> {
        match &self.0.backend {
            // Launches from several threads overlap on the CPU, so each needs its own.
            Backend::Cpu(_) => Buffer::zeroed(self, 4 * TICKETS),
            Backend::Gpu(gpu) => Ok(Buffer::at(self, gpu.tickets(), 4 * TICKETS, Origin::Fixed)),
        }
    }
}
