//! A function's body as statements, each with the registers that it reads and writes.
//!
//! It recognises the few kinds of statement that `cells` and `checks` reason about. Anything else is
//! [`Effect::Unknown`], and is taken to read and write every register that it names.

use super::syntax::{Instruction, code, instructions};

/// Ends each instruction that the device crate writes for a `Cell`.
pub const CELL: &str = "// cell";

/// The opcodes that compute registers from registers, and cannot fault.
const PURE: [&str; 39] = [
    "abs", "add", "and", "bfe", "bfi", "bfind", "brev", "clz", "copysign", "cos", "cvt", "cvta",
    "div", "ex2", "fma", "lg2", "lop3", "mad", "max", "min", "mov", "mul", "neg", "not", "or",
    "popc", "prmt", "rcp", "rem", "rsqrt", "selp", "setp", "shf", "shl", "shr", "sin", "sqrt",
    "sub", "xor",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect<'a> {
    /// It only writes registers, or it is a comment.
    Pure,
    /// A load or a store that LLVM wrote, with no ordering. It never touches a cell.
    PlainLoad,
    PlainStore,
    CellLoad,
    CellStore,
    Label(&'a str),
    Branch {
        target: &'a str,
        is_conditional: bool,
    },
    Call(&'a str),
    Unknown,
}

/// One line, one `asm!` block, or one call with its parameters.
pub struct Statement<'a> {
    pub text: &'a str,
    pub effect: Effect<'a>,
    pub reads: Vec<&'a str>,
    pub writes: Vec<&'a str>,
}

/// The statements of `function`, whose texts make up the whole of it.
pub fn statements(function: &str) -> Vec<Statement<'_>> {
    let (mut found, mut rest) = (Vec::new(), function);
    while !rest.is_empty() {
        let (text, after) = rest.split_at(statement_len(rest));
        found.push(Statement::new(text));
        rest = after;
    }
    found
}

/// The length of the first statement of `text`, with its newline.
fn statement_len(text: &str) -> usize {
    let in_last_line = match text.lines().next().unwrap_or_default().trim_ascii() {
        "// begin inline asm" => text.find("// end inline asm"),
        start if start.starts_with("{ // callseq") => text.find("} // callseq"),
        _ => Some(0),
    };
    in_last_line.and_then(|at| Some(at + text[at..].find('\n')? + 1)).unwrap_or(text.len())
}

impl<'a> Statement<'a> {
    fn new(text: &'a str) -> Self {
        let is_asm = text.contains("inline asm");
        let mut lines = text.lines().map(code).filter(|line| !line.is_empty());
        let (effect, written) = match (lines.next(), lines.next()) {
            (Some(_), _) if !is_asm && text.contains("// callseq") => {
                let callee = text.lines().flat_map(instructions).find_map(Instruction::callee);
                (callee.map_or(Effect::Unknown, Effect::Call), "")
            }
            // An `asm!` with no instruction is an optimisation barrier.
            (None, _) => (if is_asm { Effect::Unknown } else { Effect::Pure }, ""),
            (Some(line), None) => classify(line, is_asm, text.contains(CELL)),
            _ => (Effect::Unknown, ""),
        };
        let (reads, writes) = match effect {
            Effect::Unknown | Effect::Call(_) => (registers(text), registers(text)),
            _ => {
                let line = text.lines().map(code).find(|line| !line.is_empty()).unwrap_or_default();
                // The destination comes first.
                let writes = registers(written);
                (registers(line).split_off(writes.len()), writes)
            }
        };
        Self { text, effect, reads, writes }
    }
}

