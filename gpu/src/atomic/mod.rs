//! Typed atomics: [`Atomic`], its scopes and orderings, and what converts into it.
//!
//! ```
//! use warpwise::prelude::*;
//! use warpwise_gpu::prelude::*;
//!
//! #[kernel]
//! pub fn count(thread: Thread, lock: &[Atomic<u32>], total: &[Cell<u32>]) {
//!     thread.wait_until(|| lock[0].order(Acquire).compare_exchange(0, 1).is_ok());
//!     total[0].set(total[0].get() + 1);
//!     lock[0].order(Release).store(0);
//! }
//!
//! let device = Device::cpu();
//! let (mut lock, mut total) = (device.zeros([1])?, device.zeros([1])?);
//! count.launch(Grid::blocks(3, 10), (&mut lock, &mut total))?;
//! assert_eq!(total.item()?, 30);
//! # Ok::<(), warpwise::Error>(())
//! ```

mod additive;
pub(crate) mod exact_sum;
mod operand;
mod ops;
pub(crate) mod order;

pub use additive::Additive;
pub use operand::Operand;
pub use ops::{Bitwise, Unsigned, add_run};
pub use order::{
    AcqRel, Acquire, FenceOrdering, LoadOrdering, Ordering, Relaxed, Release, Scope, SeqCst,
    StoreOrdering, fence, scope,
};

use crate::arch;
use crate::element::{Element, from_bits, is_word, to_bits};
use crate::{Global, Memory, Shared};
use core::cell::UnsafeCell;
use core::fmt;
use core::marker::PhantomData;
use operand::Seal;

/// A cell that threads change atomically. Kernels get these as parameters; nothing else makes one.
///
/// `T` is any number, `bool`, or a `Pod` type of 1, 2, 4, 8 or 16 bytes that is aligned to its
/// size (16 bytes need sm_90). Operands convert to `T` as [`Operand`] says. Operations are relaxed
/// and device-wide unless [`order`](Self::order) or [`scope`](Self::scope) says otherwise.
///
/// A cell of `[T; N]` or of a complex number can add too, [a component at a time](Additive).
///
/// Some operations need `T` to be [`Bitwise`] or [`Unsigned`], and their examples are there.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn steps(cells: &[Atomic<f32>]) {
///     let cell = &cells[0];
///     cell.store(1);
///     cell.add(0.5_f64);
///     cell.mul(4);
///     cell.sub(1);
///     assert_eq!(cell.swap(2), 5.0);
///     assert_eq!(cell.compare_exchange(2, 3), Ok(2.0));
///     assert_eq!(cell.update(|x| x * x), 3.0);
///     assert_eq!([cell.fetch_add(1), cell.fetch_sub(2), cell.fetch_mul(2)], [9.0, 10.0, 8.0]);
///     assert_eq!(cell.scope(scope::System).order(Acquire).load(), 16.0);
///
///     // Only `minimum` and `maximum` let NaN in.
///     cell.min(f32::NAN);
///     cell.max(20);
///     assert_eq!([cell.fetch_min(7), cell.fetch_max(8)], [20.0, 7.0]);
///     assert_eq!([cell.fetch_minimum(5), cell.fetch_maximum(6)], [8.0, 5.0]);
///     cell.minimum(f32::NAN);
///     cell.maximum(0);
/// }
///
/// let mut cells = Device::cpu().zeros([1])?;
/// steps.launch(Grid::blocks(1, 1), &mut cells)?;
/// assert!(cells.item()?.is_nan());
/// # Ok::<(), warpwise::Error>(())
/// ```
#[repr(transparent)]
pub struct Atomic<T, M = Global, S = scope::Device, O = Relaxed> {
    value: UnsafeCell<T>,
    mode: PhantomData<(M, S, O)>,
}

