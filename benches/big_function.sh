#!/usr/bin/env bash
# Times the build of `big_expression.py`'s terms as one written-out `#[broadcast]` function:
#   ./dev env benches/big_function.sh 100 1000 10000
# `ptxas` stands in for the driver's work at the first launch. Each step gets 10 minutes.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
app=$(mktemp -d)/app
trap 'rm -r "$(dirname "$app")"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target} PYTHONDONTWRITEBYTECODE=1
cp -r "$root/examples/template" "$app"
cd "$app"
sed -i "s|path = \"\.\./\.\.|path = \"$root|" Cargo.toml
build=(cargo build --quiet --release --features cuda)
"${build[@]}"

# timed NAME COMMAND...
timed() {
    local start=$SECONDS
    timeout 600 "${@:2}" || { echo "$1: stopped after $((SECONDS - start)) s" && return 1; }
    echo "$1: $((SECONDS - start)) s"
}

for terms in "$@"; do
    {
        cat "$root/examples/template/kernels/src/lib.rs"
        echo '#[allow(unused, clippy::all)] #[broadcast]'
        echo "pub fn big($(printf 'x%d: f32, ' {0..7})) -> f32 { let mut sum = 0.0;"
        python3 "$root/benches/big_expression.py" "$terms" |
            sed -E 's/^\+ //; s/ \+$//; s/(sin|cos|exp|sqrt)\(/<f32 as Float>::\1(/g; s/.*/sum += &;/'
        echo 'sum }'
    } >kernels/src/lib.rs
    timed "$terms statements, build" "${build[@]}" || continue
    ptx=$(find "$CARGO_TARGET_DIR/release/build" -name my-kernels.sm_90.ptx -newer kernels/src/lib.rs)
    timed "$terms statements, ptxas" env PATH="$CUDA_PATH/bin:$PATH" ptxas -arch=sm_90 -o /dev/null "$ptx" || continue
done
