# shellcheck shell=bash
# Sourced by ./dev and .ci/run, in the repository's root. `find_toolchain` exports what a build with
# the `cuda` feature needs, installing what the machine lacks into .toolchain/, or fails.

toolchain=$PWD/.toolchain

# conda_install NAME PACKAGE...: puts the packages into .toolchain/NAME, without their dependencies.
conda_install() {
    local prefix=$toolchain/$1 tool
    shift
    [ -e "$prefix/.complete" ] && return
    for tool in micromamba mamba conda; do
        command -v "$tool" >/dev/null || continue
        echo "installing $* from conda-forge into ${prefix#"$PWD"/}" >&2
        rm -rf "$prefix"
        "$tool" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
            --no-deps "$@" >&2 && touch "$prefix/.complete" && return
    done
    return 1
}

# `rust-toolchain.toml` asks for rust-src, which rustup would try to download. A compiler of the
# right version that is already here is enough.
use_installed_rust() {
    local wanted
    wanted=$(sed -n 's/^channel = "\(.*\)"/\1/p' rust-toolchain.toml)
    if command -v rustup >/dev/null && rustup toolchain list 2>/dev/null | grep -q "^$wanted-"; then
        export RUSTUP_TOOLCHAIN=${RUSTUP_TOOLCHAIN:-$wanted}
    fi
}

find_rust_src() {
    local version library=lib/rustlib/src/rust/library
    [ -n "${WARPWISE_RUST_SRC:-}" ] || [ -d "$(rustc --print sysroot)/$library/core" ] && return
    version=$(rustc --version | cut -d' ' -f2)
    conda_install "rust-src-$version" "rust-src=$version" || return
    export WARPWISE_RUST_SRC=$toolchain/rust-src-$version/$library
}

find_cuda() {
    local root
    for root in "${CUDA_PATH:-}" "${CUDA_HOME:-}" "${CUDA_ROOT:-}" /usr/local/cuda /opt/cuda; do
        if [ -f "$root/nvvm/libdevice/libdevice.10.bc" ]; then
            export CUDA_PATH=$root
            return
        fi
    done
    conda_install cuda cuda-driver-dev_linux-64=13.0 cuda-nvcc-tools=13.0 cuda-nvvm-impl=13.0 \
        cuda-nvvm-tools=13.0 cuda-nvdisasm=13.0 || return
    export CUDA_PATH=$toolchain/cuda
}

# `cust` links with lib64/libcuda.so, and a program starts only if some libcuda.so.1 is there.
# Without a driver the toolkit's stub serves, and reports that there is no GPU.
link_driver() {
    local stub link=$toolchain/link
    stub=$(find -L "$CUDA_PATH"/{lib64,targets/*/lib}/stubs -name libcuda.so 2>/dev/null | head -n 1)
    [ -n "$stub" ] || return
    mkdir -p "$link/lib64" "$link/stub"
    [ "$link/lib64/libcuda.so" -ef "$stub" ] || ln -sf "$stub" "$link/lib64/libcuda.so"
    [ "$link/stub/libcuda.so.1" -ef "$stub" ] || ln -sf "$stub" "$link/stub/libcuda.so.1"
    export CUDA_LIBRARY_PATH=$link
    if [[ $(PATH=$PATH:/sbin ldconfig -p 2>/dev/null) != *libcuda.so.1* ]]; then
        export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$link/stub
    fi
}

find_toolchain() {
    use_installed_rust
    find_rust_src && find_cuda && link_driver && return
    echo "The GPU build needs the CUDA toolkit and rust-src: install micromamba" \
        "(https://mamba.readthedocs.io) and this script fetches both, or install them yourself" \
        "and set CUDA_PATH." >&2
    return 1
}
