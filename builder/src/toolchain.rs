//! Finding and running the tools: rustc, its library's source, and the CUDA toolkit.

use crate::{At, Error, Result, setting};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Toolchain {
    /// What `rustc -vV` prints.
    pub version: String,
    /// The `library` folder of `rust-src`.
    pub library: PathBuf,
    pub libdevice: PathBuf,
    pub ptxas: Option<PathBuf>,
}

impl Toolchain {
    pub fn find() -> Result<Self> {
        let version = run(tool("RUSTC").arg("-vV"))?;
        let sysroot = PathBuf::from(run(tool("RUSTC").args(["--print", "sysroot"]))?.trim());
        let library = setting("WARPWISE_RUST_SRC")
            .map_or_else(|| sysroot.join("lib/rustlib/src/rust/library"), PathBuf::from);
        if !library.join("core/src/lib.rs").is_file() {
            return Err(Error(format!(
                "Building GPU kernels needs `rust-src`, which is not in {}: run `rustup component \
                 add rust-src`, or set WARPWISE_RUST_SRC to its `library` folder.",
                library.display()
            )));
        }
        let named = ["CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"].map(setting);
        let mut roots: Vec<PathBuf> = named.into_iter().flatten().map(PathBuf::from).collect();
        if roots.is_empty() {
            roots = ["/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"].map(PathBuf::from).into();
        }
        let libdevice = |root: &Path| root.join("nvvm/libdevice/libdevice.10.bc");
        let Some(root) = roots.iter().find(|root| libdevice(root).is_file()) else {
            return Err(Error(format!(
                "Building GPU kernels needs the CUDA toolkit, which is not in {}: install it and \
                 set CUDA_PATH to its folder, or build without the `cuda` feature.",
                roots[0].display()
            )));
        };
        let ptxas = Some(root.join("bin/ptxas")).filter(|path| path.is_file());
        Ok(Self { version, library, libdevice: libdevice(root), ptxas })
    }
}

/// `RUSTC` or `CARGO`, with nightly features and without the settings of the host's build.
pub fn tool(variable: &str) -> Command {
    const HOST_ONLY: [&str; 12] = [
        "RUSTFLAGS",
        "RUSTC_WORKSPACE_WRAPPER",
        "CARGO_BUILD_",
        "CARGO_CFG_",
        "CARGO_ENCODED_RUSTFLAGS",
        "CARGO_FEATURE_",
        "CARGO_INCREMENTAL",
        "CARGO_PROFILE_",
        "CARGO_TARGET_DIR",
        "CLIPPY_",
        "DEP_",
        "OUT_DIR",
    ];
    let program = env::var_os(variable).unwrap_or_else(|| variable.to_lowercase().into());
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        if HOST_ONLY.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    command.env("RUSTC_BOOTSTRAP", "1");
    command
}

/// What `command` prints. If it fails, the error is its own message.
pub fn run(command: &mut Command) -> Result<String> {
    let program = PathBuf::from(command.get_program());
    let output = command.output().at(&program)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let (name, message) = (program.display(), String::from_utf8_lossy(&output.stderr));
    Err(Error(format!("{name} failed ({}):\n{message}", output.status)))
}
