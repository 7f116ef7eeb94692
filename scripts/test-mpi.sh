#!/usr/bin/env bash
# Lints and tests `warpwise-mpi`, and checks that its example prints one digest on any number of ranks.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/toolchain.sh
. scripts/toolchain.sh
use_installed_rust
find_mpi
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
manifest=(--manifest-path mpi/Cargo.toml)

cargo fmt --check "${manifest[@]}" -p warpwise-mpi -p mpi-deposition
cargo clippy --quiet "${manifest[@]}" --workspace --all-targets -- -D warnings
cargo test --quiet --release "${manifest[@]}" --workspace --doc
cargo test --quiet --release "${manifest[@]}" --workspace --test ranks \
    --config "target.'cfg(all())'.runner = ['timeout', '120', '$PWD/scripts/local-ranks.sh', '3']"

digest=$(examples/mpi/run 1 | tail -n 1)
[[ $digest =~ ^[0-9a-f]{16}$ ]]
for ranks in 2 3 5; do
    other=$(timeout 120 examples/mpi/run "$ranks" | tail -n 1)
    echo "$ranks ranks: $other"
    [ "$other" = "$digest" ]
done
