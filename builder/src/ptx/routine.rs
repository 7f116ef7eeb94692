//! Lifting a routine: the code of one operation, which the host pastes into compiled formulas.
//!
//! A routine is written as a kernel that reads its operands from shared memory and writes its
//! results there. Here the reads become moves from the registers `%a0`, `%a1` and so on, and the
//! writes become moves to `%z0`, `%z1` and so on. The rest stays as it is.

use super::report;
use super::syntax::{Instruction, Item, Kind, code, instructions};
use crate::error::{Error, Result};

/// The elements in each operand and in the result: `LANES` in the device crate's formulas.
const LANES: usize = 4;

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
    // Any other count means that LLVM has copied or dropped an access.
    if reads == 0 || reads % LANES != 0 || writes != LANES {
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
        let read = "ld.relaxed.cta.shared.v2.b32 {%r1, %r2}, [%r9];\n";
        let write = "st.relaxed.cta.shared.v2.b32 [%r9], {%r1, %r2};\n";
        let (mut body, mut moves) = ("mov.u32 %r9, warpwise_shared;\n".to_string(), String::new());
        for lane in 0..4 {
            body += &format!("{read}not.b32 %r2, %r2;\n{write}");
            moves += &format!(
                "mov.b64 {{%r1, %r2}}, %a{lane};\nnot.b32 %r2, %r2;\nmov.b64 %z{lane}, {{%r1, %r2}};\n"
            );
        }
        assert_eq!(lifted(&body).unwrap(), moves);
        assert!(lifted(&body.repeat(2)).unwrap_err().contains("8 writes"));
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
