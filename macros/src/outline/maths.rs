//! Making the costly maths calls of a large function share their code.

use super::numbers::{COSTLY_METHODS, is_in, is_number, name_of};
use super::{call, take};
use std::collections::HashSet;
use syn::Expr;

/// The costly functions that have other names in C, or that `std` lacks.
const OTHER_FUNCTIONS: &str = "expm1 log log1p pow erf erfc gamma tgamma fmod";

/// If `expression` is a costly call, has it go to a copy that is never inlined. `copyable` has the
/// variables that are known to be `Copy`, and that no method changes.
pub fn share(expression: &mut Expr, copyable: &HashSet<String>) {
    match expression {
        // The method is called on a copy of its receiver.
        Expr::MethodCall(method)
            if is_in(COSTLY_METHODS, &method.method.to_string())
                && may_copy(&method.receiver, copyable) =>
        {
            // Without its parentheses, which would now be an unused pair.
            let receiver = match take(&mut method.receiver) {
                Expr::Paren(paren) => *paren.expr,
                receiver => receiver,
            };
            *method.receiver = call("apart", [receiver]);
        }
        Expr::Call(function)
            if function.attrs.is_empty() && (1..=2).contains(&function.args.len()) =>
        {
            let is_costly =
                |name: &str| is_in(COSTLY_METHODS, name) || is_in(OTHER_FUNCTIONS, name);
            let Some(name) = name_of(&function.func) else { return };
            // A reference might need a coercion, which a generic helper would not make.
            let has_reference = function.args.iter().any(|it| matches!(it, Expr::Reference(_)));
            if (is_costly(&name) || name.strip_suffix('f').is_some_and(is_costly)) && !has_reference
            {
                let helper = ["call_apart", "call_apart_2"][function.args.len() - 1];
                let arguments = std::mem::take(&mut function.args);
                *expression = call(helper, [take(&mut function.func)].into_iter().chain(arguments));
            }
        }
        _ => {}
    }
}

fn may_copy(receiver: &Expr, copyable: &HashSet<String>) -> bool {
    match receiver {
        Expr::Field(field) => may_copy(&field.base, copyable),
        Expr::Index(index) => may_copy(&index.expr, copyable),
        Expr::Group(group) => may_copy(&group.expr, copyable),
        Expr::Paren(paren) => may_copy(&paren.expr, copyable),
        Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Deref(_)) => {
            may_copy(&unary.expr, copyable)
        }
        _ => is_number(receiver, copyable),
    }
}
