#!/usr/bin/env bash
# Times Warpwise and its peers on this machine's GPU, and prints `workload<TAB>who<TAB>ms` rows.
# It needs nvcc, and Python with PyTorch, CuPy and JAX.
set -euo pipefail

usage() {
    cat >&2 <<'END'
usage: benches/run.sh PATH/TO/warpwise [GROUP]... > times.tsv

With no group it runs them all. The rows of several runs may go in one file.
  warpwise   every workload of `warpwise bench`
  textbook   the program of benches/textbook, which must lie beside `warpwise`
  steps      its program `steps`, which must lie there too, and the peers of that
  cuda       CUB and CUDA C++, with the textbook kernels
  python     PyTorch, CuPy and JAX, with the eager first results of the big formulas
  big1000    CuPy and JAX compiling the formula of 1,000 terms
  big10000   JAX compiling the formula of 10,000 terms, which takes minutes
END
    exit 2
}

time_warpwise() {
    timeout 200 "$warpwise" bench --device gpu --tsv
}

time_textbook() {
    timeout 60 "$(dirname "$warpwise")/textbook"
}

time_steps() {
    timeout 60 "$(dirname "$warpwise")/steps"
    timeout 300 python3 steps_peers.py
}

time_cuda() {
    local source compiler compilers=() failed=0 peer
    for source in *.cu; do
        nvcc -O3 -std=c++17 -arch=native "$source" -o "$built/${source%.cu}" >&2 &
        compilers+=($!)
    done
    for compiler in "${compilers[@]}"; do
        wait "$compiler" || failed=1
    done
    if ((failed)); then
        echo "nvcc failed" >&2
        exit 1
    fi
    for peer in "$built"/*; do
        timeout 60 "$peer"
    done
}

time_python() {
    timeout 300 python3 peers.py
    timeout 60 python3 scatter_peers.py
    timeout 100 python3 order_peers.py
    timeout 150 python3 formula_peers.py
}

time_big1000() {
    timeout 100 python3 peers.py big cupy 1000
    timeout 100 python3 peers.py big jax 1000
}

time_big10000() {
    timeout 400 python3 peers.py big jax 10000
}

[ -f "${1:-}" ] || usage
warpwise=$(realpath "$1")
shift
[ $# -gt 0 ] || set -- warpwise textbook steps cuda python big1000 big10000
for group in "$@"; do
    declare -F "time_$group" >/dev/null || usage
done

cd "$(dirname "$0")"
export CUDA_CACHE_DISABLE=1 PYTHONDONTWRITEBYTECODE=1
built=$(mktemp -d)
trap 'rm -r "$built"' EXIT
for group in "$@"; do
    "time_$group"
done
