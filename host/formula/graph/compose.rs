//! Functions that have no operation of their own, and are built from others.

use super::builder::{Builder, node};
use super::dag::Id;
use std::f64::consts::PI;
use warpwise_gpu::kernels::formula::Op;

impl Builder {
    /// `yes` where `condition` is not 0, else `no`. Unlike `where`, it drops a side that is never chosen.
    pub fn choose(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        match self.value(condition) {
            Some(0.0) => no,
            Some(_) => yes,
            None if yes == no => yes,
            None => node!(self, Select(condition, yes, no)),
        }
    }

    /// The nearest whole number, with halves away from zero.
    pub fn round_half_away(&mut self, x: Id) -> Id {
        let whole = node!(self, Trunc(x));
        node!(self, Add(whole, Copysign(LessOrEqual(0.5, Abs(Sub(x, whole))), x)))
    }

    /// The whole quotient of `a / b` that leaves `remainder`. Rounding `a / b` down could be off by one.
    pub fn quotient(&mut self, a: Id, b: Id, remainder: Id) -> Id {
        node!(self, Rint(Div(Sub(a, remainder), b)))
    }

    /// The whole quotient that goes with the remainder `op`. Where there is no remainder, as with a divisor of 0,
    /// it is `a / b` rounded towards zero.
    pub fn whole_quotient(&mut self, op: Op, a: Id, b: Id) -> Id {
        let remainder = self.apply(op, &[a, b]);
        let quotient = self.quotient(a, b, remainder);
        node!(self, Select(Equal(remainder, remainder), quotient, Trunc(Div(a, b))))
    }

    /// 0 below zero, 1 above it, and `at_zero` there.
    pub fn heaviside(&mut self, x: Id, at_zero: Id) -> Id {
        node!(self, Select(Equal(x, 0.0), at_zero, Max(Sign(x), 0.0)))
    }

    /// The derivative of `lgamma`. Being made of other operations, it can be differentiated in turn.
    ///
    /// The reflection formula makes the argument positive, and the recurrence raises it by `SHIFT`. From
    /// there the asymptotic series is accurate to 10⁻¹⁶.
    pub fn digamma(&mut self, x: Id) -> Id {
        const SHIFT: u8 = 10;
        /// B₂ₖ / 2k, for the Bernoulli numbers B₂ to B₁₄.
        const SERIES: [f64; 7] =
            [1. / 12., -1. / 120., 1. / 252., -1. / 240., 1. / 132., -691. / 32760., 1. / 12.];
        let is_reflected = node!(self, LessOrEqual(x, 0.0));
        let positive = node!(self, Select(is_reflected, Sub(1.0, x), x));
        let large = node!(self, Add(positive, { SHIFT.into() }));
        let inverse_square = node!(self, Pow(large, Neg(2.0)));
        let mut series = self.constant(0.0);
        for coefficient in SERIES.into_iter().rev() {
            series = node!(self, Mul(inverse_square, Add(series, { coefficient })));
        }
        let mut result = node!(self, Sub(Log(large), Add(Div(0.5, large), series)));
        for step in (0..SHIFT).rev() {
            result = node!(self, Sub(result, Div(1.0, Add(positive, { step.into() }))));
        }
        let reflection = node!(self, Div({ PI }, Tan(Mul({ PI }, Sub(x, Rint(x))))));
        node!(self, Select(is_reflected, Sub(result, reflection), result))
    }
}
