//! Finding the module that defines what a path names, through any re-exports.

use crate::parse::{Module, ModuleId};

/// What a path names. Something from another crate, or a local variable, has no `Target`.
#[derive(Clone, Copy)]
enum Target {
    Module(ModuleId),
    /// An item that this module defines, or a member of such an item.
    ItemIn(ModuleId),
}

/// The module that defines the item which `path` names in the module `from`. It is `None` if the
/// path names a module, or nothing in this crate.
pub fn definition(modules: &[Module], from: ModuleId, path: &[String]) -> Option<ModuleId> {
    match (Resolver { modules, in_progress: Vec::new() }).resolve(from, path, false) {
        Some(Target::ItemIn(module)) => Some(module),
        Some(Target::Module(_)) => None,
        // A `macro_rules!` macro is in scope in the modules below its own, with no import.
        None => std::iter::successors(Some(from), |id| modules[*id].parent)
            .find(|id| matches!(path, [name] if modules[*id].macros.contains(name))),
    }
}

struct Resolver<'a> {
    modules: &'a [Module],
    /// The lookups that have begun and not ended. Imports can lead back to one of them.
    in_progress: Vec<(ModuleId, &'a str, bool)>,
}

impl<'a> Resolver<'a> {
    /// A module and a function can share a name, and `wants_module` chooses between them.
    fn resolve(
        &mut self,
        from: ModuleId,
        path: &'a [String],
        wants_module: bool,
    ) -> Option<Target> {
        let mut target = Target::Module(from);
        for (index, segment) in path.iter().enumerate() {
            let Target::Module(module) = target else { break };
            target = match segment.as_str() {
                "crate" => Target::Module(0),
                "self" => target,
                "super" => Target::Module(self.modules[module].parent?),
                name => {
                    let found = self.look_up(module, name, wants_module || index + 1 < path.len());
                    // A name that a module must have, and does not show, comes from its macros.
                    let is_generated = index > 0 && self.may_generate(module, name);
                    found.or(is_generated.then_some(Target::ItemIn(module)))?
                }
            };
        }
        Some(target)
    }

    fn may_generate(&self, module: ModuleId, name: &str) -> bool {
        let module = &self.modules[module];
        module.calls_item_macro && module.imports.iter().all(|(imported, _)| imported != name)
    }

    fn look_up(&mut self, id: ModuleId, name: &'a str, wants_module: bool) -> Option<Target> {
        let module = &self.modules[id];
        let child = module.children.get(name).map(|child| Target::Module(*child));
        if wants_module && child.is_some() {
            return child;
        }
        if module.items.contains(name) {
            return Some(Target::ItemIn(id));
        }
        if self.in_progress.contains(&(id, name, wants_module)) {
            return None;
        }
        self.in_progress.push((id, name, wants_module));
        let found = match module.imports.iter().find(|(imported, _)| imported == name) {
            Some((_, path)) => self.resolve(id, path, wants_module),
            None if child.is_some() => child,
            None => module.glob_imports.iter().find_map(|path| {
                let Target::Module(source) = self.resolve(id, path, true)? else { return None };
                self.look_up(source, name, wants_module)
            }),
        };
        self.in_progress.pop();
        found
    }
}
