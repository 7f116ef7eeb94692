//! Finishing the PTX of one kernel: what LLVM cannot be told, or does not know.

use crate::ptx::code;

/// What the attribute macro wrote into the entry.
pub fn marker(entry: &str) -> &str {
    entry.split_once("// warpwise:").and_then(|(_, rest)| rest.lines().next()).unwrap_or_default()
}

/// The store that tells the panic handler where to report, if only callees read it.
///
/// It then belongs before each call, as most calls are panics and never run. At the start of the
/// kernel it delays the first load, which costs a short kernel 4%.
fn movable_report(entry: &str) -> Option<&str> {
    let mut uses = entry.lines().filter(|line| line.contains("[warpwise_report]"));
    uses.next().filter(|line| code(line).starts_with("st.") && uses.next().is_none())
}

/// Adds an entry's directives, drops its comments, moves its report, and marks plain loads and
/// stores as global.
///
/// LLVM leaves those generic, so `ptxas` would have to order them against shared memory. They can
/// be nothing but global unless the entry makes a generic pointer to some other memory.
pub fn finish(entry: &str) -> String {
    let all_global = entry.match_indices("cvta.").all(|(at, _)| {
        entry[at..].starts_with("cvta.global") || entry[at..].starts_with("cvta.to.")
    });
    let report = movable_report(entry);
    let mut directives = Some(marker(entry).trim_end_matches(" precompile"));
    let mut text = String::with_capacity(entry.len());
    for line in entry.lines().filter(|line| !code(line).is_empty() && Some(*line) != report) {
        if line == "{" {
            text.extend(directives.take().filter(|d| !d.is_empty()).map(|d| format!("{d}\n")));
        }
        if let Some(report) = report.filter(|_| line.contains("{ // callseq")) {
            text.extend([report, "\n"]);
        }
        let is_type = |rest: &str| matches!(rest.as_bytes(), [_, b'0'..=b'9', ..]);
        match line.split_once('.') {
            Some((op @ ("\tld" | "\tst"), rest)) if all_global && is_type(rest) => {
                text.extend([op, ".global.", rest]);
            }
            _ => text += line,
        }
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::finish;

    const STORE: &str = "\tst.shared.v2.b64 [warpwise_report], {%rd1, %rd2};\n";
    const LOAD: &str = "\tld.shared.v2.b64 {%rd3, %rd4}, [warpwise_report];\n";
    const CALL: &str = "\t{ // callseq 0\n\tcall.uni helper, ();\n\t}\n";
    const WORK: &str = "\tadd.s32 %r1, %r2, 1;\n";

    #[test]
    fn accesses_become_global_only_if_they_can_be_nothing_else() {
        assert_eq!(finish("\tld.v4.b32 x;\n"), "\tld.global.v4.b32 x;\n");
        for kept in ["\tld.param.b32 x;\n", "\tcvta.local.u64 %SP, %SPL;\n\tst.b32 x;\n"] {
            assert_eq!(finish(kept), kept);
        }
    }

    #[test]
    fn the_report_moves_to_the_calls_unless_the_kernel_reads_it() {
        let moved = [WORK, STORE, CALL, STORE, CALL].concat();
        assert_eq!(finish(&[STORE, WORK, CALL, CALL].concat()), moved);
        assert_eq!(finish(&[STORE, WORK].concat()), WORK);
        let reading = [STORE, WORK, CALL, LOAD].concat();
        assert_eq!(finish(&reading), reading);
    }
}
