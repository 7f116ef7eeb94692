//! Builds a Warpwise device crate to PTX from a build script.
//!
//! ```no_run
//! fn main() -> Result<(), warpwise_build::Error> {
//!     warpwise_build::Builder::new("kernels").build()
//! }
//! ```
//!
//! The application then says `warpwise::include_kernels!("its-package-name")` once. Everything is
//! written under cargo's target directory.

mod compile;
mod embed;
mod entry;
mod ptx;
mod report;
mod statics;
mod sysroot;
mod toolchain;
mod wrapper;

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};
use toolchain::Toolchain;

/// The architectures that get PTX. A GPU runs the newest one that it and its driver support.
const ARCHITECTURES: [Architecture; 2] = [
    Architecture { sm: 70, ptx: 70, cuda: (11, 0) },
    Architecture { sm: 90, ptx: 84, cuda: (12, 4) },
];

#[derive(Clone, Copy)]
struct Architecture {
    sm: u32,
    /// The PTX version: the oldest with all that we use there, so that old drivers load it.
    ptx: u32,
    /// The first CUDA release whose driver and `ptxas` read that version.
    cuda: (u32, u32),
}

/// Why a build failed, with the fix where there is one.
///
/// ```
/// // This is no build script.
/// let error = warpwise_build::Builder::new("kernels").build().unwrap_err();
/// assert!(error.to_string().ends_with("call the builder from a build script"));
/// ```
pub struct Error(String);

type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Prints as `Display` does, because a failed `main` prints this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Names the file in an error about it.
trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: fmt::Display> At<T> for std::result::Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error(format!("{}: {error}", path.display())))
    }
}

/// The build of one device crate.
///
/// ```
/// # let out = std::env::temp_dir().join(format!("warpwise-build-{}", std::process::id()));
/// # std::fs::create_dir_all(out.join("kernels"))?;
/// # std::fs::write(out.join("kernels/Cargo.toml"), "package.name = 'my-kernels'")?;
/// # for name in ["CARGO_MANIFEST_DIR", "OUT_DIR"] {
/// #     // SAFETY: no other thread uses the environment.
/// #     unsafe { std::env::set_var(name, &out) };
/// # }
/// warpwise_build::Builder::new("kernels")
///     .feature("double-precision")
///     .checked(std::env::var("PROFILE").is_ok_and(|profile| profile == "debug"))
///     .cuda(cfg!(feature = "gpu"))
///     .build()?;
/// # assert!(out.join("my-kernels.warpwise.rs").is_file());
/// # std::fs::remove_dir_all(out)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    path: PathBuf,
    features: Vec<String>,
    checked: bool,
    cuda: bool,
}

impl Builder {
    /// Starts with the crate in this folder, which is relative to the build script's package.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().into(),
            features: Vec::new(),
            checked: setting("WARPWISE_CHECKED").is_some_and(|value| value == "1"),
            cuda: env::var("DEP_WARPWISE_CUDA").is_ok_and(|value| value == "true"),
        }
    }

    /// Turns on a feature of the device crate. Give the ones that the host's dependency on it has.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.features.push(name.into());
        self
    }

    /// Chooses checked mode, in which a missed barrier or an endless wait on the GPU is an error.
    /// It is off unless the environment has `WARPWISE_CHECKED=1`.
    pub fn checked(mut self, checked: bool) -> Self {
        self.checked = checked;
        self
    }

    /// Says whether to build PTX at all. By default that follows the `cuda` feature of `warpwise`,
    /// which must be a direct dependency.
    pub fn cuda(mut self, cuda: bool) -> Self {
        self.cuda = cuda;
        self
    }

    /// Builds the PTX, and tells cargo which files it depends on.
    pub fn build(self) -> std::result::Result<(), Error> {
        let (package, out) = (cargo_path("CARGO_MANIFEST_DIR")?, cargo_path("OUT_DIR")?);
        let device = wrapper::DeviceCrate::open(&package, &out, &self)?;
        let mut modules = Vec::new();
        // docs.rs has no CUDA toolkit, and runs nothing.
        if self.cuda && setting("DOCS_RS").is_none() {
            let (toolchain, cache) = (Toolchain::find()?, cache(&out));
            let build = |architecture: Architecture| {
                let compiled = compile::ptx(&toolchain, architecture, &cache, &device)
                    .map_err(|error| toolchain.note_if_untested(error))?;
                embed::Module::write(&toolchain, architecture, &compiled, &out, &device.name)
            };
            modules = std::thread::scope(|scope| {
                let builds = ARCHITECTURES.map(|each| scope.spawn(move || build(each)));
                let finish = |build: std::thread::ScopedJoinHandle<_>| {
                    build.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                };
                builds.into_iter().map(finish).collect::<Result<_>>()
            })?;
        }
        let index = out.join(format!("{}.warpwise.rs", device.name));
        fs::write(&index, embed::index(&modules, self.checked)).at(&index)
    }
}

fn cargo_path(variable: &str) -> Result<PathBuf> {
    let missing = || Error(format!("{variable} is not set: call the builder from a build script"));
    env::var_os(variable).map(PathBuf::from).ok_or_else(missing)
}

/// Reads an environment variable, and has cargo rebuild when it changes.
fn setting(variable: &str) -> Option<std::ffi::OsString> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var_os(variable).filter(|value| !value.is_empty())
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// A folder that all profiles and packages of one target directory share, so `core` is built once.
fn cache(out: &Path) -> PathBuf {
    // `OUT_DIR` is `TARGET/PROFILE/build/PACKAGE-HASH/out`, or `.../build/PACKAGE/HASH/out`.
    let build = out.ancestors().skip(2).take(2).find(|folder| folder.ends_with("build"));
    build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out).join("warpwise")
}

/// Writes a file only if that changes it, so that cargo sees no new work.
fn write_if_changed(path: &Path, contents: impl AsRef<[u8]>) -> Result<bool> {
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
