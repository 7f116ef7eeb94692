//! The functions and constants that a formula can name.

use std::f64::consts;
use warpwise_gpu::kernels::formula::Op;

/// The first name of an operation is the one that is printed.
#[rustfmt::skip]
pub const FUNCTIONS: &[(&str, Op)] = &[
    ("sin", Op::Sin), ("cos", Op::Cos), ("tan", Op::Tan), ("exp", Op::Exp), ("sqrt", Op::Sqrt),
    ("asin", Op::Asin), ("acos", Op::Acos), ("atan", Op::Atan), ("atan2", Op::Atan2),
    ("sinh", Op::Sinh), ("cosh", Op::Cosh), ("tanh", Op::Tanh),
    ("asinh", Op::Asinh), ("acosh", Op::Acosh), ("atanh", Op::Atanh),
    ("expm1", Op::Expm1), ("log", Op::Log), ("log1p", Op::Log1p), ("log2", Op::Log2),
    ("log10", Op::Log10), ("cbrt", Op::Cbrt), ("pow", Op::Pow), ("hypot", Op::Hypot),
    ("erf", Op::Erf), ("abs", Op::Abs), ("sign", Op::Sign), ("floor", Op::Floor),
    ("ceil", Op::Ceil), ("min", Op::Min), ("max", Op::Max), ("where", Op::Select),
    // C
    ("fabs", Op::Abs), ("fmin", Op::MinNumber), ("fmax", Op::MaxNumber), ("fmod", Op::Fmod),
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

/// Python's modules, whose names may come before a dot.
pub const MODULES: &[&str] = &["math", "numpy", "np"];

fn bare(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, name)| name)
}

/// C's `f32` functions, such as `sinf`, are the same as those without the `f`.
pub fn function(name: &str) -> Option<Op> {
    let find = |name| FUNCTIONS.iter().find(|(known, _)| *known == name).map(|(_, op)| *op);
    find(bare(name)).or_else(|| find(name.strip_suffix('f')?))
}

pub fn constant(name: &str) -> Option<f64> {
    Some(match bare(name) {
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

/// The name in backquotes, cut short if it is long.
pub fn quoted(name: &str) -> String {
    match name.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", &name[..end]),
        None => format!("`{name}`"),
    }
}

const LONGEST: usize = 40;

/// A clause that gives the one of `known` that is most like `name`, or nothing if there is none.
pub fn nearest<'a>(name: &str, what: &str, known: impl Iterator<Item = &'a str>) -> String {
    let start = |name: &str| name.chars().take(LONGEST).collect::<String>().to_lowercase();
    let name = start(name);
    let distance = |known: &str| strsim::osa_distance(&name, &start(known));
    let best = known.min_by_key(|known| (distance(known), known.len(), *known));
    best.map(|best| format!("; the nearest {what} is {}", quoted(best))).unwrap_or_default()
}
