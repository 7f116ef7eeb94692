//! Sums of an input that is divided among devices and processes, with the same bits however it is divided.
//!
//! ```
//! use warpwise::{Device, merge::Group, scatter::Bins};
//!
//! let (first, second) = (Device::auto()?, Device::cpu());
//! let (x, y) = (first.array(&[1e8_f32, 0.25], [2])?, second.array(&[-1e8_f32], [1])?);
//! let group = Group::new(&first);
//! assert_eq!(group.sum([&x, &y])?.item()?, 0.25);
//!
//! let bins = Bins::from_edges([-1e9, 0.0, 1e9])?;
//! assert_eq!(group.add_arrays([&x.histogram(&bins)?, &y.histogram(&bins)?])?.to_vec()?, [1, 2]);
//! assert_eq!(group.weighted_histogram([(&x, &x), (&y, &y)], &bins)?.to_vec()?, [-1e8, 1e8]);
//! # Ok::<(), warpwise::Error>(())
//! ```

pub(crate) mod ranks;
mod summand;

pub use summand::Summand;

use crate::elementwise::{flat, recast};
use crate::scatter::share::{Share, fixed_point, round};
use crate::scatter::{Bins, Index, Op, Value, bin_of_each};
use crate::storage::Storage;
use crate::{
    Array, ArrayBase, Device, Element, Error, Float, Number, RealOrComplex, Result, View, s,
};
use ranks::{Alone, Combine, Link, Ranks, digest};
use std::any::type_name;
use std::borrow::Borrow;
use std::fmt;
use warpwise_gpu::__private::{Primitive, with_word};

/// A sum is a scatter into one cell, of at most this many values at a time. That bounds its indices' memory.
const SUM_CHUNK: usize = 1 << 24;

/// The devices and processes that an input is divided among. Each part of the input is a *share*.
///
/// A call takes this process's shares, which may be on any of its devices. There must be at least one, and any
/// may be empty. The call waits for them, and gives every process the whole result, on its
/// [`device`](Self::device). A group stays on the thread that made it, as MPI may require.
///
/// [`new`](Self::new) makes a group of one process. The `warpwise-mpi` crate makes one of several, which are its
/// *ranks*. Every rank must then make the same calls in the same order, and drop the group at the end. If a
/// call fails on one rank, it is an [`Error::Rank`] on the others, and the group stays usable. If a rank drops the
/// group early, as `?` or a panic does, the others' calls all fail from then on. That drop waits for their next call
/// on this group, or for their own drop.
///
/// ```
/// use warpwise::{Device, merge::Group};
///
/// let (first, second) = (Device::auto()?, Device::cpu());
/// let here = (first.array(&[1.5, 2.0], [2])?, first.array(&[0, 2], [2])?);
/// let there = (second.array(&[4.0], [1])?, second.array(&[2], [1])?);
/// let group = Group::new(&first);
/// let sums = group.scatter_add([(&here.0, &here.1), (&there.0, &there.1)], 3)?;
/// assert_eq!((sums.to_vec()?, sums.device()), (vec![1.5, 0.0, 6.0], group.device()));
/// assert!(group.check(there.1.bincount(2)).is_err());
/// # Ok::<(), warpwise::Error>(())
/// ```
pub struct Group {
    device: Device,
    link: Link,
}

