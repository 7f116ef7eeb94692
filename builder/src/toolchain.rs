//! Finding and running the tools: rustc, its library's source, and the CUDA toolkit.

use crate::error::{At, Error, Result};
use crate::script::setting;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The releases of Rust that the GPU build is tested with.
const TESTED: [&str; 2] = ["1.95", "1.96"];

pub struct Toolchain {
    /// What `rustc -vV` prints.
    pub version: String,
    /// The `library` folder of `rust-src`.
    pub library: PathBuf,
    pub libdevice: PathBuf,
    /// With its CUDA release.
    ptxas: Option<(PathBuf, (u32, u32))>,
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
        // Debian and Ubuntu keep it apart from the toolkit, on the `PATH`.
        let name = format!("ptxas{}", env::consts::EXE_SUFFIX);
        let ptxas = [root.join("bin").join(&name), name.into()].into_iter().find_map(|path| {
            let release = cuda_release(&run(Command::new(&path).arg("--version")).ok()?)?;
            Some((path, release))
        });
        Ok(Self { version, library, libdevice: libdevice(root), ptxas })
    }

    /// `ptxas`, if it is of this CUDA release or a later one.
    pub fn ptxas_since(&self, cuda: (u32, u32)) -> Option<&Path> {
        self.ptxas.as_ref().filter(|(_, release)| *release >= cuda).map(|(path, _)| path.as_path())
    }

    /// The error of a failed compilation, with the tested compilers if this is not one of them.
    pub fn note_if_untested(&self, error: Error) -> Error {
        let release = self.version.split_whitespace().nth(1).unwrap_or_default();
        if TESTED.iter().any(|tested| release.starts_with(&format!("{tested}."))) {
            return error;
        }
        let tested = TESTED.join(" and ");
        Error(format!(
            "{error}\nWarpwise's GPU build is tested with Rust {tested}, and this is {release}: \
             if the error is not in your own code, use one of those."
        ))
    }
}

/// The release in what `ptxas --version` prints.
fn cuda_release(version: &str) -> Option<(u32, u32)> {
    let (major, minor) = version.split_once("release ")?.1.split(',').next()?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn toolchain(rust: &str, cuda: &str) -> Toolchain {
        let printed = format!("Cuda compilation tools, release {cuda}, V{cuda}.89\n");
        Toolchain {
            version: format!("rustc {rust} (59807616e 2026-04-14)\n"),
            library: PathBuf::new(),
            libdevice: PathBuf::new(),
            ptxas: cuda_release(&printed).map(|release| (PathBuf::new(), release)),
        }
    }

    #[test]
    fn an_old_assembler_is_not_given_new_ptx() {
        let is_used = |cuda| toolchain("1.95.0", cuda).ptxas_since((12, 4)).is_some();
        assert_eq!(
            ["11.8", "12.3", "12.4", "12.10", "13.0"].map(is_used),
            [false, false, true, true, true]
        );
    }

    #[test]
    fn only_an_untested_compiler_is_told_of_the_tested_ones() {
        let message = |rust| toolchain(rust, "13.0").note_if_untested(Error("failed".into())).0;
        assert_eq!(message("1.96.1"), "failed");
        assert!(
            message("1.99.0-nightly").contains("Rust 1.95 and 1.96, and this is 1.99.0-nightly")
        );
    }
}
