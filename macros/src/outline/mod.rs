//! Cutting a very large function into parts that are compiled apart.
//!
//! The compilers' time grows much faster than a function's size, and each maths call is inlined as
//! hundreds of instructions. So in a large function:
//!
//! 1. `maths` makes each costly maths call go to one shared copy.
//! 2. `chains` cuts each long sum or product into parts.
//! 3. `statements` cuts each long run of statements into parts.
//!
//! A part is a closure that is never inlined, so the compiler infers its types. Operations keep their
//! order, and so their rounding. Code that a closure might change is left where it is.

mod chains;
mod maths;
mod statements;
mod survey;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ItemFn, parse_quote};

/// From this many tokens a function is cut. That is about 600 terms, whose inlined code takes ten
/// seconds to build.
const LARGE_TOKENS: usize = 10_000;

/// The size of a part, in expressions. That is about 100 terms.
const PART_SIZE: usize = 1200;

pub fn is_large(function: TokenStream) -> bool {
    let (mut pending, mut count) = (vec![function], 0);
    while let Some(tokens) = pending.pop().filter(|_| count < LARGE_TOKENS) {
        for token in tokens.into_iter().take(LARGE_TOKENS) {
            count += 1;
            if let TokenTree::Group(group) = token {
                pending.push(group.stream());
            }
        }
    }
    count >= LARGE_TOKENS
}

pub fn cut(function: &mut ItemFn) {
    Cutter.visit_block_mut(&mut function.block);
    // A part hands over its variables whether or not they are changed or used again.
    function.attrs.push(parse_quote!(#[allow(unused_mut, unused_variables, unused_assignments)]));
}

struct Cutter;

impl VisitMut for Cutter {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match expression {
            Expr::Binary(binary) if chains::continues(binary) => {
                chains::cut(expression, &mut |operand| self.visit_expr_mut(operand));
            }
            // These must stay constant, or may call an `unsafe fn`.
            Expr::Const(_) | Expr::Repeat(_) | Expr::Unsafe(_) => {}
            _ => {
                visit_mut::visit_expr_mut(self, expression);
                maths::share(expression);
            }
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        statements::cut(block);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

/// A call of the private function `name`. It is built directly: `parse_quote!` would parse the
/// arguments again.
fn call(name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    let span = proc_macro2::Span::call_site();
    let segments = ["warpwise_gpu", "__private", name].map(|it| syn::Ident::new(it, span));
    let path = syn::Path {
        leading_colon: None,
        segments: segments.into_iter().map(syn::PathSegment::from).collect(),
    };
    Expr::Call(syn::ExprCall {
        attrs: vec![],
        func: Box::new(Expr::Path(syn::ExprPath { attrs: vec![], qself: None, path })),
        paren_token: Default::default(),
        args: arguments.into_iter().collect(),
    })
}

/// An expression that runs `body` as a part.
fn part(body: Expr) -> Expr {
    let mut closure: syn::ExprClosure = parse_quote!(|| ());
    *closure.body = body;
    call("part", [Expr::Closure(closure)])
}

fn block(stmts: Vec<syn::Stmt>) -> Expr {
    let block = Block { brace_token: Default::default(), stmts };
    Expr::Block(syn::ExprBlock { attrs: vec![], label: None, block })
}

/// `let pattern = value;`
fn binding(pattern: syn::Pat, value: Expr) -> syn::Stmt {
    let init = syn::LocalInit { eq_token: Default::default(), expr: value.into(), diverge: None };
    syn::Stmt::Local(syn::Local {
        attrs: vec![],
        let_token: Default::default(),
        pat: pattern,
        init: Some(init),
        semi_token: Default::default(),
    })
}

/// Moves an expression out of its place.
fn take(expression: &mut Expr) -> Expr {
    std::mem::replace(expression, Expr::PLACEHOLDER)
}
