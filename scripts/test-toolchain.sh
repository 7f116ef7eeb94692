#!/usr/bin/env bash
# Tests toolchain.sh against mock layouts of the CUDA toolkit, in a temporary folder.
# shellcheck disable=SC2317,SC2329 # The tests are called by name, and the mocks by toolchain.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/toolchain.sh
. scripts/toolchain.sh
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
unset CUDA_PATH CUDA_HOME CUDA_ROOT CUDA_LIBRARY_PATH LD_LIBRARY_PATH

uname() {
    case $1 in
    -m) echo "$processor" ;;
    -sm) echo "Linux $processor" ;;
    esac
}

ldconfig() {
    echo "$libraries"
}

# It lays out the packages as conda-forge has them.
micromamba() {
    local target
    case $* in
    *cuda-driver-dev_linux-64=*) target=x86_64-linux ;;
    *cuda-driver-dev_linux-aarch64=*) target=sbsa-linux ;;
    *) return 1 ;;
    esac
    files "$toolchain"/cuda/{bin/ptxas,nvvm/libdevice/libdevice.10.bc,targets/$target/lib/stubs/libcuda.so}
    echo "$*" >>"$system/installs"
}

# files PATH...: makes empty, executable files.
files() {
    local path
    for path in "$@"; do
        install -D /dev/null "$path"
    done
}

# nvidia_layout ROOT TARGET: what NVIDIA's installers write.
nvidia_layout() {
    files "$1"/{bin/ptxas,nvvm/libdevice/libdevice.10.bc,targets/"$2"/lib/stubs/libcuda.so}
    ln -s "targets/$2/lib" "$1/lib64"
}

# The files of Debian's nvidia-cuda-toolkit and nvidia-cuda-dev.
debian_layout() {
    files "$system"/usr/{bin/ptxas,lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc}
    files "$system/usr/lib/$processor-linux-gnu/stubs/libcuda.so"
    mkdir -p "$system"/usr/lib/cuda/{bin,lib64,nvvm}
    ln -s ../../nvidia-cuda-toolkit/libdevice "$system/usr/lib/cuda/nvvm/libdevice"
    PATH=$system/usr/bin:$PATH
}

# finds ROOT STUBS PTXAS: the toolkit, the folder of the stub and the assembler that are chosen.
finds() {
    find_cuda
    link_driver
    [ "$CUDA_PATH" = "$1" ]
    [ "$CUDA_LIBRARY_PATH/lib64/libcuda.so" -ef "$2/libcuda.so" ]
    [ "$(find_ptxas)" = "$3" ]
}

# refuses FUNCTION TEXT: the function fails, and says TEXT.
refuses() {
    local message
    if message=$("$1" 2>&1); then return 1; fi
    [[ $message == *"$2"* ]]
}

test_debian() {
    debian_layout
    finds "$system/usr/lib/cuda" "$system/usr/lib/$processor-linux-gnu/stubs" "$system/usr/bin/ptxas"
    [ ! -e "$system/installs" ]
}

test_debian_on_arm() {
    processor=aarch64
    test_debian
}

test_nvidia_comes_before_debian() {
    local root=$system/usr/local/cuda
    debian_layout
    nvidia_layout "$root" x86_64-linux
    finds "$root" "$root/lib64/stubs" "$root/bin/ptxas"
}

test_a_named_toolkit_comes_first() {
    CUDA_HOME=$system/mine
    nvidia_layout "$system/usr/local/cuda" x86_64-linux
    nvidia_layout "$CUDA_HOME" x86_64-linux
    finds "$CUDA_HOME" "$CUDA_HOME/lib64/stubs" "$CUDA_HOME/bin/ptxas"
}

test_a_missing_toolkit_is_fetched_once() {
    finds "$toolchain/cuda" "$toolchain/cuda/targets/x86_64-linux/lib/stubs" "$toolchain/cuda/bin/ptxas"
    unset CUDA_PATH
    find_cuda
    [ "$(wc -l <"$system/installs")" = 1 ]
}

test_arm_fetches_its_own_stub() {
    processor=aarch64
    finds "$toolchain/cuda" "$toolchain/cuda/targets/sbsa-linux/lib/stubs" "$toolchain/cuda/bin/ptxas"
}

test_other_processors_fetch_nothing() {
    processor=riscv64
    refuses find_cuda "Linux riscv64"
}

test_a_stub_for_another_processor_is_not_taken() {
    CUDA_PATH=$system/cross
    files "$CUDA_PATH/targets/sbsa-linux/lib/stubs/libcuda.so"
    refuses link_driver "no stubs/libcuda.so"
}

test_the_stub_is_loaded_only_without_a_driver() {
    debian_layout
    find_cuda
    libraries="libcuda.so.1 (libc6,x86-64) => /usr/lib/x86_64-linux-gnu/libcuda.so.1" link_driver
    [ -z "${LD_LIBRARY_PATH:-}" ]
    link_driver
    [ "$LD_LIBRARY_PATH/libcuda.so.1" -ef "$system/usr/lib/x86_64-linux-gnu/stubs/libcuda.so" ]
}

# Each test has a shell and a folder of its own, and stops at the first command that fails.
for name in $(compgen -A function test_); do
    (
        set -E
        trap 'echo "$name failed at line $LINENO: $BASH_COMMAND" >&2' ERR
        system="$scratch/$name/a root"
        toolchain=$system/.toolchain processor=x86_64 libraries=
        "$name"
    )
    echo "ok $name"
done
