//! Sinks, against the methods of the whole result.

use super::{use_blocks_of, ways};
use crate::support::{assert_error, gpu, in_own_process, numbers, on_each_device};
use warpwise::formula::{Compilation, Input, Output, Precision};
use warpwise::prelude::*;
use warpwise::scatter::{Bins, Op};
use warpwise::{Error, Float, RealOrComplex, Result};

fn bits<T: Scalar>(array: Result<Array<T>>) -> Result<(Vec<usize>, String)> {
    let array = array?;
    Ok((array.shape().into(), format!("{:?}", array.to_vec()?).replace("-0.0", "0.0")))
}

fn check_reductions<
    T: Precision<Float = T> + Float<Sum = T, Mean = T> + RealOrComplex<Total = T>,
>(
    device: &Device,
    text: &str,
) -> Result<()> {
    let (x, y) =
        (numbers(device, [3, 1, 10])?.cast::<T>()?, numbers(device, [10, 5])?.cast::<T>()?);
    for formula in ways(device, &Formula::parse(text)?) {
        let evaluation = formula.bind([("x", x.view()), ("y", y.t())]);
        let whole = evaluation.eval()?;
        for (bytes, axis) in [1 << 20, 500, 60]
            .into_iter()
            .flat_map(|it| (0..=whole.rank()).map(move |axis| (it, axis)))
        {
            use_blocks_of(device, bytes);
            let axis = Some(axis).filter(|axis| *axis < whole.rank());
            macro_rules! check {
                ($($method:ident)*) => {$(assert_eq!(
                    bits(evaluation.$method(axis))?,
                    bits(whole.$method(axis))?,
                    "{} of {text} along {axis:?}, in blocks of {bytes} bytes",
                    stringify!($method),
                );)*};
            }
            check!(sum mean product min max argmin argmax count_nonzero);
        }
    }
    Ok(())
}

/// Each text gives whole numbers with many ties, so that each order of adding gives the same sum.
///
/// Each case is a test of its own, because `sanitize` limits the time of a test.
mod each_reduction_is_that_of_the_whole_result {
    use super::{check_reductions, on_each_device};

    const ONE_RESULT: &str = "(x + y) % 7 - 3";
    const TWO_RESULTS: &str = "[x % 3, y % 2]";
    const NANS: &str = "where(x == 24, nan, abs(x % 2 - y % 3) - 1)";

    macro_rules! cases {
        ($($name:ident: $float:ty, $text:expr;)*) => {$(
            #[test]
            fn $name() {
                on_each_device(|device| check_reductions::<$float>(device, $text));
            }
        )*};
    }

    cases! {
        with_one_f32_result: f32, ONE_RESULT;
        with_one_f64_result: f64, ONE_RESULT;
        with_two_f32_results: f32, TWO_RESULTS;
        with_two_f64_results: f64, TWO_RESULTS;
        with_f32_nans: f32, NANS;
        with_f64_nans: f64, NANS;
    }
}

#[test]
fn an_empty_result_reduces_as_an_empty_array_does() {
    on_each_device(|device| {
        let empty = device.zeros::<f32>([0, 3])?;
        let formula = Formula::parse("x + 1")?;
        let evaluation = formula.bind([("x", &empty)]);
        assert_eq!(
            (evaluation.sum(0)?.to_vec()?, evaluation.product(0)?.to_vec()?),
            (vec![0.0; 3], vec![1.0; 3])
        );
        assert!(evaluation.mean(None)?.item()?.is_nan() && evaluation.argmax(1)?.is_empty());
        assert_eq!(evaluation.histogram(&Bins::even(1, 0.0, 1.0)?)?.to_vec()?, [0]);
        assert_error(evaluation.min(0), &["no element"]);
        assert_error(evaluation.sum(2), &["[0, 3]", "no axis 2"]);
        Ok(())
    });
}

#[test]
fn the_tape_and_the_compiled_code_give_a_sum_the_same_bits() {
    on_each_device(|device| {
        let (x, y) =
            (device.random_uniform::<f32>(1, [301, 1])?, device.random_uniform::<f32>(2, [403])?);
        let formula = Formula::parse("exp(-50*(x - y)^2) - 0.2")?;
        let whole = formula.eval([("x", &x), ("y", &y)])?.cast::<f64>()?;
        use_blocks_of(device, 100_000);
        for axis in [None, Some(0), Some(1)] {
            let expected = whole.sum(axis)?.cast::<f32>()?.to_vec()?;
            for (way, formula) in ways(device, &formula).iter().enumerate() {
                assert_eq!(formula.bind([("x", &x), ("y", &y)]).sum(axis)?.to_vec()?, expected);
                assert_eq!(formula.ran_compiled(), way > 0);
            }
        }
        Ok(())
    });
}

