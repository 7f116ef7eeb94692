//! The parser. It knows PTX's braces, names and instructions, and nothing of what they mean.

use crate::error::{Error, Result};
use std::borrow::Cow;

/// A function or a variable at the top level of a module.
pub struct Item<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Entry,
    Function,
    Variable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instruction<'a> {
    /// The opcode with its modifiers, such as `ld.global.b32`.
    pub mnemonic: &'a str,
    pub operands: &'a str,
}

/// A module without its `/* */` comments, which only `asm!` writes. Line numbers stay the same.
/// The other functions here expect such a module.
pub fn without_block_comments(module: &str) -> Cow<'_, str> {
    let (mut kept, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(slash) = module[at..].find('/') {
        let start = at + slash;
        let past = |end: &str| module[start + 2..].find(end).map(|len| start + 2 + len + end.len());
        at = match module.as_bytes().get(start + 1) {
            Some(b'/') => past("\n").unwrap_or(module.len()),
            Some(b'*') => {
                let end = past("*/").unwrap_or(module.len());
                kept.extend([&module[copied..start], " "]);
                kept.extend(module[start..end].matches('\n'));
                copied = end;
                end
            }
            _ => start + 1,
        };
    }
    if copied == 0 { module.into() } else { (kept + &module[copied..]).into() }
}

/// The items of a module, without its header.
pub fn items(module: &str) -> Result<Vec<Item<'_>>> {
    let malformed = |line: usize, why| Error(format!("line {line} of the compiler's PTX {why}"));
    let mut items = Vec::new();
    // The first byte and the first line of the item that is being read.
    let mut start = None;
    let (mut end, mut depth) = (0, 0_usize);
    for (number, line) in (1..).zip(module.split_inclusive('\n')) {
        let here = end;
        end += line.len();
        // Most lines are instructions inside a function.
        if depth > 0 && !line.contains('{') && !line.contains('}') {
            continue;
        }
        let code = code(line);
        let is_header =
            [".version", ".target", ".address_size"].iter().any(|it| code.starts_with(it));
        if start.is_none() && (code.is_empty() || is_header) {
            continue;
        }
        let (from, first_line) = *start.get_or_insert((here, number));
        depth = (depth + code.matches('{').count())
            .checked_sub(code.matches('}').count())
            .ok_or_else(|| malformed(number, "closes a brace that is not open"))?;
        if depth == 0 && code.ends_with([';', '}']) {
            let item = item(&module[from..end]);
            items.push(item.ok_or_else(|| malformed(first_line, "declares nothing by name"))?);
            start = None;
        }
    }
    match start {
        Some((_, line)) => Err(malformed(line, "starts a function or variable that never ends")),
        None => Ok(items),
    }
}

fn item(text: &str) -> Option<Item<'_>> {
    let first = text.lines().next()?;
    let (kind, named) = if first.contains(".entry ") {
        (Kind::Entry, first)
    } else if first.contains(".func ") {
        // The result comes first, in parentheses.
        let result = first.split_once(')').filter(|(result, _)| result.contains(".param"));
        (Kind::Function, result.map_or(first, |(_, rest)| rest))
    } else {
        (Kind::Variable, first)
    };
    Some(Item { name: names(named).next()?, text, kind })
}

/// A line without its comment and its indentation.
pub fn code(line: &str) -> &str {
    // Looking for one character is much faster than looking for two.
    let comment = if line.contains('/') { line.find("//") } else { None };
    line[..comment.unwrap_or(line.len())].trim_ascii()
}

/// The words that could name a function or a variable: no register, label, number or directive.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        // Build scripts are not optimised, and iterators over characters would take seconds here.
        while at < bytes.len() {
            let start = at;
            while at < bytes.len()
                && matches!(bytes[at], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'%' | b'.')
            {
                at += 1;
            }
            match bytes[start] {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => return Some(&text[start..at]),
                _ => at = at.max(start + 1),
            }
        }
        None
    })
}

/// The instructions on a line. Only `asm!` writes more than one.
pub fn instructions(line: &str) -> impl Iterator<Item = Instruction<'_>> {
    code(line).split_terminator(';').filter_map(instruction)
}

/// The instruction in a statement, after any braces, label and predicate.
fn instruction(mut statement: &str) -> Option<Instruction<'_>> {
    loop {
        statement = statement.trim_ascii_start();
        let bytes = statement.as_bytes();
        let mut len = 0;
        while len < bytes.len() && bytes[len] > b' ' {
            len += 1;
        }
        let (word, rest) = statement.split_at(len);
        statement = match word.as_bytes() {
            [b'{' | b'}', ..] => &statement[1..],
            [b'@', ..] | [.., b':'] => rest,
            _ if rest.starts_with(" :") => rest,
            [b'a'..=b'z', ..] => {
                return Some(Instruction { mnemonic: word, operands: rest.trim_ascii() });
            }
            [b'.', ..] => return None,
            // A label may have no space after it.
            _ => &statement[word.find(':')? + 1..],
        };
    }
}

impl<'a> Instruction<'a> {
    /// The function or register that this calls, if it is a call.
    pub fn callee(self) -> Option<&'a str> {
        let mut operands = self.mnemonic.starts_with("call").then(|| self.operands.split(','))?;
        // The result comes first, in parentheses.
        operands.find_map(|operand| Some(operand.trim()).filter(|it| !it.starts_with('(')))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_are_found_among_braces_labels_and_directives() {
        let mnemonics = |line| instructions(line).map(|it| it.mnemonic).collect::<Vec<_>>();
        assert_eq!(mnemonics("\t@!%p1 bra.uni \t$L__BB0_2; // ret;"), ["bra.uni"]);
        assert_eq!(
            mnemonics("{ .reg .pred p; again: setp.ne.u32 p, %r1, 0; exit; }"),
            ["setp.ne.u32", "exit"]
        );
        assert!(mnemonics("prototype_0 : .callprototype ()_ ();").is_empty());
        let call = instructions("call.uni (retval0), sine, (param0);").next().unwrap();
        assert_eq!(call.callee(), Some("sine"));
    }

    #[test]
    fn block_comments_go_and_lines_stay() {
        let module = "a; /* { // */ b; // /* c\nd / 2; /* e\n*/ f;";
        assert_eq!(without_block_comments(module), "a;   b; // /* c\nd / 2;  \n f;");
    }

    #[test]
    fn a_malformed_module_is_refused_with_its_line() {
        let error = |text| items(text).err().unwrap().0;
        assert!(error(".target sm_90\n.func f()\n{\nret;\n").starts_with("line 2 "));
        assert!(error(".global .b8 a;\n}\n").contains("line 2 of the compiler's PTX closes"));
        assert!(error(".pragma .x;\n").contains("declares nothing"));
    }
}
