//! Cutting a long run of statements into parts.
//!
//! A part copies in the variables that it assigns to, so that they stay in registers, and returns
//! them with the variables that it declares for later statements:
//!
//! ```text
//! let (__value0, b) = part(|| { let mut sum = sum; let a = ..; let b = ..; sum += ..; (sum, b) });
//! sum = __value0;
//! ```

use super::numbers::{declared_number, is_number};
use super::survey::{Survey, assignment};
use super::{PART_SIZE, binding, block, part};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use std::collections::{HashMap, HashSet};
use syn::{Block, Expr, Ident, PatIdent, Stmt, parse_quote};

/// A statement that may go into a part.
pub struct Movable {
    size: usize,
    declares: Option<PatIdent>,
    assigns: Option<Ident>,
}

impl Movable {
    /// `copyable` has the parameters and numbers that the statement can see.
    pub fn of(statement: &mut Stmt, copyable: &HashSet<String>) -> Option<Self> {
        let (declares, assigns, survey) = match statement {
            Stmt::Local(local) => {
                let declares = declared_number(local, copyable)?.clone();
                (Some(declares), None, Survey::of(&mut local.init.as_mut()?.expr))
            }
            // The value might borrow a variable of the part.
            Stmt::Expr(Expr::Assign(plain), _) if !is_number(&plain.right, copyable) => {
                return None;
            }
            Stmt::Expr(expression, Some(_)) => match assignment(expression) {
                Some((variable, value)) => (None, Some(variable), Survey::of(value)),
                None => (None, None, Survey::of(expression)),
            },
            _ => return None,
        };
        let Survey { size, must_stay, assigns: has_inner_assignment } = survey;
        (!must_stay && !has_inner_assignment).then_some(Self { size, declares, assigns })
    }
}

/// Whether two names are one variable's. A macro can make two variables that are spelled alike, and
/// only a span's debug form shows that.
fn is_same(a: &Ident, b: &Ident) -> bool {
    let hygiene = |name: &Ident| format!("{:?}", Span::call_site().resolved_at(name.span()));
    a == b && hygiene(a) == hygiene(b)
}

/// The statements of the next part.
#[derive(Default)]
struct Part {
    statements: Vec<Stmt>,
    size: usize,
    declared: Vec<PatIdent>,
    /// Variables from before the part.
    assigned: Vec<Ident>,
    /// The declaration of the part's own copy of each of those.
    copies: Vec<Stmt>,
    /// Every word so far.
    words: HashSet<String>,
}

impl Part {
    fn assigns(&self, name: &Ident) -> bool {
        self.assigned.iter().any(|it| is_same(it, name))
    }

    /// Whether `movable` hides a variable that the part must return.
    fn is_shadowed_by(&self, movable: &Movable) -> bool {
        movable.declares.as_ref().is_some_and(|name| self.assigns(&name.ident))
    }

    fn add(&mut self, statement: Stmt, movable: Movable, words: Vec<String>) {
        let is_declared = |name: &Ident| self.declared.iter().any(|it| is_same(&it.ident, name));
        let is_new = |name: &&Ident| !is_declared(name) && !self.assigns(name);
        if let Some(name) = movable.assigns.as_ref().filter(is_new).cloned() {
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
            self.declared.retain(|it| !is_same(&it.ident, &name.ident));
            self.declared.push(name);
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
        let patterns: Vec<_> = declared.into_iter().filter(|it| is_used(&it.ident)).collect();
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

/// `movables` has an entry for each of the block's statements.
pub fn cut(block: &mut Block, movables: Vec<Option<Movable>>) {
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
