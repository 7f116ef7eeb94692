//! The structure of the sources: the host is in layers, and no files use each other in a cycle.
//!
//! One file *uses* another if it names an item that the other defines. A re-export or a link in
//! the documentation is not a use.

mod parse;
mod resolve;
mod rules;
mod self_test;

use parse::Module;
use std::fs;
use std::path::Path;

/// The host's modules. Each may use only those before it. The command comes after them all, because
/// it is a crate of its own.
const HOST_LAYERS: &[&str] = &[
    "error",
    "geometry",
    "tuning",
    "device",
    "array",
    "launch",
    "broadcast",
    "elementwise",
    "reduce",
    "scatter",
    "fused",
    "scan",
    "filter",
    "sort",
    "random",
    "merge",
    "formula",
    "interop",
    "foreign",
];

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read_crate(root: &str) -> Vec<Module> {
    parse::read_crate(Path::new(root), &|file| fs::read_to_string(workspace().join(file)).ok())
}

#[track_caller]
fn assert_none(what: &str, lines: &[String]) {
    assert!(lines.is_empty(), "{what}:\n{}\n", lines.join("\n"));
}

/// The source files under `folder` that are in none of `modules`, other than those of unit tests.
fn unread_files(folder: &Path, modules: &[&Module]) -> Vec<String> {
    let mut unread = Vec::new();
    for entry in fs::read_dir(workspace().join(folder)).unwrap() {
        let entry = entry.unwrap();
        let path = folder.join(entry.file_name());
        if path.file_stem().is_some_and(|stem| stem == "tests") {
            continue;
        }
        if entry.path().is_dir() {
            unread.extend(unread_files(&path, modules));
        } else if path.extension().is_some_and(|extension| extension == "rs")
            && modules.iter().all(|module| module.file != path)
        {
            unread.push(path.display().to_string());
        }
    }
    unread
}

/// Checks the files under `folder`, which belong to the crates with these root files.
#[track_caller]
fn assert_no_cycle(folder: &str, roots: &[&str]) {
    let folder = Path::new(folder);
    let crates: Vec<_> = roots.iter().map(|root| read_crate(root)).collect();
    let modules: Vec<_> = crates.iter().flatten().collect();
    assert_none("no `mod` leads to these files", &unread_files(folder, &modules));
    let cycles: Vec<_> = crates.iter().flat_map(|modules| rules::cycles(modules, folder)).collect();
    assert_none("these files use each other in a cycle", &cycles);
}

#[test]
fn no_layer_of_the_host_uses_a_later_one() {
    let lines = rules::uses_of_later_layers(&read_crate("host/lib.rs"), HOST_LAYERS);
    let what = "these files use a later layer (if a method only shares a name with the one that is \
                called, add it to `AMBIGUOUS_METHODS`)";
    assert_none(what, &lines);
}

#[test]
fn the_host_has_no_cycle() {
    assert_no_cycle("host", &["host/lib.rs", "host/cli/main.rs"]);
}

#[test]
fn the_builder_has_no_cycle() {
    assert_no_cycle("builder/src", &["builder/src/lib.rs"]);
}

#[test]
fn the_built_in_kernels_have_no_cycle() {
    assert_no_cycle("gpu/src/kernels", &["gpu/src/lib.rs"]);
}
