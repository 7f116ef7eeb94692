//! When a formula is compiled.

use crate::support::{gpu, on_each_device};
use warpwise::formula::Compilation;
use warpwise::prelude::*;

fn series(terms: usize) -> Formula {
    let terms: Vec<_> = (1..=terms).map(|k| format!("cos({k}*x)*sin(x)")).collect();
    terms.join(" + ").parse().unwrap()
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_formula_used_again_switches_over_and_keeps_its_bits() {
    let device = gpu().expect("this test needs a GPU");
    // Arithmetic alone: under synccheck, compiled code that makes calls loses to the tape.
    let terms: Vec<_> = (1..=100).map(|k| format!("(x + {k})*(x - {k})")).collect();
    let formula: Formula = terms.join(" + ").parse().unwrap();
    let x = device.linspace(0.0_f32, 1.0, 100_000).unwrap();
    let eval = |formula: &Formula| formula.eval([("x", &x)]).unwrap().to_vec().unwrap();
    let first = eval(&formula);
    assert!(!formula.ran_compiled());
    // Nothing here waits for the compiler, so only the background can end this loop.
    let switched = (0..200_000).any(|_| {
        assert!(eval(&formula) == first);
        formula.ran_compiled()
    });
    assert!(switched);
    assert!(eval(&formula.with_compilation(Compilation::Off)) == first && !formula.ran_compiled());
}

#[test]
fn threads_may_share_a_formula_and_drop_it_while_it_compiles() {
    on_each_device(|device| {
        let (formula, x) = (series(500), device.linspace(0.0_f32, 1.0, 100)?);
        let expected = formula.eval([("x", &x)])?.to_vec()?;
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    assert!(formula.eval([("x", &x)]).unwrap().to_vec().unwrap() == expected)
                });
            }
        });
        let queued = formula.eval([("x", &x)])?;
        drop(formula);
        assert!(queued.to_vec()? == expected);
        Ok(())
    });
}

#[test]
fn queued_work_outlives_its_compiled_formula() {
    on_each_device(|device| {
        let x = device.linspace(0.0_f32, 1.0, if device.is_gpu() { 1 << 22 } else { 100 })?;
        let expected = series(50).eval([("x", &x)])?.to_vec()?;
        let queued = series(50).with_compilation(Compilation::Wait).eval([("x", &x)])?;
        assert!(queued.to_vec()? == expected);
        Ok(())
    });
}

#[test]
fn one_formula_moves_between_devices() {
    let formula = Formula::parse("x*x").unwrap().with_compilation(Compilation::Wait);
    for _ in 0..2 {
        on_each_device(|device| {
            assert_eq!(formula.eval([("x", &device.array(&[3.0_f64], [])?)])?.item()?, 9.0);
            assert_eq!(formula.ran_compiled(), device.is_gpu());
            Ok(())
        });
    }
}

/// The test runs itself again, and that process leaves at some stage of the compiling.
#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_process_may_exit_while_it_compiles() {
    const CALLS: &str = "WARPWISE_TEST_CALLS_BEFORE_EXIT";
    let device = gpu().expect("this test needs a GPU");
    if let Ok(calls) = std::env::var(CALLS) {
        // It runs after the compiler's exit handlers, and gives a late thread time to enter the compiler.
        extern "C" fn linger() {
            std::thread::sleep(std::time::Duration::from_millis(500));
        }
        // SAFETY: the handler touches nothing.
        unsafe { libc::atexit(linger) };
        let (formula, x) = (series(5000), device.linspace(0.0_f32, 1.0, 100).unwrap());
        let mut last = x.to_array().unwrap();
        for _ in 0..calls.parse().unwrap() {
            // Nothing waits for the last call, so that the process leaves as soon as it can.
            last.to_vec().unwrap();
            last = formula.eval([("x", &x)]).unwrap();
        }
        // Returning drops the formula first, and `exit` does not.
        if calls.len() % 2 == 0 {
            return;
        }
        std::process::exit(0);
    }
    let run = |calls| {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["a_process_may_exit_while_it_compiles", "--include-ignored"]);
        let output = child.env(CALLS, calls).output();
        assert!(output.as_ref().unwrap().status.success(), "after {calls} calls: {output:?}");
    };
    std::thread::scope(|scope| {
        for calls in ["2", "6", "20", "60"] {
            scope.spawn(move || run(calls));
        }
    });
}
