//! Sharing memory and the stream with other CUDA libraries. The context is the GPU's primary one,
//! which the CUDA runtime, cuBLAS and NCCL use too.

use crate::device::{Buffer, Use};
use crate::geometry::Layout;
use crate::storage::{Storage, Writable};
use crate::{ArrayBase, Device, Element, Error, Result, View, ViewMut};
use cust::memory::{DeviceBuffer, DeviceCopy};

/// Sharing with other CUDA libraries. It needs the `cuda` feature, and fails on the CPU device.
///
/// ```no_run
/// use warpwise::{Device, cust::memory::DeviceBuffer};
///
/// let device = Device::gpu(0)?;
/// let mut buffer = DeviceBuffer::from_slice(&[0.0_f32; 4])?;
/// device.borrow_mut(&mut buffer, [4])?.fill(1.5)?;
/// assert_eq!(device.borrow(&buffer, [2, 2])?.sum(0)?.to_vec()?, [3.0, 3.0]);
///
/// let mut x = device.zeros::<u32>([2])?;
/// // SAFETY: `x` outlives the view, and is not used meanwhile.
/// unsafe { device.borrow_raw_mut::<u32>(x.device_ptr_mut()?, [2]) }?.fill(7)?;
/// // SAFETY: `x` outlives the view, and nothing writes to it.
/// let view = unsafe { device.borrow_raw::<u32>(x.device_ptr()?, [2]) }?;
/// device.stream()?.synchronize()?;
/// assert_eq!(view.to_vec()?, [7, 7]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Device {
    /// The stream that this device's work is queued on. Work that you queue there runs in order with
    /// it. This also makes the context current on the calling thread.
    ///
    /// Copies to and from [`Pinned`](crate::Pinned) memory run beside the stream. After starting one,
    /// call this or [`device_ptr`](ArrayBase::device_ptr) again, so that your work follows it.
    pub fn stream(&self) -> Result<&cust::stream::Stream> {
        self.refuse_in_recording("stream", "only Warpwise's own launches are recorded")?;
        self.require_gpu()?.share_stream()
    }

    /// Views a `cust` buffer as a row-major array.
    ///
    /// Each call that uses borrowed memory waits for its own work, and returns any failure that
    /// poisons that memory. To keep launches queued, lend an array with
    /// [`device_ptr`](ArrayBase::device_ptr) instead.
    pub fn borrow<'a, T: bytemuck::Pod + Element + DeviceCopy>(
        &self,
        buffer: &'a DeviceBuffer<T>,
        shape: impl AsRef<[usize]>,
    ) -> Result<View<'a, T>> {
        // SAFETY: the borrow keeps the buffer alive and unchanged, and no launch outlasts its call.
        unsafe { self.wrap(buffer.as_device_ptr().as_raw(), Some(buffer.len()), shape.as_ref()) }
    }

    /// As [`borrow`](Self::borrow), for writing.
    pub fn borrow_mut<'a, T: bytemuck::Pod + Element + DeviceCopy>(
        &self,
        buffer: &'a mut DeviceBuffer<T>,
        shape: impl AsRef<[usize]>,
    ) -> Result<ViewMut<'a, T>> {
        // SAFETY: the borrow keeps the buffer alive and to this view alone.
        unsafe { self.wrap(buffer.as_device_ptr().as_raw(), Some(buffer.len()), shape.as_ref()) }
    }

    /// Views a raw device pointer as a row-major array.
    ///
    /// # Safety
    /// For `'a`, `pointer` is valid for that many `T`, it holds values of `T`, and nothing writes
    /// there out of order with this device's stream.
    pub unsafe fn borrow_raw<'a, T: Element>(
        &self,
        pointer: u64,
        shape: impl AsRef<[usize]>,
    ) -> Result<View<'a, T>> {
        // SAFETY: the caller's promise.
        unsafe { self.wrap(pointer, None, shape.as_ref()) }
    }

    /// As [`borrow_raw`](Self::borrow_raw), for writing.
    ///
    /// # Safety
    /// As there, and no other view covers that memory. An 8- or 16-bit atomic rewrites the aligned
    /// 4 bytes around it, so if a kernel uses those, the memory must extend that far.
    pub unsafe fn borrow_raw_mut<'a, T: Element>(
        &self,
        pointer: u64,
        shape: impl AsRef<[usize]>,
    ) -> Result<ViewMut<'a, T>> {
        // SAFETY: the caller's promise.
        unsafe { self.wrap(pointer, None, shape.as_ref()) }
    }

    /// # Safety
    /// The memory is valid, with the access that `S` gives, for as long as `S` says.
    unsafe fn wrap<T: Element, S: Storage>(
        &self,
        pointer: u64,
        len: Option<usize>,
        shape: &[usize],
    ) -> Result<ArrayBase<T, S>> {
        let gpu = self.require_gpu()?;
        let layout = Layout::new::<T>(shape)?;
        layout.check_len(len.unwrap_or(layout.len()))?;
        if layout.len() == 0 {
            return Ok(ArrayBase::new(Buffer::new(self, 0)?, layout));
        }
        let address = pointer as usize;
        if !gpu.owns(address)? || !address.is_multiple_of(align_of::<T>()) {
            let name = std::any::type_name::<T>();
            return Err(Error::Invalid(format!("{pointer:#x} is no aligned `{name}` on {self}")));
        }
        // SAFETY: the caller's promise.
        let buffer = unsafe { Buffer::borrowed(self, address, layout.len() * size_of::<T>()) };
        Ok(ArrayBase::new(buffer, layout))
    }
}

impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// The device address of the first element, for work on the device's [stream](Device::stream).
    /// Such work does not learn of poison: call [`Device::synchronize`] first to rule that out.
    pub fn device_ptr(&self) -> Result<u64> {
        let Buffer { address, bytes, .. } = *self.buffer;
        self.device().require_gpu()?.follow_copies(address..address + bytes, Use::Modify)?;
        Ok(self.address() as u64)
    }

    /// As [`device_ptr`](Self::device_ptr), for writing. Write only valid values of `T`: a `bool`
    /// must be 0 or 1.
    pub fn device_ptr_mut(&mut self) -> Result<u64>
    where
        S: Writable,
    {
        self.device_ptr()
    }
}
