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

mod architecture;
mod compile;
mod embed;
mod error;
mod flags;
mod libm;
mod ptx;
mod script;
mod statics;
mod sysroot;
mod toolchain;
mod wrapper;

pub use error::Error;

use architecture::{SM_70, SM_90};
use embed::Library;
use error::Result;
use script::{cargo_path, setting};
use std::env;
use std::path::{Path, PathBuf};
use toolchain::Toolchain;
use wrapper::DeviceCrate;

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
///     .software_libm(cfg!(feature = "reproducible"))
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
    software_libm: bool,
}

impl Builder {
    /// Starts with the crate in this folder, which is relative to the build script's package.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: path.as_ref().into(),
            features: Vec::new(),
            checked: setting("WARPWISE_CHECKED").is_some_and(|value| value == "1"),
            cuda: env::var("DEP_WARPWISE_CUDA").is_ok_and(|value| value == "true"),
            software_libm: false,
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

    /// Keeps the `libm` crate's own code on the GPU. It gives the same bits as on the CPU, and is
    /// several times slower. By default, calls of `libm` get the GPU's maths, as `Float`'s do.
    pub fn software_libm(mut self, software_libm: bool) -> Self {
        self.software_libm = software_libm;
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
        let mut device =
            DeviceCrate::open(&package, &out, &self.path, self.features, self.checked)?;
        device.has_software_libm = self.software_libm;
        let mut library = Library::new(&out, &device.name, self.checked);
        // docs.rs has no CUDA toolkit, and runs nothing.
        if self.cuda && setting("DOCS_RS").is_none() {
            add_kernels(&mut library, &device, &script::cache(&out))?;
        }
        library.write()
    }
}

/// Compiles the crate for sm_90. That code serves sm_70 too, unless it has an instruction that
/// cannot be backported, or the source tests the architecture. Only then is it compiled again.
fn add_kernels(library: &mut Library, device: &DeviceCrate, cache: &Path) -> Result<()> {
    let toolchain = Toolchain::find()?;
    let build = |architecture| {
        let compiled = compile::ptx(&toolchain, architecture, cache, device)?;
        let split = ptx::split(&compiled.ptx, &compiled.mutable_statics, !device.is_built_in)?;
        Ok((split, compiled.tests_architecture))
    };
    let build = |architecture| build(architecture).map_err(|it| toolchain.note_if_untested(it));
    let (newer, tests_architecture) = build(SM_90)?;
    let serves_both = newer.runs_on_sm_70 && !tests_architecture;
    let older = if serves_both { None } else { Some(build(SM_70)?.0) };
    library.add(SM_70, older.as_ref().unwrap_or(&newer), None)?;
    // Current toolkits have no machine code for sm_70.
    library.add(SM_90, &newer, toolchain.ptxas_since(SM_90.cuda))
}
