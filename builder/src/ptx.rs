//! Cutting a module of PTX into one small module for each kernel, so that the driver compiles only
//! the kernels that are launched.

use crate::entry::{finish, marker};
use crate::report::{self, Callee};
use crate::statics::fence_core_atomics;
use crate::{Error, Result};
use std::collections::{BTreeSet, HashMap};

pub struct Ptx<'a> {
    /// The version, target and address size.
    header: String,
    items: Vec<Item<'a>>,
    /// A function may be both declared and defined.
    by_name: HashMap<&'a str, Vec<usize>>,
}

struct Item<'a> {
    name: &'a str,
    text: &'a str,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Entry,
    Function,
    Variable,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let separates = |c: char| !(c.is_ascii_alphanumeric() || "_$%.".contains(c));
    text.split(separates).filter(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'))
}

pub fn code(line: &str) -> &str {
    line.split("//").next().unwrap_or_default().trim()
}

impl<'a> Item<'a> {
    fn new(text: &'a str) -> Self {
        let first = text.lines().next().unwrap_or_default();
        let (kind, named) = if first.contains(".entry ") {
            (Kind::Entry, first)
        } else if first.contains(".func ") {
            // The result comes first, in parentheses.
            (
                Kind::Function,
                first.split_once(')').filter(|(a, _)| a.contains(".param")).map_or(first, |p| p.1),
            )
        } else {
            (Kind::Variable, first)
        };
        Self { name: words(named).next().unwrap_or_default(), text, kind }
    }
}

