#!/usr/bin/env bash
# Runs `warpwise check` and the suite under compute-sanitizer, one test to a process:
#   [ONLY=REGEX] [SECONDS_EACH=300] ./sanitize [memcheck|synccheck|racecheck]...
# It prints each result as it comes, and a count for each tool. Status 124 means that a test ran out of
# time. Under racecheck a few can, while many others share the card: run those again with ONLY.
set -uo pipefail
cd "$(dirname "$0")" || exit
export WARPWISE_REQUIRE_GPU=1
[ $# -gt 0 ] || set -- memcheck synccheck racecheck
unpacked=$(mktemp -d) || exit
trap 'rm -rf "$unpacked"' EXIT
tar -xJf tests.tar.xz -C "$unpacked" || exit
export suite=$unpacked/tests/suite warpwise=$unpacked/bin/warpwise

# Wrong on purpose; for the CPU alone; failing calls to the driver on purpose; or bounded by a clock.
skip='^misuse::|^races::|^cpu_device::|too_much_memory|address_limit|a_process_may_exit|bad_ptx'
# Billions of elements, or 100,000 launches.
skip+='|beyond_32_bits|more_elements_than_one_launch|memory_stays_flat'
# racecheck knows barriers, but not that a release and an acquire order memory. It also hangs, or
# stops with an internal error, when several host threads launch at once.
skip_racecheck='a_spin_on_another_thread|threads_that_share_a_device|one_threads_bad_index'
skip_racecheck+='|another_thread_sees_only_whole_replays|threads_may_share_a_formula'

# one TOOL TEST
# shellcheck disable=SC2329 # xargs calls it.
one() {
    local output command=("$suite" --include-ignored --exact "$2")
    [ "$2" != check ] || command=("$warpwise" check --device gpu)
    if output=$(timeout "${SECONDS_EACH:-300}" compute-sanitizer --tool "$1" --error-exitcode 9 \
        --require-cuda-init no --print-limit 2 "${command[@]}" 2>&1) && [[ $output != *Warning:* ]]; then
        echo "clean $1 $2" >&2
        echo "$2"
    else
        echo "FAILED $1 $2 (status $?)"$'\n'"$(head -n 20 <<<"$output")" >&2
        return 1
    fi
}
export -f one

status=0
for tool in "$@"; do
    [ "$tool" = racecheck ] && also="|$skip_racecheck" || also=
    names=$(echo check && "$suite" --list | sed -n 's/: test$//p' | grep -E "${ONLY:-}" | grep -vE "$skip$also") || exit
    clean=$(xargs -P "$(nproc)" -n 1 bash -c 'one "$@"' one "$tool" <<<"$names" | wc -l) || status=1
    echo "$tool: $clean of $(wc -l <<<"$names") clean"
done
exit "$status"
