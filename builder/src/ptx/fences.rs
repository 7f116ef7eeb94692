//! Giving `core`'s atomics their ordering, as they have on the CPU.

use super::syntax::code;
use std::borrow::Cow;

/// A function with a fence on each side of every `atom` that LLVM wrote. Those come from `core`'s
/// atomics, and LLVM drops their ordering. Ours are in `asm!`, and keep theirs.
pub fn fence_core_atomics(function: &str) -> Cow<'_, str> {
    const FENCE: &str = "\tfence.sc.gpu;\n";
    if !function.contains("atom.") {
        return function.into();
    }
    let (mut text, mut in_asm) = (String::with_capacity(function.len()), false);
    for line in function.split_inclusive('\n') {
        match line.trim() {
            "// begin inline asm" => in_asm = true,
            "// end inline asm" => in_asm = false,
            _ => {}
        }
        let fence = if !in_asm && code(line).starts_with("atom.") { FENCE } else { "" };
        text.extend([fence, line, fence]);
    }
    text.into()
}

#[cfg(test)]
mod tests {
    use super::fence_core_atomics;

    #[test]
    fn atomics_outside_asm_are_fenced() {
        let ours = "\t// begin inline asm\n\tatom.relaxed.gpu.add.u32 a;\n\t// end inline asm\n";
        let fenced = "\tfence.sc.gpu;\n\tatom.add.u32 b;\n\tfence.sc.gpu;\n";
        assert_eq!(
            fence_core_atomics(&format!("{ours}\tatom.add.u32 b;\n")),
            [ours, fenced].concat()
        );
    }
}
