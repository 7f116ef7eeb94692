//! Finishing the PTX of one kernel: what LLVM cannot be told, or does not know.

use super::syntax::Item;
use crate::error::{Error, Result};

/// What the macros say of a kernel, in two comments of its entry.
pub struct Attributes {
    /// The size of its one PTX parameter.
    pub packet_bytes: usize,
    /// The layout of each of the Rust function's parameters.
    pub layouts: Vec<u128>,
    /// Whether it asks for machine code.
    pub precompile: bool,
    pub is_routine: bool,
}

impl Attributes {
    pub fn of(entry: &Item) -> Result<Self> {
        let signature = entry.text.split(')').next().unwrap_or_default();
        let packet = signature.split(['[', ']']).nth(1).unwrap_or("0");
        let layouts = comment(entry.text, "// warpwise layouts:").split_whitespace();
        let malformed = |_| Error(format!("the parameters of `{}` cannot be read", entry.name));
        Ok(Self {
            packet_bytes: packet.parse().map_err(malformed)?,
            layouts: layouts.map(|it| it.parse().map_err(malformed)).collect::<Result<_>>()?,
            precompile: has_flag(entry.text, "precompile"),
            is_routine: has_flag(entry.text, "routine"),
        })
    }
}

/// Starts the comment that has the entry's PTX directives, and then any of [`FLAGS`].
const ATTRIBUTES: &str = "// warpwise:";

/// In the order in which they are written.
const FLAGS: [&str; 3] = [" precompile", " fma", " routine"];

/// Whether any entry in `text` has this flag.
pub fn has_flag(text: &str, flag: &str) -> bool {
    let mut comments = text.split(ATTRIBUTES).skip(1).filter_map(|rest| rest.lines().next());
    comments.any(|comment| comment.split(' ').any(|word| word == flag))
}

fn comment<'a>(entry: &'a str, start: &str) -> &'a str {
    entry.split_once(start).and_then(|(_, rest)| rest.lines().next()).unwrap_or_default()
}

/// Adds an entry's directives, and marks plain loads and stores as global.
///
/// LLVM leaves those generic, so `ptxas` would have to order them against shared memory. They can
/// be nothing but global unless the entry makes a generic pointer to some other memory.
pub fn finish(entry: &str) -> String {
    let all_global = entry.match_indices("cvta.").all(|(at, _)| {
        entry[at..].starts_with("cvta.global") || entry[at..].starts_with("cvta.to.")
    });
    let given =
        FLAGS.iter().rfold(comment(entry, ATTRIBUTES), |it, flag| it.trim_end_matches(flag));
    let mut directives = match given {
        // Checked mode needs more registers, which must not make the largest block smaller.
        "" if entry.contains("warpwise_checked_state") => Some(" .maxntid 1024"),
        given => Some(given),
    };
    let mut text = String::with_capacity(entry.len());
    for line in entry.lines() {
        if line == "{" {
            text.extend(directives.take().filter(|d| !d.is_empty()).map(|d| format!("{d}\n")));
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

    #[test]
    fn checked_mode_keeps_every_block_size() {
        let checked = "{\n\tmov.u32 %r1, warpwise_checked_state;\n";
        assert!(finish(checked).starts_with(" .maxntid 1024\n{"));
        assert!(
            finish(&format!("{checked}\t// warpwise: .maxntid 64\n"))
                .starts_with(" .maxntid 64\n{")
        );
        assert!(!finish("{\n\tret;\n").contains(".maxntid"));
    }

    #[test]
    fn accesses_become_global_only_if_they_can_be_nothing_else() {
        assert_eq!(finish("\tld.v4.b32 x;\n"), "\tld.global.v4.b32 x;\n");
        for kept in ["\tld.param.b32 x;\n", "\tcvta.local.u64 %SP, %SPL;\n\tst.b32 x;\n"] {
            assert_eq!(finish(kept), kept);
        }
    }
}
