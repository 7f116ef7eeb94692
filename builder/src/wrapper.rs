//! The generated package that links a device crate. It holds the profile and the lock file, so
//! that nothing is written beside the user's sources.

use crate::error::{At, Error, Result};
use crate::flags::{NO_JUMP_THREADING, NO_SINKING};
use crate::script::{rerun_if_changed, write_if_changed};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};
use toml::{Table, Value, toml};

pub struct DeviceCrate {
    /// Its package's name.
    pub name: String,
    /// The folder of the package whose build script is running.
    pub host: PathBuf,
    /// The workspaces whose lock files may give the versions of its dependencies, the best first.
    pub roots: Vec<Root>,
    /// Whether these are Warpwise's own kernels.
    pub is_built_in: bool,
    pub has_software_libm: bool,
    path: PathBuf,
    features: Vec<String>,
    checked: bool,
}

/// The folder of a workspace.
#[derive(Debug, PartialEq)]
pub enum Root {
    /// It gives its lock file and its patches.
    Own(PathBuf),
    /// It gives only its lock file, because it may not be the workspace that is being built. A
    /// change to that file starts no rebuild.
    Borrowed(PathBuf),
}

impl DeviceCrate {
    /// `path` is relative to `host`, and `out` is the build script's `OUT_DIR`.
    pub fn open(
        host: &Path,
        out: &Path,
        path: &Path,
        features: Vec<String>,
        checked: bool,
    ) -> Result<Self> {
        let path = host.join(path);
        let file = path.join("Cargo.toml");
        let manifest = read(&file)?;
        rerun_if_changed(&file);
        let name = manifest.get("package").and_then(|package| package.get("name")?.as_str());
        let name = name.ok_or_else(|| Error(format!("{} names no package", file.display())))?;
        let is_for_warpwise = env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "warpwise");
        // Cargo runs a build script in the package's folder, but passes on the shell's `PWD`.
        let started_in = env::var_os("PWD").map(PathBuf::from);
        Ok(Self {
            name: name.into(),
            host: host.into(),
            roots: roots(host, out, started_in.as_deref(), is_for_warpwise),
            is_built_in: name == "warpwise-gpu",
            has_software_libm: false,
            path: normalised(&path),
            features,
            checked,
        })
    }

    /// The wrapper's name: one for each way of building each crate.
    pub fn wrapper_name(&self) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.path, &self.features, self.checked, self.has_software_libm).hash(&mut hasher);
        format!("{}_{:08x}", self.name.replace('-', "_"), hasher.finish() as u32)
    }

    /// With the versions of dependencies that `root` gives, or else with any.
    pub fn write_wrapper(&self, folder: &Path, root: Option<&Root>) -> Result<()> {
        let (wrapper, name) = (self.wrapper_name(), self.name.as_str());
        let (path, features) = (self.path.display().to_string(), self.features.clone());
        let mut own_flags = vec![NO_JUMP_THREADING];
        own_flags.extend(self.checked.then_some("--cfg=warpwise_checked"));
        let mut manifest = toml! {
            cargo-features = ["profile-rustflags"]
            workspace = {}
            package = { name = wrapper, version = "0.0.0", edition = "2024" }
            lib = { path = "lib.rs", crate-type = ["staticlib"] }
            dependencies = { device = { package = name, path = path, features = features } }

            [profile.ptx]
            inherits = "release"
            opt-level = 3
            lto = "fat"
            codegen-units = 1
            panic = "abort"
            debug = false
            debug-assertions = false
            overflow-checks = false
            incremental = false
            package = { warpwise-gpu = { rustflags = own_flags } }
        };
        if let Some(packages) = manifest["profile"]["ptx"]["package"].as_table_mut()
            && !self.is_built_in
        {
            packages.insert(name.into(), toml! { rustflags = [NO_SINKING] }.into());
        }
        let mut lock = b"version = 4\n".to_vec();
        if let Some(Root::Own(root) | Root::Borrowed(root)) = root {
            let theirs = root.join("Cargo.lock");
            lock = fs::read(&theirs).at(&theirs)?;
        }
        if let Some(Root::Own(root)) = root {
            manifest.extend(patches(root)?.map(|patches| ("patch".into(), patches)));
            rerun_if_changed(&root.join("Cargo.lock"));
        }
        write_if_changed(&folder.join("Cargo.lock"), &lock)?;
        write_if_changed(&folder.join("Cargo.toml"), manifest.to_string())?;
        write_if_changed(&folder.join("lib.rs"), "#![no_std]\nextern crate device;\n")?;
        Ok(())
    }
}

