//! How tightly each operator binds, and what it computes.

use super::dialect::{Chains, Dialect};
use super::token::{Operator, Type};
use super::value::{Mark, Number, Offset, Value, Values, common_type};
use crate::Result;
use crate::formula::graph::{Id, RoundedLiteral, node};
use warpwise_gpu::kernels::formula::Op;

/// Later ones bind more tightly.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Precedence {
    /// A `?` or an `if` that waits for its second part. It is never applied.
    Waiting,
    Conditional,
    Or,
    And,
    NotWord,
    BitOrOfC,
    BitAndOfC,
    EqualityOfC,
    Comparison,
    BitOr,
    BitAnd,
    Sum,
    Product,
    Fraction,
    Prefix,
    Juxtaposition,
    Power,
}

pub fn precedence(operator: Operator, dialect: &Dialect) -> Precedence {
    use Operator::*;
    let is_c = dialect.chains == Chains::Nested;
    match operator {
        Question | If => Precedence::Waiting,
        Colon | Else => Precedence::Conditional,
        Or | OrWord => Precedence::Or,
        And | AndWord => Precedence::And,
        NotWord => Precedence::NotWord,
        BitOr if is_c => Precedence::BitOrOfC,
        BitAnd if is_c => Precedence::BitAndOfC,
        Compare(Op::Equal | Op::Unequal) if is_c => Precedence::EqualityOfC,
        Compare(_) | Reversed(_) | Chain => Precedence::Comparison,
        BitOr => Precedence::BitOr,
        BitAnd => Precedence::BitAnd,
        Add | Sub => Precedence::Sum,
        Mul | Div | Modulo | Remainder | FloorDiv | TruncatingDiv => Precedence::Product,
        Fraction => Precedence::Fraction,
        Neg | Not | Invert | Sqrt | Cast(_) => Precedence::Prefix,
        Juxtapose => Precedence::Juxtaposition,
        Power | Caret => Precedence::Power,
    }
}

/// An operator where it stands in the text.
#[derive(Clone, Copy)]
pub struct Use {
    pub operator: Operator,
    pub offset: Offset,
}

/// What decides the meaning of `^`.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    /// Whether no arithmetic operator competes for its operands. In C and Python any would win.
    pub is_alone: bool,
    /// Whether it is inside SymPy's `Piecewise`.
    pub is_in_piecewise: bool,
}

#[inline(always)]
pub fn apply(
    values: &mut Values,
    at: Use,
    operands: &[Value],
    around: Surroundings,
) -> Result<Number> {
    let truth = |id| Number::new(id, Type::Truth);
    Ok(match (at.operator, operands) {
        (Operator::Colon, &[condition, yes, no]) | (Operator::Else, &[yes, condition, no]) => {
            let (yes, no) = (values.number(yes)?, values.number(no)?);
            let condition = values.condition(condition)?;
            values.choose(condition, yes, no)
        }
        (Operator::Not | Operator::NotWord, &[x]) => {
            let x = values.condition(x)?;
            truth(node!(values.builder, Equal(x, 0.0)))
        }
        (Operator::And | Operator::Chain | Operator::Or, &[a, b]) => {
            let op = if at.operator == Operator::Or { Op::Max } else { Op::Mul };
            let operands = [values.truth(a)?.id, values.truth(b)?.id];
            truth(values.builder.apply(op, &operands))
        }
        (
            Operator::Compare(op @ (Op::Equal | Op::Unequal)),
            &[Value::Pointer(_), null] | &[null, Value::Pointer(_)],
        ) if values.whole_constant(null) == Some(0) => {
            values.constant((op == Op::Unequal).into(), Type::Truth)
        }
        (_, &[x]) => {
            let x = values.number(x)?;
            prefix(values, at, x)?
        }
        _ => {
            let operands = [values.number(operands[0])?, values.number(operands[1])?];
            infix(values, at, operands, around)?
        }
    })
}

fn prefix(values: &mut Values, at: Use, operand: Number) -> Result<Number> {
    let x = operand.id;
    Ok(match at.operator {
        Operator::Cast(to) => values.cast(operand, to),
        Operator::Sqrt => Number::new(node!(values.builder, Sqrt(x)), Type::Real),
        Operator::Invert if operand.ty == Type::Truth && !values.dialect.is_typed => {
            Number::new(node!(values.builder, Equal(x, 0.0)), Type::Truth)
        }
        Operator::Invert => return bitwise(values, at),
        _ => Number {
            id: node!(values.builder, Neg(x)),
            ty: common_type(&[operand], true),
            ..operand
        },
    })
}

