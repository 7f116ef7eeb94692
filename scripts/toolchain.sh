# shellcheck shell=bash
# Sourced by ./dev and the CI scripts, in the repository's root. `find_toolchain` exports what a build
# with the `cuda` feature needs, installing what the machine lacks into .toolchain/, or fails.

toolchain=$PWD/.toolchain
# The folder that stands for `/`. The tests of this script point it at mock layouts.
system=

# conda_create NAME ARGUMENT...: puts the packages that the arguments name into .toolchain/NAME.
conda_create() {
    local prefix=$toolchain/$1 tool
    shift
    [ -e "$prefix/.complete" ] && return
    for tool in micromamba mamba conda; do
        command -v "$tool" >/dev/null || continue
        echo "installing ${*/--no-deps/without dependencies:} from conda-forge into ${prefix#"$PWD"/}" >&2
        rm -rf "$prefix"
        "$tool" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
            "$@" >&2 && touch "$prefix/.complete" && return
    done
    return 1
}

# conda_install NAME PACKAGE...: as `conda_create`, without their dependencies.
conda_install() {
    conda_create "$1" --no-deps "${@:2}"
}

# `rust-toolchain.toml` asks for rust-src, which rustup would try to download. A compiler of the
# right version that is already here is enough.
use_installed_rust() {
    local wanted
    wanted=$(sed -n 's/^channel = "\(.*\)"/\1/p' rust-toolchain.toml)
    if command -v rustup >/dev/null && grep -q "^$wanted-" < <(rustup toolchain list 2>/dev/null); then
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

# Switches to the Rust after the pinned one, with its `rust-src` and its library for Windows.
use_next_rust() {
    local version=1.96
    conda_install "next-rust-$version" "rust=$version" "rust-src=$version" \
        "rust-std-$(rustc --print host-tuple)=$version" "rust-std-x86_64-pc-windows-msvc=$version" || return
    export PATH=$toolchain/next-rust-$version/bin:$PATH
    unset WARPWISE_RUST_SRC
    rustc --version | grep "^rustc $version"
}

find_cuda() {
    local root platform
    # Debian's and Ubuntu's packages use the last of these.
    for root in "${CUDA_PATH:-}" "${CUDA_HOME:-}" "${CUDA_ROOT:-}" "$system"/{usr/local,opt,usr/lib}/cuda; do
        if [ -f "$root/nvvm/libdevice/libdevice.10.bc" ]; then
            export CUDA_PATH=$root
            return
        fi
    done
    case $(uname -sm) in
    "Linux x86_64") platform=linux-64 ;;
    "Linux aarch64") platform=linux-aarch64 ;;
    *)
        echo "No CUDA toolkit can be fetched for $(uname -sm)." >&2
        return 1
        ;;
    esac
    conda_install cuda "cuda-driver-dev_$platform=13.0" cuda-nvcc-tools=13.0 cuda-nvvm-impl=13.0 \
        cuda-nvvm-tools=13.0 cuda-nvdisasm=13.0 || return
    export CUDA_PATH=$toolchain/cuda
}

# Prints the path of the `ptxas` that the builder takes: the toolkit's, or else the one on PATH.
find_ptxas() {
    PATH=$CUDA_PATH/bin:$PATH command -v ptxas && return
    echo "There is no ptxas in $CUDA_PATH/bin or on PATH." >&2
    return 1
}

# Switches to the `ptxas` and libdevice of the oldest supported toolkit, from NVIDIA's wheel on PyPI.
# The wheel has no driver stub, so call `find_toolchain` first.
use_oldest_cuda() {
    local prefix=$toolchain/cuda-11.8
    if [ ! -e "$prefix/.complete" ]; then
        echo "installing nvidia-cuda-nvcc-cu11 from PyPI into ${prefix#"$PWD"/}" >&2
        rm -rf "$prefix"
        python3 -m venv "$prefix/installer" || return
        "$prefix/installer/bin/pip" install --quiet --disable-pip-version-check --target "$prefix/wheel" \
            nvidia-cuda-nvcc-cu11==11.8.89 >&2 || return
        touch "$prefix/.complete"
    fi
    export CUDA_PATH=$prefix/wheel/nvidia/cuda_nvcc
    "$CUDA_PATH/bin/ptxas" --version | grep 'release 11\.8'
}

# Prints the path of the stub of the driver's library for this processor.
find_stub() {
    local machine folder folders
    machine=$(uname -m)
    folders=("$CUDA_PATH/lib64" "$CUDA_PATH/targets/$machine-linux/lib")
    # NVIDIA's name for Arm servers.
    [ "$machine" != aarch64 ] || folders+=("$CUDA_PATH/targets/sbsa-linux/lib")
    # Debian's and Ubuntu's libraries are in the multiarch folder, and their `lib64` is empty.
    folders+=("$system/usr/lib/$machine-linux-gnu")
    for folder in "${folders[@]}"; do
        if [ -f "$folder/stubs/libcuda.so" ]; then
            realpath "$folder/stubs/libcuda.so"
            return
        fi
    done
    echo "There is no stubs/libcuda.so in any of: ${folders[*]}" >&2
    return 1
}

# `cust` links with lib64/libcuda.so, and a program starts only if some libcuda.so.1 is there.
# Without a driver the toolkit's stub serves, and reports that there is no GPU.
link_driver() {
    local stub link=$toolchain/link
    stub=$(find_stub) || return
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

# Exports what the `mpi` crate needs to build and run: an MPI library, and libclang for its bindings.
find_mpi() {
    local missing='install micromamba (https://mamba.readthedocs.io) and this script fetches it, or install it yourself'
    if ! command -v mpicc >/dev/null || ! command -v mpiexec >/dev/null; then
        conda_create mpi mpich=5 || { echo "There is no MPI: $missing." >&2 && return 1; }
        # Its `mpicc` would otherwise call conda's own C compiler.
        export PATH=$PATH:$toolchain/mpi/bin MPICH_CC=${CC:-cc}
    fi
    if [ -z "${LIBCLANG_PATH:-}" ] && [[ ! $(PATH=$PATH:/sbin ldconfig -p 2>/dev/null) =~ libclang(-[0-9]+)?\.so ]]; then
        conda_create libclang libclang || { echo "There is no libclang: $missing." >&2 && return 1; }
        # It comes without the compiler's own headers.
        printf -v BINDGEN_EXTRA_CLANG_ARGS -- '-I%q' "$("${CC:-cc}" -print-file-name=include)"
        export LIBCLANG_PATH=$toolchain/libclang/lib BINDGEN_EXTRA_CLANG_ARGS
    fi
}
