//! The rules, on small crates that break them.

use crate::parse::{Module, read_crate};
use crate::rules;
use std::path::Path;

/// A crate of the modules `a` and `b`, whose root re-exports an item of each.
fn two_modules(a: &str, b: &str) -> Vec<Module> {
    let root = "mod a; mod b; pub use a::A; pub use b::B;";
    crate_of(&[("src/lib.rs", root), ("src/a.rs", a), ("src/b/mod.rs", b)])
}

fn crate_of(files: &[(&str, &str)]) -> Vec<Module> {
    let read = |path: &Path| {
        files.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| text.to_string())
    };
    read_crate(Path::new("src/lib.rs"), &read)
}

fn cycles(modules: &[Module]) -> Vec<String> {
    rules::cycles(modules, Path::new("src"))
}

const B_USES_A: &str = "pub struct B(crate::A);";

#[test]
fn a_cycle_through_re_exports_is_named() {
    let modules = two_modules("use crate::B; pub struct A;", B_USES_A);
    assert_eq!(
        cycles(&modules),
        ["src/a.rs -> src/b/mod.rs (`crate::B`) -> src/a.rs (`crate::A`)"]
    );
}

#[test]
fn every_way_to_name_an_item_is_a_use() {
    for code in [
        "fn f(_: super::b::B) {}",
        "use crate::b; fn f(_: b::B) {}",
        "use crate::b::{self as other}; fn f(_: Vec<other::B>) {}",
        "use crate::*; fn f(_: B) {}",
        "pub use crate::B; fn f(_: B) {}",
        "fn f() { use crate::B; }",
        "fn f() { println!(\"{}\", crate::B::NAME); }",
        "macro_rules! m { () => { $crate::B } }",
        "#[cfg(not(test))] mod inner { use super::super::B; }",
    ] {
        let modules = two_modules(&format!("pub struct A; {code}"), B_USES_A);
        assert_eq!(cycles(&modules).len(), 1, "{code}");
    }
}

#[test]
fn re_exports_links_and_unit_tests_are_not_uses() {
    for code in [
        "pub(crate) use crate::B;",
        "/// [`crate::B`]\nfn f() {}",
        "#[cfg(test)] mod tests { use crate::B; }",
        "impl A { #[cfg(test)] fn f(_: crate::B) {} }",
        "use other_crate::B; use crate::*; fn f(_: B) {}",
    ] {
        let modules = two_modules(&format!("pub struct A; {code}"), B_USES_A);
        assert_eq!(cycles(&modules), [""; 0], "{code}");
    }
}

#[test]
fn a_child_that_uses_its_parent_closes_a_cycle() {
    let modules = crate_of(&[
        ("src/lib.rs", "mod run; mod step; use run::run; const N: u8 = 1; fn f() { run() }"),
        ("src/run.rs", "pub fn run() { crate::step::step() }"),
        ("src/step.rs", "pub fn step() { super::N; }"),
    ]);
    let cycle = "src/lib.rs -> src/run.rs (`run`) -> src/step.rs (`crate::step::step`) \
                 -> src/lib.rs (`super::N`)";
    assert_eq!(cycles(&modules), [cycle]);
}

#[test]
fn a_use_of_a_later_layer_is_named() {
    let modules = two_modules("pub struct A;", B_USES_A);
    assert_eq!(rules::uses_of_later_layers(&modules, &["a", "b"]), [""; 0]);
    assert_eq!(
        rules::uses_of_later_layers(&modules, &["b", "a"]),
        ["src/b/mod.rs uses `crate::A` from src/a.rs"]
    );
}

#[test]
fn a_call_of_a_method_from_a_later_layer_is_named() {
    let check = |body: &str| {
        let a = format!("pub struct A; impl A {{ fn f(&self, other: A) {{ {body}; }} }}");
        let b = "impl crate::A { pub fn later(&self) {} pub fn sum(&self) {} }";
        rules::uses_of_later_layers(&two_modules(&a, b), &["a", "b"])
    };
    assert_eq!(check("other.later()"), ["src/a.rs calls `later` from src/b/mod.rs"]);
    assert_eq!(check("self.sum()"), ["src/a.rs calls `sum` from src/b/mod.rs"]);
    assert_eq!(check("(0..4).sum()"), [""; 0]);
}
