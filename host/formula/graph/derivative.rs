//! The derivative of each operation.

use super::builder::{Builder, node};
use super::dag::Id;
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};
use warpwise_gpu::kernels::formula::Op;

/// A term of a node's adjoint, which is the derivative of the result by that node.
#[derive(Clone, Copy)]
pub struct Term {
    pub value: Id,
    /// A node that is 1 where the term counts, and 0 elsewhere. `value` may be NaN where it does not.
    pub mask: Option<Id>,
}

/// Whether the derivative of `op` by this operand is anything but 0.
pub fn is_differentiable(op: Op, operand: usize) -> bool {
    match op {
        Op::Less | Op::LessOrEqual | Op::Equal | Op::Unequal => false,
        Op::Sign | Op::Floor | Op::Ceil | Op::Trunc | Op::Rint => false,
        Op::Select | Op::BesselJ | Op::BesselY => operand > 0,
        Op::Copysign => operand == 0,
        _ => true,
    }
}

/// The chain rule for `r = op(a, b, ..)`: the term of an operand's adjoint, where `g` is that of `r`.
pub fn term(to: &mut Builder, op: Op, operands: [Id; 3], operand: usize, r: Id, g: Id) -> Term {
    let [a, b, _] = operands;
    let (own, other) = if operand == 0 { (a, b) } else { (b, a) };
    let mut mask = None;
    // `g` times a partial derivative. In a sum of terms `g` is 1.
    macro_rules! times {
        ($($partial:tt)*) => {{
            let partial = node!(to, $($partial)*);
            if to.value(g) == Some(1.0) { partial } else { node!(to, Mul(g, partial)) }
        }};
    }
    let value = match (op, operand) {
        (Op::Same | Op::Add, _) | (Op::Sub | Op::Rem | Op::Fmod, 0) => g,
        (Op::Sub | Op::Neg, _) => node!(to, Neg(g)),
        (Op::Mul, _) => times!(other),
        (Op::Div, 0) => node!(to, Div(g, b)),
        (Op::Div, _) => node!(to, Neg(Mul(Div(g, b), r))),
        (Op::ReciprocalOfProduct, _) => times!(Neg(Div(r, own))),
        (Op::Rem | Op::Fmod, _) => {
            let quotient = to.quotient(a, b, r);
            times!(Neg(quotient))
        }
        (Op::Select, _) => {
            mask = Some(match operand {
                1 => node!(to, Unequal(a, 0.0)),
                _ => node!(to, Equal(a, 0.0)),
            });
            g
        }
        (Op::Min | Op::Max | Op::MinNumber | Op::MaxNumber, _) => {
            mask = Some(match op {
                Op::Min => node!(to, Equal(Less(other, own), 0.0)),
                Op::Max => node!(to, Equal(Less(own, other), 0.0)),
                _ => node!(to, Equal(own, r)),
            });
            times!(Select(Equal(a, b), 0.5, 1.0))
        }
        (Op::Abs, _) => times!(Sign(a)),
        (Op::Copysign, _) => times!(Mul(Sign(a), Copysign(1.0, b))),
        (Op::Sqrt, _) => node!(to, Div(Mul(g, 0.5), r)),
        (Op::Cbrt, _) => node!(to, Div(g, Mul(3.0, Mul(r, r)))),
        (Op::Pow, 0) => {
            // `0^0` has the slope of the constant 1, and not 0 times infinity.
            if to.value(b).is_none_or(|exponent| exponent == 0.0) {
                mask = Some(node!(to, Max(Unequal(a, 0.0), Unequal(b, 0.0))));
            }
            times!(Mul(b, Pow(a, Sub(b, 1.0))))
        }
        (Op::Pow, _) => {
            mask = Some(node!(to, Unequal(r, 0.0)));
            times!(Mul(r, Log(a)))
        }
        (Op::Hypot, _) => {
            mask = Some(node!(to, Unequal(r, 0.0)));
            times!(Div(own, r))
        }
        (Op::Atan2, _) => {
            let radius = node!(to, Hypot(a, b));
            mask = Some(node!(to, Unequal(radius, 0.0)));
            let slope = node!(to, Div(Div(other, radius), radius));
            if operand == 0 { times!(slope) } else { times!(Neg(slope)) }
        }
        (Op::Exp, _) => times!(r),
        (Op::Exp2, _) => times!(Mul(r, { LN_2 })),
        (Op::Expm1, _) => times!(Exp(a)),
        (Op::Log, _) => node!(to, Div(g, a)),
        (Op::Log1p, _) => node!(to, Div(g, Add(1.0, a))),
        (Op::Log2, _) => node!(to, Div(Div(g, { LN_2 }), a)),
        (Op::Log10, _) => node!(to, Div(Div(g, { LN_10 }), a)),
        (Op::Sin, _) => times!(Cos(a)),
        (Op::Cos, _) => node!(to, Mul(Neg(g), Sin(a))),
        (Op::Tan, _) => times!(Add(1.0, Mul(r, r))),
        (Op::Asin, _) => node!(to, Div(g, Sqrt(Mul(Sub(1.0, a), Add(1.0, a))))),
        (Op::Acos, _) => node!(to, Div(Neg(g), Sqrt(Mul(Sub(1.0, a), Add(1.0, a))))),
        (Op::Atan, _) => node!(to, Div(g, Add(1.0, Mul(a, a)))),
        (Op::Sinh, _) => times!(Cosh(a)),
        (Op::Cosh, _) => times!(Sinh(a)),
        // `1 - r²` would lose every digit for a large argument, and `cosh` would overflow.
        (Op::Tanh, _) => {
            let small = node!(to, Exp(Mul(Neg(2.0), Select(Less(a, 0.0), Neg(a), a))));
            times!(Div(Mul(4.0, small), Pow(Add(1.0, small), 2.0)))
        }
        (Op::Asinh, _) => node!(to, Div(g, Hypot(a, 1.0))),
        (Op::Acosh, _) => node!(to, Div(g, Mul(Sqrt(Sub(a, 1.0)), Sqrt(Add(a, 1.0))))),
        (Op::Atanh, _) => node!(to, Div(g, Mul(Sub(1.0, a), Add(1.0, a)))),
        (Op::Erf, _) => times!(Mul({ FRAC_2_SQRT_PI }, Exp(Neg(Mul(a, a))))),
        (Op::Erfc, _) => times!(Mul({ -FRAC_2_SQRT_PI }, Exp(Neg(Mul(a, a))))),
        (Op::Gamma | Op::Lgamma, _) => {
            let digamma = to.digamma(a);
            if op == Op::Gamma { times!(Mul(r, digamma)) } else { times!(digamma) }
        }
        (Op::BesselJ, _) => times!(Mul(0.5, Sub(BesselJ(Sub(a, 1.0), b), BesselJ(Add(a, 1.0), b)))),
        (Op::BesselY, _) => times!(Mul(0.5, Sub(BesselY(Sub(a, 1.0), b), BesselY(Add(a, 1.0), b)))),
        (Op::Less | Op::LessOrEqual | Op::Equal | Op::Unequal, _)
        | (Op::Sign | Op::Floor | Op::Ceil | Op::Trunc | Op::Rint, _) => to.constant(0.0),
    };
    Term { value, mask }
}