impl<'a> Ptx<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut ptx = Self { header: String::new(), items: Vec::new(), by_name: HashMap::new() };
        let (mut start, mut end, mut depth) = (None, 0, 0);
        for line in text.split_inclusive('\n') {
            let (code, here) = (code(line), end);
            end += line.len();
            if start.is_none() && code.is_empty() {
                continue;
            }
            if [".version", ".target", ".address_size"].iter().any(|name| code.starts_with(name)) {
                ptx.header += line;
                continue;
            }
            let from = *start.get_or_insert(here);
            depth = depth + code.matches('{').count() - code.matches('}').count();
            if depth == 0 && code.ends_with([';', '}']) {
                let item = Item::new(&text[from..end]);
                ptx.by_name.entry(item.name).or_default().push(ptx.items.len());
                ptx.items.push(item);
                start = None;
            }
        }
        ptx
    }

    /// The names of the kernels.
    pub fn entries(&self) -> Vec<&'a str> {
        self.items.iter().filter(|item| item.kind == Kind::Entry).map(|item| item.name).collect()
    }

    /// The kernels of each module. Those that use one of `mutable_statics` share theirs.
    pub fn modules(&self, mutable_statics: &BTreeSet<String>) -> Vec<Vec<&'a str>> {
        let mut modules: Vec<(Vec<&str>, BTreeSet<usize>)> = Vec::new();
        for entry in self.entries() {
            let mut statics = match mutable_statics.is_empty() {
                true => BTreeSet::new(),
                false => self.reach_with_pointers(&[entry]).0,
            };
            statics.retain(|&item| mutable_statics.contains(self.items[item].name));
            let mut entries = vec![entry];
            let sharers: Vec<_> =
                modules.extract_if(.., |(_, theirs)| !theirs.is_disjoint(&statics)).collect();
            for (their_entries, their_statics) in sharers {
                entries.extend(their_entries);
                statics.extend(their_statics);
            }
            modules.push((entries, statics));
        }
        modules.into_iter().map(|(entries, _)| entries).collect()
    }

    fn text_of(&self, entry: &str) -> &'a str {
        self.items[self.by_name[entry][0]].text
    }

    /// Whether the kernel's attribute asks for machine code.
    pub fn wants_machine_code(&self, entry: &str) -> bool {
        marker(self.text_of(entry)).ends_with(" precompile")
    }

    /// The size of the kernel's one parameter.
    pub fn parameter_bytes(&self, entry: &str) -> usize {
        let signature = self.text_of(entry).split(')').next().unwrap_or_default();
        signature.split(['[', ']']).nth(1).and_then(|len| len.parse().ok()).unwrap_or(0)
    }

    /// The layout of each of the function's parameters, as the macro wrote them into the entry.
    pub fn layouts(&self, entry: &str) -> Vec<u64> {
        let rest = self.text_of(entry).split_once("// warpwise layouts:").unwrap_or_default().1;
        rest.lines().next().unwrap_or_default().split_whitespace().flat_map(str::parse).collect()
    }

    /// A module with these kernels, in two parts: all that they need, and then themselves.
    ///
    /// A function that is never called becomes a variable of its name. Panics take the addresses
    /// of formatters, which only serve to tell types apart here; as code, they would set the
    /// register count of the kernel and double the time to compile it.
    pub fn extract(&self, entries: &[&'a str]) -> Result<[String; 2]> {
        let (kept, uncalled) = self.reach_with_pointers(entries);
        let (mut needs, mut kernels) = (self.header.clone(), String::new());
        needs.extend(uncalled.iter().map(|name| format!(".global .b8 {name}[1];\n")));
        let mut callees = HashMap::new();
        let mut callee =
            |name: &str| *callees.entry(name.to_string()).or_insert_with(|| self.callee(name));
        for Item { name, text, kind } in kept.iter().map(|&item| &self.items[item]) {
            if text.trim_start().starts_with(".extern .func") {
                return Err(Error(format!(
                    "kernel `{}` calls `{name}`, which has no GPU code. A kernel cannot call C: \
                     write the function in Rust",
                    entries.join("`, `")
                )));
            }
            let text = fence_core_atomics(text);
            match kind {
                Kind::Entry => kernels += &finish(&report::wire(&text, &mut callee)),
                _ => needs += &text,
            }
        }
        Ok([needs, kernels])
    }

    /// What a call of `name` needs. A call through a pointer may be of anything.
    fn callee(&self, name: &str) -> Callee {
        let Some((name, items)) = self.by_name.get_key_value(name) else {
            return Callee::ReadsAndReturns;
        };
        let reads =
            |item: &Item| item.name == report::VARIABLE || item.text.contains(".callprototype");
        if !self.reach(&[name], false).0.iter().any(|&item| reads(&self.items[item])) {
            Callee::Ignores
        } else if items.iter().any(|&item| self.items[item].text.contains("ret;")) {
            Callee::ReadsAndReturns
        } else {
            Callee::ReadsAndExits
        }
    }

    /// As `reach`. If anything calls through a pointer, every function that is named is needed.
    fn reach_with_pointers(&self, entries: &[&'a str]) -> (BTreeSet<usize>, BTreeSet<&'a str>) {
        let direct = self.reach(entries, false);
        match direct.0.iter().any(|&item| self.items[item].text.contains(".callprototype")) {
            true => self.reach(entries, true),
            false => direct,
        }
    }

    /// The items that `entries` need, in order, and the functions that they name without calling.
    fn reach(&self, entries: &[&'a str], indirect: bool) -> (BTreeSet<usize>, BTreeSet<&'a str>) {
        let (mut kept, mut uncalled, mut queue) =
            (BTreeSet::new(), BTreeSet::new(), entries.to_vec());
        while let Some(name) = queue.pop() {
            for &item in self.by_name[name].iter().filter(|&&item| kept.insert(item)) {
                for line in self.items[item].text.lines() {
                    let is_call = line.trim_start().starts_with("call");
                    for (word, items) in words(line).filter_map(|w| self.by_name.get_key_value(w)) {
                        match self.items[items[0]].kind {
                            Kind::Function if !is_call && !indirect => _ = uncalled.insert(*word),
                            _ => queue.push(word),
                        }
                    }
                }
            }
        }
        uncalled.retain(|name| !kept.contains(&self.by_name[name][0]));
        (kept, uncalled)
    }
}

#[cfg(test)]
mod tests {
    use super::Ptx;

    const MODULE: &str = "\
.version 8.3
.target sm_90
.extern .func missing
()
;
.global .u64 table[1] = {format};
.func  (.param .b32 func_retval0) format(
)
{
\tret;
}
.func helper()
{
\tmov.b64 %rd1, table;
}
.visible .entry first(
\t.param .align 8 .b8 first_param_0[24]
)
{
\t// warpwise: .maxntid 64 precompile
\t// warpwise layouts: 17 4
\t{ // callseq 0
\tcall.uni helper, ();
\t}
}
.visible .entry second()
{
\tmov.b64 %rd1, table;
\tret;
}
.visible .entry third()
{
\tcall.uni missing, ();
}
";

    #[test]
    fn a_kernel_gets_what_it_needs_and_no_more() {
        let ptx = Ptx::parse(MODULE);
        assert_eq!(ptx.entries(), ["first", "second", "third"]);
        assert_eq!((ptx.parameter_bytes("first"), ptx.wants_machine_code("first")), (24, true));
        assert_eq!(ptx.layouts("first"), [17, 4]);
        let first = ptx.extract(&["first"]).unwrap().concat();
        for wanted in [".target sm_90", ".func helper", "table[1]", ".global .b8 format[1];"] {
            assert!(first.contains(wanted), "{wanted} is not in {first}");
        }
        assert!(first.contains(")\n .maxntid 64\n{"));
        assert!(!first.contains("second") && !first.contains("func_retval0"));
    }

    #[test]
    fn kernels_share_a_module_only_for_a_mutable_static() {
        let ptx = Ptx::parse(MODULE);
        assert_eq!(ptx.modules(&[].into()).len(), 3);
        assert_eq!(ptx.modules(&["table".into()].into()), [vec!["second", "first"], vec!["third"]]);
    }

    #[test]
    fn a_function_without_code_is_named() {
        let error = Ptx::parse(MODULE).extract(&["third"]).unwrap_err().to_string();
        assert!(error.contains("`third` calls `missing`"), "{error}");
    }
}