fn check_histograms<T: Precision<Float = T> + Float>(device: &Device) -> Result<()> {
    // Multiples of 1/64 lie on edges, and beyond the first and the last.
    let steps = device.arange(-20, 90, 1)?.cast::<T>()?;
    let noise = device
        .random_uniform::<f32>(3, [1 + 2000 * usize::from(device.is_gpu()), 1])?
        .cast::<T>()?;
    let long = (1..500).map(|k| format!(" + 0*sin({k} + x)")).collect::<String>();
    let uneven = Bins::from_edges([f64::NEG_INFINITY, 0.0, 0.0, 0.01, 0.25, 1.0, 1.1])?;
    use_blocks_of(device, if device.is_gpu() { 200_000 } else { 100 });
    for text in ["where(x == 7, nan, x/64 + (y > 0.5)*y)".into(), format!("x/64*y{long}")] {
        for (way, formula) in ways(device, &Formula::parse(&text)?).iter().enumerate() {
            let evaluation = formula.bind([("x", steps.slice(s![1..])?), ("y", noise.view())]);
            let whole = evaluation.eval()?;
            let even = [1, 16, 1000, 8192, 9000].map(|count| Bins::even(count, 0.0, 1.0));
            for bins in even.into_iter().chain([Ok(uneven.clone())]) {
                let bins = bins?;
                assert_eq!(
                    evaluation.histogram(&bins)?.to_vec()?,
                    whole.histogram(&bins)?.to_vec()?,
                    "{bins:?}"
                );
                assert_eq!(formula.ran_compiled(), way > 0);
            }
        }
    }
    Ok(())
}

#[test]
fn a_histogram_is_that_of_the_whole_result() {
    on_each_device(|device| {
        check_histograms::<f32>(device).and_then(|()| check_histograms::<f64>(device))
    });
}

#[test]
fn a_scatter_is_that_of_the_whole_result() {
    on_each_device(|device| {
        let (x, y) = (numbers(device, [9, 1])?.cast::<f32>()?, device.arange(0.0_f32, 11.0, 1.0)?);
        use_blocks_of(device, 100);
        for formula in ways(
            device,
            &Formula::parse("cell = (x + y) % 5 + 0.5; bad = where(x > 40, 5, 0); x*y")?,
        ) {
            let evaluation = formula.bind([("x", &x), ("y", &y)]);
            let (whole, cells) =
                (evaluation.eval()?, evaluation.eval_named(["cell"])?.remove(0).cast::<i32>()?);
            for op in [Op::Add, Op::ReproducibleAdd, Op::Min, Op::Max] {
                let expected = whole.scatter(&cells, 6, op)?.to_vec()?;
                assert_eq!(evaluation.scatter(&cells, 6, op)?.to_vec()?, expected);
                assert_eq!(evaluation.scatter_by("cell", 6, op)?.to_vec()?, expected);
            }
            let first_bad = 11 * x.to_vec()?.iter().position(|x| *x > 40.0).unwrap();
            let result = evaluation.scatter_by("bad", 5, Op::Add);
            assert!(
                matches!(result, Err(Error::Index { position, index: 5, .. }) if position == first_bad),
                "{result:?}"
            );
            assert_error(evaluation.scatter_by("cell", 1 << 25, Op::Add), &["f64"]);
        }
        let not_a_number = Formula::parse("cell = sqrt(-1 - y); y")?;
        assert_error(
            not_a_number.bind([("y", &y)]).scatter_by("cell", 5, Op::Add),
            &["out of range"],
        );
        Ok(())
    });
}

#[test]
fn a_count_that_f32_would_round_comes_as_f64() {
    on_each_device(|device| {
        let sum = |text: &str, input: Input| Formula::parse(text)?.bind([("x", input)]).sum(None);
        let (bytes, halves) = (device.full(255_u8, [65_795])?, device.full(0.5_f32, [65_795])?);
        for (text, input) in
            [("x", Input::from(&bytes)), ("where(x > 0, 255, 0)", (&halves).into())]
        {
            assert!(
                matches!(sum(text, input)?, Output::F64(it) if it.item()? == 16_777_725.0),
                "{text}"
            );
        }
        assert!(
            matches!(sum("x > 0", (&bytes).into())?, Output::F32(it) if it.item()? == 65_795.0)
        );
        assert!(matches!(sum("510*x", (&halves).into())?, Output::F32(_)));
        Ok(())
    });
}

#[test]
fn a_sum_and_its_gradient_can_be_recorded() {
    on_each_device(|device| {
        let (x, mut k) = (device.array(&[1.0_f32, 2.0], [2])?, device.zeros::<f32>([])?);
        let gradient = Formula::parse("(k - x)^2")?.gradient(["k"])?;
        let mut step = device.record(|| {
            let slope = gradient.eval([("x", &x), ("k", &k)])?;
            warpwise::ops::sub.update(&mut k, (&(&slope * 0.125)?,))
        })?;
        step.run(2)?;
        assert_eq!(k.item()?, 1.125);
        Ok(())
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_sink_stays_under_an_address_limit() {
    // The result would take 1.6 GB.
    in_own_process("ulimit -v 1200000; export RAYON_NUM_THREADS=2 MALLOC_ARENA_MAX=1", || {
        let x = Device::cpu_with(warpwise::CpuOptions::default().check_races(false))
            .full(1.0_f64, [14_000])?;
        let formula = Formula::parse("x*y")?;
        assert_eq!(
            formula.bind([("x", x.insert_axis(1)?), ("y", x.view())]).sum(None)?.item()?,
            196e6
        );
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn sinks_go_beyond_32_bits() -> Result<()> {
    let Some(device) = gpu() else { return Ok(()) };
    let x = device.arange(0.0_f32, 100_000.0, 1.0)?;
    for way in [Compilation::Off, Compilation::Wait] {
        let formula = Formula::parse("x < y")?.with_compilation(way);
        let pairs = formula.bind([("x", x.insert_axis(1)?), ("y", x.view())]);
        assert_eq!(pairs.sum(0)?.to_vec()?, x.to_vec()?);
        assert_eq!(
            pairs.histogram(&Bins::even(2, 0.0, 1.0)?)?.to_vec()?,
            [5_000_050_000, 4_999_950_000]
        );
    }
    Ok(())
}
