#!/usr/bin/env bash
# Uses Warpwise as someone else would: the template and `cargo install`, from a git URL and from
# packaged crates, with and without `cuda`. The packaged half is built with the next Rust, from
# conda-forge, and the oldest supported CUDA toolkit. It also prints what the first build costs.
# It takes the committed sources.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
# shellcheck source=scripts/toolchain.sh
. scripts/toolchain.sh
find_toolchain
# Install these now, so that a failure comes before the long builds.
(use_next_rust && use_oldest_cuda)
scratch="$(mktemp -d)/with spaces, and a comma"
trap 'rm -rf "$(dirname "$scratch")"' EXIT
mkdir "$scratch"
git clone --quiet --no-hardlinks "$checkout" "$scratch/repo"

export CARGO_TARGET_DIR="$scratch/target dir" CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_DEV_OPT_LEVEL=0
export CARGO_INCREMENTAL=0
# These flags mean nothing to a GPU, so a leak into the device build fails it.
export RUSTFLAGS="-Ctarget-cpu=x86-64 -Ctarget-feature=+sse2 -Cforce-frame-pointers=yes"
[ "$(uname -m)" = x86_64 ] || RUSTFLAGS="-Ctarget-cpu=native"

# copy_template NAME SOURCE: makes an application and enters it. SOURCE replaces each `path = ".."`.
copy_template() {
    app=$scratch/$1
    cp -R "$scratch/repo/examples/template" "$app"
    sed -i "s|path = \"\.\./\.\.[^\"]*\"|$2|" "$app/Cargo.toml"
    cd "$app"
    cargo fetch --quiet
}

# try INSTALL...: tests and runs the application, and installs the command with these arguments.
try() {
    local features
    touch "$scratch/before"
    for features in "" cuda; do
        echo "-- $app, features: ${features:-none}"
        cargo test --quiet --offline --features "$features"
        cargo run --quiet --offline --features "$features" | grep '^99 fast particles'
        cargo install --quiet --debug --force --root "$scratch/installed" --features "$features" "$@"
        "$scratch/installed/bin/warpwise" bench "call overhead"
    done
    [ -z "$(find "$app" "$scratch/repo" -type f -newer "$scratch/before")" ]
}

url="file://${scratch// /%20}/repo"
copy_template from-git "git = \"$url\""
# A version that is not in Warpwise's lock file, so that the built-in kernels must take it from here.
cargo update --quiet unicode-ident --precise 1.0.18
cargo fetch --quiet
# This leaves its PTX in the target directory, for the builds below.
"$checkout/scripts/cost.sh" . "$CARGO_TARGET_DIR"
echo "-- the built-in kernels and the application's share their proc macros"
macros=("$CARGO_TARGET_DIR"/warpwise/sm_90/target/ptx/deps/libbytemuck_derive-*.so)
[ -f "${macros[0]}" ]
[ "${#macros[@]}" -eq 1 ]
try --git "$url" warpwise

echo "-- a build with no change does no work, and an edit rebuilds the PTX"
cargo build --quiet --offline --features cuda
[[ $(cargo build --offline --features cuda 2>&1) != *Compiling* ]]
sed -i 's/0\.5 \* mass/0.375 * mass/' kernels/src/lib.rs
cargo build --quiet --offline --features cuda
grep -rqs --include='my-kernels.sm_90.ptx' 0f3EC00000 "$CARGO_TARGET_DIR"

# refused TEXT [NAME=VALUE]...: the build fails, and says TEXT.
refused() {
    local text=$1 message
    shift
    if message=$(env "$@" cargo build --quiet --offline --features cuda 2>&1) || [[ $message != *"$text"* ]]; then
        echo "expected a failure that says '$text', got: $message" >&2
        return 1
    fi
}

echo "-- the macros work in a crate that depends on warpwise alone"
echo 'pub mod own { use warpwise::gpu::prelude::*; #[broadcast] pub fn twice(x: f32) -> f32 { x + x } }' >>src/main.rs
cargo clippy --quiet --offline --workspace --all-targets -- -D warnings

echo "-- failures say what is wrong"
echo '#[broadcast] pub fn wide(x: i128) -> f32 { x as f32 }' >>kernels/src/lib.rs
refused "a cast between a float and a 128-bit integer"
echo '#[cfg(target_arch = "nvptx64")] const WRONG: u8 = 1.5;' >>kernels/src/lib.rs
refused "error[E0308]: mismatched types"
refused "rustup component add rust-src" WARPWISE_RUST_SRC=/nowhere
refused "set CUDA_PATH" CUDA_PATH=/nowhere

echo "-- a copy of the sources builds its own kernels, not the original's"
cp -a "$scratch/repo" "$scratch/copy"
for sources in repo copy; do
    cd "$scratch/$sources"
    cargo check --quiet -p warpwise-gpu
    grep -qx "cargo::metadata=root=$PWD/gpu" "$CARGO_TARGET_DIR"/debug/build/warpwise-gpu-*/output
done

# A registry of the packaged crates and their dependencies, and a cargo that knows no other.
cd "$scratch/repo"
cargo package --quiet --no-verify -p warpwise-macros -p warpwise-gpu -p warpwise-build -p warpwise-checks -p warpwise
cargo vendor --quiet --versioned-dirs --sync "$scratch/from-git/Cargo.toml" "$scratch/registry" >/dev/null
rm -r "$scratch"/registry/warpwise*
for crate in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzf "$crate" -C "$scratch/registry"
    printf '{"files":{},"package":"%s"}' "$(sha256sum <"$crate" | cut -d' ' -f1)" \
        >"$scratch/registry/$(basename "$crate" .crate)/.cargo-checksum.json"
done
export CARGO_HOME="$scratch/home" CARGO_NET_OFFLINE=true
mkdir "$CARGO_HOME"
printf '[source.crates-io]\nreplace-with = "packaged"\n[source.packaged]\ndirectory = "%s"\n' \
    "$scratch/registry" >"$CARGO_HOME/config.toml"
use_next_rust
use_oldest_cuda
copy_template from-crates 'version = "0.1"'
try warpwise
[ -z "$(find "$scratch/registry" -type f -newer "$scratch/before")" ]
echo "-- the template and the installed command work from both"
