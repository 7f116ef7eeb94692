//! The lines that a GPU's kernels print.

use super::stream::Stream;
use crate::Result;
use bytemuck::Zeroable;
use warpwise_gpu::__private::runtime::Printed;
use warpwise_gpu::__private::{Lines, PRINT_BYTES};

pub(super) const LINES_BYTES: usize = size_of::<Lines>() + PRINT_BYTES;

/// [`LINES_BYTES`] of device memory, and the word of host memory that says when they hold anything.
#[derive(Clone, Copy)]
pub(super) struct PrintBuffer {
    pub address: usize,
    pub flag: *mut u32,
}

impl PrintBuffer {
    pub fn has_lines(self) -> bool {
        // SAFETY: the word is allocated. A GPU may be writing it, hence the volatile read.
        unsafe { self.flag.read_volatile() != 0 }
    }

    /// # Safety
    /// No launch is queued, or can be meanwhile.
    pub unsafe fn reset(self, stream: &Stream) -> Result<()> {
        // SAFETY: the word is allocated, and the caller promises that no GPU writes it.
        unsafe { self.flag.write_volatile(0) };
        let blank = Lines { flag: self.flag.expose_provenance() as u64, ..Lines::zeroed() };
        stream.upload(self.address, bytemuck::bytes_of(&blank))
    }

    /// Waits for the stream, and empties the buffer.
    ///
    /// # Safety
    /// No launch can be queued meanwhile.
    pub unsafe fn take(self, stream: &Stream) -> Result<Printed> {
        stream.synchronize()?;
        let mut head = Lines::zeroed();
        // SAFETY: each copy fills its destination exactly, and the caller promises the rest.
        unsafe {
            stream.download(self.address, (&raw mut head).cast(), size_of::<Lines>())?;
            let mut bytes = vec![0; (head.kept as usize).min(PRINT_BYTES)];
            stream.download(self.address + size_of::<Lines>(), bytes.as_mut_ptr(), bytes.len())?;
            self.reset(stream).map(|()| Printed { bytes, dropped: head.dropped })
        }
    }
}
