//! The code that a failed check branches to.
//!
//! LLVM lets many checks share one call of a panic. Each check must then copy its index and length
//! into that call's registers before it branches, whether it fails or not. Here each check gets its
//! own copy of the call, and `ptxas` removes those moves.

use super::statement::{Effect, Statement, statements};
use std::collections::HashMap;

/// The longest way to a panic. It ends a search that goes round a loop, and keeps each copy small.
const MOST_STATEMENTS: usize = 64;

/// Finds the panics of one function.
pub struct Panics<'a> {
    statements: &'a [Statement<'a>],
    /// Whether a function reports a fault, never returns, and uses no cell.
    only_panics: &'a dyn Fn(&str) -> bool,
    /// The index of each label.
    labels: HashMap<&'a str, usize>,
    found: HashMap<&'a str, Option<Vec<&'a Statement<'a>>>>,
}

impl<'a> Panics<'a> {
    pub fn new(statements: &'a [Statement<'a>], only_panics: &'a dyn Fn(&str) -> bool) -> Self {
        let labels = statements.iter().enumerate().filter_map(|(index, it)| match it.effect {
            Effect::Label(label) => Some((label, index)),
            _ => None,
        });
        Self { statements, only_panics, labels: labels.collect(), found: HashMap::new() }
    }

    /// If `label` leads straight to a panic, the statements on the way, less labels and branches.
    pub fn at(&mut self, label: &'a str) -> Option<&[&'a Statement<'a>]> {
        if !self.found.contains_key(label) {
            self.found.insert(label, self.follow(label));
        }
        self.found[label].as_deref()
    }

    fn follow(&self, label: &str) -> Option<Vec<&'a Statement<'a>>> {
        let (mut path, mut index) = (Vec::new(), *self.labels.get(label)?);
        for _ in 0..MOST_STATEMENTS {
            let statement = self.statements.get(index)?;
            index += 1;
            match statement.effect {
                Effect::Label(_) => {}
                Effect::Pure | Effect::PlainLoad | Effect::PlainStore => path.push(statement),
                Effect::Branch { target, is_conditional: false } => {
                    index = *self.labels.get(target)?
                }
                Effect::Call(callee) if (self.only_panics)(callee) => {
                    path.push(statement);
                    return Some(path);
                }
                _ => return None,
            }
        }
        None
    }
}

/// `function`, in which no two branches go to the same panic.
pub fn unshare(function: &str, only_panics: &dyn Fn(&str) -> bool) -> String {
    let statements = statements(function);
    let mut panics = Panics::new(&statements, only_panics);
    let (mut text, mut copies) = (String::with_capacity(function.len()), String::new());
    let mut branches = HashMap::<&str, usize>::new();
    for statement in &statements {
        let Effect::Branch { target, .. } = statement.effect else {
            text += statement.text;
            continue;
        };
        let earlier = branches.entry(target).or_default();
        match panics.at(target).filter(|_| *earlier > 0) {
            Some(path) => {
                let label = format!("{target}_copy{earlier}");
                text += &statement.text.replacen(target, &label, 1);
                copies.extend([&label, ":\n"].into_iter().chain(path.iter().map(|it| it.text)));
            }
            None => text += statement.text,
        }
        *earlier += 1;
    }
    // A function's last block never falls through, so the copies can follow it.
    text.insert_str(text.rfind('}').unwrap_or(text.len()), &copies);
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_check_gets_its_own_panic() {
        let call = |name| format!("{{ // callseq 0\ncall {name};\n}} // callseq 0\n");
        let (panic, work) = (call("panic"), call("work"));
        let body = |second: &str| {
            format!(
                "{{\n@%p1 bra $La;\n@%p2 bra {second};\n@%p3 bra $Lb;\n@%p4 bra $Lb;\nret;\n\
                 $La:\nmov.b32 %r1, 0;\nbra.uni $Lc;\n$Lb:\n{work}$Lc:\n{panic}"
            )
        };
        assert_eq!(
            super::unshare(&(body("$La") + "}\n"), &|name| name == "panic"),
            format!("{}$La_copy1:\nmov.b32 %r1, 0;\n{panic}}}\n", body("$La_copy1"))
        );
    }
}
