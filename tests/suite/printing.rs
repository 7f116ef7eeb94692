//! `println!` and `dbg!` in kernels. Each test prints in a process of its own, and reads what came out.

use crate::support::*;
use test_kernels::each_format;
use test_kernels::printing::*;
use warpwise::gpu::reduce::Sum;
use warpwise::prelude::*;
use warpwise::{Result, f16};

/// For each device, the lines that `test` printed to standard output, and to standard error.
fn printed(test: impl Fn(&Device) -> Result<()>) -> Vec<[Vec<String>; 2]> {
    let mark = |text| {
        println!("\n{text}");
        eprintln!("\n{text}");
    };
    let child = passing_process("", || {
        // Each device outlives its marks, so lines that only its drop shows would be missed.
        [Some(cpu()), gpu()].into_iter().flatten().try_for_each(|device| {
            mark("<<<");
            test(&device).map(|()| mark(">>>"))
        })
    });
    let Some(texts) = child else { return Vec::new() };
    let [outputs, errors] = texts.map(|text| {
        let parts = text.split("<<<\n").skip(1).map(|it| it.split_once("\n>>>").unwrap().0);
        Vec::from_iter(parts.map(|part| Vec::from_iter(part.lines().map(String::from))))
    });
    assert!(!outputs.is_empty());
    outputs.into_iter().zip(errors).map(Into::into).collect()
}

#[test]
fn formats_mean_what_they_do_in_std() {
    const VALUES: [(i32, f64); 3] = [(-42, 1234.5678), (7, -0.1), (0, 3.0)];
    let mut expected = Vec::new();
    macro_rules! expect {
        ($($format:tt)*) => { expected.push(std::fmt::format(format_args!($($format)*))) };
    }
    for (int, float) in VALUES {
        each_format!(expect, int, float);
    }
    for [output, errors] in printed(|device| {
        VALUES
            .iter()
            .try_for_each(|values| formats.launch_on(device, Grid::blocks(1, 1), *values))?;
        device.synchronize()
    }) {
        assert_eq!((output, errors), (expected.clone(), vec![]));
    }
}

/// Asserts that each thread's lines are whole and count up from 0, and gives the number from each.
fn counts_of(output: &[String], threads: usize) -> Vec<usize> {
    let mut counts = vec![0; threads];
    for line in output {
        let thread: usize = line.split(' ').nth(1).unwrap().parse().unwrap();
        assert_eq!(*line, format!("thread {thread} says {}", counts[thread]));
        counts[thread] += 1;
    }
    counts
}

#[test]
fn lines_are_whole_and_in_order_and_out_by_the_next_read() {
    for [output, _] in printed(|device| {
        let other = device.zeros::<u8>([1])?;
        counts_aloud.launch_on(device, Grid::blocks(8, 100), (5, usize::MAX))?;
        other.to_vec().map(drop)
    }) {
        assert_eq!(counts_of(&output, 800), [5; 800]);
    }
}

#[test]
fn a_failed_launch_shows_its_lines() {
    for [output, _] in printed(|device| {
        let launched = counts_aloud.launch_on(device, Grid::blocks(1, 70), (2, 33));
        assert_eq!(fault(device, launched).message(), "the culprit gives up");
        Ok(())
    }) {
        assert_eq!(counts_of(&output, 70), [2; 70]);
    }
}

#[test]
fn a_full_buffer_counts_what_it_drops_and_then_starts_afresh() {
    for [output, errors] in printed(|device| {
        for (grid, lines) in [(Grid::blocks(40, 250), 10), (Grid::blocks(1, 1), 1)] {
            counts_aloud.launch_on(device, grid, (lines, usize::MAX))?;
            device.synchronize()?;
        }
        Ok(())
    }) {
        let (last, kept) = output.split_last().unwrap();
        // A line has 13 bytes of text, two numbers and an end.
        assert_eq!(counts_of(kept, 10_000).iter().sum::<usize>(), (1 << 20) / 40);
        assert_eq!(last, "thread 0 says 0");
        let [warning] = &errors[..] else { panic!("{errors:?}") };
        assert!(
            warning.ends_with(&format!("lines dropped: {}", 100_000 - kept.len())),
            "{warning}"
        );
    }
}

#[test]
fn broadcasts_print_when_mapped_fused_replayed_or_called() {
    let line = marked_line(include_str!("../kernels/src/printing.rs"), "<- dbg");
    for [output, errors] in printed(|device| {
        let [one, two, three] = [1, 2, 3].map(|value| device.full(value, [1]).unwrap());
        assert_eq!(doubles_aloud.map(&one)?.item()?, 4);
        assert_eq!(doubles_aloud.reduce(Sum, None, &two)?.item()?, 6);
        device.record(|| doubles_aloud.map(&three).map(drop))?.run(2)?;
        device.synchronize()?;
        assert_eq!(doubles_aloud::call(4), 10);
        Ok(())
    }) {
        let values = [1, 2, 3, 3, 4];
        assert_eq!(output, values.map(|x| format!("doubling {x}")));
        assert_eq!(errors.len(), values.len());
        for (error, x) in errors.iter().zip(values) {
            assert!(
                error.ends_with(&format!("printing.rs:{line}:5] x + 1 = {}", x + 1)),
                "{error}"
            );
        }
    }
}
