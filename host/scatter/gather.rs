//! Reading rows by index.

use super::indices::{Check, Indices};
use super::rows::rows_of;
use super::types::Index;
use crate::elementwise::{flat, recast};
use crate::storage::Storage;
use crate::{Array, ArrayBase, Broadcast, Element, Result, View, ViewMut};
use warpwise_gpu::__private::with_word;
use warpwise_gpu::kernels::scatter::gather;

impl<T: Element, S: Storage> ArrayBase<T, S> {
    /// The rows that `indices` name: NumPy's `self[indices]`. The result has the shape of
    /// `indices`, and then the shape of a row.
    ///
    /// It waits for the device. An index that is negative or too large is an
    /// [`Error::Index`](crate::Error::Index).
    ///
    /// ```
    /// let device = warpwise::Device::auto()?;
    /// let table = device.array(&[0.0, 0.5, 1.0, 1.5, 2.0, 2.5], [3, 2])?;
    /// let rows = table.gather(&device.array(&[2, 0], [2])?)?;
    /// assert_eq!(rows.to_vec()?, [2.0, 2.5, 0.0, 0.5]);
    /// assert_eq!(table.gather_queued(&device.array(&[1], [])?)?.to_vec()?, [1.0, 1.5]);
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn gather<I: Index>(&self, indices: &ArrayBase<I, impl Storage>) -> Result<Array<T>> {
        self.gather_with(indices, Check::Wait("gather"))
    }

    /// As [`gather`](Self::gather), but it does not wait, so it can be recorded. A bad index is an
    /// [`Error::Kernel`](crate::Error::Kernel), which poisons the result.
    pub fn gather_queued<I: Index>(
        &self,
        indices: &ArrayBase<I, impl Storage>,
    ) -> Result<Array<T>> {
        self.gather_with(indices, Check::Queued)
    }

    fn gather_with<I: Index>(
        &self,
        indices: &ArrayBase<I, impl Storage>,
        check: Check,
    ) -> Result<Array<T>> {
        let (size, row) = rows_of(self.shape())?;
        let output = self.device().unfilled::<T>(&[indices.shape(), row].concat())?;
        let source = flat(self)?;
        let indices = Indices::new(indices, size)?;
        let row_bytes = row.iter().product::<usize>() * size_of::<T>();
        indices.checking(check, row_bytes, &output.buffer, |bad_index| {
            // The widest word that divides a row, and is aligned in the source.
            let starts = source.buffer.address | source.address();
            with_word!(1_usize << (row_bytes | starts).trailing_zeros(), W => {
                let width = row_bytes / size_of::<W>();
                let from: View<W> = recast(&source)?;
                let to: ViewMut<W> = recast(&output)?;
                let to = to.reshape([indices.len(), width])?;
                with_word!(const { size_of::<I>() }, J in [4: u32, _: u64] => {
                    let column = indices.words::<J>()?.insert_axis(1)?;
                    let arguments = (column, indices.bounds(width), from, bad_index);
                    Broadcast::<(J, W)>::map_into(gather, to, arguments)
                })
            })
        })?;
        Ok(output)
    }
}
