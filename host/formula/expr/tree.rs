//! [`Expr`], with its methods and operators.

use smallvec::SmallVec;
use std::sync::Arc;
use std::{fmt, iter, ops};
use warpwise_gpu::__private::formula_functions;
use warpwise_gpu::kernels::formula::Op;

/// Arithmetic on named inputs, built with operators and methods, for [`Formula::new`].
///
/// Clones are cheap, and an expression may be of any depth. Everything means what it does in a
/// formula's text, so unlike in Rust `%` has the sign of the divisor, and [`min`](Self::min) and
/// [`max`](Self::max) give NaN if either value is.
///
/// ```
/// use warpwise::{Device, Formula, formula::Expr};
///
/// let x = Expr::input("x");
/// let series: Expr = (1..=100).map(|k| f64::from(k) * &x).sum();
/// let formula = Formula::new(x.lt(0.0).select(0.0, series))?;
///
/// let values = Device::auto()?.array(&[-1.0, 1.0], [2])?;
/// assert_eq!(formula.eval([("x", &values)])?.to_vec()?, [0.0, 5050.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
///
/// [`Formula::new`]: crate::Formula::new
#[derive(Clone)]
#[must_use]
pub struct Expr(pub(super) Arc<Term>);

pub(super) struct Term {
    pub head: Head,
    pub operands: SmallVec<[Expr; 2]>,
}

#[derive(Debug)]
pub(super) enum Head {
    Input(String),
    Constant(f64),
    Apply(Op),
}

/// The default drop would recurse once for each level, and a deep expression would overflow the
/// stack.
impl Drop for Term {
    fn drop(&mut self) {
        while let Some(operand) = self.operands.pop() {
            if let Some(mut term) = Arc::into_inner(operand.0) {
                self.operands.append(&mut term.operands);
            }
        }
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($other:ident),*) = $op:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self $(, $other: impl Into<Self>)*) -> Self {
            Self::apply(Op::$op, [self.clone() $(, $other.into())*])
        }
    )*};
}

macro_rules! functions {
    ($($name:ident($($other:ident),*) = $op:ident)*) => {
        methods!($(
            #[doc = concat!("As `", stringify!($name), "` in a formula's text.")]
            $name($($other),*) = $op;
        )*);
    };
}

macro_rules! maths_functions {
    ($($name:ident($($other:ident),*) = $text:ident, $op:ident, $inlining:ident;)*) => {
        functions!($($text($($other),*) = $op)*);
    };
}

/// Inputs, functions and comparisons.
///
/// ```
/// use warpwise::{Device, Formula, formula::Expr};
///
/// let (x, half) = (Expr::input("x"), Device::auto()?.full(0.5_f64, [])?);
/// let cases = [
///     (x.sin().asin() + x.cos().acos() + x.tan().atan() + x.sin().atan2(x.cos()), 2.0),
///     (x.sinh().asinh() + x.cosh().acosh() + x.tanh().atanh(), 1.5),
///     (x.exp().log() + x.expm1().log1p() + x.log2() + (20.0 * &x).log10(), 1.0),
///     (x.pow(2).sqrt() + x.pow(3).cbrt() + x.hypot(1.2), 2.3),
///     (x.erf(), 0.5205),
///     ((-&x).abs() + x.sign() + x.floor() + x.ceil(), 2.5),
///     (x.min(0) + x.max(2) + x.fmin(f64::NAN) + x.fmax(f64::NAN), 3.0),
///     ((-&x).fmod(2), -0.5),
///     (-&x % 2, 1.5),
///     (x.lt(1) + x.le(1) + x.ne(1) + x.eq(1) + x.ge(1) + x.gt(1), 3.0),
///     (x.select(7, 8), 7.0),
/// ];
/// for (expr, expected) in cases {
///     let got = Formula::new(expr)?.eval([("x", &half)])?.item()?;
///     assert!((got - expected).abs() < 1e-5);
/// }
/// # Ok::<(), warpwise::Error>(())
/// ```
impl Expr {
    /// The input of this name.
    pub fn input(name: impl Into<String>) -> Self {
        Self(Arc::new(Term { head: Head::Input(name.into()), operands: SmallVec::new() }))
    }

    fn apply(op: Op, operands: impl IntoIterator<Item = Self>) -> Self {
        Self(Arc::new(Term { head: Head::Apply(op), operands: operands.into_iter().collect() }))
    }

    formula_functions!(maths_functions);

    functions! {
        abs() = Abs sign() = Sign min(other) = Min max(other) = Max
        fmin(other) = MinNumber fmax(other) = MaxNumber
    }

    methods! {
        /// 1 where `self < other`, else 0.
        lt(other) = Less;
        /// 1 where `self <= other`, else 0.
        le(other) = LessOrEqual;
        /// 1 where `self == other`, else 0.
        eq(other) = Equal;
        /// 1 where `self != other`, else 0.
        ne(other) = Unequal;
        /// `a` where this is not zero, else `b`: `where` in a formula's text.
        select(a, b) = Select;
    }

    /// 1 where `self > other`, else 0.
    pub fn gt(&self, other: impl Into<Self>) -> Self {
        other.into().lt(self)
    }

    /// 1 where `self >= other`, else 0.
    pub fn ge(&self, other: impl Into<Self>) -> Self {
        other.into().le(self)
    }
}

/// Only the outermost operation. A [`Formula`](crate::Formula) prints all of them.
impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Expr").field(&self.0.head).finish_non_exhaustive()
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self(Arc::new(Term { head: Head::Constant(value), operands: SmallVec::new() }))
    }
}

impl From<i32> for Expr {
    fn from(value: i32) -> Self {
        f64::from(value).into()
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        operators!(@ $name $method, [R: Into<Expr>] Expr, R);
        operators!(@ $name $method, [R: Into<Expr>] &Expr, R);
        operators!(@ $name $method, [] f64, Expr);
        operators!(@ $name $method, [] f64, &Expr);

        impl<R: Into<Expr>> ops::$assign<R> for Expr {
            fn $assign_method(&mut self, other: R) {
                *self = ops::$name::$method(&*self, other);
            }
        }
    )*};
    (@ $name:ident $method:ident, [$($generics:tt)*] $left:ty, $right:ty) => {
        impl<$($generics)*> ops::$name<$right> for $left {
            type Output = Expr;

            fn $method(self, other: $right) -> Expr {
                Expr::apply(Op::$name, [self.into(), other.into()])
            }
        }
    };
}

operators! {
    Add add AddAssign add_assign;
    Sub sub SubAssign sub_assign;
    Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign;
    Rem rem RemAssign rem_assign;
}

impl ops::Neg for Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        Expr::apply(Op::Neg, [self])
    }
}

impl ops::Neg for &Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        -self.clone()
    }
}

/// Adds from the first to the last.
impl iter::Sum for Expr {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(ops::Add::add).unwrap_or_else(|| 0.into())
    }
}

/// Multiplies from the first to the last.
impl iter::Product for Expr {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.reduce(ops::Mul::mul).unwrap_or_else(|| 1.into())
    }
}
