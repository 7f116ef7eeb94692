//! Making the costly maths calls of a large function share their code.

use super::{call, take};
use syn::Expr;

/// The functions that take tens of instructions or more, by their names in Rust and in C.
const COSTLY: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 \
    exp_m1 expm1 ln log ln_1p log1p log2 log10 cbrt powf pow hypot erf erfc gamma tgamma fmod";

/// The other methods of floats that return a float.
const CHEAP: &str = "sqrt rsqrt abs floor ceil round trunc fract min max mul_add powi recip signum \
    copysign clamp cast";

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

/// Whether a method of this name gives a number, as far as its name tells.
pub fn gives_number(method: &syn::Ident) -> bool {
    [COSTLY, CHEAP].iter().any(|list| is_in(list, &method.to_string()))
}

/// If `expression` is a costly call, has it go to a copy that is never inlined.
pub fn share(expression: &mut Expr) {
    match expression {
        Expr::MethodCall(method) if is_in(COSTLY, &method.method.to_string()) => {
            // Without its parentheses, which would now be an unused pair.
            let receiver = match take(&mut method.receiver) {
                Expr::Paren(paren) => *paren.expr,
                receiver => receiver,
            };
            *method.receiver = call("apart", [receiver]);
        }
        Expr::Call(function) if (1..=2).contains(&function.args.len()) => {
            let Expr::Path(path) = &*function.func else { return };
            let Some(name) = path.path.segments.last().map(|it| it.ident.to_string()) else {
                return;
            };
            if is_in(COSTLY, &name) || name.strip_suffix('f').is_some_and(|it| is_in(COSTLY, it)) {
                let helper = ["call_apart", "call_apart_2"][function.args.len() - 1];
                let arguments = std::mem::take(&mut function.args);
                *expression = call(helper, [take(&mut function.func)].into_iter().chain(arguments));
            }
        }
        _ => {}
    }
}
