//! From a graph back to text.

use super::names::{self, Function};
use super::token::is_name;
use crate::formula::graph::{Definition, Graph, Id, Node, path};
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use warpwise_gpu::kernels::formula::Op;

fn infix(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::Div => "/",
        Op::Rem => "%",
        Op::Less => "<",
        Op::LessOrEqual => "<=",
        Op::Equal => "==",
        Op::Unequal => "!=",
        _ => return None,
    })
}

/// An input with a longer name is given a temporary, so that the name is written only once.
const LONGEST_REPEATED: usize = 64;
/// The most underscores that the names of temporaries start with.
const MOST_UNDERSCORES: usize = 8;

/// A short prefix for temporaries, which none of the formula's own names starts with.
fn prefix(graph: &Graph) -> String {
    let used =
        || {
            graph.inputs.iter().map(|(name, _)| name).chain(graph.names.keys()).chain(
                graph.results.iter().filter(|_| graph.results.len() > 1).map(|(name, _)| name),
            )
        };
    let underscores = |name: &str| name.len() - name.trim_start_matches('_').len();
    let needed = 1 + used().map(|name| underscores(name)).max().unwrap_or(0);
    if needed <= MOST_UNDERSCORES {
        return "_".repeat(needed);
    }
    let number = |name: &str| name.strip_prefix('_')?.split_once('_')?.0.parse().ok();
    let taken: HashSet<usize> = used().filter_map(|name| number(name)).collect();
    let free = (0..taken.len()).find(|number| !taken.contains(number)).unwrap_or(taken.len());
    format!("_{free}_")
}

/// The name that an operation is called by.
fn function_name(op: Op) -> Option<&'static str> {
    let calls = |function| matches!(function, Function::Op(it) | Function::Fold(it) | Function::Bessel(it, None) if it == op);
    names::functions().find(|(_, function)| calls(*function)).map(|(name, _)| name)
}

/// Writes one statement for each operation, then the named values, then the result.
pub fn print(graph: &Graph, f: &mut fmt::Formatter) -> fmt::Result {
    let prefix = prefix(graph);
    let name = |input: u32| match &*graph.inputs[input as usize].0 {
        name if is_name(name) && names::constant(name).is_none() => name.to_string(),
        path => format!("`{path}`"),
    };
    let is_long = |input: u32| graph.inputs[input as usize].0.len() > LONGEST_REPEATED;
    let operand = |id: Id| match graph.nodes[id as usize] {
        Node::Input(input) if !is_long(input) => name(input),
        Node::Constant(bits) => format!("{:?}", f64::from_bits(bits)),
        _ => format!("{prefix}{id}"),
    };
    for (id, node) in graph.nodes.iter().enumerate() {
        let op = match *node {
            Node::Apply(op, _) => op,
            Node::Input(input) if is_long(input) => {
                writeln!(f, "{prefix}{id} = {};", name(input))?;
                continue;
            }
            _ => continue,
        };
        let operands: Vec<_> = node.operands().iter().map(|id| operand(*id)).collect();
        let value = match (op, &operands[..], infix(op)) {
            (_, _, Some(symbol)) => operands.join(&format!(" {symbol} ")),
            (Op::Same, [x], _) => x.clone(),
            (Op::Neg, [x], _) => format!("-{x}"),
            (Op::ReciprocalOfProduct, [a, b], _) => {
                format!("where(1/({a}*{b}) == 0, 1/{a}/{b}, 1/({a}*{b}))")
            }
            _ => format!("{}({})", function_name(op).unwrap_or_default(), operands.join(", ")),
        };
        writeln!(f, "{prefix}{id} = {value};")?;
    }
    // A lone result needs no name, and one that is no name could not be read back.
    let results =
        graph.results.iter().filter(|_| graph.results.len() > 1).map(|(name, it)| (name, it));
    let named: BTreeMap<_, _> =
        graph.names.iter().chain(results).filter(|(name, _)| is_name(name)).collect();
    // A name may shadow an input or a constant, so copy those to temporaries before assigning any.
    let mut copied = HashSet::new();
    for id in named.values().copied().chain([graph.result()]).flat_map(Definition::nodes) {
        if copied.insert(id) && !matches!(graph.nodes[id as usize], Node::Apply(..)) {
            writeln!(f, "{prefix}{id} = {};", operand(id))?;
        }
    }
    for (name, definition) in named {
        writeln!(f, "{name} = {};", listed(definition, &prefix))?;
    }
    f.write_str(&listed(graph.result(), &prefix))
}

/// A value, or a stack as nested lists. A derivative has no sum in text, so it is the sum of its parts at
/// each element.
fn listed(definition: &Definition, prefix: &str) -> String {
    let stack = definition.stack();
    let mut parts = definition.parts().peekable();
    let mut text = String::new();
    for row in 0..stack.iter().product() {
        let at = path::unravel(row, stack);
        let opening = at.iter().rev().take_while(|index| **index == 0).count();
        let closing =
            at.iter().zip(stack).rev().take_while(|(index, len)| **index + 1 == **len).count();
        let own = std::iter::from_fn(|| parts.next_if(|part| part.row == row));
        let terms: Vec<_> = own.map(|part| format!("{prefix}{}", part.node)).collect();
        let value = if terms.is_empty() { "0".into() } else { terms.join(" + ") };
        let comma = if row > 0 { ", " } else { "" };
        text += &format!("{comma}{}{value}{}", "[".repeat(opening), "]".repeat(closing));
    }
    text
}
