//! What a build script reads from cargo, and what it tells it.

use crate::error::{At, Error, Result};
use std::path::{Path, PathBuf};
use std::{env, fs};

pub fn cargo_path(variable: &str) -> Result<PathBuf> {
    let missing = || Error(format!("{variable} is not set: call the builder from a build script"));
    env::var_os(variable).map(PathBuf::from).ok_or_else(missing)
}

/// Reads an environment variable, and has cargo rebuild when it changes.
pub fn setting(variable: &str) -> Option<std::ffi::OsString> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var_os(variable).filter(|value| !value.is_empty())
}

/// Has cargo run the build script again when this file changes.
pub fn rerun_if_changed(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// A folder that all profiles and packages of one target directory share, so `core` is built once.
pub fn cache(out: &Path) -> PathBuf {
    // `OUT_DIR` is `TARGET/PROFILE/build/PACKAGE-HASH/out`, or `.../build/PACKAGE/HASH/out`.
    let build = out.ancestors().skip(2).take(2).find(|folder| folder.ends_with("build"));
    build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out).join("warpwise")
}

/// Writes a file only if that changes it, so that cargo sees no new work.
pub fn write_if_changed(path: &Path, contents: impl AsRef<[u8]>) -> Result<bool> {
    if fs::read(path).is_ok_and(|old| old == contents.as_ref()) {
        return Ok(false);
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).at(folder)?;
    }
    fs::write(path, contents).at(path).map(|()| true)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn both_of_cargos_layouts_share_one_cache() {
        for out in ["/t/debug/build/app-12ab/out", "/t/release/build/app/12ab/out"] {
            assert_eq!(super::cache(Path::new(out)), Path::new("/t/warpwise"));
        }
    }
}
