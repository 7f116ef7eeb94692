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
mod numbers;
mod statements;
mod survey;

use proc_macro2::{TokenStream, TokenTree};
use std::collections::HashSet;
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
    let syn::Signature { constness, unsafety, inputs, .. } = &function.sig;
    if constness.is_some() || unsafety.is_some() {
        return;
    }
    // Every parameter of a kernel is `Copy`.
    let parameters = inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(syn::PatType { pat, .. }) => match &**pat {
            syn::Pat::Ident(name) if name.mutability.is_none() => Some(name.ident.to_string()),
            _ => None,
        },
        syn::FnArg::Receiver(_) => None,
    });
    Cutter { copyable: parameters.collect(), may_alias: false }
        .visit_block_mut(&mut function.block);
    // A part hands over its variables whether or not they are changed or used again.
    function.attrs.push(parse_quote!(#[allow(unused_mut, unused_variables, unused_assignments)]));
    // A broadcast would otherwise have a copy of the function for each of a thread's elements.
    if function.attrs.iter().all(|it| !it.path().is_ident("inline")) {
        function.attrs.push(parse_quote!(#[inline(never)]));
    }
}

struct Cutter {
    /// The parameters and numbers that are in scope.
    copyable: HashSet<String>,
    /// Whether a closure, a `&mut` or unsafe code has been seen. Any of those may reach a variable
    /// behind the back of a part that has copied it, so from then on no statements are cut.
    may_alias: bool,
}

impl VisitMut for Cutter {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        self.may_alias |= match &*expression {
            Expr::Reference(reference) => reference.mutability.is_some(),
            other => matches!(other, Expr::Closure(_) | Expr::RawAddr(_) | Expr::Unsafe(_)),
        };
        match expression {
            Expr::Binary(binary) if chains::continues(binary) => {
                chains::cut(expression, &mut |operand| self.visit_expr_mut(operand));
            }
            // These must stay constant, or may call an `unsafe fn`.
            Expr::Const(_) | Expr::Repeat(_) | Expr::Unsafe(_) => {}
            _ => {
                visit_mut::visit_expr_mut(self, expression);
                maths::share(expression, &self.copyable);
            }
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let (mut declared, mut movables) = (Vec::new(), Vec::new());
        for statement in &mut block.stmts {
            // A value comes first: it cannot see the variable that it is for.
            match statement {
                syn::Stmt::Local(local) => {
                    local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init))
                }
                _ => self.visit_stmt_mut(statement),
            }
            movables.push(statements::Movable::of(statement, &self.copyable));
            if let syn::Stmt::Local(local) = statement {
                let number = numbers::declared_number(local, &self.copyable);
                let number = number.map(|name| name.ident.to_string());
                self.visit_pat_mut(&mut local.pat);
                self.copyable.extend(number.clone());
                declared.extend(number);
            }
        }
        declared.iter().for_each(|name| _ = self.copyable.remove(name));
        if !self.may_alias {
            statements::cut(block, movables);
        }
    }

    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.copyable.remove(&pattern.ident.to_string());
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
