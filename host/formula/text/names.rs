//! The functions and constants that every syntax can name.

use super::token::{Operator, Type};
use crate::formula::graph::{Builder, Id, node};
use std::f64::consts::{self, PI};
use warpwise_gpu::__private::formula_functions;
use warpwise_gpu::kernels::formula::Op;

#[derive(Clone, Copy)]
pub enum Function {
    Op(Op),
    /// An operation over two or more arguments, or over one list.
    Fold(Op),
    /// The same, over truth values.
    Logic(Op),
    /// A function of so many arguments, which is built from operations.
    Composed(usize, fn(&mut Builder, [Id; 3]) -> Id),
    /// The same, where it gives a truth value.
    Test(usize, fn(&mut Builder, [Id; 3]) -> Id),
    /// The logarithm, where it can also take a base as the argument with this index.
    Log(usize),
    /// A Bessel function, with its order unless that is the first argument.
    Bessel(Op, Option<u8>),
    Polygamma,
    Heaviside,
    /// In Python, a bound may be `None`.
    Clamp,
    /// A difference, or with one argument a negation.
    Minus,
    Cast(Type),
    /// SymPy's, of pairs of a value and a condition.
    Piecewise,
    /// NumPy's, of a list of conditions, a list of values, and a default.
    Select,
    /// It makes an array of a list, and so changes nothing here.
    Array,
    Zeros,
}

use Function::{Array, Bessel, Composed, Fold, Logic, Test};

macro_rules! maths_names {
    ($($name:ident $arguments:tt = $text:ident, $op:ident, $inlining:ident;)*) => {
        /// The functions of the maths table, under their C names.
        const MATHS: &[(&str, Function)] = &[$((stringify!($text), Function::Op(Op::$op))),*];
    };
}

formula_functions!(maths_names);

const fn op(op: Op) -> Function {
    Function::Op(op)
}

pub const ROUND_HALF_AWAY: Function = Composed(1, |g, [x, ..]| g.round_half_away(x));
const SQUARE: Function = Composed(1, |g, [x, ..]| node!(g, Mul(x, x)));

const NOT: Function = Test(1, |g, [x, ..]| node!(g, Equal(x, 0.0)));
const XOR: Function = Test(2, |g, [a, b, _]| node!(g, Unequal(Equal(a, 0.0), Equal(b, 0.0))));

