//! Cutting a long run of statements into parts.
//!
//! A part copies in the variables that it assigns to, so that they stay in registers, and returns
//! them with the variables that it declares for later statements:
//!
//! ```text
//! let (__value0, b) = part(|| { let mut sum = sum; let a = ..; let b = ..; sum += ..; (sum, b) });
//! sum = __value0;
//! ```

use super::maths::gives_number;
use super::survey::{Survey, assignment};
use super::{PART_SIZE, binding, block, part};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use std::collections::{HashMap, HashSet};
use syn::{Block, Expr, Ident, Pat, PatIdent, Stmt, parse_quote};

/// A statement that may go into a part.
struct Movable {
    size: usize,
    declares: Option<PatIdent>,
    /// Whether what it declares may have a destructor, which must not run early.
    may_drop: bool,
    assigns: Option<Ident>,
}

impl Movable {
    fn of(statement: &mut Stmt) -> Option<Self> {
        let (mut declares, mut may_drop, mut assigns) = (None, false, None);
        let value = match statement {
            Stmt::Local(local) if local.attrs.is_empty() => {
                let pattern =
                    if let Pat::Type(typed) = &local.pat { &*typed.pat } else { &local.pat };
                let Pat::Ident(name @ PatIdent { by_ref: None, subpat: None, .. }) = pattern else {
                    return None;
                };
                let value = &mut *local.init.as_mut().filter(|init| init.diverge.is_none())?.expr;
                (declares, may_drop) = (Some(name.clone()), is_unknown_value(value)?);
                value
            }
            Stmt::Expr(expression, Some(_)) => {
                if let Some((variable, value)) = assignment(expression) {
                    is_unknown_value(value)?;
                    assigns = Some(variable);
                }
                expression
            }
            _ => return None,
        };
        let survey = match assignment(value) {
            Some((_, right)) if assigns.is_some() => Survey::of(right),
            _ => Survey::of(value),
        };
        (!survey.must_stay && !survey.assigns).then_some(Self {
            size: survey.size,
            declares,
            may_drop,
            assigns,
        })
    }
}

/// `Some(false)` for arithmetic, `Some(true)` for another value that cannot borrow a variable, and
/// `None` for one that might. A part cannot return a borrow of its own variables.
fn is_unknown_value(value: &Expr) -> Option<bool> {
    match value {
        Expr::Binary(_) | Expr::Cast(_) | Expr::Lit(_) | Expr::Unary(_) => Some(false),
        Expr::MethodCall(call) if gives_number(&call.method) => Some(false),
        Expr::Group(group) => is_unknown_value(&group.expr),
        Expr::Paren(paren) => is_unknown_value(&paren.expr),
        Expr::Field(_) | Expr::Index(_) | Expr::Path(_) => Some(true),
        Expr::Call(call) => {
            call.args.iter().all(|it| is_unknown_value(it).is_some()).then_some(true)
        }
        _ => None,
    }
}

/// The statements of the next part.
#[derive(Default)]
struct Part {
    statements: Vec<Stmt>,
    size: usize,
    /// Each with whether it must be returned even if nothing uses it.
    declared: Vec<(PatIdent, bool)>,
    /// Variables from before the part.
    assigned: Vec<Ident>,
    /// The declaration of the part's own copy of each of those.
    copies: Vec<Stmt>,
    /// Every word so far.
    words: HashSet<String>,
}

impl Part {
    fn declares(&self, name: &Ident) -> bool {
        self.declared.iter().any(|(it, _)| it.ident == *name)
    }

    /// Whether `movable` hides a variable that the part must return.
    fn is_shadowed_by(&self, movable: &Movable) -> bool {
        let Some(PatIdent { ident, .. }) = &movable.declares else { return false };
        self.assigned.contains(ident)
            || self.declared.iter().any(|(it, may_drop)| *may_drop && it.ident == *ident)
    }