#[inline(always)]
fn infix(
    values: &mut Values,
    at: Use,
    operands: [Number; 2],
    around: Surroundings,
) -> Result<Number> {
    let ([left, right], [a, b]) = (operands, operands.map(|it| it.id));
    let mut ty = common_type(&operands, true);
    let divides_integers = ty == Type::Integer && values.dialect.is_typed;
    let operator = match at.operator {
        Operator::Div if divides_integers => Operator::TruncatingDiv,
        Operator::Modulo if divides_integers => Operator::Remainder,
        Operator::Caret if ty == Type::Integer => return caret(values, at, operands, around),
        operator => operator,
    };
    let is_division = matches!(operator, Operator::TruncatingDiv | Operator::Remainder);
    if divides_integers && is_division && values.builder.value(b) == Some(0.0) {
        return values.source.fail(at.offset as usize, "this divides an integer by zero");
    }
    if let (Operator::Div, true, Some(a), Some(b)) =
        (at.operator, divides_integers, values.builder.value(a), values.builder.value(b))
        && a % b != 0.0
    {
        values.source.warn(at.offset as usize, "in C this division of integers drops its fraction");
    }
    let builder = &mut values.builder;
    let id = match operator {
        Operator::Add => node!(builder, Add(a, b)),
        Operator::Sub => node!(builder, Sub(a, b)),
        Operator::Mul | Operator::Juxtapose => node!(builder, Mul(a, b)),
        Operator::Modulo => node!(builder, Rem(a, b)),
        Operator::Remainder => node!(builder, Fmod(a, b)),
        Operator::FloorDiv | Operator::TruncatingDiv => {
            let op = if operator == Operator::FloorDiv { Op::Rem } else { Op::Fmod };
            builder.whole_quotient(op, a, b)
        }
        Operator::Div | Operator::Fraction => {
            ty = Type::Real;
            node!(builder, Div(a, b))
        }
        Operator::Power | Operator::Caret => {
            ty = Type::Real;
            node!(builder, Pow(a, b))
        }
        Operator::Compare(op) | Operator::Reversed(op) => {
            ty = Type::Truth;
            builder.apply(op, &if operator == Operator::Compare(op) { [a, b] } else { [b, a] })
        }
        Operator::AndWord => return Ok(values.choose(a, right, left)),
        Operator::OrWord => return Ok(values.choose(a, left, right)),
        Operator::BitAnd | Operator::BitOr if common_type(&operands, false) == Type::Truth => {
            ty = Type::Truth;
            builder.apply(if operator == Operator::BitOr { Op::Max } else { Op::Mul }, &[a, b])
        }
        _ => return bitwise(values, at),
    };
    if operands.iter().all(|it| it.mark == Mark::None) {
        return Ok(Number::new(id, ty));
    }
    check_rounding(values, operator, operands, id)?;
    // In Python `/` gives a float.
    let keeps_integers =
        ty != Type::Truth && (operator != Operator::Div || values.dialect.is_typed);
    let is_caret = |it: &Number| matches!(it.mark, Mark::Caret(_));
    let are_integers =
        keeps_integers && operands.iter().all(|it| is_caret(it) || it.ty != Type::Real);
    let mark = operands
        .into_iter()
        .find(|it| is_caret(it) && are_integers)
        .map_or(Mark::None, |it| it.mark);
    Ok(Number { id, ty, mark })
}

fn bitwise<T>(values: &Values, at: Use) -> Result<T> {
    let cause = "operations on bits are not supported: `&`, `|` and `~` take comparisons, each in \
                 parentheses, as in `(x > 0) & (mask != 0)`";
    values.source.fail(at.offset as usize, cause)
}

/// `^` between integers or truth values, where C, Python and SymPy mean exclusive or.
fn caret(
    values: &mut Values,
    at: Use,
    operands: [Number; 2],
    around: Surroundings,
) -> Result<Number> {
    let [a, b] = operands.map(|it| it.id);
    let is_named = values.dialect.syntax.is_some();
    if common_type(&operands, false) == Type::Truth
        && around.is_alone
        && (is_named || around.is_in_piecewise)
    {
        return Ok(Number::new(node!(values.builder, Unequal(a, b)), Type::Truth));
    }
    if is_named
        && around.is_alone
        && let [Some(a), Some(b)] = operands.map(|it| values.whole_constant(Value::Number(it)))
    {
        values
            .source
            .warn(at.offset as usize, "`^` between integers is exclusive or here, and not a power");
        return Ok(values.constant((a ^ b) as f64, Type::Integer));
    }
    let mark = if is_named { Mark::Caret(at.offset) } else { Mark::None };
    Ok(Number { id: node!(values.builder, Pow(a, b)), ty: Type::Real, mark })
}

/// Fails if a whole expression turned out to be one of integers, with a `^` that was taken as a power.
pub fn check_caret(values: &Values, value: Value) -> Result<()> {
    let Value::Number(Number { mark: Mark::Caret(offset), .. }) = value else { return Ok(()) };
    let cause = "`^` among integers is exclusive or here, and operations on bits are not supported: \
                 write `pow(a, b)` for a power";
    values.source.fail(offset as usize, cause)
}

/// A rounded literal is harmless in a product. In a sum, a remainder or a comparison with an integer, its
/// last digits count.
fn check_rounding(
    values: &mut Values,
    operator: Operator,
    operands: [Number; 2],
    operation: Id,
) -> Result<()> {
    use Operator::*;
    if !matches!(operator, Add | Sub | Modulo | Remainder | Compare(_) | Reversed(_)) {
        return Ok(());
    }
    for (literal, other) in [(operands[0], operands[1]), (operands[1], operands[0])] {
        let Mark::Rounded(offset) = literal.mark else { continue };
        let offset = offset as usize;
        if other.ty != Type::Real {
            return values.source.fail(offset, RoundedLiteral::CAUSE);
        }
        values.builder.graph.rounded_literals.push(RoundedLiteral { operation, offset });
    }
    Ok(())
}
