//! Making sm_70's PTX from sm_90's, which saves compiling a crate twice.
//!
//! Nearly all instructions are the same on both. For one that is not, the `asm!` that writes it may
//! give its replacement in comments on the next lines. Any other instruction must be on the list of
//! those that sm_70 has. If one is not, the backport fails, and the builder compiles the crate again.

use super::listing::Listing;
use super::syntax::{Instruction, code, instructions};
use crate::architecture::{SM_70, SM_90};
use std::collections::BTreeSet;

/// Starts a comment that holds one statement of a replacement, without its semicolon. LLVM estimates
/// the size of an `asm!` by counting semicolons, and more of them would stop loops from unrolling.
const REPLACEMENT: &str = "// sm_70: ";

/// The opcodes and modifiers that PTX 7.2 has for sm_70.
const KNOWN: &str = "\
    abs activemask add addc and atom bar barrier bfe bfi bfind bra brev brx call clz cnot copysign \
    cos cvt cvta div dp2a dp4a ex2 exit fence fma isspacep ld ldu lg2 lop3 mad mad24 madc match \
    max membar min mov mul mul24 nanosleep neg not or popc prmt rcp red rem ret rsqrt sad selp set \
    setp shf shfl shl shr sin slct sqrt st sub subc testp trap vote xor \
    pred b8 b16 b32 b64 s8 s16 s32 s64 u8 u16 u32 u64 f16 f16x2 f32 f64 v2 v4 \
    const global local param shared to cs nc volatile \
    relaxed acquire release acq_rel sc cta gl gpu sys cas dec exch inc \
    aligned all any ballot bfly down idx sync uni up warp \
    eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan \
    approx full ftz noftz sat rn rz rm rp rni rzi rmi rpi cc wide l r clamp wrap shiftamt";

/// How the names start of the special registers that PTX added after 7.2, up to 8.4.
const NEW_REGISTERS: [&str; 6] =
    ["cluster", "ncluster", "is_explicit_cluster", "aggr_smem", "reserved_smem", "current_graph"];

fn reads_new_register(Instruction { mnemonic, operands }: Instruction) -> bool {
    // Only these two can read a special register, which is then the last operand.
    (mnemonic.starts_with("mov") || mnemonic.starts_with("cvt"))
        && operands
            .rsplit_once('%')
            .is_some_and(|(_, name)| NEW_REGISTERS.iter().any(|new| name.starts_with(new)))
}

fn exists_on_sm_70(mnemonic: &str) -> bool {
    let has = |words: &[&str]| mnemonic.split('.').any(|word| words.contains(&word));
    // Later versions of PTX allow more combinations of the old words.
    let is_new_combination = match mnemonic.split('.').next() {
        Some("atom" | "red") => has(&["v2", "v4"]),
        Some("bar" | "barrier") => has(&["cta"]),
        Some("lop3") => has(&["and", "or"]),
        Some("cvta" | "isspacep") => has(&["param"]),
        Some("cvt") => has(&["f16x2"]),
        Some("min" | "max" | "ex2") => has(&["f16", "f16x2"]),
        _ => false,
    };
    !is_new_combination && mnemonic.split('.').all(|word| KNOWN.split(' ').any(|it| it == word))
}

pub struct Backport<'a> {
    /// The functions that never return.
    noreturn: BTreeSet<&'a str>,
    /// Every mnemonic that has been seen without a replacement.
    mnemonics: BTreeSet<String>,
    reads_new_register: bool,
}

impl<'a> Backport<'a> {
    pub fn new(noreturn: BTreeSet<&'a str>) -> Self {
        Self { noreturn, mnemonics: BTreeSet::new(), reads_new_register: false }
    }

    /// Whether every listing so far is valid for sm_70.
    pub fn has_succeeded(&self) -> bool {
        !self.reads_new_register && self.mnemonics.iter().all(|mnemonic| exists_on_sm_70(mnemonic))
    }

    /// A function for both architectures, without its comments and blank lines.
    pub fn function(&mut self, text: &str) -> Listing {
        let mut listing = Listing::default();
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            let code = code(line);
            if code.is_empty() {
                continue;
            }
            let indented = &line[..line.len() - line.trim_ascii_start().len() + code.len()];
            let replacement: String = std::iter::from_fn(|| {
                let statement = lines.peek()?.trim_ascii_start().strip_prefix(REPLACEMENT)?;
                lines.next().map(|_| format!("{statement}; "))
            })
            .collect();
            if !replacement.is_empty() {
                listing.push_for(SM_70, &format!("\t{{ {replacement}}}"));
                listing.push_for(SM_90, indented);
                continue;
            }
            listing.push(indented);
            // Before CUDA 12.3, `ptxas` thinks that a thread goes on after a trap or a call that
            // never returns. LLVM adds the same `exit` when it writes PTX that old.
            let ends_thread = self.record(code);
            if ends_thread {
                listing.push_for(SM_70, "\texit;");
            }
        }
        listing
    }

    /// Records the instructions on a line, and returns whether every thread that runs it ends there.
    fn record(&mut self, line: &str) -> bool {
        let mut ends_thread = false;
        for instruction in instructions(line) {
            if !self.mnemonics.contains(instruction.mnemonic) {
                self.mnemonics.insert(instruction.mnemonic.into());
            }
            self.reads_new_register |= reads_new_register(instruction);
            ends_thread = instruction.mnemonic == "trap"
                || instruction.callee().is_some_and(|callee| self.noreturn.contains(callee));
        }
        ends_thread && !line.contains('@')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn for_sm_70(text: &str) -> Option<String> {
        let mut backport = Backport::new(["panic"].into());
        let listing = backport.function(text);
        backport.has_succeeded().then(|| listing.select(SM_70))
    }

    #[test]
    fn a_replacement_is_for_sm_70_alone() {
        let text =
            "\tcvt.rn.bf16.f32 a, b;\n\t// sm_70: mov.b16 a, 0\n\t// sm_70: not.b16 a, a\n\tret;\n";
        assert_eq!(for_sm_70(text).unwrap(), "\t{ mov.b16 a, 0; not.b16 a, a; }\n\tret;\n");
        let listing = Backport::new([].into()).function(text);
        assert_eq!(listing.select(SM_90), "\tcvt.rn.bf16.f32 a, b;\n\tret;\n");
    }

    #[test]
    fn a_newer_instruction_without_one_fails() {
        for newer in [
            "max.NaN.f32 a, b, c;",
            "@p cvta.param.u64 a, b;",
            "red.relaxed.gpu.global.add.v4.f32 [a], {b, c, d, e};",
            "{ .reg .b128 a; ld.relaxed.gpu.global.b128 a, [b]; }",
            "min.f16 a, b, c;",
            "barrier.cta.sync 0;",
            "lop3.or.b32 a|p, b, c, d, 0x3f, q;",
            "mov.u32 %r1, %clusterid.x;",
            "L1:max.NaN.f32 a, b, c;",
        ] {
            assert_eq!(for_sm_70(newer), None, "{newer}");
        }
        assert!(for_sm_70("red.relaxed.gpu.global.add.noftz.f16 [a], b;").is_some());
        assert!(for_sm_70("L1:mov.u32 %r1, %dynamic_smem_size;").is_some());
    }

    #[test]
    fn an_old_assembler_is_told_where_threads_stop() {
        let text = "call.uni panic, ();\ncall.uni sine, ();\n@p trap;\ntrap;\n";
        let wanted = "call.uni panic, ();\n\texit;\ncall.uni sine, ();\n@p trap;\ntrap;\n\texit;\n";
        assert_eq!(for_sm_70(text).unwrap(), wanted);
    }
}
