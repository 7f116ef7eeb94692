//! Atomic cells of several numbers, which change one component at a time.

use super::{Atomic, add_run};
use crate::{Complex, Float, Memory, Number};

/// A vector is not atomic as a whole: each of its components is. Another thread may see some
/// components of an addition and not the others, but none is lost.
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
impl<T: Number, M: Memory, const N: usize> Atomic<[T; N], M> {
    /// The cell of each component.
    #[inline(always)]
    #[must_use]
    pub fn components(&self) -> &[Atomic<T, M>; N] {
        // SAFETY: an `Atomic` is a transparent cell, so the two types have the same layout.
        unsafe { &*(&raw const *self).cast() }
    }

    /// Adds each component atomically, by itself.
    #[inline(always)]
    #[track_caller]
    pub fn add(&self, value: [T; N]) {
        add_run(self.components(), value);
    }

    /// Subtracts each component atomically, by itself.
    #[inline(always)]
    #[track_caller]
    pub fn sub(&self, value: [T; N]) {
        self.add(value.map(T::negated));
    }
}

/// As for a vector, each part is atomic by itself.
impl<T: Float, M: Memory> Atomic<Complex<T>, M> {
    /// The cells of the real part and the imaginary part.
    #[inline(always)]
    #[must_use]
    pub fn components(&self) -> &[Atomic<T, M>; 2] {
        // SAFETY: an `Atomic` is a transparent cell, and a `Complex` has the layout of `[T; 2]`.
        unsafe { &*(&raw const *self).cast() }
    }

    /// Adds each part atomically, by itself.
    #[inline(always)]
    #[track_caller]
    pub fn add(&self, value: Complex<T>) {
        add_run(self.components(), [value.re, value.im]);
    }

    /// Subtracts each part atomically, by itself.
    #[inline(always)]
    #[track_caller]
    pub fn sub(&self, value: Complex<T>) {
        self.add(Complex::new(-value.re, -value.im));
    }
}