impl Group {
    /// The group of this process alone, with its results on `device`.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), link: Link::new(Alone) }
    }

    /// A group of these ranks, unless one of them could not open its device.
    #[doc(hidden)]
    pub fn __across(ranks: impl Ranks + 'static, device: Result<Device>) -> Result<Self> {
        let link = Link::new(ranks);
        Ok(Self { device: link.agree(device, |_| "joining the group".into())?, link })
    }

    /// The device that results go to.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for the group's device, and gives `result` back unless it or a launch has failed on some rank. Then it
    /// fails on every rank. So the others learn the cause of a failure in your own code, and all can go on.
    pub fn check<T, E: fmt::Display + From<Error>>(&self, result: Result<T, E>) -> Result<T, E> {
        let result = result.and_then(|value| Ok(self.device.synchronize().map(|()| value)?));
        self.link.agree(result, |_| "calling `check`".into())
    }

    /// The element-wise sum of shares of one shape: [exact sums](crate::ExactSum), or integers such as the counts
    /// of histograms. Integers wrap, and an exact sum that overflows is an error.
    pub fn add_arrays<'a, T: Summand, S: Storage + 'a>(
        &self,
        shares: impl IntoIterator<Item = &'a ArrayBase<T, S>>,
    ) -> Result<Array<T>> {
        let shares = Vec::from_iter(shares);
        let shape = self.start::<T>("add_arrays", Ok(shares.iter().map(|share| share.shape())))?;
        let words = fold(Combine::Sum, &shares, T::__split);
        let words = self.link.reduce(words, Combine::Sum)?;
        let totals = words.chunks(T::__WORDS).map(T::__join).collect::<Result<Vec<_>>>();
        self.end(totals.and_then(|totals| self.device.array(&totals, shape)))
    }

    /// The bits that [`scatter`](ArrayBase::scatter) gives for the undivided input with
    /// [`Op::ReproducibleAdd`]. A share is its values and their indices.
    ///
    /// The position in an [`Error::Index`] counts through this process's shares, in their order.
    pub fn scatter_add<
        'a,
        T: RealOrComplex<Real: Value>,
        I: Index,
        S: Storage + 'a,
        R: Storage + 'a,
    >(
        &self,
        shares: impl IntoIterator<Item = (&'a ArrayBase<T, S>, &'a ArrayBase<I, R>)>,
        size: usize,
    ) -> Result<Array<T>> {
        let shares = shares.into_iter();
        if const { T::Real::CLASS.is_float() } {
            let shares = shares.map(|(values, indices)| Share::new(values, indices, size));
            return self.add_reproducibly("scatter_add", shares.collect());
        }
        let sums =
            in_turn(shares.map(|(values, at)| (at.len(), values.scatter(at, size, Op::Add))));
        let shapes = sums.as_ref().map(|sums| sums.iter().map(Array::shape));
        let shape = self.start::<T>("scatter_add", shapes.map_err(Error::clone))?;
        with_word!(const { size_of::<T::Real>() }, W in [4: u32, _: u64] => {
            let words = sums?.iter().map(recast).collect::<Result<Vec<Array<W>>>>()?;
            let total: Array<T> = recast(&self.add_arrays(&words)?)?;
            total.into_shape(shape)
        })
    }

    /// The sum of all elements of all shares, with shape `[]`. It has the bits of a
    /// [reproducible scatter](Self::scatter_add) into one cell, which may differ from those of [`ArrayBase::sum`].
    pub fn sum<'a, T: Float, S: Storage + 'a>(
        &self,
        shares: impl IntoIterator<Item = &'a ArrayBase<T, S>>,
    ) -> Result<Array<T>> {
        let chunks = shares.into_iter().map(chunks_with_indices).collect::<Result<Vec<_>>>();
        let shares = chunks.as_ref().map_err(Error::clone).and_then(|chunks| {
            chunks.iter().flatten().map(|(values, zeros)| Share::new(values, zeros, 1)).collect()
        });
        self.add_reproducibly::<T, _, _>("sum", shares)?.into_shape([])
    }

    /// As [`weighted_histogram`](ArrayBase::weighted_histogram), but each bin is a
    /// [reproducible sum](Self::scatter_add). A share is its samples and their weights.
    pub fn weighted_histogram<'a, T, W, S: Storage + 'a, R: Storage + 'a>(
        &self,
        shares: impl IntoIterator<Item = (&'a ArrayBase<T, S>, &'a ArrayBase<W, R>)>,
        bins: &Bins,
    ) -> Result<Array<W>>
    where
        T: Number,
        W: Float,
    {
        let edges = bins.edges::<T>().map(|edges| digest(bytemuck::cast_slice::<_, u64>(&edges)));
        self.link.agree(edges, |hash| format!("using the bins whose edges hash to {hash:x}"))?;
        let binned = shares.into_iter().map(|(samples, weights)| {
            Ok((weights, bin_of_each(samples.view(), bins, weights.shape())?))
        });
        let binned = binned.collect::<Result<Vec<_>>>();
        let shares = binned.as_ref().map_err(Error::clone).and_then(|binned| {
            let with_outside = bins.count() + 1;
            binned.iter().map(|(weights, at)| Share::new(weights, at, with_outside)).collect()
        });
        let sums = self.add_reproducibly::<W, _, _>("weighted_histogram", shares)?;
        self.end(sums.slice(s![..-1]).and_then(|inside| inside.to_array()))
    }

    /// Begins a call on all ranks. It gives the shape of the result, on which all shares must agree.
    fn start<'a, T>(
        &self,
        call: &'static str,
        shapes: Result<impl Iterator<Item = &'a [usize]>>,
    ) -> Result<Vec<usize>> {
        let shape = self.device.refuse_host_access(call).and(shapes).and_then(|mut shapes| {
            let none = || Error::Invalid(format!("`{call}` needs a share, even if it is empty"));
            let first = shapes.next().ok_or_else(none)?;
            match shapes.find(|shape| *shape != first) {
                None => Ok(first.to_vec()),
                Some(other) => Err(Error::Shape(format!(
                    "one share of `{call}` gives shape {first:?}, and another {other:?}"
                ))),
            }
        });
        let name = type_name::<T>();
        self.link.agree(shape, |shape| format!("calling `{call}` for `{name}` in shape {shape:?}"))
    }

    /// Ends a call on all ranks. Its last step is local, and could fail on only some.
    fn end<T>(&self, result: Result<T>) -> Result<T> {
        self.link.agree(result, |_| "ending a call".into())
    }

    /// Merges the shares' lengths, then their scales, and then their limbs.
    fn add_reproducibly<T: RealOrComplex, I: Index, R: Number>(
        &self,
        call: &'static str,
        shares: Result<Vec<Share<I, R>>>,
    ) -> Result<Array<T>> {
        let shapes = shares.as_ref().map(|shares| shares.iter().map(|share| &*share.shape));
        let shape = self.start::<T>(call, shapes.map_err(Error::clone))?;
        let shares = shares?;
        let count = shares.iter().map(|share| share.len() as u64).sum();
        let count = self.link.reduce(Ok(vec![count]), Combine::Sum)?[0];
        let fixed = fixed_point(R::CLASS, count as usize)?;

        let scales = in_turn(shares.iter().map(|share| (share.len(), share.scales(fixed))));
        let scales = scales.and_then(|all| fold(Combine::Max, &all, |scale| [scale.into()]));
        let scales = self.link.reduce(scales, Combine::Max)?;
        let scales = Vec::from_iter(scales.into_iter().map(|scale| scale as u32));

        let limbs = shares.iter().map(|it| it.limbs(fixed, &scales)).collect::<Result<Vec<_>>>();
        let limbs = limbs.and_then(|all| fold(Combine::Sum, &all, |limb| [limb as u64]));
        let limbs = self.link.reduce(limbs, Combine::Sum)?;
        self.end(round::<T, R>(
            &self.device,
            &shape,
            fixed,
            (&scales, bytemuck::cast_slice(&limbs)),
        ))
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Group").field("device", &self.device).finish_non_exhaustive()
    }
}

