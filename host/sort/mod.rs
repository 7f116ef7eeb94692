//! Sorts, and what builds on them. The kernels' module says how they work.

mod job;
mod search;

use crate::elementwise::flat;
use crate::storage::Storage;
use crate::{Array, ArrayBase, Element, Error, Result, Scalar};
use job::{Wanted, sort};

/// Each sort goes along the last axis, and is stable in either direction: equal keys keep their order. As in
/// NumPy, the two zeros are equal, and NaNs of either sign go last. They go last when descending too.
///
/// None of them waits for the device. All but `sorted` and `sorted_descending` take rows of up to 2³² keys.
///
/// ```
/// let device = warpwise::Device::auto()?;
/// let x = device.array(&[2, -1, 2, 9, 8, 7], [2, 3])?;
/// assert_eq!(x.sorted()?.to_vec()?, [-1, 2, 2, 7, 8, 9]);
/// assert_eq!(x.sorted_descending()?.to_vec()?, [2, 2, -1, 9, 8, 7]);
/// assert_eq!(x.argsort()?.to_vec()?, [1, 0, 2, 2, 1, 0]);
/// assert_eq!(x.argsort_descending()?.to_vec()?, [0, 2, 1, 0, 1, 2]);
///
/// let cells = device.array(&[7_u32, 3], [2])?;
/// let (keys, rows) = cells.sorted_with(&x)?;
/// assert_eq!((keys.to_vec()?, rows.to_vec()?), (vec![3, 7], vec![9, 8, 7, 2, -1, 2]));
/// assert_eq!(cells.sorted_descending_with(&x)?.1.to_vec()?, x.to_vec()?);
/// # Ok::<(), warpwise::Error>(())
/// ```
impl<T: Scalar, S: Storage> ArrayBase<T, S> {
    /// A copy with each row in rising order.
    #[doc(alias = "sort")]
    pub fn sorted(&self) -> Result<Array<T>> {
        Ok(sort(self, false, Wanted::Keys)?.0)
    }

    /// A copy with each row in falling order.
    pub fn sorted_descending(&self) -> Result<Array<T>> {
        Ok(sort(self, true, Wanted::Keys)?.0)
    }

    /// Where in its row each element of [`sorted`](Self::sorted) comes from.
    pub fn argsort(&self) -> Result<Array<usize>> {
        Ok(sort(self, false, Wanted::Positions)?.1)
    }

    /// Where in its row each element of [`sorted_descending`](Self::sorted_descending) comes from.
    pub fn argsort_descending(&self) -> Result<Array<usize>> {
        Ok(sort(self, true, Wanted::Positions)?.1)
    }

    /// A sort by key: these keys [`sorted`](Self::sorted), and `payload` in the same order. The shape of
    /// `payload` is that of the keys, and then that of what goes with each key, which may be `[]`.
    #[doc(alias = "sort_by_key")]
    pub fn sorted_with<P: Element>(
        &self,
        payload: &ArrayBase<P, impl Storage>,
    ) -> Result<(Array<T>, Array<P>)> {
        self.sort_payload(payload, false)
    }

    /// As [`sorted_with`](Self::sorted_with), in falling order of the keys.
    pub fn sorted_descending_with<P: Element>(
        &self,
        payload: &ArrayBase<P, impl Storage>,
    ) -> Result<(Array<T>, Array<P>)> {
        self.sort_payload(payload, true)
    }

    fn sort_payload<P: Element>(
        &self,
        payload: &ArrayBase<P, impl Storage>,
        is_descending: bool,
    ) -> Result<(Array<T>, Array<P>)> {
        let Some(item) = payload.shape().strip_prefix(self.shape()) else {
            return Err(Error::Shape(format!(
                "a payload of shape {:?} does not match keys of shape {:?}: there must be one element, or \
                 one row, for each key",
                payload.shape(),
                self.shape()
            )));
        };
        let (keys, positions) = sort(self, is_descending, Wanted::Both)?;
        let items = flat(payload)?.reshape([&[self.len()], item].concat())?;
        Ok((keys, items.gather_queued(&positions)?))
    }
}
