//! How much memory the command takes, and what it does without enough.

use crate::npy::file;
use crate::support::{read_npy, shell, text};
use std::fs::{self, File};
use std::path::Path;
use std::process::Output;
use std::sync::LazyLock;
use tempfile::tempdir;

const MIB: usize = 1 << 20;

/// Runs the command with this much address space. CUDA needs far more, so it runs on the CPU.
fn limited(folder: &Path, bytes: usize, arguments: &str) -> Output {
    // Each thread would reserve its own stack and heap.
    let few = "export RAYON_NUM_THREADS=2 MALLOC_ARENA_MAX=1";
    let limits = format!("ulimit -c 0; ulimit -v {}", bytes / 1024);
    shell(folder, &format!("{few}; {limits}; warpwise {arguments} --device cpu -o out.npy"))
}

/// As [`limited`], with `bytes` more than the smallest job needs.
fn with_room(folder: &Path, bytes: usize, arguments: &str) -> Output {
    static LEAST: LazyLock<usize> = LazyLock::new(|| {
        let folder = tempdir().unwrap();
        let is_enough = |bytes: &usize| limited(folder.path(), *bytes, "eval 1").status.success();
        (16 * MIB..1024 * MIB).step_by(8 * MIB).find(is_enough).expect("`eval 1` always fails")
    });
    limited(folder, *LEAST + bytes, arguments)
}

/// Writes a file of `len` zeros of `size` bytes each, which takes no room on the disk.
fn zeros(path: &Path, descr: &str, size: usize, len: usize) {
    let header = file(1, descr, "False", &format!("({len},)"), &[]);
    fs::write(path, &header).unwrap();
    let file = File::options().write(true).open(path).unwrap();
    file.set_len((header.len() + len * size) as u64).unwrap();
}

#[track_caller]
fn assert_succeeds(output: Output) {
    assert!(output.status.success(), "{}: {}", output.status, text(&output.stderr));
}

#[test]
fn too_little_memory_is_an_error_at_every_stage() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    zeros(&folder.join("x.npy"), "'<i4'", 4, 8 * MIB);
    fs::write(folder.join("long.txt"), "-".repeat(2 * MIB) + "x").unwrap();
    for arguments in [
        "eval x x=x.npy",
        "eval -f long.txt x=1",
        "scatter --index x.npy --values x.npy --size 10000000",
        "histogram x.npy --bins 4000000 --range 0 1",
    ] {
        for room in [8, 24, 40, 56, 72] {
            let output = with_room(folder, room * MIB, arguments);
            let said = text(&output.stderr);
            assert_eq!(output.status.code(), Some(1), "{arguments} in {room} MiB: {said}");
            assert!(said.contains(" memory "), "{arguments} in {room} MiB: {said}");
            assert_eq!(fs::read_dir(folder).unwrap().count(), 2);
        }
    }
    let said = text(&with_room(folder, 8 * MIB, "eval x x=x.npy").stderr);
    assert!(said.contains("error: out of memory while reading x.npy"), "{said}");
}

#[test]
fn no_room_for_threads_is_an_error() {
    let folder = tempdir().unwrap();
    let script = "export RUST_MIN_STACK=4000000000; ulimit -v 2000000";
    let output = shell(folder.path(), &format!("{script}; warpwise eval 1 --device cpu -o -"));
    assert_eq!(output.status.code(), Some(1), "{}", text(&output.stderr));
    assert!(text(&output.stderr).contains("RAYON_NUM_THREADS"));
}

#[test]
fn eval_holds_only_its_input_and_its_result() {
    let folder = tempdir().unwrap();
    zeros(&folder.path().join("x.npy"), "'<f4'", 4, 16 * MIB);
    assert_succeeds(with_room(folder.path(), (2 * 64 + 32) * MIB, "eval x+1 x=x.npy"));
}

#[test]
fn a_file_with_many_names_is_read_and_converted_once() {
    let folder = tempdir().unwrap();
    zeros(&folder.path().join("x.npy"), "'<i4'", 4, 4 * MIB);
    let arguments = "eval a+b+c+d+1 a=x.npy b=x.npy c=./x.npy d=././x.npy";
    assert_succeeds(with_room(folder.path(), (16 + 2 * 32 + 24) * MIB, arguments));
    assert!(read_npy::<f64>(&folder.path().join("out.npy")).1 == vec![1.0; 4 * MIB]);
}

/// These texts have an operation for each byte. The bound is on address space, and so above the
/// memory that is touched.
#[test]
fn the_densest_formulas_take_under_80_bytes_a_byte() {
    let folder = tempdir().unwrap();
    let powers = format!("x={}x{};", "(".repeat(50_000), "^7)".repeat(50_000)).repeat(10);
    for formula in ["-".repeat(2_000_000) + "x", powers] {
        fs::write(folder.path().join("dense.txt"), &formula).unwrap();
        assert_succeeds(with_room(folder.path(), 80 * formula.len(), "eval -f dense.txt x=1"));
        assert_eq!(read_npy::<f64>(&folder.path().join("out.npy")).1, [1.0]);
    }
}