/// Collects each share's result, which comes with its number of indices. A bad index's position then counts the
/// indices of the shares before it too.
fn in_turn<T>(results: impl Iterator<Item = (usize, Result<T>)>) -> Result<Vec<T>> {
    let mut before = 0;
    let renumber = |(len, mut result)| {
        if let Err(Error::Index { position, .. }) = &mut result {
            *position += before;
        }
        before += len;
        result
    };
    results.map(renumber).collect()
}

/// Downloads arrays of one shape, and merges the words of their elements.
fn fold<T: Element, S: Storage, W: IntoIterator<Item = u64>>(
    combine: Combine,
    arrays: &[impl Borrow<ArrayBase<T, S>>],
    split: impl Fn(T) -> W,
) -> Result<Vec<u64>> {
    let mut totals = Vec::new();
    for array in arrays {
        let words = array.borrow().to_vec()?.into_iter().flat_map(&split);
        if totals.is_empty() { totals.extend(words) } else { combine.fold(&mut totals, words) }
    }
    Ok(totals)
}

/// The values in at least one chunk, each with as many zeros for its indices.
fn chunks_with_indices<T: Float>(
    values: &ArrayBase<T, impl Storage>,
) -> Result<Vec<(View<'_, T>, Array<u32>)>> {
    let values = flat(values)?;
    let zeros = values.device().zeros::<u32>([values.len().min(SUM_CHUNK)])?;
    let chunk = |start: usize| {
        let len = SUM_CHUNK.min(values.len() - start);
        Ok((recast(&values.slice(s![start..start + len])?)?, recast(&zeros.slice(s![..len])?)?))
    };
    (0..values.len().max(1)).step_by(SUM_CHUNK).map(chunk).collect()
}
