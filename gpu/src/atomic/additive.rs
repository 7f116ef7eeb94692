//! Adding to an atomic cell, which may hold several numbers.

use super::operand::Seal;
use super::order::{Order, Reach};
use super::{Atomic, Operand, Ordering, Scope, add_run};
use crate::arch::Native;
use crate::{Complex, Element, Float, Memory, Number};

/// The types with [`add`](Atomic::add) and [`sub`](Atomic::sub): numbers, arrays of numbers,
/// complex numbers, and [`ExactSum`](crate::ExactSum).
///
/// An array or a complex number is not atomic as a whole. Each of its components is, by itself. So
/// another thread may see some components of an addition and not yet the others, but none is lost.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[broadcast]
/// pub fn push(particle: usize, force: [f32; 3], forces: &[Atomic<[f32; 3]>]) {
///     atomic!(forces[particle] += force);
///     forces[0].sub(force);
///     forces[0].components()[2].max(0);
/// }
///
/// let device = Device::cpu();
/// let mut forces = device.zeros([2])?;
/// push.for_each((&device.array(&[1, 1], [2])?, [1.0, 2.0, 0.0], &mut forces))?;
/// assert_eq!(forces.to_vec()?, [[-2.0, -4.0, 0.0], [2.0, 4.0, 0.0]]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "an atomic cell of `{Self}` cannot add")]
pub trait Additive: Element {
    #[doc(hidden)]
    #[track_caller]
    fn __add_to<M: Memory, S: Scope, O: Ordering>(
        cell: &Atomic<Self, M, S, O>,
        value: Self,
        _: Seal,
    );

    #[doc(hidden)]
    fn __negated(value: Self) -> Self;
}

impl<T: Number> Additive for T {
    #[inline(always)]
    fn __add_to<M: Memory, S: Scope, O: Ordering>(cell: &Atomic<T, M, S, O>, value: T, _: Seal) {
        cell.modify::<false>(Some(Native::Add), value, T::plus);
    }

    #[inline(always)]
    fn __negated(value: T) -> T {
        T::negated(value)
    }
}

impl<T: Number, const N: usize> Additive for [T; N] {
    #[inline(always)]
    fn __add_to<M: Memory, S: Scope, O: Ordering>(
        cell: &Atomic<Self, M, S, O>,
        value: Self,
        _: Seal,
    ) {
        if const { matches!((S::REACH, O::ORDER), (Reach::Device, Order::Relaxed)) } {
            return add_run(
                cell.scope(super::scope::Device).order(super::Relaxed).components(),
                value,
            );
        }
        for (cell, value) in cell.components().iter().zip(value) {
            cell.add(value);
        }
    }

    #[inline(always)]
    fn __negated(value: Self) -> Self {
        value.map(T::negated)
    }
}

impl<T: Float> Additive for Complex<T> {
    #[inline(always)]
    fn __add_to<M: Memory, S: Scope, O: Ordering>(
        cell: &Atomic<Self, M, S, O>,
        value: Self,
        _: Seal,
    ) {
        cell.pair().add([value.re, value.im]);
    }

    #[inline(always)]
    fn __negated(value: Self) -> Self {
        Complex::new(-value.re, -value.im)
    }
}

impl<T: Additive, M: Memory, S: Scope, O: Ordering> Atomic<T, M, S, O> {
    /// Adds. Integers wrap. An `f32` in global memory treats subnormals as zero. An array or a complex
    /// number adds [a component at a time](Additive).
    #[inline(always)]
    #[track_caller]
    pub fn add<V: Operand<T>>(&self, value: V) {
        T::__add_to(self, V::convert(value, Seal), Seal);
    }

    /// Subtracts, with the rules of [`add`](Self::add).
    #[inline(always)]
    #[track_caller]
    pub fn sub<V: Operand<T>>(&self, value: V) {
        T::__add_to(self, T::__negated(V::convert(value, Seal)), Seal);
    }
}

impl<T: Number, M: Memory, S: Scope, O: Ordering, const N: usize> Atomic<[T; N], M, S, O> {
    /// The cell of each component. The example is under [`Additive`].
    #[inline(always)]
    #[must_use]
    pub fn components(&self) -> &[Atomic<T, M, S, O>; N] {
        // SAFETY: an `Atomic` is a transparent cell, so the two types have the same layout.
        unsafe { &*(&raw const *self).cast() }
    }
}

impl<T: Float, M: Memory, S: Scope, O: Ordering> Atomic<Complex<T>, M, S, O> {
    /// The cells of the real part and the imaginary part.
    #[inline(always)]
    #[must_use]
    pub fn components(&self) -> &[Atomic<T, M, S, O>; 2] {
        self.pair().components()
    }

    #[inline(always)]
    fn pair(&self) -> &Atomic<[T; 2], M, S, O> {
        // SAFETY: an `Atomic` is a transparent cell, and a `Complex` has the layout of `[T; 2]`.
        unsafe { &*(&raw const *self).cast() }
    }
}