/// The host package's own workspace, and then the one that holds the target directory.
///
/// The built-in kernels first try to borrow the application's versions. With the same versions,
/// the proc macros compile once for the built-in kernels and the application's.
fn roots(host: &Path, out: &Path, started_in: Option<&Path>, is_built_in: bool) -> Vec<Root> {
    let uses_warpwise = |root: &PathBuf| {
        let lock = fs::read_to_string(root.join("Cargo.lock")).unwrap_or_default();
        lock.lines().any(|line| line == r#"name = "warpwise""#)
    };
    let near = [Some(out), started_in].into_iter().flatten().filter_map(workspace);
    let application = near.filter(|_| is_built_in).find(uses_warpwise);
    let borrowed = application.filter(|root| Some(root) != workspace(host).as_ref());
    let own = [host, out].into_iter().filter_map(workspace);
    borrowed.map(Root::Borrowed).into_iter().chain(own.map(Root::Own)).collect()
}

fn workspace(inside: &Path) -> Option<PathBuf> {
    let has = |folder: &Path, file| folder.join(file).is_file();
    inside.ancestors().find(|up| has(up, "Cargo.lock") && has(up, "Cargo.toml")).map(PathBuf::from)
}

fn read(manifest: &Path) -> Result<Table> {
    fs::read_to_string(manifest).at(manifest)?.parse::<Table>().at(manifest)
}

/// `path` without `..`, as cargo spells it. Following links would make one package look like two.
fn normalised(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut result, part| {
        match part {
            std::path::Component::ParentDir => _ = result.pop(),
            _ => result.push(part),
        }
        result
    })
}

/// The `[patch]` table of the workspace in `root`, with absolute paths.
fn patches(root: &Path) -> Result<Option<Value>> {
    let mut patches = read(&root.join("Cargo.toml"))?.remove("patch");
    let sources = patches.iter_mut().filter_map(Value::as_table_mut).flat_map(Table::iter_mut);
    let each = sources.filter_map(|(_, source)| source.as_table_mut()).flat_map(Table::iter_mut);
    for path in each.filter_map(|(_, patch)| patch.get_mut("path")) {
        *path = root.join(path.as_str().unwrap_or_default()).display().to_string().into();
    }
    Ok(patches)
}

#[cfg(test)]
mod tests {
    use super::Root::{Borrowed, Own};
    use std::fs;

    #[test]
    fn only_the_built_in_kernels_borrow_the_applications_lock_file() {
        let top = tempfile::tempdir().unwrap();
        let [library, app, other] =
            [("library", "warpwise"), ("app", "warpwise"), ("other", "warpwise-like")].map(
                |(folder, package)| {
                    let root = top.path().join(folder);
                    fs::create_dir(&root).unwrap();
                    fs::write(root.join("Cargo.toml"), "").unwrap();
                    fs::write(root.join("Cargo.lock"), format!("name = \"{package}\"\n")).unwrap();
                    root
                },
            );
        let (inside, outside) = (app.join("target"), top.path().join("target"));
        let first = |out, started_in, is_built_in| {
            super::roots(&library, out, Some(started_in), is_built_in).remove(0)
        };
        assert_eq!(first(&inside, &other, true), Borrowed(app.clone()));
        assert_eq!(first(&outside, &app, true), Borrowed(app.clone()));
        assert_eq!(first(&outside, &other, true), Own(library.clone()));
        assert_eq!(first(&outside, &library, true), Own(library.clone()));
        assert_eq!(first(&inside, &app, false), Own(library.clone()));
    }
}
