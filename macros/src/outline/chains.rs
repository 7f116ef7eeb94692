//! Cutting a long chain of operators, such as `a + b - c + ..`, into parts.
//!
//! It becomes `{ let t = part(|| a + b); let t = part(|| t - c + ..); t }`. A chain's syntax tree is as
//! deep as the chain is long, so it is taken apart with a loop: recursion would overflow the stack.

use super::survey::Survey;
use super::{PART_SIZE, binding, block, part, take};
use proc_macro2::Span;
use syn::{BinOp, Expr, ExprBinary, Ident, Stmt, parse_quote};

pub fn continues(binary: &ExprBinary) -> bool {
    binary.attrs.is_empty()
        && matches!(binary.op, BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_))
}

/// Calls `visit` with each operand of `chain`, and then cuts it if it is long.
pub fn cut(chain: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
    let (mut value, mut links) = (take(chain), Vec::new());
    let mut value = loop {
        match value {
            Expr::Binary(binary) if continues(&binary) => {
                links.push((binary.op, binary.right));
                value = *binary.left;
            }
            first => break first,
        }
    };
    visit(&mut value);
    let mut pending = Survey::of(&mut value);
    let total = Ident::new("__total", Span::mixed_site());
    let finish = |value, pending: &Survey| match pending.must_stay || pending.assigns {
        true => value,
        false => part(value),
    };
    let mut parts = Vec::new();
    for (op, mut right) in links.into_iter().rev() {
        if pending.size >= PART_SIZE {
            parts.push(binding(parse_quote!(#total), finish(value, &pending)));
            (value, pending) = (parse_quote!(#total), Survey::default());
        }
        visit(&mut right);
        syn::visit_mut::VisitMut::visit_expr_mut(&mut pending, &mut right);
        pending.size += 1;
        value = Expr::Binary(ExprBinary { attrs: vec![], left: value.into(), op, right });
    }
    if !parts.is_empty() {
        parts.push(Stmt::Expr(finish(value, &pending), None));
        value = block(parts);
    }
    *chain = value;
}
