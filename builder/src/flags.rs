//! The compiler flags that only some crates get. `sysroot` has those that all get.

/// For `core` and `warpwise-gpu`, where jump threading would copy barriers and warp collectives into
/// both arms of a branch. The copies still meet, but slowly.
///
/// Other crates need the pass. LLVM has none for GPUs, and without it a `for` loop often keeps the
/// `Option` of its iterator, and so has no known length and cannot be unrolled.
pub const NO_JUMP_THREADING: &str = "-Zmir-enable-passes=-JumpThreading";

/// Keeps each load where it is written. LLVM would move it down to its use, which may be after a
/// check that waits for another load. `ptx::checks` orders loads and checks instead.
pub const NO_SINKING: &str = "-Cllvm-args=-instcombine-code-sinking=false";

/// For linking an application's kernels. The built-in ones are unrolled and ordered by hand.
pub const FOR_APPLICATIONS: [&str; 4] = [
    NO_SINKING,
    "-Cllvm-args=-disable-machine-sink",
    // A short loop body is copied up to 8 times, as `nvcc` does. At a threshold of 800, copies of
    // long bodies cost too many registers.
    "-Cllvm-args=-unroll-partial-threshold=480",
    "-Cllvm-args=-unroll-max-count=8",
];

/// Fuses multiplications with additions.
pub const FMA: &str = "-Cllvm-args=-nvptx-fma-level=2";
