//! Scopes and orderings, as types.

use crate::arch;

/// Which threads an atomic operation is atomic for, and orders memory for.
pub trait Scope: sealed::Scope + Copy + 'static {}

/// The three [`Scope`]s.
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
pub trait Ordering: sealed::Ordering + Copy + 'static {}

/// The orderings that a load may have.
#[diagnostic::on_unimplemented(
    message = "a load cannot have `{Self}` ordering",
    label = "a load writes nothing to release",
    note = "use `Relaxed`, `Acquire` or `SeqCst`"
)]
pub trait LoadOrdering: Ordering {}

/// The orderings that a store may have.
#[diagnostic::on_unimplemented(
    message = "a store cannot have `{Self}` ordering",
    label = "a store reads nothing to acquire",
    note = "use `Relaxed`, `Release` or `SeqCst`"
)]
pub trait StoreOrdering: Ordering {}

/// The orderings that a fence may have.
#[diagnostic::on_unimplemented(
    message = "a fence cannot have `{Self}` ordering",
    label = "this fence would order nothing",
    note = "use `Acquire`, `Release`, `AcqRel` or `SeqCst`"
)]
pub trait FenceOrdering: Ordering {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Block,
    Device,
    System,
}

#[derive(Clone, Copy, PartialEq, Eq)]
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
/// use warpwise_gpu::prelude::*;
///
/// #[kernel]
/// pub fn publish(data: &[Cell<f32>], flag: &[Atomic<bool>]) {
///     data[0].set(1.5);
///     fence(scope::Device, Release);
///     flag[0].store(true);
/// }
/// ```
#[inline(always)]
pub fn fence<S: Scope, O: FenceOrdering>(scope: S, ordering: O) {
    let _ = (scope, ordering);
    arch::atomic::fence::<S, O>();
}
