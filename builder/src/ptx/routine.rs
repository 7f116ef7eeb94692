//! Lifting a routine: the code of one operation, which the host pastes into compiled formulas.
//!
//! A routine is written as a kernel that reads its operands from shared memory and writes its
//! results there. Here the reads become moves from the registers `%a0`, `%a1` and so on, and the
//! writes become moves to `%z0`, `%z1` and so on. The rest stays as it is.

use super::report;
use super::syntax::{Instruction, Item, Kind, code, instructions};
use crate::error::{Error, Result};

/// Whether a routine still needs this item once it is lifted.
pub fn keeps(item: &Item) -> bool {
    match item.kind {
        Kind::Entry => false,
        Kind::Function => true,
        Kind::Variable => !item.text.contains(".shared "),
    }
}

/// The declarations and instructions of an entry, with a `ret;` wherever the results are complete.
pub fn lift(symbol: &str, entry: &str) -> Result<String> {
    let refuse = |why: String| Error(format!("`{symbol}` cannot be lifted as a routine: {why}"));
    let inside = entry.split_once("\n{\n").and_then(|(_, rest)| rest.trim_end().strip_suffix('}'));
    let inside = inside.ok_or_else(|| refuse("it has no body".into()))?;

    let mut body = String::new();
    let (mut reads, mut writes) = (0, 0);
    for line in inside.lines() {
        if [symbol, "warpwise_shared", report::VARIABLE].iter().any(|name| line.contains(name)) {
            continue;
        }
        let uses_shared =
            |it: &Instruction| it.mnemonic.contains(".shared") || it.mnemonic.starts_with("bar");
        let Some(Instruction { mnemonic, operands }) = instructions(line).find(uses_shared) else {
            body.extend([line, "\n"]);
            continue;
        };
        let unexpected = || refuse(format!("`{}` is no operand and no result", code(line)));
        let (opcode, bits) = match mnemonic.split_once(".relaxed.cta.shared.") {
            Some((opcode, "b32")) => (opcode, 32),
            Some((opcode, "v2.b32")) => (opcode, 64),
            _ => return Err(unexpected()),
        };
        if let ("ld", Some((to, _))) = (opcode, operands.rsplit_once(", [")) {
            body += &format!("mov.b{bits} {to}, %a{reads};\n");
            reads += 1;
        } else if let ("st", Some((_, from))) = (opcode, operands.split_once("], ")) {
            body += &format!("mov.b{bits} %z{writes}, {from};\n");
            writes += 1;
        } else {
            return Err(unexpected());
        }
    }
    // Each operand has as many elements as the result.
    if reads == 0 || writes == 0 || reads % writes != 0 {
        return Err(refuse(format!("it has {reads} reads and {writes} writes")));
    }
    Ok(body)
}

#[cfg(test)]
mod tests {
    use super::lift;

    fn lifted(body: &str) -> Result<String, String> {
        lift("negate", &format!(".visible .entry negate()\n{{\n{body}}}\n"))
            .map_err(|error| error.0)
    }

    #[test]
    fn reads_and_writes_become_moves() {
        let body = "mov.u32 %r9, warpwise_shared;\nld.relaxed.cta.shared.v2.b32 {%r1, %r2}, [%r9];\n\
                    not.b32 %r2, %r2;\nst.relaxed.cta.shared.v2.b32 [%r9], {%r1, %r2};\nret;\n";
        let moves = "mov.b64 {%r1, %r2}, %a0;\nnot.b32 %r2, %r2;\nmov.b64 %z0, {%r1, %r2};\nret;\n";
        assert_eq!(lifted(body).unwrap(), moves);
    }

    #[test]
    fn anything_but_arithmetic_fails_the_build() {
        assert!(
            lifted("barrier.sync 0;\n").unwrap_err().contains("`barrier.sync 0;` is no operand")
        );
        assert!(
            lifted("ld.relaxed.cta.shared.b32 %r1, [%r9];\n").unwrap_err().contains("0 writes")
        );
    }
}
