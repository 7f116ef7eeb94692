//! What a function makes of its arguments.

use super::dialect::Syntax;
use super::messages::quoted;
use super::names::Function;
use super::token::{Token, Type};
use super::value::{Number, Value, Values, common_type, saturating_count};
use crate::Result;
use crate::formula::graph::node;
use smallvec::SmallVec;
use warpwise_gpu::kernels::formula::Op;

/// The highest order of a Bessel function. Its time grows with the order.
const HIGHEST_ORDER: isize = 1000;

/// A function, and its name where it is called.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub function: Function,
    pub name: Token<'a>,
}

impl Call<'_> {
    pub fn apply(self, values: &mut Values, arguments: &[Value]) -> Result<Value> {
        let result = match (self.function, arguments) {
            (Function::Array, &[array]) => array,
            (Function::Array, _) => return self.takes(values, "1 argument", arguments.len()),
            (Function::Clamp, &[x, low, high]) => {
                let mut result = values.number(x)?;
                for (op, bound) in [(Op::Max, low), (Op::Min, high)]
                    .into_iter()
                    .filter(|it| !matches!(it.1, Value::Nothing))
                {
                    let both = [result, values.number(bound)?];
                    result = Number::new(
                        values.builder.apply(op, &both.map(|it| it.id)),
                        common_type(&both, false),
                    );
                }
                Value::Number(result)
            }
            (Function::Zeros, _) => self.zeros(values, arguments)?,
            (Function::Piecewise, _) => Value::Number(self.piecewise(values, arguments)?),
            (Function::Select, _) => Value::Number(self.select(values, arguments)?),
            (Function::Fold(op) | Function::Logic(op), _) => {
                Value::Number(self.fold(values, op, arguments)?)
            }
            _ => {
                let numbers = arguments.iter().map(|it| values.number(*it));
                let numbers = numbers.collect::<Result<SmallVec<[_; 3]>>>()?;
                Value::Number(self.of_numbers(values, &numbers)?)
            }
        };
        values.charge(0, self.name.offset).map(|()| result)
    }

    fn fail<T>(self, values: &Values, predicate: &str) -> Result<T> {
        values.source.fail(self.name.offset, format!("{} {predicate}", quoted(self.name.text)))
    }

    fn takes<T>(self, values: &Values, what: &str, given: usize) -> Result<T> {
        self.fail(values, &format!("takes {what}, not {given}"))
    }

    fn of_numbers(self, values: &mut Values, numbers: &[Number]) -> Result<Number> {
        let ids: SmallVec<[_; 3]> = numbers.iter().map(|it| it.id).collect();
        let order = values.whole_constant(Value::Number(numbers[0]));
        let builder = &mut values.builder;
        let mut ty = Type::Real;
        let id = match (self.function, &ids[..]) {
            (Function::Cast(to), [_]) => return Ok(values.cast(numbers[0], to)),
            // As Julia spells `atan2`.
            (Function::Op(Op::Atan), [_, _]) => builder.apply(Op::Atan2, &ids),
            (Function::Op(op), _) if ids.len() == op.arity() => {
                ty = match op {
                    Op::Less | Op::LessOrEqual | Op::Equal | Op::Unequal => Type::Truth,
                    Op::Select => common_type(&numbers[1..], false),
                    Op::Abs
                        if self.name.text.ends_with("abs") && !self.name.text.ends_with("fabs") =>
                    {
                        common_type(numbers, true)
                    }
                    _ => Type::Real,
                };
                builder.apply(op, &ids)
            }
            (Function::Composed(count, build) | Function::Test(count, build), _)
                if ids.len() == count =>
            {
                if let Function::Test(..) = self.function {
                    ty = Type::Truth;
                }
                build(builder, std::array::from_fn(|at| ids[at.min(count - 1)]))
            }
            (Function::Minus, &[x]) => node!(builder, Neg(x)),
            (Function::Minus, &[a, b]) => node!(builder, Sub(a, b)),
            (Function::Log(_), &[x]) => node!(builder, Log(x)),
            (Function::Log(0), &[base, x]) | (Function::Log(_), &[x, base]) => {
                node!(builder, Div(Log(x), Log(base)))
            }
            (Function::Heaviside, &[x]) => {
                let half = builder.constant(0.5);
                builder.heaviside(x, half)
            }
            (Function::Heaviside, &[x, at_zero]) => builder.heaviside(x, at_zero),
            (Function::Bessel(op, Some(order)), &[x]) => {
                let order = builder.constant(order.into());
                builder.apply(op, &[order, x])
            }
            (Function::Bessel(op, None), [_, _]) => match order {
                Some(order) if order.abs() <= HIGHEST_ORDER => builder.apply(op, &ids),
                _ => {
                    return self.fail(
                        values,
                        &format!("takes a constant whole order, up to {HIGHEST_ORDER}"),
                    );
                }
            },
            (Function::Polygamma, &[_, x]) if order == Some(0) => builder.digamma(x),
            (Function::Polygamma, [_, _]) => {
                return self.fail(values, "is supported only for order 0");
            }
            (function, _) => {
                let counts = ["1 argument", "2 arguments", "3 arguments"];
                let what = match function {
                    Function::Op(op) => counts[op.arity() - 1],
                    Function::Composed(count, _) | Function::Test(count, _) => counts[count - 1],
                    Function::Log(_) | Function::Heaviside | Function::Minus => "1 or 2 arguments",
                    Function::Clamp => counts[2],
                    Function::Bessel(_, None) | Function::Polygamma => counts[1],
                    _ => counts[0],
                };
                return self.takes(values, what, ids.len());
            }
        };
        Ok(Number::new(id, ty))
    }

    fn fold(self, values: &mut Values, op: Op, arguments: &[Value]) -> Result<Number> {
        let listed = if let [only] = arguments { values.items(*only)? } else { None };
        let arguments = listed.as_deref().unwrap_or(arguments);
        if arguments.len() < 2 {
            return self.takes(values, "2 or more arguments", arguments.len());
        }
        let is_numpys = matches!(self.name.text.rsplit_once('.'), Some((_, "min" | "max")));
        if is_numpys
            && listed.is_none()
            && values.dialect.is(Syntax::Python)
            && values.whole_constant(arguments[1]).is_some()
        {
            return self.fail(values, "reduces along an axis, which is not supported: `maximum` and `minimum` compare elements");
        }
        let operand = |value: &Value| match self.function {
            Function::Logic(_) => values.truth(*value),
            _ => values.number(*value),
        };
        let numbers = arguments.iter().map(operand).collect::<Result<SmallVec<[_; 3]>>>()?;
        let id = numbers[1..]
            .iter()
            .fold(numbers[0].id, |all, next| values.builder.apply(op, &[all, next.id]));
        Ok(Number::new(id, common_type(&numbers, false)))
    }

    /// The value of the first case whose condition holds, or else NaN.
    fn piecewise(self, values: &mut Values, pairs: &[Value]) -> Result<Number> {
        let case = |pair: &Value| match values.items(*pair)?.as_deref() {
            Some(&[value, condition]) => Ok((condition, value)),
            _ => self.fail(values, "takes pairs, each of a value and a condition"),
        };
        let cases = pairs.iter().map(case).collect::<Result<_>>()?;
        first_case(values, cases, Value::Nothing)
    }

    fn select(self, values: &mut Values, arguments: &[Value]) -> Result<Number> {
        if let [conditions, choices, default @ ..] = arguments
            && let (Some(conditions), Some(choices)) =
                (values.items(*conditions)?, values.items(*choices)?)
            && conditions.len() == choices.len()
            && default.len() <= 1
        {
            let zero = Value::Number(values.constant(0.0, Type::Integer));
            let default = default.first().copied().unwrap_or(zero);
            return first_case(values, conditions.into_iter().zip(choices).collect(), default);
        }
        self.fail(values, "takes a list of conditions, a list of as many values, and a default")
    }

    fn zeros(self, values: &mut Values, arguments: &[Value]) -> Result<Value> {
        let listed = if let [only] = arguments { values.items(*only)? } else { None };
        let len = |value: &Value| {
            values.whole_constant(*value).filter(|len| *len > 0).map(|len| len as usize)
        };
        let Some(shape) =
            listed.as_deref().unwrap_or(arguments).iter().map(len).collect::<Option<Vec<_>>>()
        else {
            return self.fail(values, "takes constant lengths above 0");
        };
        let count = saturating_count(&shape);
        values.charge(count, self.name.offset)?;
        let zero = Value::Number(values.constant(0.0, Type::Real));
        values.nested(&shape, vec![zero; count], self.name.offset)
    }
}

/// Of pairs of a condition and a value, the first value whose condition holds, or else `default`.
fn first_case(values: &mut Values, cases: Vec<(Value, Value)>, default: Value) -> Result<Number> {
    cases.into_iter().try_rfold(values.number(default)?, |later, (condition, value)| {
        let (condition, value) = (values.condition(condition)?, values.number(value)?);
        Ok(values.choose(condition, value, later))
    })
}
