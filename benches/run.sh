#!/usr/bin/env bash
# Times Warpwise and every peer on this machine's GPU, and prints `workload<TAB>who<TAB>ms` rows:
#   benches/run.sh PATH/TO/warpwise > times.tsv
# It needs nvcc, and Python with PyTorch, CuPy and JAX. JAX takes minutes over the largest formula.
set -euo pipefail
warpwise=$(realpath "$1")
cd "$(dirname "$0")"
export CUDA_CACHE_DISABLE=1 PYTHONDONTWRITEBYTECODE=1
built=$(mktemp -d)
trap 'rm -r "$built"' EXIT

for source in *.cu; do
    nvcc -O3 -std=c++17 -arch=native "$source" -o "$built/${source%.cu}" &
done
wait

timeout 200 "$warpwise" bench --device gpu --tsv
for peer in "$built"/*; do
    timeout 60 "$peer"
done
timeout 300 python3 peers.py
timeout 60 python3 scatter_peers.py
timeout 100 python3 peers.py big cupy 1000
timeout 100 python3 peers.py big jax 1000
timeout 400 python3 peers.py big jax 10000
