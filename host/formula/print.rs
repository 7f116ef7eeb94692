//! From a graph back to text.

use super::graph::{Graph, Id, Node};
use super::names::FUNCTIONS;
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

/// Writes one statement for each operation, then the named values, then the result.
pub fn print(graph: &Graph, f: &mut fmt::Formatter) -> fmt::Result {
    let used = || graph.inputs.iter().map(|(name, _)| name).chain(graph.names.keys());
    let underscores = |name: &str| name.len() - name.trim_start_matches('_').len();
    let prefix = "_".repeat(1 + used().map(|name| underscores(name)).max().unwrap_or(0));
    let operand = |id: Id| match graph.nodes[id as usize] {
        Node::Input(index) => graph.inputs[index as usize].0.to_string(),
        Node::Constant(bits) => format!("{:?}", f64::from_bits(bits)),
        Node::Apply(..) => format!("{prefix}{id}"),
    };
    for (id, node) in graph.nodes.iter().enumerate() {
        let Node::Apply(op, _) = *node else { continue };
        let operands: Vec<_> = node.operands().iter().map(|id| operand(*id)).collect();
        let value = match (infix(op), FUNCTIONS.iter().find(|(_, known)| *known == op)) {
            (Some(symbol), _) => operands.join(&format!(" {symbol} ")),
            (_, Some((name, _))) => format!("{name}({})", operands.join(", ")),
            _ if op == Op::Neg => format!("-{}", operands[0]),
            _ => operands.concat(),
        };
        writeln!(f, "{prefix}{id} = {value};")?;
    }
    // A name may hide an input or a constant, so all are read before any is given.
    let mut named: Vec<_> = graph.names.iter().collect();
    named.sort_unstable();
    let wanted: Vec<_> = named.iter().map(|(_, id)| **id).chain([graph.result]).collect();
    let mut copied = std::collections::HashSet::new();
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
