//! From expressions to a graph.
//!
//! The traversal is post-order, with an explicit stack. It remembers each term by its address, so a
//! shared one is visited once.

use super::tree::{Expr, Head, Term};
use crate::formula::graph::{Builder, Definition, Graph, Id};
use crate::formula::text;
use crate::{Error, Result};
use smallvec::SmallVec;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// Names must be ones that text could use, so that the formula can be printed.
fn check_name(name: &str) -> Result<&str> {
    match (text::is_name(name), text::constant(name)) {
        (true, None) => Ok(name),
        (true, _) => Err(Error::Invalid(format!("`{name}` is a constant: choose another name"))),
        _ => Err(Error::Invalid(format!(
            "{} is not a name: use a letter or `_`, then letters, digits and `_`",
            text::quoted(name)
        ))),
    }
}

/// The graph of these values, the last of which is the result.
pub fn lower(values: &[(Option<&str>, &Expr)]) -> Result<Graph> {
    let mut builder = Builder::default();
    let mut done = HashMap::<*const Term, Id>::new();
    let mut results = Vec::<(Box<str>, _)>::new();
    for (name, root) in values {
        let mut stack = vec![*root];
        while let Some(&Expr(term)) = stack.last().copied().as_ref() {
            let id = |operand: &Expr| done.get(&Arc::as_ptr(&operand.0)).copied();
            if let Some(operand) = term.operands.iter().find(|operand| id(operand).is_none()) {
                stack.push(operand);
                continue;
            }
            let operands: SmallVec<[Id; 3]> = term.operands.iter().filter_map(id).collect();
            let node = match &term.head {
                Head::Input(name) => builder.input(check_name(name)?, 0),
                Head::Constant(value) => builder.constant(*value),
                Head::Apply(op) => builder.apply(*op, &operands),
            };
            done.insert(Arc::as_ptr(term), node);
            stack.pop();
        }
        let definition = Definition::Value(done[&Arc::as_ptr(&root.0)]);
        if let Some(name) = name {
            builder.graph.names.insert(check_name(name)?.into(), definition.clone());
        }
        results.push((Box::from(name.unwrap_or(text::UNNAMED_RESULT)), definition));
    }
    // Of values with the same name, the last counts.
    let mut seen = HashSet::new();
    results = results.into_iter().rev().filter(|(name, _)| seen.insert(name.clone())).collect();
    results.reverse();
    Ok(Graph { result: results.len() - 1, results, ..builder.finish() })
}
