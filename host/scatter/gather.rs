//! Reading rows by index.

use super::Index;
use super::flat::{flat, recast};
use super::indices::{Indices, with_index_word};
use crate::storage::Storage;
use crate::{Array, ArrayBase, Broadcast, Element, Result, View, ViewMut};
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
    /// # Ok::<(), warpwise::Error>(())
    /// ```
    pub fn gather<I: Index>(&self, indices: &ArrayBase<I, impl Storage>) -> Result<Array<T>> {
        let (size, row) = super::rows_of(self.shape())?;
        let output = self.device().unfilled::<T>(&[indices.shape(), row].concat())?;
        let (source, indices) = (flat(self)?, Indices::new(indices, size)?);
        let row_bytes = row.iter().product::<usize>() * size_of::<T>();
        indices.checking(row_bytes, |alarm| {
            macro_rules! copy {
                ($w:ty) => {{
                    let (rows, width) = (indices.len(), row_bytes / size_of::<$w>());
                    let (from, to): (View<$w>, ViewMut<$w>) = (recast(&source)?, recast(&output)?);
                    with_index_word!(I, W => {
                        let column = indices.words::<W>()?.insert_axis(1)?;
                        let arguments = (column, indices.bounds(width), from, alarm);
                        Broadcast::<(W, $w)>::map_into(gather, to.reshape([rows, width])?, arguments)
                    })
                }};
            }
            // The widest word that divides a row, and is aligned in the source.
            let starts = source.buffer.address | source.address();
            match (row_bytes | starts).trailing_zeros() {
                0 => copy!(u8),
                1 => copy!(u16),
                2 => copy!(u32),
                3 => copy!(u64),
                _ => copy!(u128),
            }
        })?;
        Ok(output)
    }
}
