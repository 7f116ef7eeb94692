//! Formulas that are long, deep or wide.

use super::{at, ways};
use crate::support::{cpu, gpu, on_each_device};
use warpwise::formula::{Compilation, Expr};
use warpwise::prelude::*;

fn joined(count: usize, between: &str, term: impl Fn(usize) -> String) -> String {
    (1..=count).map(term).collect::<Vec<_>>().join(between)
}

#[test]
fn ten_thousand_terms_add_up() {
    on_each_device(|device| {
        for formula in ways(device, &Formula::parse(&joined(10_000, " +\n", |k| format!("{k}*x")))?)
        {
            assert_eq!(at(device, &formula, 1.0)?, 50_005_000.0);
        }
        Ok(())
    });
}

#[test]
fn nothing_recurses() {
    const DEPTH: usize = 100_000;
    let work = || {
        on_each_device(|device| {
            let x = Expr::input("x");
            let formulas = [
                Formula::parse(&("x + (".repeat(DEPTH - 1) + "x" + &")".repeat(DEPTH - 1)))?,
                Formula::parse(&format!("{}x * {DEPTH}", "-".repeat(DEPTH)))?,
                Formula::new((0..DEPTH).map(|_| x.clone()).sum::<Expr>())?,
            ];
            for formula in formulas {
                let printed = Formula::parse(&formula.to_string())?;
                assert_eq!(at(device, &printed, 1.0)?, DEPTH as f64);
            }
            Ok(())
        })
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_shared_expression_is_visited_once() {
    on_each_device(|device| {
        let doubled = (0..200).fold(Expr::input("x"), |value, _| &value + &value);
        assert_eq!(at(device, &Formula::new(doubled)?, 1.0)?, 2_f64.powi(200));
        Ok(())
    });
}

#[test]
fn there_may_be_thousands_of_inputs() {
    on_each_device(|device| {
        let arrays: Vec<_> =
            (0..5000).map(|_| device.array(&[1.0_f32; 5], [5])).collect::<Result<_, _>>()?;
        let many = Formula::parse(&joined(5000, "+", |k| format!("a{k}")))?;
        for formula in ways(device, &many) {
            assert_eq!(formula.eval(many.inputs().zip(&arrays))?.to_vec()?, [5000.0; 5]);
        }
        let one = Formula::parse(&joined(5000, "+", |_| "a".into()))?;
        assert_eq!(one.eval([("a", &arrays[0])])?.to_vec()?, [5000.0; 5]);
        Ok(())
    });
}

/// Every `x + k` is needed both before and after their sum, so all are alive at once.
#[test]
fn values_that_do_not_fit_are_spilled_in_bounded_memory() {
    const ALIVE: usize = 600;
    on_each_device(|device| {
        let sum = joined(ALIVE, " + ", |k| format!("(x + {k})"));
        let text = format!("s = {sum}\n{}", joined(ALIVE, " + ", |k| format!("(s - (x + {k}))")));
        // On a GPU, spilling all of these at once would take 1.4 GB.
        let len = if device.is_gpu() { 300_001 } else { 20_001 };
        let x: Vec<_> = (0..len).map(f64::from).collect();
        let sum = |x: &f64| (1..=ALIVE).map(|k| x + k as f64).sum::<f64>();
        let expected: Vec<_> = x.iter().map(|x| sum(x) * (ALIVE - 1) as f64).collect();
        let x = device.array(&x, [x.len()])?;
        for formula in ways(device, &Formula::parse(&text)?) {
            assert!(formula.eval([("x", &x)])?.to_vec()? == expected);
            assert!(device.memory_held()? < 700 << 20);
        }
        Ok(())
    });
}

#[test]
fn additions_keep_their_order() {
    on_each_device(|device| {
        let x = device.array(&[1.0_f32], [1])?;
        let text = format!("x*16777216 + {}", joined(100, " + ", |_| "x".into()));
        for formula in ways(device, &Formula::parse(&text)?) {
            assert_eq!(formula.eval([("x", &x)])?.item()?, 16_777_216.0);
        }
        // A fused multiply and add would keep the 2⁻²⁴.
        let x = device.array(&[1.0 + 2_f32.powi(-12)], [1])?;
        for formula in ways(device, &Formula::parse("x*x - 1")?) {
            assert_eq!(formula.eval([("x", &x)])?.item()?, 2_f32.powi(-11));
        }
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn more_elements_than_one_launch_can_index() {
    let device = gpu().expect("this test needs a GPU");
    let work = || {
        let (column, row) =
            (device.arange(0.0_f32, 65_537.0, 1.0)?, device.arange(0.0_f32, 32_769.0, 1.0)?);
        for way in [Compilation::Off, Compilation::Wait] {
            let formula = Formula::parse("c*2 - r")?.with_compilation(way);
            let table = formula.eval([("c", column.insert_axis(1)?), ("r", row.view())])?;
            for c in [0, 32_767, 32_768, 65_535, 65_536] {
                let expected: Vec<_> = (0..32_769).map(|r| (2 * c - r) as f32).collect();
                assert!(table.slice(s![c])?.to_vec()? == expected, "row {c}");
            }
        }
        Ok(())
    };
    match work() {
        Err(warpwise::Error::OutOfMemory { .. }) => println!("this GPU is too small"),
        other => other.unwrap(),
    }
}

#[test]
fn plans_for_ever_new_lists_of_results_do_not_pile_up() -> warpwise::Result<()> {
    const LINES: usize = 3000;
    let device = cpu();
    let formula = Formula::parse(&joined(LINES, "\n", |k| format!("v{k} = v{} + 1", k - 1)))?;
    let zero = device.zeros::<f32>([])?;
    for k in (1..=LINES).chain([1]) {
        assert_eq!(formula.eval_named([format!("v{k}")], [("v0", &zero)])?[0].item()?, k as f32);
    }
    // The tapes of all of them take 72 MB.
    assert!(device.memory_held()? < 20 << 20, "{} bytes", device.memory_held()?);
    Ok(())
}

#[test]
fn a_long_name_is_not_printed_for_each_operation() -> warpwise::Result<()> {
    let device = cpu();
    let two = device.array(&[2.0_f64], [])?;
    for name in ["n".repeat(10_000), "_".repeat(10_000)] {
        let text = format!("a = {name}; a = _0_3{}; _1_4 = 1; a", " + a".repeat(1000));
        let printed = Formula::parse(&text)?.to_string();
        assert!(printed.len() < 10 * text.len(), "{} bytes", printed.len());
        let inputs = [(&*name, &two), ("_0_3", &two)];
        assert_eq!(Formula::parse(&printed)?.eval(inputs)?.item()?, 2002.0);
    }
    Ok(())
}