/// The effect of one line of code, and the operand that it writes.
fn classify(line: &str, is_asm: bool, is_cell: bool) -> (Effect<'_>, &str) {
    let mut all = instructions(line);
    let (Some(Instruction { mnemonic, operands }), None) = (all.next(), all.next()) else {
        let label = line.strip_suffix(':').filter(|label| !is_asm && !label.contains(' '));
        return (label.map_or(Effect::Unknown, Effect::Label), "");
    };
    let (opcode, modifiers) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
    if opcode == "bra" && !is_asm {
        return (Effect::Branch { target: operands, is_conditional: line.starts_with('@') }, "");
    }
    // It has a predicate, a label or a brace before it.
    if !line.starts_with(mnemonic) {
        return (Effect::Unknown, "");
    }
    let end = operands.find(if operands.starts_with('{') { '}' } else { ',' });
    let first = &operands[..end.unwrap_or(operands.len())];
    let is_type = matches!(modifiers.as_bytes(), [_, b'0'..=b'9', ..]);
    let is_plain =
        !is_asm && (is_type || modifiers.starts_with("global.") || modifiers.starts_with("local."));
    match opcode {
        "ld" if is_cell => (Effect::CellLoad, first),
        "st" if is_cell => (Effect::CellStore, ""),
        "ld" if modifiers.starts_with("param.") => (Effect::Pure, first),
        "ld" if is_plain => (Effect::PlainLoad, first),
        "st" if is_plain => (Effect::PlainStore, ""),
        // `.cc` writes the carry flag, which is no register. `asm!` may name registers of its own.
        _ if PURE.contains(&opcode)
            && !modifiers.contains("cc.")
            && (first.starts_with('%') || !is_asm) =>
        {
            (Effect::Pure, first)
        }
        _ => (Effect::Unknown, ""),
    }
}

/// Each name in `text` that starts with `%`.
fn registers(text: &str) -> Vec<&str> {
    let len = |rest: &str| rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
    text.match_indices('%').map(|(at, _)| &text[at..=at + len(&text[at + 1..])]).collect()
}

#[cfg(test)]
mod tests {
    use super::{Effect, statements};

    #[test]
    fn statements_know_their_registers() {
        let asm = |text: &str| format!("\t// begin inline asm\n\t{text}\n\t// end inline asm\n");
        let call =
            "\t{ // callseq 3\n\tst.param.b64 [p], %rd1;\n\tcall.uni f, (p);\n\t} // callseq 3\n";
        let branch = Effect::Branch { target: "$L1", is_conditional: true };
        let cases: [(String, _, &[&str], &[&str]); 9] = [
            (
                "\tadd.s64 \t%rd1, %rd1, %rd20;\n".into(),
                Effect::Pure,
                &["%rd1", "%rd20"],
                &["%rd1"],
            ),
            ("\tmov.b64 \t{%r1, %r2}, %rd3;\n".into(), Effect::Pure, &["%rd3"], &["%r1", "%r2"]),
            ("\tld.b32 \t%r1, [%rd2+4];\n".into(), Effect::PlainLoad, &["%rd2"], &["%r1"]),
            ("\tld.volatile.b32 %r1, [x];\n".into(), Effect::Unknown, &["%r1"], &["%r1"]),
            ("\tadd.cc.s64 %rd1, 1, 2;\n".into(), Effect::Unknown, &["%rd1"], &["%rd1"]),
            ("\t@%p1 bra \t$L1;\n".into(), branch, &["%p1"], &[]),
            (asm("st.shared.b32 [%r1], %r2; // cell"), Effect::CellStore, &["%r1", "%r2"], &[]),
            (asm("// %r7"), Effect::Unknown, &["%r7"], &["%r7"]),
            (call.into(), Effect::Call("f"), &["%rd1"], &["%rd1"]),
        ];
        let function: String = cases.iter().map(|case| case.0.as_str()).collect();
        let found = statements(&function);
        assert_eq!(found.len(), cases.len());
        for (it, (text, effect, reads, writes)) in found.iter().zip(&cases) {
            assert_eq!(
                (it.text, it.effect, &it.reads[..], &it.writes[..]),
                (&text[..], *effect, *reads, *writes)
            );
        }
    }
}
