//! From a graph back to text.

use super::names;
use crate::formula::graph::{Graph, Id, Node};
use std::collections::HashSet;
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
    let used = || graph.inputs.iter().map(|(name, _)| name).chain(graph.names.keys());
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

/// Writes one statement for each operation, then the named values, then the result.
pub fn print(graph: &Graph, f: &mut fmt::Formatter) -> fmt::Result {
    let prefix = prefix(graph);
    let name = |input: u32| &graph.inputs[input as usize].0;
    let operand = |id: Id| match graph.nodes[id as usize] {
        Node::Input(input) if name(input).len() <= LONGEST_REPEATED => name(input).to_string(),
        Node::Constant(bits) => format!("{:?}", f64::from_bits(bits)),
        _ => format!("{prefix}{id}"),
    };
    for (id, node) in graph.nodes.iter().enumerate() {
        let op = match *node {
            Node::Apply(op, _) => op,
            Node::Input(input) if name(input).len() > LONGEST_REPEATED => {
                writeln!(f, "{prefix}{id} = {};", name(input))?;
                continue;
            }
            _ => continue,
        };
        let operands: Vec<_> = node.operands().iter().map(|id| operand(*id)).collect();
        let value = match (infix(op), names::functions().find(|(_, known)| *known == op)) {
            (Some(symbol), _) => operands.join(&format!(" {symbol} ")),
            (_, Some((name, _))) => format!("{name}({})", operands.join(", ")),
            _ if op == Op::Neg => format!("-{}", operands[0]),
            _ => operands.concat(),
        };
        writeln!(f, "{prefix}{id} = {value};")?;
    }
    // A name may shadow an input or a constant, so copy those to temporaries before assigning any.
    let mut named: Vec<_> = graph.names.iter().collect();
    named.sort_unstable();
    let wanted: Vec<_> = named.iter().map(|(_, id)| **id).chain([graph.result]).collect();
    let mut copied = HashSet::new();
    for &id in wanted.iter().filter(|id| copied.insert(**id)) {
        if !matches!(graph.nodes[id as usize], Node::Apply(..)) {
            writeln!(f, "{prefix}{id} = {};", operand(id))?;
        }
    }
    for (name, id) in named {
        writeln!(f, "{name} = {prefix}{id};")?;
    }
    write!(f, "{prefix}{}", graph.result)
}
