//! What passes from the host to a kernel, and what `#[kernel]` implements.

use crate::element::revalidated;
use crate::number::Primitive;
use crate::parameter::{Parameter, Role};
use crate::{Atomic, Cell, Cooperative, Element, Memory, RealOrComplex, Thread, arch};
use core::marker::PhantomData;

/// The one parameter of every PTX entry.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Packet<A> {
    pub report: crate::fault::Report,
    pub arguments: A,
}

/// A list of arguments with the same layout on both sides. It ends in `()`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<Head, Tail>(pub Head, pub Tail);

/// An argument passed by value.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Value<T>(pub T);

impl<T: Element> Value<T> {
    #[inline(always)]
    pub fn get(&self) -> T {
        revalidated(&self.0)
    }
}

/// The argument for a `&[X]`. For shared memory, `address` counts from the block's first byte.
#[repr(C)]
pub struct Slice<X> {
    pub address: usize,
    pub len: usize,
    pub item: PhantomData<fn() -> X>,
}

impl<X> Clone for Slice<X> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<X> Copy for Slice<X> {}

/// What a slice parameter may hold.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take a slice of `{Self}`",
    note = "slices hold numbers, `bool`, `Pod` structs, or an `Atomic` or `Cell` of those"
)]
pub trait Item {
    type Element;
    const ROLE: Role;
    const IS_ATOMIC: bool = false;
}

impl<T: Element> Item for T {
    type Element = T;
    const ROLE: Role = Role::Slice;
}

impl<T: Element, M: Memory> Item for Atomic<T, M> {
    type Element = T;
    const ROLE: Role = Cell::<T, M>::ROLE;
    const IS_ATOMIC: bool = true;
}

impl<T: Element, M: Memory> Item for Cell<T, M> {
    type Element = T;
    const ROLE: Role = if M::SHARED { Role::SharedCells } else { Role::GlobalCells };
}

impl<X: Item> Slice<X> {
    /// # Safety
    /// The host bound this argument for the running launch.
    #[inline(always)]
    pub unsafe fn get(&self) -> &[X] {
        let start = match X::ROLE {
            Role::SharedCells => arch::shared().wrapping_add(self.address),
            _ => core::ptr::with_exposed_provenance_mut(self.address),
        };
        // SAFETY: the host keeps the memory alive, and lends writable memory only as cells.
        unsafe { core::slice::from_raw_parts(start.cast(), self.len) }
    }
}

/// The alignment of every shared allocation.
pub const SHARED_ALIGN: usize = 16;

/// Hands a kernel the parameters that the caller does not pass.
#[derive(Default)]
pub struct Provider {
    used: core::cell::Cell<usize>,
}

impl Provider {
    /// # Safety
    /// `block_size` is that of the running launch, or `None`.
    #[inline(always)]
    pub unsafe fn thread(&self, block_size: Option<u32>) -> Thread {
        if let Some(size) = block_size {
            // SAFETY: the caller's promise. It removes the checks on indices made from the thread's.
            unsafe { core::hint::assert_unchecked(arch::thread() < size) };
        }
        Thread::current(block_size)
    }

    /// # Safety
    /// The launch is cooperative.
    #[inline(always)]
    pub unsafe fn cooperative(&self) -> Cooperative {
        Cooperative(PhantomData)
    }

    /// The start of the next `bytes` of the block's shared memory.
    #[inline(always)]
    pub(crate) fn shared(&self, bytes: usize) -> *mut u8 {
        arch::shared().wrapping_add(self.used.replace(self.used.get() + bytes))
    }
}

/// A function with a PTX entry, for the type arguments `G`.
///
/// # Safety
/// The entry of that name takes a `Packet<Arguments>` and does what `run` does.
pub unsafe trait Entry<G> {
    type Arguments: Copy;
    /// The name in the source.
    const NAME: &'static str;
    /// The name in the PTX.
    const SYMBOL: &'static str;
    /// The file, line and column of the attribute.
    const DEFINITION: (&'static str, u32, u32);
    const PARAMETERS: &'static [Parameter];
    /// Whether it is one of the library's own.
    const IS_BUILT_IN: bool = false;
    /// Whether it is an operation of formulas, which is never launched: the host pastes its PTX into
    /// other kernels. It gets none of checked mode's code.
    const IS_ROUTINE: bool = false;
    /// The bytes of shared memory sized at compile time.
    const SHARED: usize = 0;
    const COOPERATIVE: bool = false;
    /// Whether it may start before the previous launch has ended. Each thread then waits for that
    /// launch before it accesses global memory, and at least one thread does wait.
    const AWAITS_PREVIOUS: bool = false;
    /// The smallest block and the largest.
    const THREADS: (usize, usize) = (1, 1024);

    /// Writes into the PTX what the builder needs to know of the kernel.
    fn annotate() {}

    /// # Safety
    /// Call it once for each thread of a launch, with arguments that the host bound.
    unsafe fn run(arguments: &Self::Arguments);
}

/// Marks the entries made by `#[kernel]` from a safe function.
///
/// # Safety
/// The kernel is sound for any grid and any arguments of its types.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a safe `#[kernel]` for these types")]
pub unsafe trait Kernel<G>: Entry<G> {}

/// Marks the entries made by `#[kernel]` from an `unsafe fn`.
pub trait UnsafeKernel<G>: Entry<G> {}

/// `Self` is in the list of types for type parameter `N` of the function `F`.
#[diagnostic::on_unimplemented(
    message = "`{F}` is not instantiated for `{Self}`",
    note = "add `{Self}` to the list in its attribute"
)]
pub trait Listed<F, const N: usize>: 'static {
    /// Its index in that list.
    const INDEX: usize;
}

/// `Self` is a handle whose const arguments are in the lists of its attribute.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not instantiated",
    note = "add its const arguments to the lists in its attribute"
)]
pub trait ListedConstants {
    /// Its index among all the choices of one value from each list.
    const INDEX: usize;
}

/// The number of threads in a block of this shape.
pub const fn block_size(shape: &[usize]) -> usize {
    let (mut size, mut axis) = (1, 0);
    while axis < shape.len() {
        size *= shape[axis];
        axis += 1;
    }
    assert!(matches!(size, 1..=1024), "a block has 1 to 1024 threads");
    size
}

/// Identifies a type by its class and size, so `usize` and `u64` have the same number.
pub const fn scalar_id<T: RealOrComplex>() -> usize {
    (<T::Real as Primitive>::CLASS as usize) << 8 | size_of::<T>()
}

/// The index of the [`scalar_id`] of `T` in `ids`.
pub const fn index_of<T: RealOrComplex>(ids: &[usize]) -> usize {
    let mut index = 0;
    while ids[index] != scalar_id::<T>() {
        index += 1;
    }
    index
}