/// The functions that only formulas have, and other languages' spellings.
#[rustfmt::skip]
const OTHERS: &[(&str, Function)] = &[
    ("abs", op(Op::Abs)), ("sign", op(Op::Sign)), ("min", Fold(Op::Min)), ("max", Fold(Op::Max)),
    ("where", op(Op::Select)), ("copysign", op(Op::Copysign)), ("round", op(Op::Rint)), ("gamma", op(Op::Gamma)),
    ("besselj", Bessel(Op::BesselJ, None)), ("bessely", Bessel(Op::BesselY, None)),
    ("digamma", Composed(1, |g, [x, ..]| g.digamma(x))), ("polygamma", Function::Polygamma),
    ("factorial", Composed(1, |g, [x, ..]| node!(g, Gamma(Add(x, 1.0))))),
    ("rsqrt", Composed(1, |g, [x, ..]| node!(g, Div(1.0, Sqrt(x))))),
    ("exp10", Composed(1, |g, [x, ..]| node!(g, Pow(10.0, x)))),
    ("sec", Composed(1, |g, [x, ..]| node!(g, Div(1.0, Cos(x))))),
    ("csc", Composed(1, |g, [x, ..]| node!(g, Div(1.0, Sin(x))))),
    ("cot", Composed(1, |g, [x, ..]| node!(g, Div(1.0, Tan(x))))),
    ("sech", Composed(1, |g, [x, ..]| node!(g, Div(1.0, Cosh(x))))),
    ("csch", Composed(1, |g, [x, ..]| node!(g, Div(1.0, Sinh(x))))),
    ("coth", Composed(1, |g, [x, ..]| node!(g, Div(1.0, Tanh(x))))),
    ("asec", Composed(1, |g, [x, ..]| node!(g, Acos(Div(1.0, x))))),
    ("acsc", Composed(1, |g, [x, ..]| node!(g, Asin(Div(1.0, x))))),
    ("acot", Composed(1, |g, [x, ..]| node!(g, Atan(Div(1.0, x))))),
    ("asech", Composed(1, |g, [x, ..]| node!(g, Acosh(Div(1.0, x))))),
    ("acsch", Composed(1, |g, [x, ..]| node!(g, Asinh(Div(1.0, x))))),
    ("acoth", Composed(1, |g, [x, ..]| node!(g, Atanh(Div(1.0, x))))),
    ("isnan", Test(1, |g, [x, ..]| node!(g, Unequal(x, x)))),
    ("isinf", Test(1, |g, [x, ..]| node!(g, Equal(Abs(x), { f64::INFINITY })))),
    ("isfinite", Test(1, |g, [x, ..]| node!(g, Less(Abs(x), { f64::INFINITY })))),
    // C
    ("fabs", op(Op::Abs)), ("fmin", op(Op::MinNumber)), ("fmax", op(Op::MaxNumber)),
    ("nearbyint", op(Op::Rint)), ("roundf", ROUND_HALF_AWAY),
    ("j0", Bessel(Op::BesselJ, Some(0))), ("j1", Bessel(Op::BesselJ, Some(1))), ("jn", Bessel(Op::BesselJ, None)),
    ("y0", Bessel(Op::BesselY, Some(0))), ("y1", Bessel(Op::BesselY, Some(1))), ("yn", Bessel(Op::BesselY, None)),
    // SymPy
    ("Abs", op(Op::Abs)), ("Min", Fold(Op::Min)), ("Max", Fold(Op::Max)), ("ceiling", op(Op::Ceil)),
    ("Mod", op(Op::Rem)), ("Eq", op(Op::Equal)), ("Ne", op(Op::Unequal)), ("loggamma", op(Op::Lgamma)),
    ("frac", Composed(1, |g, [x, ..]| node!(g, Sub(x, Floor(x))))),
    ("Piecewise", Function::Piecewise), ("Heaviside", Function::Heaviside), ("ITE", op(Op::Select)),
    ("And", Logic(Op::Mul)), ("Or", Logic(Op::Max)), ("Not", NOT), ("Xor", XOR),
    ("Matrix", Array), ("ImmutableDenseMatrix", Array), ("MutableDenseMatrix", Array),
    // NumPy and SciPy
    ("arcsin", op(Op::Asin)), ("arccos", op(Op::Acos)), ("arctan", op(Op::Atan)), ("arctan2", op(Op::Atan2)),
    ("arcsinh", op(Op::Asinh)), ("arccosh", op(Op::Acosh)), ("arctanh", op(Op::Atanh)),
    ("minimum", Fold(Op::Min)), ("maximum", Fold(Op::Max)), ("absolute", op(Op::Abs)), ("power", op(Op::Pow)),
    ("square", SQUARE), ("clip", Function::Clamp), ("heaviside", Function::Heaviside), ("select", Function::Select),
    ("less", op(Op::Less)), ("less_equal", op(Op::LessOrEqual)), ("equal", op(Op::Equal)), ("not_equal", op(Op::Unequal)),
    ("greater", Test(2, |g, [a, b, _]| node!(g, Less(b, a)))),
    ("greater_equal", Test(2, |g, [a, b, _]| node!(g, LessOrEqual(b, a)))),
    ("logical_and", Logic(Op::Mul)), ("logical_or", Logic(Op::Max)), ("logical_not", NOT), ("logical_xor", XOR),
    ("logical_and.reduce", Logic(Op::Mul)), ("logical_or.reduce", Logic(Op::Max)),
    ("array", Array), ("asarray", Array), ("stack", Array), ("zeros", Function::Zeros),
    ("gammaln", op(Op::Lgamma)), ("jv", Bessel(Op::BesselJ, None)), ("yv", Bessel(Op::BesselY, None)),
    // Julia
    ("ifelse", op(Op::Select)), ("mod", op(Op::Rem)), ("rem", op(Op::Fmod)), ("abs2", SQUARE), ("clamp", Function::Clamp),
    ("inv", Composed(1, |g, [x, ..]| node!(g, Div(1.0, x)))), ("xor", XOR),
    ("div", Composed(2, |g, [a, b, _]| g.whole_quotient(Op::Fmod, a, b))),
    ("fld", Composed(2, |g, [a, b, _]| g.whole_quotient(Op::Rem, a, b))),
    ("muladd", Composed(3, |g, [a, b, c]| node!(g, Add(Mul(a, b), c)))),
    ("besselj0", Bessel(Op::BesselJ, Some(0))), ("besselj1", Bessel(Op::BesselJ, Some(1))),
    ("bessely0", Bessel(Op::BesselY, Some(0))), ("bessely1", Bessel(Op::BesselY, Some(1))),
    // CasADi
    ("sq", SQUARE),
];

/// Julia's and NumPy's `sinc`, which is not SymPy's.
pub const NORMALISED_SINC: Function = Composed(1, |g, [x, ..]| {
    let angle = node!(g, Mul({ PI }, x));
    sinc(g, angle)
});

/// `sin(x) / x`. Near 0 its series takes over, so that the derivatives are right there too.
pub fn sinc(g: &mut Builder, x: Id) -> Id {
    let square = node!(g, Mul(x, x));
    let mut series = g.constant(1.0);
    for k in (1..=7).rev().map(f64::from) {
        series =
            node!(g, Sub(1.0, Mul(Mul(square, { 1.0 / (2.0 * k * (2.0 * k + 1.0)) }), series)));
    }
    node!(g, Select(Less(square, 0.25), series, Div(Sin(x), x)))
}

