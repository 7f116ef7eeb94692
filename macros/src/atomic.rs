//! `atomic!`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, Result};

/// Each operator's method, and whether its operands may change places.
const OPERATORS: [(&str, &str, bool); 10] = [
    ("+", "add", true),
    ("-", "sub", false),
    ("*", "mul", true),
    ("/", "__div", false),
    ("%", "__rem", false),
    ("&", "and", true),
    ("|", "or", true),
    ("^", "xor", true),
    ("<<", "__shl", false),
    (">>", "__shr", false),
];

pub fn expand(assignment: &Expr) -> Result<TokenStream> {
    let (cell, method, operand) = match bare(assignment) {
        Expr::Binary(binary) => {
            let text = binary.op.to_token_stream().to_string();
            let (method, _) = text.strip_suffix('=').and_then(operator).ok_or(usage(assignment))?;
            (&*binary.left, method.to_string(), &*binary.right)
        }
        Expr::Assign(assign) => {
            let (method, operand) = read_and_write(&assign.left, &assign.right)
                .unwrap_or_else(|| ("store".to_string(), &assign.right));
            (&*assign.left, method, operand)
        }
        _ => return Err(usage(assignment)),
    };
    if mentions(operand, cell) {
        let why = "this reads the cell apart from the atomic operation: use `cell.update(|x| ..)`";
        return Err(Error::new_spanned(operand, why));
    }
    let (method, operand) = (Ident::new(&method, cell.span()), bare(operand));
    Ok(quote!((#cell).#method(#operand)))
}

fn usage(assignment: &Expr) -> Error {
    Error::new_spanned(assignment, "expected an assignment, such as `cells[i] += v`")
}

fn operator(text: &str) -> Option<(&'static str, bool)> {
    OPERATORS.iter().find(|row| row.0 == text).map(|&(_, method, commutes)| (method, commutes))
}

/// The method and the operand, if `value` is one operation on `cell`.
fn read_and_write<'a>(cell: &Expr, value: &'a Expr) -> Option<(String, &'a Expr)> {
    let is_cell = |expr| words(bare(expr)) == words(bare(cell));
    match bare(value) {
        Expr::Binary(binary) => match operator(&binary.op.to_token_stream().to_string())? {
            (method, _) if is_cell(&binary.left) => Some((method.into(), &binary.right)),
            (method, true) if is_cell(&binary.right) => Some((method.into(), &binary.left)),
            _ => None,
        },
        Expr::MethodCall(call) if is_cell(&call.receiver) && call.args.len() == 1 => {
            let method = call.method.to_string();
            let known = ["min", "max", "minimum", "maximum"].contains(&method.as_str());
            known.then(|| (method, &call.args[0]))
        }
        _ => None,
    }
}

fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare(&group.expr),
        Expr::Paren(paren) => bare(&paren.expr),
        _ => expr,
    }
}

/// The tokens of `expr`, flattened.
fn words(expr: &Expr) -> Vec<String> {
    fn flatten(tokens: TokenStream) -> Vec<String> {
        let each = |token| match token {
            TokenTree::Group(group) => {
                let open = format!("{:?}", group.delimiter());
                [vec![open], flatten(group.stream()), vec![")".into()]].concat()
            }
            other => vec![other.to_string()],
        };
        tokens.into_iter().flat_map(each).collect()
    }
    flatten(expr.to_token_stream())
}

/// Whether `cell` stands in `expr`, other than as the name of a field.
fn mentions(expr: &Expr, cell: &Expr) -> bool {
    let (all, cell) = (words(expr), words(bare(cell)));
    let mut places = all.windows(cell.len()).enumerate();
    places.any(|(at, window)| window == cell && (at == 0 || all[at - 1] != "."))
}
