#!/usr/bin/env bash
# Runs `warpwise check` and every test on this machine's GPU. Arguments go to the tests.
set -uo pipefail
cd "$(dirname "$0")" || exit
export WARPWISE_REQUIRE_GPU=${WARPWISE_REQUIRE_GPU:-1} WARPWISE_BINARY=$PWD/warpwise
status=0
timeout 120 ./warpwise check --device gpu || status=1
for test in tests/*; do
    timeout 500 "$test" --quiet "$@" || status=1
done
exit "$status"
