//! `check`, `bench`, and what all commands share.

use crate::support::{text, warpwise};

#[test]
fn check_ends_each_line_with_ok_and_names_its_device() {
    let output = warpwise(&["check"]);
    let (lines, log) = (text(&output.stdout), text(&output.stderr));
    assert!(output.status.success(), "{lines}{log}");
    assert!(
        lines.lines().all(|line| line.contains("expected") && line.ends_with(" ok")),
        "{lines}"
    );
    assert!(('1'..='5').all(|case| lines.lines().any(|line| line.starts_with(case))));
    assert!(log.contains("(GPU ") || log.contains("threads), as there is no GPU: "), "{log}");
}

#[test]
fn asking_for_the_gpu_never_falls_back() {
    let output = warpwise(&["bench", "call overhead", "--device", "gpu"]);
    let log = text(&output.stderr);
    match output.status.code() {
        Some(0) => assert!(log.contains("(GPU "), "{log}"),
        code => assert!(code == Some(1) && log.starts_with("error: no GPU: "), "{log}"),
    }
}

#[test]
fn a_gpu_can_be_chosen_by_its_number() {
    let run = |device| {
        let output = warpwise(&["bench", "call overhead", "--device", device]);
        (output.status.code(), text(&output.stderr))
    };
    match run("gpu:0") {
        (Some(0), log) => assert!(log.contains("(GPU 0"), "{log}"),
        (code, log) => assert!(code == Some(1) && log.contains("error: no GPU: "), "{log}"),
    }
    let (code, log) = run("gpu:999");
    assert!(code == Some(1) && log.contains("error: ") && !log.contains("device: CPU"), "{log}");
    for bad in ["gpu:", "gpu:-1", "gpu:one", "gpu:0,1", "gpu:99999999999999999999", "cpu:0"] {
        let (code, log) = run(bad);
        assert!(code == Some(2) && (log.contains("`gpu:0`") || log.contains("`gpu:N`")), "{log}");
    }
}

#[test]
fn bench_prints_the_rows_that_are_asked_for() {
    let output = warpwise(&["bench", "call", "--tsv", "--device", "cpu"]);
    let row = text(&output.stdout);
    let time = row.strip_prefix("call overhead\twarpwise\t").expect(&row);
    assert!(time.trim_end().parse::<f64>().is_ok(), "{row}");

    let output = warpwise(&["bench", "nothing", "--device", "cpu"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("no workload's name starts with `nothing`"));
}

#[test]
fn wrong_usage_exits_with_2_and_help_has_examples() {
    for arguments in [&[][..], &["frobnicate"], &["check", "--device", "tpu"]] {
        assert_eq!(warpwise(arguments).status.code(), Some(2));
    }
    for arguments in [&["--help"][..], &["check", "--help"], &["bench", "--help"]] {
        assert!(text(&warpwise(arguments).stdout).contains("Example"));
    }
}
