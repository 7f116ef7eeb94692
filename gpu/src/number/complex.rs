//! Complex numbers, beside the real ones.

use crate::{Complex, Element, Float, Number, Scalar};

mod sealed {
    pub trait Sealed {}
    impl<T: crate::Scalar> Sealed for T {}
    impl<T: crate::Float> Sealed for crate::Complex<T> {}
}

/// A [`Scalar`], or a [`Complex`] of `f32` or `f64`.
///
/// ```
/// use warpwise::{Array, Complex, Device, RealOrComplex, Result};
///
/// fn total<T: RealOrComplex>(x: &Array<T>) -> Result<T::Total> {
///     x.sum(None)?.item()
/// }
///
/// let device = Device::auto()?;
/// assert_eq!(total(&device.full(200_u8, [2])?)?, 400);
/// assert_eq!(total(&device.full(Complex::new(1.0, -2.0), [2])?)?, Complex::new(2.0, -4.0));
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait RealOrComplex: Element + sealed::Sealed {
    /// The type of each part of a complex number. For a `Scalar` it is the type itself.
    type Real: Scalar;
    /// The type of a sum: [`Scalar::Sum`], or the complex type itself.
    type Total: Element;
}

impl<T: Scalar> RealOrComplex for T {
    type Real = T;
    type Total = T::Sum;
}

impl<T: Float> RealOrComplex for Complex<T> {
    type Real = T;
    type Total = Self;
}

/// A [`Number`], or a [`Complex`] of `f32` or `f64`: what arrays can add, subtract, multiply and divide.
///
/// ```
/// use warpwise::{Array, Complex, Device, Numeric, Result};
///
/// fn square<T: Numeric>(x: &Array<T>) -> Result<Array<T>> {
///     x * x
/// }
///
/// let i = Device::auto()?.full(Complex::new(0.0_f32, 1.0), [])?;
/// assert_eq!(square(&i)?.item()?, Complex::new(-1.0, 0.0));
/// # Ok::<(), warpwise::Error>(())
/// ```
pub trait Numeric: RealOrComplex {
    #[doc(hidden)]
    fn __add(a: Self, b: Self) -> Self;
    #[doc(hidden)]
    fn __sub(a: Self, b: Self) -> Self;
    #[doc(hidden)]
    fn __mul(a: Self, b: Self) -> Self;
    #[doc(hidden)]
    #[track_caller]
    fn __div(a: Self, b: Self) -> Self;
    #[doc(hidden)]
    fn __neg(a: Self) -> Self;
}

macro_rules! numeric {
    ([$($generics:tt)*] $t:ty: $($name:ident($($x:ident),*) = $body:expr;)*) => {
        impl<$($generics)*> Numeric for $t {$(
            #[inline(always)]
            fn $name($($x: Self),*) -> Self {
                $body
            }
        )*}
    };
}

numeric! { [T: Number] T:
    __add(a, b) = T::plus(a, b);
    __sub(a, b) = T::minus(a, b);
    __mul(a, b) = T::times(a, b);
    __div(a, b) = T::quotient(a, b);
    __neg(a) = T::negated(a);
}

numeric! { [T: Float] Complex<T>:
    __add(a, b) = Complex::new(a.re + b.re, a.im + b.im);
    __sub(a, b) = Complex::new(a.re - b.re, a.im - b.im);
    __mul(a, b) = Complex::new(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    __div(a, b) = quotient(a, b);
    __neg(a) = Complex::new(-a.re, -a.im);
}

/// Smith's method, which NumPy uses too. It squares nothing, so a large or small divisor does not
/// overflow.
#[inline(always)]
fn quotient<T: Float>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    if b.re == T::ZERO && b.im == T::ZERO {
        return Complex::new(a.re / T::ZERO, a.im / T::ZERO);
    }
    // Multiplying both by i makes the real part of the divisor the larger.
    let turned = |z: Complex<T>| Complex::new(-z.im, z.re);
    let (a, b) = if b.re.abs() >= b.im.abs() { (a, b) } else { (turned(a), turned(b)) };
    let ratio = b.im / b.re;
    let divisor = b.re + b.im * ratio;
    Complex::new((a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor)
}
