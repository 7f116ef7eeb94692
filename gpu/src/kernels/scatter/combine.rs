//! How the values of one cell meet.

use crate::{Atomic, Memory, Number, SharedAtomic};
use core::marker::PhantomData;

pub trait Combine: Copy {
    /// What a block keeps for a cell.
    type Partial: Number;
    type Cell: Number;

    /// The value that changes nothing, not even the sign of a zero.
    fn identity(self) -> Self::Partial;
    fn merge(self, a: Self::Partial, b: Self::Partial) -> Self::Partial;
    fn gather(self, slot: &SharedAtomic<Self::Partial>, value: Self::Partial);
    fn deliver(self, cell: &Atomic<Self::Cell>, value: Self::Partial);
}

#[derive(Clone, Copy)]
pub struct Sum<P, C>(PhantomData<(P, C)>);

impl<P, C> Sum<P, C> {
    #[inline(always)]
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl<P: Number, C: Number> Combine for Sum<P, C> {
    type Partial = P;
    type Cell = C;

    #[inline(always)]
    fn identity(self) -> P {
        P::negated(P::ZERO)
    }

    #[inline(always)]
    fn merge(self, a: P, b: P) -> P {
        P::plus(a, b)
    }

    #[inline(always)]
    fn gather(self, slot: &SharedAtomic<P>, value: P) {
        slot.add(value);
    }

    #[inline(always)]
    fn deliver(self, cell: &Atomic<C>, value: P) {
        cell.add(value.cast::<C>());
    }
}

/// The maximum or the minimum. NaN wins both.
#[derive(Clone, Copy)]
pub struct Extreme<T> {
    largest: bool,
    value: PhantomData<T>,
}

impl<T: Number> Extreme<T> {
    #[inline(always)]
    pub fn new(largest: bool) -> Self {
        Self { largest, value: PhantomData }
    }

    #[inline(always)]
    fn apply<M: Memory>(self, cell: &Atomic<T, M>, value: T) {
        if self.largest { cell.maximum(value) } else { cell.minimum(value) }
    }
}

impl<T: Number> Combine for Extreme<T> {
    type Partial = T;
    type Cell = T;

    #[inline(always)]
    fn identity(self) -> T {
        if self.largest { T::LOWEST } else { T::HIGHEST }
    }

    #[inline(always)]
    fn merge(self, a: T, b: T) -> T {
        if self.largest { T::greater_or_nan(a, b) } else { T::lesser_or_nan(a, b) }
    }

    #[inline(always)]
    fn gather(self, slot: &SharedAtomic<T>, value: T) {
        self.apply(slot, value);
    }

    #[inline(always)]
    fn deliver(self, cell: &Atomic<T>, value: T) {
        self.apply(cell, value);
    }
}
