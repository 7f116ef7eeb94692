#!/usr/bin/env bash
# Runs `warpwise check` and every test on this machine's GPU. Arguments go to the tests.
# Put a tool in front of each with WRAP, as in: WRAP='compute-sanitizer --error-exitcode 1' ./run
set -uo pipefail
cd "$(dirname "$0")" || exit
export WARPWISE_REQUIRE_GPU=${WARPWISE_REQUIRE_GPU:-1} WARPWISE_BINARY=$PWD/warpwise
read -ra wrap <<<"${WRAP:-}"
status=0
timeout 120 "${wrap[@]}" ./warpwise check --device gpu || status=1
for test in tests/*; do
    timeout 500 "${wrap[@]}" "$test" --quiet "$@" || status=1
done
exit "$status"
