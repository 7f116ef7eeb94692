//! The functions and constants that a formula can name.

use std::f64::consts;
use warpwise_gpu::__private::formula_functions;
use warpwise_gpu::kernels::formula::Op;

macro_rules! maths_names {
    ($($name:ident $arguments:tt = $text:ident, $op:ident, $inlining:ident;)*) => {
        /// The functions of the maths table, under their C names.
        const MATHS: &[(&str, Op)] = &[$((stringify!($text), Op::$op)),*];
    };
}

formula_functions!(maths_names);

/// The functions that only formulas have, and other languages' spellings.
#[rustfmt::skip]
const OTHERS: &[(&str, Op)] = &[
    ("abs", Op::Abs), ("sign", Op::Sign), ("min", Op::Min), ("max", Op::Max), ("where", Op::Select),
    // C
    ("fabs", Op::Abs), ("fmin", Op::MinNumber), ("fmax", Op::MaxNumber),
    // SymPy
    ("Abs", Op::Abs), ("Min", Op::Min), ("Max", Op::Max), ("ceiling", Op::Ceil), ("Mod", Op::Rem),
    ("Eq", Op::Equal), ("Ne", Op::Unequal),
    // NumPy
    ("arcsin", Op::Asin), ("arccos", Op::Acos), ("arctan", Op::Atan), ("arctan2", Op::Atan2),
    ("arcsinh", Op::Asinh), ("arccosh", Op::Acosh), ("arctanh", Op::Atanh),
    ("minimum", Op::Min), ("maximum", Op::Max),
    // Julia
    ("ifelse", Op::Select), ("mod", Op::Rem),
];

/// Every name of a function. An operation's first name is the one that is printed.
pub fn functions() -> impl Iterator<Item = (&'static str, Op)> {
    MATHS.iter().chain(OTHERS).copied()
}

/// Python's modules, whose names may come before a dot.
pub const MODULES: &[&str] = &["math", "numpy", "np"];

/// `name` without its module.
fn unqualified(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, name)| name)
}

/// C's `f32` functions, such as `sinf`, are the same as those without the `f`.
pub fn function(name: &str) -> Option<Op> {
    let find = |name| functions().find(|(known, _)| *known == name).map(|(_, op)| op);
    find(unqualified(name)).or_else(|| find(name.strip_suffix('f')?))
}

pub fn constant(name: &str) -> Option<f64> {
    Some(match unqualified(name) {
        "pi" | "π" | "M_PI" => consts::PI,
        "ℯ" | "M_E" => consts::E,
        "e" if name != "e" => consts::E,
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

/// Whether the function takes any number of arguments from two up.
pub fn is_variadic(op: Op) -> bool {
    matches!(op, Op::Min | Op::Max)
}
