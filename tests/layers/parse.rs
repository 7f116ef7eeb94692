//! Reading a crate's modules: the names that each defines, imports and mentions.
//!
//! Code under `#[cfg(test)]` is left out, and every other `cfg` counts as true. Macros are not
//! expanded: anything in their tokens that looks like a path or a method call counts as one.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ImplItem, Item, Meta, UseTree, Visibility};

/// An index into a crate's modules. The root is 0.
pub type ModuleId = usize;

/// The segments of a path, without generic arguments.
pub type Segments = Vec<String>;

/// Gives the text of a file, if it exists.
pub type Read<'a> = &'a dyn Fn(&Path) -> Option<String>;

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    pub parent: Option<ModuleId>,
    pub children: BTreeMap<String, ModuleId>,
    /// The items that it defines, other than modules.
    pub items: BTreeSet<String>,
    /// Its `macro_rules!` macros.
    pub macros: BTreeSet<String>,
    /// Whether it calls a macro that may define more items.
    pub calls_item_macro: bool,
    /// The name and the path of each import, public or not.
    pub imports: Vec<(String, Segments)>,
    pub glob_imports: Vec<Segments>,
    /// The paths in its code and in its private imports. A re-export is not among them.
    pub paths: BTreeSet<Segments>,
    /// The names of all its functions and methods.
    pub functions: BTreeSet<String>,
    /// The type and the name of each of its inherent methods.
    pub methods: Vec<(Segments, String)>,
    pub calls: BTreeSet<Call>,
}

/// A call of a method or an associated function.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub name: String,
    pub is_on_self: bool,
}

/// The modules of the crate whose root is the file `root`.
pub fn read_crate(root: &Path, read: Read) -> Vec<Module> {
    let mut reader = Reader { read, modules: Vec::new(), current: 0 };
    reader.read_file(root, root.parent().unwrap(), None);
    reader.modules
}

struct Reader<'a> {
    read: Read<'a>,
    modules: Vec<Module>,
    current: ModuleId,
}

impl Reader<'_> {
    fn module(&mut self) -> &mut Module {
        &mut self.modules[self.current]
    }

    /// `folder` has the files of the module's children.
    fn read_file(&mut self, file: &Path, folder: &Path, parent: Option<ModuleId>) -> ModuleId {
        let text = (self.read)(file).unwrap_or_else(|| panic!("cannot read {}", file.display()));
        let syntax = syn::parse_file(&text).unwrap_or_else(|e| panic!("{}: {e}", file.display()));
        self.read_items(&syntax.items, file, folder, parent)
    }

    fn read_items(
        &mut self,
        items: &[Item],
        file: &Path,
        folder: &Path,
        parent: Option<ModuleId>,
    ) -> ModuleId {
        let id = self.modules.len();
        self.modules.push(Module { file: file.into(), parent, ..Module::default() });
        for item in items {
            self.current = id;
            let (attributes, name) = attributes_and_name(item);
            match item {
                _ if is_test_only(attributes) => {}
                Item::Mod(child) => {
                    let child_id = self.read_child(child, file, folder);
                    self.modules[id].children.insert(child.ident.to_string(), child_id);
                }
                _ => {
                    self.module().items.extend(name.map(ToString::to_string));
                    self.visit_item(item);
                }
            }
        }
        id
    }

    fn read_child(&mut self, child: &syn::ItemMod, file: &Path, folder: &Path) -> ModuleId {
        let parent = Some(self.current);
        let folder = folder.join(child.ident.to_string());
        if let Some((_, items)) = &child.content {
            return self.read_items(items, file, &folder, parent);
        }
        if let Some(path) = path_attribute(&child.attrs) {
            let file = file.with_file_name(path);
            return self.read_file(&file, file.parent().unwrap(), parent);
        }
        let mod_rs = folder.join("mod.rs");
        let file =
            if (self.read)(&mod_rs).is_some() { mod_rs } else { folder.with_extension("rs") };
        self.read_file(&file, &folder, parent)
    }

    fn add_imports(&mut self, tree: &UseTree, prefix: &[String], is_private: bool) {
        let extended = |ident: &syn::Ident| match ident == "self" && !prefix.is_empty() {
            true => prefix.to_vec(),
            false => [prefix, &[ident.to_string()]].concat(),
        };
        let (path, rename) = match tree {
            UseTree::Path(it) => {
                return self.add_imports(&it.tree, &extended(&it.ident), is_private);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|it| self.add_imports(it, prefix, is_private));
            }
            UseTree::Glob(_) => return self.module().glob_imports.push(prefix.to_vec()),
            UseTree::Name(it) => (extended(&it.ident), None),
            UseTree::Rename(it) => (extended(&it.ident), Some(it.rename.to_string())),
        };
        if is_private {
            self.module().paths.insert(path.clone());
        }
        let name = rename.unwrap_or_else(|| path[path.len() - 1].clone());
        self.module().imports.push((name, path));
    }

    fn add_path(&mut self, path: Segments) {
        if let [.., owner, name] = path.as_slice()
            && owner.starts_with(char::is_uppercase)
        {
            self.module().calls.insert(Call { name: name.clone(), is_on_self: owner == "Self" });
        }
        self.module().paths.insert(path);
    }

    fn scan_macro_tokens(&mut self, tokens: TokenStream) {
        use TokenTree::{Group, Ident, Punct};
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = tokens.as_slice();
        while let [first, after @ ..] = rest {
            rest = after;
            match (first, after) {
                (Group(group), _) => self.scan_macro_tokens(group.stream()),
                (Punct(dot), [Ident(name), Group(arguments), ..])
                    if dot.as_char() == '.' && arguments.delimiter() == Delimiter::Parenthesis =>
                {
                    self.module().calls.insert(Call { name: name.to_string(), is_on_self: false });
                    rest = &after[1..];
                }
                (Ident(start), _) => {
                    let mut path = vec![start.to_string()];
                    while let [Punct(a), Punct(b), Ident(segment), after @ ..] = rest
                        && [a.as_char(), b.as_char()] == [':', ':']
                    {
                        path.push(segment.to_string());
                        rest = after;
                    }
                    self.add_path(path);
                }
                _ => {}
            }
        }
    }
}

