//! Giving the GPU's maths to crates that call `libm`, such as glam and num-complex.
//!
//! `libm` computes everything in software, even a square root. So the inner build patches it with a
//! generated crate, whose common functions call libdevice, and which re-exports the rest.

use crate::error::{Error, Result};
use crate::script::write_if_changed;
use std::fs;
use std::path::{Path, PathBuf};
use toml::{Table, Value, toml};

/// The version of `libm` 0.2 in the output of `cargo tree --prefix=none`, unless the application has
/// patched it. Cargo then shows its source after the version.
pub fn version_in(tree: &str) -> Option<&str> {
    let mut versions = tree.lines().filter_map(|line| line.strip_prefix("libm v"));
    versions.find(|version| version.starts_with("0.2.") && !version.contains(' '))
}

/// Writes the replacement into `folder`, and returns the `--config` value that patches it in.
/// `metadata` is the output of `cargo metadata`.
pub fn patch(folder: &Path, version: &str, metadata: &str) -> Result<String> {
    let (original, manifest) = find(version, metadata)
        .ok_or_else(|| Error(format!("cargo does not say where `libm` {version} is")))?;
    let features = manifest.get("features").and_then(Value::as_table).cloned().unwrap_or_default();
    let forward = |name: &String| (name.clone(), Value::from(vec![format!("software/{name}")]));
    let forwarded: Table = features.keys().map(forward).collect();

    // The replacement has the locked version, so the original's sources need another package name.
    let file = |name| Value::from(original.join(name).display().to_string());
    let build = if original.join("build.rs").is_file() { file("build.rs") } else { false.into() };
    let (source, edition) = (file("src/lib.rs"), manifest["package"].get("edition").cloned());
    let edition = edition.unwrap_or("2015".into());
    let software = toml! {
        features = features
        package = { name = "software", edition = edition, build = build }
        lib = { path = source }
    };
    let manifest = toml! {
        features = forwarded
        package = { name = "libm", version = version, edition = "2024" }
        lib = { path = "lib.rs" }
        dependencies = { software = { path = "software", default-features = false } }
    };
    write_if_changed(&folder.join("software/Cargo.toml"), software.to_string())?;
    write_if_changed(&folder.join("Cargo.toml"), manifest.to_string())?;
    write_if_changed(&folder.join("lib.rs"), include_str!("../templates/libm.rs"))?;
    Ok(format!("patch.crates-io.libm.path={}", Value::from(folder.display().to_string())))
}

/// The folder and the manifest of the original.
fn find(version: &str, metadata: &str) -> Option<(PathBuf, Table)> {
    // A JSON string of a path is a TOML string too, which spares every build a JSON parser.
    let strings = metadata.split("\"manifest_path\":").skip(1);
    let strings = strings.filter_map(|rest| rest.split_inclusive("Cargo.toml\"").next());
    strings.filter(|string| string.contains("libm")).find_map(|string| {
        let file = PathBuf::from(string.parse::<Value>().ok()?.as_str()?);
        let manifest: Table = fs::read_to_string(&file).ok()?.parse().ok()?;
        let field = |name| manifest.get("package")?.get(name)?.as_str();
        let is_it = field("name")? == "libm" && field("version")? == version;
        is_it.then_some((file.parent()?.into(), manifest))
    })
}

#[cfg(test)]
mod tests {
    use super::version_in;

    #[test]
    fn only_the_registrys_libm_is_replaced() {
        assert_eq!(version_in("glam v0.30.1\nlibm v0.1.4\nlibm v0.2.15\n"), Some("0.2.15"));
        assert_eq!(version_in("libm v0.2.15 (/my/libm)\nmylibm v0.2.0\n"), None);
    }
}
