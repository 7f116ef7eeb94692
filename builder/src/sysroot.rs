//! `core` and libdevice for one architecture, and the flags that use them.
//!
//! rustc builds `core` directly. `cargo -Zbuild-std` would fetch the dependencies of `std`, which
//! an offline build does not have.

use crate::architecture::Architecture;
use crate::error::{At, Result};
use crate::flags::NO_JUMP_THREADING;
use crate::script::write_if_changed;
use crate::toolchain::{Toolchain, run, tool};
use std::fs;
use std::path::Path;

pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// rustc wants this crate, but no linker runs here, so none of its code could be used.
const BUILTINS: &str =
    "#![feature(compiler_builtins)] #![compiler_builtins] #![no_builtins] #![no_std]";

/// Makes the sysroot in `home`, unless it is current, and returns the flags for device crates.
pub fn prepare(toolchain: &Toolchain, architecture: Architecture, home: &Path) -> Result<String> {
    let root = home.join("sysroot");
    let lib = root.join("lib/rustlib").join(TARGET).join("lib");
    let mut flags = vec![
        format!("-Ctarget-cpu=sm_{}", architecture.sm),
        format!("-Ctarget-feature=+ptx{}", architecture.ptx),
        // Without these, libdevice approximates square roots and division.
        "-Cllvm-args=-nvvm-reflect-add=__CUDA_PREC_SQRT=1".into(),
        "-Cllvm-args=-nvvm-reflect-add=__CUDA_PREC_DIV=1".into(),
        // A broadcast thread's loop over its 32 bytes must unroll, or they go to the stack.
        "-Cllvm-args=-unroll-max-iteration-count-to-analyze=32".into(),
        "-Cllvm-args=-unroll-threshold=600".into(),
        // One copy of each formatter, so that the panic handler can tell them by address.
        "-Zshare-generics=y".into(),
        format!("--sysroot={}", root.display()),
        format!("-Lnative={}", lib.display()),
    ];
    if architecture.sm >= 90 {
        flags.push("--cfg=warpwise_sm90".into());
    }
    if has_known_fmt_layout(&toolchain.library) {
        flags.push("--cfg=warpwise_fmt_template".into());
    }

    let libdevice = fs::read(&toolchain.libdevice).at(&toolchain.libdevice)?;
    let stamp = root.join("stamp");
    let wanted = format!("{}{flags:?} {}", toolchain.version, libdevice.len());
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        // Cargo would not notice that its outputs were made with another `core`.
        for stale in [&root, &home.join("target")].into_iter().filter(|path| path.exists()) {
            fs::remove_dir_all(stale).at(stale)?;
        }
        write_if_changed(&lib.join("libdevice.a"), archive(&libdevice))?;
        let builtins = root.join("builtins.rs");
        write_if_changed(&builtins, BUILTINS)?;
        let core = toolchain.library.join("core/src/lib.rs");
        for (name, source) in [("core", core), ("compiler_builtins", builtins)] {
            run(tool("RUSTC")
                .args(&flags)
                .args(["--target", TARGET, "--crate-type=rlib", "--crate-name", name])
                .args(["--edition=2024", "--cap-lints=allow", "-Zforce-unstable-if-unmarked"])
                .args(["-Copt-level=3", "-Cpanic=abort", "-Clinker-plugin-lto", NO_JUMP_THREADING])
                .arg(format!("--remap-path-prefix={}=library", toolchain.library.display()))
                .arg("--out-dir")
                .args([&lib, &source]))?;
        }
        write_if_changed(&stamp, wanted)?;
    }
    // The form of `CARGO_ENCODED_RUSTFLAGS`. The file lets clippy check for this target.
    let flags = flags.join("\x1f");
    write_if_changed(&home.join("rustflags"), &flags)?;
    Ok(flags)
}

/// Whether `fmt::Arguments` is the byte template that the device's panic handler can read.
fn has_known_fmt_layout(library: &Path) -> bool {
    let source = |file| fs::read_to_string(library.join("core/src/fmt").join(file));
    let has =
        |file, signs: &[&str]| source(file).is_ok_and(|s| signs.iter().all(|x| s.contains(x)));
    has("mod.rs", &["template: NonNull<u8>,\n    args: NonNull<rt::Argument", "0b11000000"])
        && has("rt.rs", &["value: NonNull<()>,\n        formatter: unsafe fn"])
}

/// A static library of one member, which rustc's LTO takes for Rust code because of its name.
fn archive(bitcode: &[u8]) -> Vec<u8> {
    let (name, len) = ("device.x.rcgu.o/", bitcode.len());
    let header = format!("!<arch>\n{name:<16}{:<12}{:<6}{:<6}{:<8}{len:<10}`\n", 0, 0, 0, 644);
    [header.as_bytes(), bitcode, &b"\n"[..len % 2]].concat()
}
