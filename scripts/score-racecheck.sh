#!/usr/bin/env bash
# Scores compute-sanitizer's racecheck on the racy kernels of tests/kernels/src/races, and on their
# repaired twins. It is `score` in a bundle, and leaves out the kernels that may hang a GPU.
set -euo pipefail
cd "$(dirname "$0")"
export WARPWISE_REQUIRE_GPU=1
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT
tar -xJf tests.tar.xz -C "$unpacked" tests/suite

for which in racy_kernels twins; do
    output=$(timeout 200 compute-sanitizer --tool racecheck --print-limit 0 --require-cuda-init no \
        "$unpacked/tests/suite" --include-ignored --nocapture --exact "races::corpus::${which}_end_on_a_gpu" 2>&1)
    mapfile -t names < <(grep -oE '\bran [a-z_]+$' <<<"$output" | cut -d' ' -f2)
    reported=()
    for name in "${names[@]}"; do
        # A report names the kernel's symbol, which ends in a hash.
        ! grep -qE "^=+ .*test_kernels_${name}_[0-9a-f]{8}" <<<"$output" || reported+=("$name")
    done
    echo "$which: racecheck reports ${#reported[@]} of ${#names[@]}: ${reported[*]}"
    grep 'RACECHECK SUMMARY' <<<"$output"
done