    fn add(&mut self, statement: Stmt, movable: Movable, words: Vec<String>) {
        let is_new = |name: &Ident| !self.declares(name) && !self.assigned.contains(name);
        if let Some(name) = movable.assigns.filter(is_new) {
            // A variable that is overwritten before it is read may have no value to copy.
            let (own, is_plain) =
                (word(&name), matches!(statement, Stmt::Expr(Expr::Assign(_), _)));
            let is_read =
                self.words.contains(&own) || words.iter().filter(|it| **it == own).count() > 1;
            self.copies.push(match is_plain && !is_read {
                true => parse_quote!(let mut #name;),
                false => parse_quote!(let mut #name = #name;),
            });
            self.assigned.push(name);
        }
        self.words.extend(words);
        if let Some(name) = movable.declares {
            self.declared.retain(|(it, _)| it.ident != name.ident);
            self.declared.push((name, movable.may_drop));
        }
        self.statements.push(statement);
        self.size += movable.size;
    }

    /// The statements that run it. `is_used` tells whether a later statement may use a variable.
    fn finish(self, is_used: impl Fn(&Ident) -> bool) -> Vec<Stmt> {
        let Self { statements, size, declared, assigned, copies: mut body, .. } = self;
        // A call would cost more than a short part saves.
        if size < PART_SIZE / 8 {
            return statements;
        }
        let kept = declared.into_iter().filter(|(it, may_drop)| *may_drop || is_used(&it.ident));
        let patterns: Vec<_> = kept.map(|(pattern, _)| pattern).collect();
        let names = patterns.iter().map(|it| &it.ident);
        let temporaries: Vec<_> = (0..assigned.len())
            .map(|i| format_ident!("__value{i}", span = Span::mixed_site()))
            .collect();

        body.extend(statements);
        body.push(Stmt::Expr(parse_quote!((#(#assigned,)* #(#names,)*)), None));
        let mut result =
            vec![binding(parse_quote!((#(#temporaries,)* #(#patterns,)*)), part(block(body)))];
        result.extend::<Vec<Stmt>>(parse_quote!(#(#assigned = #temporaries;)*));
        result
    }
}

pub fn cut(block: &mut Block) {
    let movables: Vec<_> = block.stmts.iter_mut().map(Movable::of).collect();
    if movables.iter().flatten().map(|it| it.size).sum::<usize>() < PART_SIZE {
        return;
    }
    let words: Vec<_> = block.stmts.iter().map(|it| words(it.to_token_stream())).collect();
    let mut last_uses = HashMap::new();
    for (index, (statement, words)) in block.stmts.iter().zip(&words).enumerate() {
        // A macro that is defined here may be called anywhere below.
        let index = if matches!(statement, Stmt::Item(_)) { usize::MAX } else { index };
        for word in words {
            let last = last_uses.entry(word.clone()).or_insert(index);
            *last = index.max(*last);
        }
    }
    let last_use = |name: &Ident| last_uses.get(&word(name)).copied().unwrap_or(0);

    let (count, mut part) = (block.stmts.len(), Part::default());
    let statements = std::mem::take(&mut block.stmts).into_iter().zip(movables).zip(words);
    for (index, ((statement, movable), words)) in statements.enumerate() {
        if part.size >= PART_SIZE || movable.as_ref().is_none_or(|it| part.is_shadowed_by(it)) {
            block.stmts.extend(std::mem::take(&mut part).finish(|name| last_use(name) >= index));
        }
        match movable {
            Some(movable) => part.add(statement, movable, words),
            None => block.stmts.push(statement),
        }
    }
    block.stmts.extend(part.finish(|name| last_use(name) >= count));
}

fn word(name: &Ident) -> String {
    syn::ext::IdentExt::unraw(name).to_string()
}

/// Every word that may name a variable, even in a format string.
fn words(tokens: TokenStream) -> Vec<String> {
    let mut found = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) => found.extend(words(group.stream())),
            TokenTree::Ident(name) => found.push(word(&name)),
            TokenTree::Literal(literal) => {
                let text = literal.to_string();
                let names = text.split('{').skip(1).flat_map(|it| it.split(['}', ':', '.', '$']));
                found.extend(names.map(String::from));
            }
            TokenTree::Punct(_) => {}
        }
    }
    found
}
