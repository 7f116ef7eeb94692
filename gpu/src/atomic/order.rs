//! Scopes and orderings, as types.

use crate::arch;

/// Which threads an atomic operation is atomic for, and orders memory for: a type from
/// [`scope`].
///
/// ```
/// use warpwise_gpu::{atomic::Scope, prelude::*};
///
/// fn take_ticket(counter: &Atomic<u32>, among: impl Scope) -> u32 {
///     counter.scope(among).fetch_add(1)
/// }
/// # #[kernel]
/// # fn check(cells: &[Atomic<u32>]) { assert_eq!(take_ticket(&cells[0], scope::System), 7); }
/// # use warpwise::prelude::*;
/// # check.launch(Grid::blocks(1, 1), &mut Device::cpu().full(7, [1])?)?;
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Scope: sealed::Scope + Copy + 'static {}

/// The three [`Scope`]s.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn count(thread: Thread, counts: &[Atomic<u32>]) {
///     counts[thread.block().index()].scope(scope::Block).add(1);
///     counts[2].scope(scope::Device).add(1);
///     counts[3].scope(scope::System).add(1);
/// }
///
/// let mut counts = Device::cpu().zeros([4])?;
/// count.launch(Grid::blocks(2, 5), &mut counts)?;
/// assert_eq!(counts.to_vec()?, [5, 5, 10, 10]);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub mod scope {
    /// The threads of one block.
    #[derive(Clone, Copy, Debug)]
    pub struct Block;
    /// Every thread of the device: the default.
    #[derive(Clone, Copy, Debug)]
    pub struct Device;
    /// The device, other devices and the host.
    #[derive(Clone, Copy, Debug)]
    pub struct System;
}

/// How an atomic operation orders other accesses. The five mean what they mean in `core`.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::atomic::{FenceOrdering, LoadOrdering, Ordering, StoreOrdering};
/// use warpwise_gpu::prelude::*;
///
/// fn double(cell: &Atomic<u32>, load: impl LoadOrdering, store: impl StoreOrdering) {
///     cell.order(store).store(2 * cell.order(load).load());
/// }
///
/// fn bump(cell: &Atomic<u32>, before: impl FenceOrdering, ordering: impl Ordering) {
///     fence(scope::Device, before);
///     cell.order(ordering).add(1);
/// }
///
/// #[kernel]
/// pub fn steps(cells: &[Atomic<u32>]) {
///     double(&cells[0], Acquire, Release);
///     bump(&cells[0], SeqCst, Relaxed);
///     bump(&cells[0], Release, AcqRel);
/// }
///
/// let mut cells = Device::cpu().full(5, [1])?;
/// steps.launch(Grid::blocks(1, 1), &mut cells)?;
/// assert_eq!(cells.item()?, 12);
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Ordering: sealed::Ordering + Copy + 'static {}

/// The orderings that a load may have. The example is under [`Ordering`].
#[diagnostic::on_unimplemented(
    message = "a load cannot have `{Self}` ordering",
    label = "a load writes nothing to release",
    note = "use `Relaxed`, `Acquire` or `SeqCst`"
)]
pub trait LoadOrdering: Ordering {}

/// The orderings that a store may have. The example is under [`Ordering`].
#[diagnostic::on_unimplemented(
    message = "a store cannot have `{Self}` ordering",
    label = "a store reads nothing to acquire",
    note = "use `Relaxed`, `Release` or `SeqCst`"
)]
pub trait StoreOrdering: Ordering {}

/// The orderings that a fence may have. The example is under [`Ordering`].
#[diagnostic::on_unimplemented(
    message = "a fence cannot have `{Self}` ordering",
    label = "this fence would order nothing",
    note = "use `Acquire`, `Release`, `AcqRel` or `SeqCst`"
)]
pub trait FenceOrdering: Ordering {}

#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reach {
    Block,
    Device,
    System,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

mod sealed {
    pub trait Scope {
        const REACH: super::Reach;
    }
    pub trait Ordering {
        const ORDER: super::Order;
    }
}

macro_rules! scopes {
    ($($name:ident)*) => {$(
        impl Scope for scope::$name {}
        impl sealed::Scope for scope::$name {
            const REACH: Reach = Reach::$name;
        }
    )*};
}

macro_rules! orderings {
    ($($(#[$doc:meta])* $name:ident: $($valid:ident)*;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;
        impl Ordering for $name {}
        impl sealed::Ordering for $name {
            const ORDER: Order = Order::$name;
        }
        $(#[diagnostic::do_not_recommend] impl $valid for $name {})*
    )*};
}

scopes!(Block Device System);
orderings! {
    /// Atomic, and orders nothing else: the default.
    Relaxed: LoadOrdering StoreOrdering;
    /// Later accesses see what the releasing thread did before.
    Acquire: LoadOrdering FenceOrdering;
    /// Earlier accesses are seen by a thread that acquires the value.
    Release: StoreOrdering FenceOrdering;
    /// Both [`Acquire`] and [`Release`].
    AcqRel: FenceOrdering;
    /// [`AcqRel`], and all such operations fall in one order.
    SeqCst: LoadOrdering StoreOrdering FenceOrdering;
}

/// Orders this thread's accesses, for the threads in `scope`.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn pass(thread: Thread, data: &[Cell<f32>], flag: &[Atomic<bool>]) {
///     if thread.index() == 0 {
///         data[0].set(1.5);
///         fence(scope::Device, Release);
///         flag[0].store(true);
///     } else {
///         thread.wait_until(|| flag[0].load());
///         fence(scope::Device, Acquire);
///         data[1].set(data[0].get());
///     }
/// }
///
/// let device = Device::cpu();
/// let (mut data, mut flag) = (device.zeros([2])?, device.zeros([1])?);
/// pass.launch(Grid::blocks(1, 2), (&mut data, &mut flag))?;
/// assert_eq!(data.to_vec()?, [1.5, 1.5]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[inline(always)]
pub fn fence<S: Scope, O: FenceOrdering>(scope: S, ordering: O) {
    let _ = (scope, ordering);
    arch::atomic::fence::<S, O>();
}