/// An [`Atomic`] in shared memory, allocated as a [`SharedCell`](crate::SharedCell) is.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn count(thread: Thread, in_block: &[SharedAtomic<u32>; 1], total: &[Atomic<u32>]) {
///     if thread.in_block() == 0 {
///         in_block[0].store(0);
///     }
///     thread.block().sync();
///     in_block[0].add(1);
///     thread.block().sync();
///     if thread.in_block() == 0 {
///         total[0].add(in_block[0].load());
///     }
/// }
///
/// let mut total = Device::cpu().zeros([1])?;
/// count.launch(Grid::blocks(3, 10), &mut total)?;
/// assert_eq!(total.item()?, 30);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub type SharedAtomic<T> = Atomic<T, Shared>;

impl<T: Element, M: Memory, S: Scope, O: Ordering> Atomic<T, M, S, O> {
    /// This cell, with operations in another scope.
    #[inline(always)]
    #[must_use]
    pub fn scope<New: Scope>(&self, scope: New) -> &Atomic<T, M, New, O> {
        let _ = scope;
        // SAFETY: the two types differ only in a marker.
        unsafe { &*(&raw const *self).cast() }
    }

    /// This cell, with operations in another ordering.
    #[inline(always)]
    #[must_use]
    pub fn order<New: Ordering>(&self, ordering: New) -> &Atomic<T, M, S, New> {
        let _ = ordering;
        // SAFETY: the two types differ only in a marker.
        unsafe { &*(&raw const *self).cast() }
    }

    /// The cell as the back end takes it.
    #[inline(always)]
    fn place(&self) -> arch::Place<'_, T, M, S, O> {
        const {
            assert!(
                is_word::<T>() && align_of::<T>() == size_of::<T>(),
                "an atomic type must be 1, 2, 4, 8 or 16 bytes and aligned to its size: \
                 add `#[repr(align(N))]`"
            );
        }
        // SAFETY: cells exist only in memory `M`, and the size and alignment are checked above.
        unsafe { arch::Place::new(&self.value) }
    }

    /// Gives back `bits` as a value that this thread has read, and may be waiting on.
    #[inline(always)]
    #[track_caller]
    fn seen(&self, bits: u128) -> T {
        arch::polled(self.value.get().addr(), bits as u64 ^ (bits >> 64) as u64);
        from_bits(bits)
    }

    /// Reads the value.
    #[inline(always)]
    #[track_caller]
    pub fn load(&self) -> T
    where
        O: LoadOrdering,
    {
        self.seen(self.place().load())
    }

    /// Writes the value.
    #[inline(always)]
    #[track_caller]
    pub fn store<V: Operand<T>>(&self, value: V)
    where
        O: StoreOrdering,
    {
        let bits = to_bits(V::convert(value, Seal));
        self.place().store(bits);
    }

    /// Writes the value and returns the old one.
    #[inline(always)]
    #[track_caller]
    pub fn swap<V: Operand<T>>(&self, value: V) -> T {
        let bits = to_bits(V::convert(value, Seal));
        self.seen(self.place().swap(bits))
    }

    /// Writes `new` if the cell holds the same bits as `current`, so NaN can match and −0 does not
    /// match +0. Returns the old value: as `Ok` if it wrote, else as `Err`. It never fails
    /// spuriously.
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange<C: Operand<T>, N: Operand<T>>(
        &self,
        current: C,
        new: N,
    ) -> Result<T, T> {
        let (current, new) = (to_bits(C::convert(current, Seal)), to_bits(N::convert(new, Seal)));
        let old = self.place().compare_exchange(current, new);
        if old != current {
            return Err(self.seen(old));
        }
        // A thread that wins a lock is making progress, though all its other reads saw it taken.
        if new != current {
            arch::progressed();
        }
        Ok(from_bits(old))
    }

    /// Replaces the value `x` with `f(x)` and returns `x`. `f` runs again whenever another thread
    /// gets in first.
    #[inline(always)]
    #[track_caller]
    pub fn update(&self, mut f: impl FnMut(T) -> T) -> T {
        self.seen(self.place().update::<true>(false, |old| to_bits(f(from_bits(old)))))
    }
}

/// Without the value, which not every ordering can load.
impl<T, M, S, O> fmt::Debug for Atomic<T, M, S, O> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Atomic").finish_non_exhaustive()
    }
}
