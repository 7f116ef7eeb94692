//! The two rules. Each gives a line of text for every place that breaks it.

use crate::parse::{Module, ModuleId};
use crate::resolve::definition;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

/// Names of methods that arrays and devices share with the standard library or with numbers.
/// Without types, a call of one is known to be an array's only if it is on `self`.
const AMBIGUOUS_METHODS: &[&str] = &[
    "abs",
    "all",
    "any",
    "borrow",
    "borrow_mut",
    "cast",
    "fill",
    "filter",
    "max",
    "min",
    "product",
    "sum",
    "to_vec",
];

/// For each file, the files that it uses, each with one path that it uses there.
type Graph<'a> = BTreeMap<&'a Path, BTreeMap<&'a Path, String>>;

/// Each use of an item: the module that uses it, the module that defines it, and its path.
fn uses(modules: &[Module]) -> impl Iterator<Item = (ModuleId, ModuleId, String)> {
    modules.iter().enumerate().flat_map(move |(user, module)| {
        let resolve =
            move |path: &Vec<_>| Some((user, definition(modules, user, path)?, path.join("::")));
        module.paths.iter().filter_map(resolve)
    })
}

/// The cycles among the files in `folder`. Every file that is on a cycle is on one of these.
pub fn cycles(modules: &[Module], folder: &Path) -> Vec<String> {
    let mut graph = Graph::new();
    for (user, definer, path) in uses(modules) {
        let [from, to] = [user, definer].map(|id| modules[id].file.as_path());
        if from != to && from.starts_with(folder) {
            graph.entry(from).or_default().entry(to).or_insert(path);
        }
    }
    let mut reported = BTreeSet::new();
    let mut lines = Vec::new();
    for start in graph.keys() {
        if !reported.contains(start)
            && let Some(cycle) = shortest_cycle(&graph, start)
        {
            let step = |pair: &[&Path]| {
                format!(" -> {} (`{}`)", pair[1].display(), graph[pair[0]][pair[1]])
            };
            lines.push(format!(
                "{}{}",
                start.display(),
                cycle.windows(2).map(step).collect::<String>()
            ));
            reported.extend(cycle);
        }
    }
    lines
}

/// A breadth-first search. The files that it gives begin and end with `start`.
fn shortest_cycle<'a>(graph: &Graph<'a>, start: &'a Path) -> Option<Vec<&'a Path>> {
    let mut seen = BTreeSet::new();
    let mut routes = VecDeque::from([vec![start]]);
    while let Some(route) = routes.pop_front() {
        for &next in graph.get(route[route.len() - 1]).into_iter().flat_map(BTreeMap::keys) {
            let longer = [route.as_slice(), &[next]].concat();
            if next == start {
                return Some(longer);
            }
            if seen.insert(next) {
                routes.push_back(longer);
            }
        }
    }
    None
}

/// The uses of a later layer: of its items, or of the methods that it adds to earlier types.
/// `layers` names the crate's top-level modules in order. The crate's root comes after them all.
pub fn uses_of_later_layers(modules: &[Module], layers: &[&str]) -> Vec<String> {
    let layer = layer_of_each(modules, layers);
    let file = |id: ModuleId| modules[id].file.display();
    let mut lines = BTreeSet::new();
    for (user, definer, path) in uses(modules) {
        if layer[definer] > layer[user] {
            lines.insert(format!("{} uses `{path}` from {}", file(user), file(definer)));
        }
    }

    // Methods are matched by name, so only in layers that have no function of that name yet.
    let first_layer_with = |name: &String| {
        let definers = (0..modules.len()).filter(|id| modules[*id].functions.contains(name));
        definers.map(|id| layer[id]).min()
    };
    for (definer, module) in modules.iter().enumerate() {
        for (owner, name) in &module.methods {
            let Some(owner) = definition(modules, definer, owner) else { continue };
            let too_early = layer[owner]..first_layer_with(name).unwrap_or(0);
            let is_ambiguous = AMBIGUOUS_METHODS.contains(&name.as_str());
            for user in (0..modules.len()).filter(|id| too_early.contains(&layer[*id])) {
                let mut calls = modules[user].calls.iter();
                if calls.any(|call| call.name == *name && (call.is_on_self || !is_ambiguous)) {
                    lines.insert(format!("{} calls `{name}` from {}", file(user), file(definer)));
                }
            }
        }
    }
    lines.into_iter().collect()
}

/// Each module's index in `layers`. A module that is written in the root file is part of the root.
fn layer_of_each(modules: &[Module], layers: &[&str]) -> Vec<usize> {
    let mut layer = vec![layers.len(); modules.len()];
    // A parent comes before its children.
    for (id, module) in modules.iter().enumerate() {
        for (name, &child) in &module.children {
            layer[child] = match id == 0 && modules[child].file != module.file {
                true => layers
                    .iter()
                    .position(|it| it == name)
                    .unwrap_or_else(|| panic!("the module `{name}` is not among the layers")),
                false => layer[id],
            };
        }
    }
    layer
}
