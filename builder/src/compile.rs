//! The inner cargo build: a device crate in, one module of PTX out.

use crate::architecture::Architecture;
use crate::error::{At, Error, Result};
use crate::ptx::fma;
use crate::script::rerun_if_changed;
use crate::statics;
use crate::sysroot::{self, TARGET};
use crate::toolchain::{Toolchain, run, tool};
use crate::wrapper::{DeviceCrate, Root};
use crate::{flags, libm};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Compiled {
    pub ptx: String,
    /// The PTX names of the statics that can change.
    pub mutable_statics: BTreeSet<String>,
    /// Whether a local source file may choose its code by the architecture.
    pub tests_architecture: bool,
}

pub fn ptx(
    toolchain: &Toolchain,
    architecture: Architecture,
    cache: &Path,
    device: &DeviceCrate,
) -> Result<Compiled> {
    let home = cache.join(format!("sm_{}", architecture.sm));
    fs::create_dir_all(&home).at(&home)?;
    let lock = File::create(home.join("lock")).at(&home)?;
    lock.lock().at(&home)?;

    let rustflags = sysroot::prepare(toolchain, architecture, &home)?;
    let (name, target) = (device.wrapper_name(), home.join("target"));
    let wrapper = home.join("crates").join(&name);
    let cargo_without_target = |options: &[&str]| {
        let mut command = tool("CARGO");
        // From the host's folder, cargo finds the host's registries and vendored sources.
        command.current_dir(&device.host).env("CARGO_ENCODED_RUSTFLAGS", &rustflags);
        command.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
        command.args(options).args(["--quiet", "--manifest-path"]).arg(wrapper.join("Cargo.toml"));
        command
    };
    let cargo = |options: &[&str]| cargo_without_target(&[options, &["--target", TARGET]].concat());
    let tree = resolve(device, &wrapper, &cargo)?;
    let mut patch = None;
    if let Some(version) = libm::version_in(&tree).filter(|_| !device.has_software_libm) {
        let options = ["metadata", "--offline", "--format-version=1", "--filter-platform", TARGET];
        let metadata = run(&mut cargo_without_target(&options))?;
        patch = Some(libm::patch(&home.join(format!("libm-{version}")), version, &metadata)?);
    }
    // rustc runs in the wrapper's folder. It would split a whole path at any comma.
    let compile = |output: &str, options: &[&str]| {
        let mut command = cargo(&["rustc", "--offline", "--profile=ptx"]);
        command.args(patch.iter().flat_map(|patch| ["--config", patch]));
        command.args(["--", &format!("--emit=asm={output}")]).args(options);
        command.args(if device.is_built_in { &[][..] } else { &flags::FOR_APPLICATIONS });
        run(&mut command).map_err(|error| {
            let (name, sm) = (&device.name, architecture.sm);
            let (message, hint) = (without_notices(&error.0), hint(&error.0));
            Error(format!("`{name}` does not compile for sm_{sm}: {message}{hint}"))
        })?;
        fs::read_to_string(wrapper.join(output)).at(&wrapper.join(output))
    };
    let mut ptx = compile("module.s", &["--emit=llvm-ir=module.ll"])?;
    if fma::is_wanted(&ptx) {
        ptx = fma::merge(&ptx, &compile("fused.s", &[flags::FMA])?)?;
    }

    let list = target.join(TARGET).join(format!("ptx/lib{name}.d"));
    let sources = prerequisites(&fs::read_to_string(&list).at(&list)?);
    let sources = sources.iter().filter(|path| path.is_absolute() && !path.starts_with(cache));
    let mut manifests = BTreeSet::new();
    let mut tests_architecture = false;
    for source in sources {
        tests_architecture |= fs::read_to_string(source).is_ok_and(|text| names_gpu_feature(&text));
        rerun_if_changed(source);
        manifests.extend(source.ancestors().map(|up| up.join("Cargo.toml")).find(|m| m.is_file()));
    }
    manifests.iter().for_each(|manifest| rerun_if_changed(manifest));
    Ok(Compiled {
        ptx,
        mutable_statics: statics::mutable(&wrapper.join("module.ll"))?,
        tests_architecture,
    })
}

/// Writes the wrapper with versions that cargo can find, and returns its dependencies, one to a line.
fn resolve(
    device: &DeviceCrate,
    wrapper: &Path,
    cargo: &dyn Fn(&[&str]) -> Command,
) -> Result<String> {
    let tree = || run(&mut cargo(&["tree", "--offline", "--prefix=none"]));
    // The host's build has fetched nearly everything, so stay off the network if that is enough.
    let mut roots = device.roots.iter().map(Some).chain([None]);
    let offline = |root| device.write_wrapper(wrapper, root).and_then(|()| tree()).ok();
    if let Some(tree) = roots.find_map(offline) {
        return Ok(tree);
    }
    device.write_wrapper(wrapper, device.roots.iter().find(|root| matches!(root, Root::Own(_))))?;
    run(&mut cargo(&["fetch"]))?;
    tree()
}

/// Whether Rust source has a condition such as `target_feature = "sm_80"`. A false match only costs
/// a second compilation.
fn names_gpu_feature(source: &str) -> bool {
    source.split("target_feature").skip(1).any(|rest| {
        let value = rest.trim_start().strip_prefix('=').unwrap_or_default().trim_start();
        value.starts_with("\"sm_") || value.starts_with("\"ptx")
    })
}

/// The cause of a failure for which LLVM names neither the operation nor the line.
fn hint(message: &str) -> &'static str {
    if !message.contains("unsupported library call operation") {
        return "";
    }
    "\nThe usual cause is a cast between a float and a 128-bit integer, which the GPU lacks. \
     Cast to or from 64 bits instead."
}

/// rustc's message without the warning that each crate gives about our own flags.
fn without_notices(message: &str) -> String {
    let is_ours = |line: &str| line.starts_with("warning:") && line.contains("`-Ctarget-feature`");
    let paragraphs = message.split_inclusive("\n\n").map(|text| text.split_inclusive('\n'));
    paragraphs.flat_map(|lines| lines.take_while(|line| !is_ours(line))).collect()
}

/// The files to the right of the colon in a Makefile rule.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let files = rule.split_once(": ").map_or("", |(_, files)| files).replace("\\ ", "\0");
    files.split_whitespace().map(|file| file.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn the_notice_about_our_flags_is_dropped_however_it_is_worded() {
        for kind in ["unstable", "unknown and unstable"] {
            let notice =
                format!("warning: {kind} feature specified for `-Ctarget-feature`: `ptx70`");
            let message = format!("cargo failed:\n{notice}\n  = note: x\n\nerror: yours\n");
            assert_eq!(super::without_notices(&message), "cargo failed:\nerror: yours\n");
        }
    }

    #[test]
    fn only_conditions_on_a_gpu_feature_are_found() {
        let found =
            ["target_feature = \"sm_80\"", "target_feature=\"ptx84\"", "target_feature = \"avx2\""]
                .map(|condition| super::names_gpu_feature(&format!("#[cfg({condition})]")));
        assert_eq!(found, [true, true, false]);
    }

    #[test]
    fn paths_keep_their_spaces() {
        let files = super::prerequisites("/my\\ app/lib.a: /my\\ app/a.rs /b.rs\n");
        assert_eq!(files, [Path::new("/my app/a.rs"), Path::new("/b.rs")]);
    }
}
