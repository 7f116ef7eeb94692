//! Array parameters, `&[X; N]`, which may be nested.
//!
//! The innermost item decides what one is. An array of shared cells is allocated for the block. Any
//! other is passed by the host, which checks its size. The macros cannot tell the two apart, because
//! the item may be an alias, so [`ArrayItem`] does.

use crate::launch::{Item, Pair, Provider, SHARED_ALIGN};
use crate::{Atomic, Cell, Element, Global, Shared};
use core::marker::PhantomData;

/// The lengths of a nested array, as the type of the same nest of `()`.
pub trait Lengths: 'static {
    /// The array of `X` with these lengths.
    type Of<X>;

    /// Calls `each` with each length, the outermost first.
    fn visit(each: &mut dyn FnMut(usize));
}

impl Lengths for () {
    type Of<X> = X;

    fn visit(_: &mut dyn FnMut(usize)) {}
}

impl<L: Lengths, const N: usize> Lengths for [L; N] {
    type Of<X> = [L::Of<X>; N];

    fn visit(each: &mut dyn FnMut(usize)) {
        each(N);
        L::visit(each);
    }
}

/// The argument for an array of `X` in global memory, with the lengths `L`.
#[repr(C)]
pub struct Fixed<X, L> {
    pub address: usize,
    pub item: PhantomData<fn() -> (X, L)>,
}

impl<X, L> Clone for Fixed<X, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<X, L> Copy for Fixed<X, L> {}

impl<X, L: Lengths> Fixed<X, L> {
    /// # Safety
    /// The host bound this argument for the running launch.
    #[inline(always)]
    pub unsafe fn get(&self) -> &L::Of<X> {
        // SAFETY: the host has checked the size. It keeps the memory alive, and lends writable
        // memory only as cells.
        unsafe { &*core::ptr::with_exposed_provenance(self.address) }
    }
}

/// In a list of arguments, a parameter for which the host passes nothing.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Skip<Tail>(pub Tail);

/// The innermost item of an array parameter.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take an array of `{Self}`",
    note = "arrays hold numbers, `bool`, `Pod` structs, or an `Atomic` or `Cell` of those"
)]
pub trait ArrayItem: Item + Sized {
    /// The list of arguments from this parameter on, given the list after it.
    type Then<L, Tail: Copy>: Copy;

    /// The array, and the list after it.
    ///
    /// # Safety
    /// The host bound `list` for the running launch, and reserved [`shared_bytes`] for each array
    /// that is taken from `provider`.
    unsafe fn take<'a, L: Lengths, Tail: Copy>(
        list: &'a Self::Then<L, Tail>,
        provider: &'a Provider,
    ) -> (&'a L::Of<Self>, &'a Tail);
}

/// The shared memory that an array parameter takes.
pub const fn shared_bytes<X: ArrayItem, L: Lengths>() -> usize {
    if !X::ROLE.is_shared() {
        return 0;
    }
    assert!(align_of::<X>() <= SHARED_ALIGN, "shared cells may be aligned to at most 16 bytes");
    size_of::<L::Of<X>>().next_multiple_of(SHARED_ALIGN)
}

macro_rules! passed {
    ($($item:ty),*) => {$(
        impl<T: Element> ArrayItem for $item {
            type Then<L, Tail: Copy> = Pair<Fixed<Self, L>, Tail>;

            #[inline(always)]
            unsafe fn take<'a, L: Lengths, Tail: Copy>(
                list: &'a Self::Then<L, Tail>,
                _: &'a Provider,
            ) -> (&'a L::Of<Self>, &'a Tail) {
                // SAFETY: the caller's promise.
                (unsafe { list.0.get() }, &list.1)
            }
        }
    )*};
}

macro_rules! allocated {
    ($($item:ty),*) => {$(
        impl<T: Element> ArrayItem for $item {
            type Then<L, Tail: Copy> = Skip<Tail>;

            #[inline(always)]
            unsafe fn take<'a, L: Lengths, Tail: Copy>(
                list: &'a Skip<Tail>,
                provider: &'a Provider,
            ) -> (&'a L::Of<Self>, &'a Tail) {
                let start = provider.shared(const { shared_bytes::<Self, L>() });
                // SAFETY: the range is reserved, aligned, and given out once.
                (unsafe { &*start.cast() }, &list.0)
            }
        }
    )*};
}

passed!(T, Cell<T, Global>, Atomic<T, Global>);
allocated!(Cell<T, Shared>, Atomic<T, Shared>);
