#!/usr/bin/env bash
# Builds `big_expression.py`'s terms as two `#[broadcast]` functions of an outside application, one
# of statements and one a single expression, and prints how long each build takes:
#   ./dev env benches/big_function.sh DIR 1000 10000
# DIR gets a program for each. On a GPU host it prints `workload<TAB>who<TAB>ms` rows, for the function
# and for the same terms as a compiled formula. Run it with CUDA_CACHE_DISABLE=1, for a cold cache.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
mkdir -p "$1"
programs=$(realpath "$1")
shift
app=$(mktemp -d)/app
trap 'rm -r "$(dirname "$app")"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target} PYTHONDONTWRITEBYTECODE=1
cp -R "$root/examples/template" "$app"
cd "$app"
sed -i "s|path = \"\.\./\.\.|path = \"$root|" Cargo.toml
build=(cargo build --quiet --release --features cuda)
"${build[@]}"
cp "$root/benches/big_function.rs" src/main.rs

# body FORM: the function's body, from the terms on standard input.
body() {
    local methods='s/(sin|cos|exp|sqrt)\(([^()]*)\)/(\2).\1()/g'
    case $1 in
    expression) sed -E "$methods" ;;
    statements) echo 'let mut sum = 0.0;' && sed -E "$methods; s/ \+$//; s/.*/sum += &;/" && echo sum ;;
    esac
}

for terms in "$@"; do
    python3 "$root/benches/big_expression.py" "$terms" >src/terms.txt
    for form in statements expression; do
        {
            echo '#![no_std] use warpwise_gpu::prelude::*;'
            echo "pub const NAME: &str = \"big function $terms $form\";"
            echo "#[broadcast] pub fn big($(printf 'x%d: f32, ' {0..7})) -> f32 {"
            body "$form" <src/terms.txt
            echo '}'
        } >kernels/src/lib.rs
        start=$SECONDS
        timeout 600 "${build[@]}"
        echo "$terms terms as $form: built in $((SECONDS - start)) s"
        strip -o "$programs/big-$terms-$form" "$CARGO_TARGET_DIR/release/my-app"
    done
done
