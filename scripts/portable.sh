#!/usr/bin/env bash
# Checks what can be checked of other platforms from this one: that the crates type-check for Windows
# and for Arm Linux, that docs.rs can build them, and that the CPU device runs on a nightly Rust.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/toolchain.sh
. scripts/toolchain.sh
use_installed_rust

# A folder of its own: `cust` remembers that it was built under DOCS_RS, and then links no driver.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-target}/portable
export CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_INCREMENTAL=0
unset CUDA_PATH CUDA_HOME CUDA_ROOT CUDA_LIBRARY_PATH WARPWISE_RUST_SRC

nightly=$(grep -om1 '^nightly[^ ]*' < <(rustup toolchain list 2>/dev/null)) || true
if [ -n "$nightly" ]; then
    echo "-- the template's test on $(rustup run "$nightly" rustc --version)"
    rustup run "$nightly" cargo test --quiet --manifest-path examples/template/Cargo.toml
else
    echo "-- nightly Rust: skipped, as none is installed"
fi

use_next_rust
# With this set, as it is on docs.rs, the `cuda` feature needs no toolkit and builds no PTX.
export DOCS_RS=1
# `-Zbuild-std` needs this. It is set for every step, as a change of it rebuilds the macros' crates.
export RUSTC_BOOTSTRAP=1

# check TARGET [OPTION]...: the library and the command, without `cuda` and with it.
check() {
    local features
    for features in "" cuda; do
        echo "-- $1, features: ${features:-none}"
        cargo check --quiet -p warpwise --features "$features" --target "$@"
    done
}
check x86_64-pc-windows-msvc
# The standard library is checked from its source, so that no build of it for Arm is needed.
check aarch64-unknown-linux-gnu -Zbuild-std

echo "-- as docs.rs builds it"
cargo doc --quiet --no-deps --features cuda -p warpwise -p warpwise-gpu -p warpwise-build -p warpwise-macros \
    --target "$(rustc --print host-tuple)"
