//! Copies from the host into an existing array. One that is not contiguous is filled from a temporary.

use crate::storage::Writable;
use crate::{ArrayBase, Element, Pinned, Result};
use bytemuck::Pod;

/// Copies from the host. The values are in row-major order, and are as many as the elements.
///
/// ```
/// let mut x = warpwise::Device::auto()?.zeros([2, 2])?;
/// x.view_mut().t().copy_from_slice(&[1, 2, 3, 4])?;
/// assert_eq!(x.to_vec()?, [1, 3, 2, 4]);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Element, S: Writable> ArrayBase<T, S> {
    /// Copies in `values`, which are not read after this returns.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        self.device().refuse_host_access("copy_from_slice")?;
        self.layout.check_len(values.len())?;
        if !self.is_contiguous() {
            return self.assign(&self.device().array(values, self.shape())?);
        }
        // SAFETY: the array is borrowed for writing, and the values are as many.
        unsafe { self.buffer.write(self.part(), bytemuck::cast_slice(values)) }
    }

    /// Starts a copy from pinned memory. It comes after all queued work, and overlaps with later
    /// launches until one uses this array.
    pub fn copy_from_pinned(&mut self, pinned: &Pinned<T>) -> Result<()>
    where
        T: Pod,
    {
        self.check_pinned(pinned, "copy_from_pinned")?;
        if !self.is_contiguous() {
            let mut rows = self.device().unfilled(self.shape())?;
            rows.copy_from_pinned(pinned)?;
            return self.assign(&rows);
        }
        // SAFETY: the array is borrowed for writing, and has elements of the same type.
        unsafe { self.buffer.start_copy(self.part(), &pinned.buffer, true) }
    }
}
