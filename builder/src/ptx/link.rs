//! Which functions and variables each kernel needs.

use super::syntax::{Item, Kind, code, names};
use std::collections::{BTreeMap, BTreeSet};

/// Items are named by their index in `items`.
pub struct Linker<'a> {
    pub items: Vec<Item<'a>>,
    /// A function may be both declared and defined.
    by_name: BTreeMap<&'a str, Vec<usize>>,
    references: Vec<References<'a>>,
}

/// What one item names.
#[derive(Default)]
struct References<'a> {
    /// The variables that it uses and the functions that it calls.
    needed: BTreeSet<&'a str>,
    /// The functions whose addresses it takes.
    addressed: BTreeSet<&'a str>,
    calls_through_pointer: bool,
}

/// What some functions need, themselves included.
pub struct Reach<'a> {
    pub items: BTreeSet<usize>,
    /// The functions whose addresses are taken, but which nothing can call.
    pub uncalled: BTreeSet<&'a str>,
    pub calls_through_pointer: bool,
}

impl<'a> Linker<'a> {
    pub fn new(items: Vec<Item<'a>>) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (index, item) in items.iter().enumerate() {
            by_name.entry(item.name).or_default().push(index);
        }
        let mut linker = Self { items, by_name, references: Vec::new() };
        linker.references = linker.items.iter().map(|item| linker.scan(item.text)).collect();
        linker
    }

    fn scan(&self, text: &'a str) -> References<'a> {
        let mut references = References::default();
        for line in text.lines().map(code) {
            let mut is_call = false;
            for name in names(line) {
                if name.as_bytes().contains(&b'.') || name == "call" {
                    is_call |= name.starts_with("call");
                    continue;
                }
                match self.named(name).next().map(|item| item.kind) {
                    Some(Kind::Function) if !is_call => _ = references.addressed.insert(name),
                    Some(_) => _ = references.needed.insert(name),
                    None => references.calls_through_pointer |= line.contains(".callprototype"),
                }
            }
        }
        references
    }

    /// The declaration and the definition of `name`, if it has them.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Item<'a>> {
        self.by_name.get(name).into_iter().flatten().map(|&index| &self.items[index])
    }

    /// The names of the kernels.
    pub fn entries(&self) -> Vec<&'a str> {
        self.items.iter().filter(|item| item.kind == Kind::Entry).map(|item| item.name).collect()
    }

    /// The kernels of each module. Those that use one of `mutable_statics` share theirs.
    pub fn modules(&self, mutable_statics: &BTreeSet<String>) -> Vec<Vec<&'a str>> {
        let mut modules: Vec<(Vec<&str>, BTreeSet<usize>)> = Vec::new();
        for entry in self.entries() {
            let mut statics = self.reach(&[entry]).items;
            statics.retain(|&item| mutable_statics.contains(self.items[item].name));
            let mut entries = vec![entry];
            if !statics.is_empty() {
                let sharers: Vec<_> =
                    modules.extract_if(.., |(_, theirs)| !theirs.is_disjoint(&statics)).collect();
                for (their_entries, their_statics) in sharers {
                    entries.extend(their_entries);
                    statics.extend(their_statics);
                }
            }
            modules.push((entries, statics));
        }
        modules.into_iter().map(|(entries, _)| entries).collect()
    }

    /// If anything calls through a pointer, every function whose address is taken is needed.
    pub fn reach(&self, roots: &[&str]) -> Reach<'a> {
        let direct = self.search(roots, false);
        if direct.calls_through_pointer { self.search(roots, true) } else { direct }
    }

    fn search(&self, roots: &[&str], follow_addresses: bool) -> Reach<'a> {
        let (mut items, mut uncalled) = (BTreeSet::new(), BTreeSet::new());
        let mut queue = roots.to_vec();
        while let Some(name) = queue.pop() {
            for &item in self.by_name[name].iter().filter(|&&item| items.insert(item)) {
                let References { needed, addressed, .. } = &self.references[item];
                queue.extend(needed);
                uncalled.extend(addressed);
                if follow_addresses {
                    queue.extend(addressed);
                }
            }
        }
        uncalled.retain(|name| !items.contains(&self.by_name[name][0]));
        let calls_through_pointer =
            items.iter().any(|&item| self.references[item].calls_through_pointer);
        Reach { items, uncalled, calls_through_pointer }
    }
}
