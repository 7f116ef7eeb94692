#!/usr/bin/env bash
# Runs `warpwise check` and every test on this machine's GPU. Then it runs the suite with the GPU
# posing as a small card, plain and in checked mode. Arguments go to the tests.
set -uo pipefail
cd "$(dirname "$0")" || exit
export WARPWISE_REQUIRE_GPU=${WARPWISE_REQUIRE_GPU:-1}
unpacked=$(mktemp -d) || exit
trap 'rm -rf "$unpacked"' EXIT
tar -xJf tests.tar.xz -C "$unpacked" || exit
export WARPWISE_BINARY=$unpacked/bin/warpwise
status=0

run_tests() {
    timeout 500 "$@" --quiet --include-ignored || status=1
}

echo "== as itself"
timeout 120 "$WARPWISE_BINARY" check --device gpu || status=1
for test in "$unpacked"/tests/*; do
    run_tests "$test" "$@"
done

small_card=(env "LD_PRELOAD=./small-card.so")
echo "== as an sm_75 card with 64 KB of shared memory"
report=$("${small_card[@]}" timeout 120 "$WARPWISE_BINARY" check --device gpu 2>&1) || status=1
echo "$report"
# The device's name shows whether the pose took.
[[ $report == *sm_75* ]] || status=1
run_tests "${small_card[@]}" "$unpacked/tests/suite" "$@"
echo "== the same, in checked mode"
run_tests "${small_card[@]}" "$unpacked/checked/suite" "$@"
exit "$status"
