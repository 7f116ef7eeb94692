#!/usr/bin/env bash
# Builds the last release's examples, tests and doctests against the current code, and runs them on
# the CPU device. With the argument `check` it only type-checks the examples and the tests.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD release=d2db873
# shellcheck source=scripts/toolchain.sh
. scripts/toolchain.sh
use_installed_rust

if [ $# -gt 0 ] && [ "$*" != check ]; then
    echo "usage: scripts/released.sh [check]" >&2
    exit 2
fi
if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
    echo "The released commit, $release, is not in this checkout. If it is a shallow clone, run" \
        "\`git fetch --unshallow\`." >&2
    exit 1
fi

# The same target directory, lock file and profiles, so that most outside crates are already built.
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
export CARGO_TARGET_DIR
released=$CARGO_TARGET_DIR/released

write_manifest() {
    cat <<END
[package]
name = "released"
edition = "2024"
autotests = false

[lib]
path = "doctests.rs"
test = false

[[test]]
name = "cli"
path = "tests/cli/main.rs"

[dev-dependencies]
npyz = { version = "0.9", features = ["half"] }
proptest.workspace = true
tempfile = "3"
warpwise.workspace = true
warpwise-gpu.workspace = true

[build-dependencies]
warpwise-build.workspace = true

[workspace]
members = ["builder", "examples/gallery", "examples/template", "tests"]
package.edition = "2024"
lints = {}

[workspace.dependencies]
anyhow = "1"
proptest = { version = "1.6", default-features = false, features = ["std"] }
warpwise = { path = "$checkout", default-features = false }
warpwise-build.path = "$checkout/builder"
warpwise-gpu.path = "$checkout/gpu"

END
    awk '/^\[/ { wanted = /^\[profile/ } wanted' Cargo.toml
    # Optimising these takes longer than it saves.
    printf '[profile.dev.package.%s]\nopt-level = 0\ndebug = false\nincremental = false\n' \
        released warpwise-tests gallery my-app
}

# write_doctests PATH...: each example in the released documentation of those paths, on an empty
# module named after its file and line.
write_doctests() {
    git grep -nE '^ *//[/!]' "$release" -- "$@" | awk -F: '
        { text = $0; sub(/^[^:]*:[^:]*:[^:]*: *\/\/./, "", text); fence = text ~ /^ ```/ }
        fence && !inside { name = $2 "_" $3; gsub(/[^a-z0-9]/, "_", name) }
        fence || inside { print "///" text }
        fence && inside { print "pub mod " name " {}" }
        fence { inside = !inside }'
}

rm -rf "$released"
mkdir -p "$released"
git archive "$release" examples tests | tar -x -C "$released"
patch --quiet --strip=1 --directory="$released" <scripts/released.patch
cp Cargo.lock "$released"
write_manifest >"$released/Cargo.toml"
write_doctests gpu host macros ':!host/device/cuda' ':!host/interop.rs' >"$released/doctests.rs"
# One doctest includes the kernels of this crate.
echo "fn main() { warpwise_build::Builder::new(\"$checkout/gpu\").build().unwrap() }" >"$released/build.rs"
# The builder's doctests need a package that has no build script.
mkdir -p "$released/builder/src"
write_doctests builder >"$released/builder/src/lib.rs"
cat >"$released/builder/Cargo.toml" <<END
package = { name = "released-builder", edition = "2024" }
dependencies.warpwise-build.workspace = true
END
# The template joins the workspace. The compiler's pinned messages are no part of the API.
sed -i '/^\[workspace\]/,$d' "$released/examples/template/Cargo.toml"
sed -i -z 's/\[\[test\]\]\nname = "compile"[^[]*//; s/trybuild = "1"//' "$released/tests/Cargo.toml"

# The released tests of the command run the current one.
export CARGO_BIN_EXE_warpwise=$CARGO_TARGET_DIR/debug/warpwise
in_release() {
    cargo "$1" --quiet --manifest-path "$released/Cargo.toml" "${@:2}"
}

if [ $# -gt 0 ]; then
    in_release check --workspace --all-targets
    exit
fi
# This builds the command. Asking for less would change its dependencies' features, and build it again.
# The profile is the one that `.ci/run` gave, so that the suite is already built.
cargo test --quiet --no-run --config profile.dev.package.warpwise-tests.opt-level=0
in_release build --workspace --bins --tests
in_release test --workspace --no-fail-fast
for program in deposition stencil formula my-app; do
    "$CARGO_TARGET_DIR/debug/$program"
done
echo "-- the examples and tests of $release pass"