impl<'ast> Visit<'ast> for Reader<'_> {
    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_imports(&item.tree, &[], matches!(item.vis, Visibility::Inherited));
    }

    fn visit_item_macro(&mut self, item: &'ast syn::ItemMacro) {
        match &item.ident {
            Some(name) => _ = self.module().macros.insert(name.to_string()),
            None => self.module().calls_item_macro = true,
        }
        visit::visit_item_macro(self, item);
    }

    fn visit_item_impl(&mut self, item: &'ast syn::ItemImpl) {
        if let (None, syn::Type::Path(owner)) = (&item.trait_, &*item.self_ty) {
            for member in &item.items {
                if let ImplItem::Fn(method) = member {
                    let name = method.sig.ident.to_string();
                    self.module().methods.push((segments(&owner.path), name));
                }
            }
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_impl_item_fn(&mut self, method: &'ast syn::ImplItemFn) {
        if !is_test_only(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_signature(&mut self, signature: &'ast syn::Signature) {
        self.module().functions.insert(signature.ident.to_string());
        visit::visit_signature(self, signature);
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        let is_on_self = matches!(&*call.receiver, Expr::Path(it) if it.path.is_ident("self"));
        self.module().calls.insert(Call { name: call.method.to_string(), is_on_self });
        visit::visit_expr_method_call(self, call);
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        if path.leading_colon.is_none() {
            self.add_path(segments(path));
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.visit_path(&call.path);
        self.scan_macro_tokens(call.tokens.clone());
    }
}

fn segments(path: &syn::Path) -> Segments {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

/// Whether one of these is `cfg(test)` or `cfg(all(test, ..))`.
fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        Meta::List(list) if list.path.is_ident("cfg") => {
            let condition = list.tokens.to_string().replace(' ', "");
            condition == "test" || condition.starts_with("all(test,")
        }
        _ => false,
    })
}

/// The value of `#[path = ".."]`.
fn path_attribute(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}

fn attributes_and_name(item: &Item) -> (&[Attribute], Option<&syn::Ident>) {
    match item {
        Item::Const(it) => (&it.attrs, Some(&it.ident)),
        Item::Enum(it) => (&it.attrs, Some(&it.ident)),
        Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
        Item::Impl(it) => (&it.attrs, None),
        Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
        Item::Mod(it) => (&it.attrs, Some(&it.ident)),
        Item::Static(it) => (&it.attrs, Some(&it.ident)),
        Item::Struct(it) => (&it.attrs, Some(&it.ident)),
        Item::Trait(it) => (&it.attrs, Some(&it.ident)),
        Item::Type(it) => (&it.attrs, Some(&it.ident)),
        Item::Union(it) => (&it.attrs, Some(&it.ident)),
        Item::Use(it) => (&it.attrs, None),
        _ => (&[], None),
    }
}
