//! Getting the launch's report, an address, from a kernel to its panic handler.
//!
//! The device crate stores it in shared memory when a thread starts, and reads it from there.
//! That store delays the first load, which costs a short kernel 4%, and `compute-sanitizer` takes
//! it for a race. So here the kernel's own reads become moves, and the store is made only before a
//! call that needs it.

use super::link::Linker;
use super::syntax::{Instruction, instructions};

pub const VARIABLE: &str = "warpwise_report";

/// What a function needs of the report.
#[derive(Clone, Copy)]
pub enum Callee {
    Ignores,
    /// It may be hot, so it gets one plain store.
    ReadsAndReturns,
    /// It is a panic, so it gets an atomic, which is slow but no race.
    ReadsAndExits,
}

/// What a call of `name` needs. A call through a pointer may be of anything.
pub fn callee(linker: &Linker, name: &str) -> Callee {
    if linker.named(name).next().is_none() {
        return Callee::ReadsAndReturns;
    }
    let reach = linker.reach(&[name]);
    let reads = reach.items.iter().any(|&item| linker.items[item].name == VARIABLE);
    if !reads && !reach.calls_through_pointer {
        Callee::Ignores
    } else if linker.named(name).any(|item| item.text.contains("ret;")) {
        Callee::ReadsAndReturns
    } else {
        Callee::ReadsAndExits
    }
}

/// The entry, given what each function that it calls needs.
pub fn wire(entry: &str, mut callee: impl FnMut(&str) -> Callee) -> String {
    let place = format!("[{VARIABLE}]");
    let stored = |line| Some((line, str::split_once(line, &format!("st.shared.b64 {place}, "))?.1));
    let Some((store, from)) = entry.lines().find_map(stored) else { return entry.into() };
    let from = from.trim_end_matches(';');

    let (mut text, mut lines) = (String::with_capacity(entry.len()), entry.lines());
    while let Some(line) = lines.next() {
        if line.trim_ascii_start().starts_with("{ // callseq") {
            match callee(
                lines
                    .clone()
                    .flat_map(instructions)
                    .find_map(Instruction::callee)
                    .unwrap_or_default(),
            ) {
                Callee::Ignores => {}
                Callee::ReadsAndReturns => text.extend([store, "\n"]),
                Callee::ReadsAndExits => {
                    text += &format!("\tatom.shared.exch.b64 _, {place}, {from};\n");
                }
            }
        }
        if line.trim_ascii_start().starts_with("atom.") && line.contains(&place) {
            let to = line.split([' ', ',']).nth(1).unwrap_or_default();
            text += &format!("\tmov.b64 {to}, {from};\n");
        } else if line != store {
            text.extend([line, "\n"]);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::{Callee, wire};

    const STORE: &str = "\tst.shared.b64 [warpwise_report], %rd1;\n";

    fn wired(body: &str) -> String {
        wire(&[STORE, body].concat(), |name| match name {
            "sine" => Callee::Ignores,
            "panic" => Callee::ReadsAndExits,
            _ => Callee::ReadsAndReturns,
        })
    }

    #[test]
    fn only_the_calls_that_need_the_report_get_it() {
        let call =
            |name| format!("\t{{ // callseq 0\n\tcall.uni (retval0), {name}, (a, b);\n\t}}\n");
        assert_eq!(wired(&call("sine")), call("sine"));
        assert_eq!(wired(&call("%rd9")), STORE.to_string() + &call("%rd9"));
        let atomic = "\tatom.shared.exch.b64 _, [warpwise_report], %rd1;\n";
        assert_eq!(wired(&call("panic")), atomic.to_string() + &call("panic"));
    }

    #[test]
    fn the_kernel_itself_reads_registers() {
        let read = "\tatom.shared.cas.b64 %rd7, [warpwise_report], 0, 0;\n";
        assert_eq!(wired(read), "\tmov.b64 %rd7, %rd1;\n");
    }
}
