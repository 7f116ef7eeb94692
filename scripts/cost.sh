#!/usr/bin/env bash
# Prints the processor time of an application's first release build, without `cuda` and with it, and
# the size of the stripped program. It fails if the program is over 5 MB. The time only warns, as it
# depends on the machine's load.
#
# usage: scripts/cost.sh [APPLICATION [TARGET]]
# APPLICATION is the template or a copy of it. The build with `cuda` is left in TARGET, a new folder.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..") scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
application=$(realpath "${1:-$checkout/examples/template}") target=$(realpath -m "${2:-$scratch/cuda}")
most_ratio=2.5 most_bytes=5000000
cd "$checkout"
# shellcheck source=scripts/toolchain.sh
. scripts/toolchain.sh
find_toolchain
cd "$application"
cargo fetch --quiet

# build FOLDER FEATURES: prints the seconds of processor time that it took.
build() {
    local TIMEFORMAT='%U %S'
    mkdir "$1" || return
    { time CARGO_TARGET_DIR=$1 cargo build --quiet --offline --release --features "$2" 2>&3; } 3>&2 2>"$scratch/time" ||
        return
    awk '{ printf "%d", $1 + $2 }' "$scratch/time"
}

plain=$(build "$scratch/plain" "")
cuda=$(build "$target" cuda)
strip -o "$scratch/stripped" "$target/release/my-app"
bytes=$(wc -c <"$scratch/stripped")
awk -v plain="$plain" -v cuda="$cuda" -v most="$most_ratio" 'BEGIN {
    printf "first build: %d s of processor time with cuda, %d s without: %.2f times (at most %s)\n",
        cuda, plain, cuda / plain, most
    if (cuda > most * plain) print "warning: the first build is over its budget"
}'
echo "stripped program: $bytes bytes (at most $most_bytes)"
"$scratch/stripped"
[ "$bytes" -le "$most_bytes" ]
