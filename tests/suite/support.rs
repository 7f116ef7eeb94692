//! What the tests share.

use proptest::test_runner::{Config, RngSeed};
use std::io::Write;
use std::process::{Command, Output};
use std::sync::Once;
use warpwise::{Array, CpuOptions, Device, Error, Fault, Result};

/// A fresh GPU device. If there is none, it says so once, or fails if one is required.
pub fn gpu() -> Option<Device> {
    let error = match Device::gpu(0) {
        Ok(device) => return Some(device),
        Err(error) => error,
    };
    let required = std::env::var("WARPWISE_REQUIRE_GPU").is_ok_and(|value| value == "1");
    assert!(!required && matches!(error, Error::NoGpu(_)), "the GPU tests cannot run: {error}");
    static NOTICE: Once = Once::new();
    NOTICE.call_once(|| note_skipped(&format!("the GPU half of each test: {error}")));
    None
}

/// Says what a test could not do on this machine. The harness would hide `eprintln!`.
pub fn note_skipped(what: &str) {
    _ = writeln!(std::io::stderr(), "skipped {what}");
}

/// Runs the calling test again in a process of its own, after the shell command `setup`. There it
/// calls `test`.
pub fn in_own_process(setup: &str, test: impl FnOnce() -> Result<()>) {
    passing_process(setup, test);
}

/// As [`in_own_process`]. The parent gets the child's standard output and standard error.
pub fn passing_process(setup: &str, test: impl FnOnce() -> Result<()>) -> Option<[String; 2]> {
    let output = own_process(setup, test)?;
    let text = [output.stdout, output.stderr].map(|it| String::from_utf8_lossy(&it).to_string());
    let has_passed = output.status.success() && text[0].contains("1 passed");
    assert!(has_passed, "{}: {}", output.status, text.concat());
    Some(text)
}

/// What `test` writes to standard error in a process of its own. That process gets `None`.
pub fn stderr_of(test: impl FnOnce() -> Result<()>) -> Option<String> {
    passing_process("", test).map(|[_, errors]| errors)
}

/// As [`in_own_process`], for a test that may end its process. The child gets `None`.
pub fn own_process(setup: &str, test: impl FnOnce() -> Result<()>) -> Option<Output> {
    const MARK: &str = "WARPWISE_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        test().unwrap();
        return None;
    }
    let mut child = Command::new("sh");
    child
        .args(["-c", &format!("{setup}\nexec \"$@\""), "sh"])
        .arg(std::env::current_exe().unwrap());
    child.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    Some(child.env(MARK, "1").output().unwrap())
}

/// The CPU device, on which every race is an error in any build.
pub fn cpu() -> Device {
    Device::cpu_with(CpuOptions::default().check_global_races(true))
}

/// Runs `test` on the CPU device, and on the GPU if there is one.
pub fn on_each_device(test: impl Fn(&Device) -> Result<()>) {
    for device in [Some(cpu()), gpu()].into_iter().flatten() {
        println!("on {device}");
        test(&device)
            .and_then(|()| device.synchronize())
            .unwrap_or_else(|e| panic!("{device}: {e}"));
    }
}

/// The fault of a launch, whether it came at once or comes with the next synchronisation.
#[track_caller]
pub fn fault<T>(device: &Device, launched: Result<T>) -> Fault {
    match launched.and_then(|_| device.synchronize()) {
        Err(Error::Kernel(fault)) => fault,
        other => panic!("expected a kernel fault on {device}, got {other:?}"),
    }
}

/// Asserts that `result` is an error whose text has each of `parts`.
#[track_caller]
pub fn assert_error<T>(result: Result<T>, parts: &[&str]) {
    let text = result.err().expect("this should have failed").to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}

/// Property tests with the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() }
}

/// The line of `source` that ends in the comment `// MARK`.
pub fn marked_line(source: &str, mark: &str) -> u32 {
    let found = source.lines().position(|line| line.ends_with(&format!("// {mark}")));
    found.unwrap_or_else(|| panic!("no line is marked `{mark}`")) as u32 + 1
}

/// Has small arrays take the plans that large ones do.
pub fn plan_as_if_large(device: &Device) {
    let mut tuning = warpwise::__private::Tuning::GPU;
    (tuning.wide_from, tuning.reduce_loads, tuning.reduce_blocks) = (16, 2, [4, 4]);
    device.set_tuning(tuning);
}

/// Runs `test` with an element for each thread, and then with the plans of large arrays.
pub fn with_each_plan(test: impl Fn(&Device) -> Result<()>) {
    on_each_device(|device| {
        test(device)?;
        plan_as_if_large(device);
        test(device)
    });
}

/// Irregular small integers.
pub fn numbers(device: &Device, shape: impl AsRef<[usize]>) -> Result<Array<i32>> {
    let len = shape.as_ref().iter().product::<usize>() as i32;
    device.array(&Vec::from_iter((0..len).map(|i| i * 37 % 101 - 50)), shape)
}

/// Runs `test` on each device, and then on CPU devices that schedule threads and blocks by a seed.
pub fn under_each_schedule(test: impl Fn(&Device) -> Result<()>) {
    on_each_device(&test);
    for seed in 0..3 {
        let device = Device::cpu_with(CpuOptions::default().check_global_races(true).seed(seed));
        test(&device).unwrap_or_else(|e| panic!("with seed {seed}: {e}"));
    }
}

/// `len` well-mixed words, the same on every run.
pub fn words(len: usize) -> Vec<u64> {
    let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (1..=len as u64).map(|i| mix(mix(mix(i)))).collect()
}

/// Each of `sizes`, and its two neighbours.
pub fn sizes_around<const N: usize>(sizes: [usize; N]) -> impl Iterator<Item = usize> {
    sizes.into_iter().flat_map(|size| size - 1..=size + 1)
}