/// The function that an operator of Julia's is.
pub fn of_operator(operator: Operator) -> Option<Function> {
    Some(match operator {
        Operator::Add => Fold(Op::Add),
        Operator::Mul => Fold(Op::Mul),
        Operator::Sub => Function::Minus,
        Operator::Div | Operator::Fraction => op(Op::Div),
        Operator::Power => op(Op::Pow),
        Operator::Compare(comparison) => op(comparison),
        Operator::Reversed(Op::Less) => function("greater", &[])?,
        Operator::Reversed(_) => function("greater_equal", &[])?,
        Operator::BitAnd => Logic(Op::Mul),
        Operator::BitOr => Logic(Op::Max),
        Operator::Not => NOT,
        _ => return None,
    })
}

/// Every name of a function. An operation's first name is the one that is printed.
pub fn functions() -> impl Iterator<Item = (&'static str, Function)> {
    MATHS.iter().chain(OTHERS).copied()
}

/// The modules and namespaces that may come before a name.
#[rustfmt::skip]
const MODULES: &[&str] = &[
    "math", "numpy", "np", "scipy", "special", "functools", "jax", "jnp", "cupy",
    "std", "Base", "NaNMath", "SpecialFunctions", "CUDA",
];

/// `name` without the known modules before it.
pub fn unqualified(mut name: &str) -> &str {
    while let Some(end) = name.bytes().position(|byte| matches!(byte, b'.' | b':'))
        && MODULES.contains(&&name[..end])
    {
        name = name[end + 1..].trim_start_matches(':');
    }
    name
}

/// The function of this name, among `own` and then the common ones. C's functions for other floats, such
/// as `sinf`, and CasADi's stand-ins for C's are the same as the plain ones.
pub fn function(name: &str, own: &[(&str, Function)]) -> Option<Function> {
    let find = |name| {
        let mut all = own.iter().chain(MATHS).chain(OTHERS);
        all.find(|(known, _)| *known == name).map(|(_, function)| *function)
    };
    let name = unqualified(name);
    find(name).or_else(|| find(name.strip_suffix(['f', 'l']).or(name.strip_prefix("casadi_"))?))
}

/// Why there is no function of this name, if it is a well-known one and so no typing slip.
pub fn why_unknown(name: &str) -> Option<&'static str> {
    Some(match unqualified(name) {
        "ln" => "; the natural logarithm is `log`",
        "sum" | "prod" | "mean" | "dot" | "norm" => {
            "; a formula works on each element by itself, and `--sum` or `Evaluation` reduces its result"
        }
        "re" | "im" | "real" | "imag" | "conj" | "conjugate" | "complex" | "cexp" | "cabs" => {
            "; complex numbers are not supported"
        }
        "fma" => "; a formula never fuses a product with a sum, so write `a*b + c`",
        "erfi" | "erfcx" | "expi" | "sind" | "cosd" | "tand" | "asind" | "acosd" | "atand"
        | "besseli" | "besselk" | "logb" | "lround" | "lrint" => "",
        _ => return None,
    })
}

/// The constants that no input can be named after.
pub fn constant(name: &str) -> Option<f64> {
    let short = unqualified(name);
    let is_qualified = short.len() < name.len();
    Some(match short {
        "pi" | "π" | "M_PI" => consts::PI,
        "ℯ" | "M_E" => consts::E,
        "e" if is_qualified => consts::E,
        "tau" if is_qualified => consts::TAU,
        "euler_gamma" if is_qualified => consts::EULER_GAMMA,
        "M_PI_2" => consts::FRAC_PI_2,
        "M_PI_4" => consts::FRAC_PI_4,
        "M_SQRT2" => consts::SQRT_2,
        "M_LN2" => consts::LN_2,
        "M_LN10" => consts::LN_10,
        "inf" | "Inf" | "oo" | "INFINITY" | "HUGE_VAL" => f64::INFINITY,
        "nan" | "NaN" | "NAN" => f64::NAN,
        _ => return None,
    })
}

/// The constants that an input can be named after. They are the value of that input if it is not supplied.
pub fn default_value(name: &str) -> Option<f64> {
    Some(match name {
        "M_1_PI" => consts::FRAC_1_PI,
        "M_2_PI" => consts::FRAC_2_PI,
        "M_2_SQRTPI" => consts::FRAC_2_SQRT_PI,
        "M_SQRT1_2" => consts::FRAC_1_SQRT_2,
        "M_LOG2E" => consts::LOG2_E,
        "M_LOG10E" => consts::LOG10_E,
        "EulerGamma" | "eulergamma" | "euler_gamma" => consts::EULER_GAMMA,
        "GoldenRatio" | "golden" | "golden_ratio" => consts::GOLDEN_RATIO,
        "Catalan" | "catalan" => 0.915_965_594_177_219,
        "True" => 1.0,
        "False" => 0.0,
        _ => return None,
    })
}
