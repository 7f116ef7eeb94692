//! Which expressions and variables are numbers, as far as syntax can tell.
//!
//! A number may be copied, borrows nothing and has no destructor, so it can pass in and out of a part.

use std::collections::HashSet;
use syn::{Expr, Local, Pat, PatIdent};

/// The methods of floats that take tens of instructions or more.
pub const COSTLY_METHODS: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh \
    exp exp2 exp_m1 ln ln_1p log2 log10 cbrt powf hypot";

/// The other methods of floats that return a float.
const CHEAP_METHODS: &str =
    "sqrt rsqrt abs floor ceil round trunc fract min max mul_add powi recip signum copysign clamp";

pub fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

/// Whether `value` is arithmetic, a maths call, an element of an array, or a `copyable` variable.
pub fn is_number(value: &Expr, copyable: &HashSet<String>) -> bool {
    let is_maths = |name: &str| is_in(COSTLY_METHODS, name) || is_in(CHEAP_METHODS, name);
    match value {
        Expr::Binary(_) | Expr::Index(_) | Expr::Lit(_) | Expr::Unary(_) => true,
        Expr::Cast(cast) => matches!(*cast.ty, syn::Type::Path(_)),
        Expr::Group(group) => is_number(&group.expr, copyable),
        Expr::Paren(paren) => is_number(&paren.expr, copyable),
        Expr::Path(_) => name_of(value).is_some_and(|name| copyable.contains(&name)),
        Expr::MethodCall(call) => is_maths(&call.method.to_string()),
        Expr::Call(call) => {
            name_of(&call.func).is_some_and(|it| is_maths(&it) || it.starts_with("call_apart"))
        }
        _ => false,
    }
}

/// The last segment of a path.
pub fn name_of(expression: &Expr) -> Option<String> {
    let Expr::Path(path) = expression else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

/// The variable of a plain `let` whose value is a number.
pub fn declared_number<'a>(local: &'a Local, copyable: &HashSet<String>) -> Option<&'a PatIdent> {
    let pattern = if let Pat::Type(typed) = &local.pat { &*typed.pat } else { &local.pat };
    let Pat::Ident(name @ PatIdent { by_ref: None, subpat: None, .. }) = pattern else {
        return None;
    };
    let init = local.init.as_ref().filter(|init| init.diverge.is_none())?;
    (local.attrs.is_empty() && is_number(&init.expr, copyable)).then_some(name)
}
