//! Tells the host crate's build script where these sources are, wherever cargo put them.

fn main() {
    let root = std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets CARGO_MANIFEST_DIR");
    // With the whole path, cargo runs this again in a copy of the sources and the target directory.
    println!("cargo::rerun-if-changed={root}/build.rs");
    println!("cargo::metadata=root={root}");
}
