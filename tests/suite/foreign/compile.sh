#!/usr/bin/env bash
# Writes the PTX that the tests load. An old nvcc is best, so that old drivers take its output.
# Run it with `./dev env`, after a build with `cuda` has made rustc's library for the GPU.
set -euo pipefail
cd "$(dirname "$0")"
nvcc --ptx -arch=sm_70 kernels.cu -o nvcc.ptx
IFS=$'\x1f' read -ra flags <<<"$(cat "${CARGO_TARGET_DIR:-../../../target}/warpwise/sm_70/rustflags")"
mapfile -t sysroot < <(printf '%s\n' "${flags[@]}" | grep -e ^--sysroot)
RUSTC_BOOTSTRAP=1 rustc kernels.rs --edition 2024 --crate-type lib --emit asm=rustc.ptx -O \
    --target nvptx64-nvidia-cuda -Ctarget-cpu=sm_70 "${sysroot[@]}"
