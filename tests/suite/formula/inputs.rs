//! Shapes, types and several results.

use super::ways;
use crate::support::{assert_error, cpu, on_each_device};
use warpwise::formula::{Expr, Input, Output};
use warpwise::prelude::*;
use warpwise::{Result, Scalar, bf16, f16};

fn counting(device: &Device, shape: &[usize]) -> Result<Array<f32>> {
    device.array(&(0..shape.iter().product()).map(|i| i as f32).collect::<Vec<_>>(), shape)
}

#[test]
fn views_of_any_layout_broadcast() {
    on_each_device(|device| {
        let (cube, long) = (counting(device, &[5, 7, 3])?, counting(device, &[3, 1301])?);
        let (deep, one) = (counting(device, &[2; 10])?, counting(device, &[])?);
        let pairs = [
            (cube.view(), cube.slice(s![..;-1, ..1, ..])?),
            (cube.t(), cube.slice(s![.., 2, 1])?),
            (long.slice(s![0, 1..])?, long.slice(s![1, ..1300])?),
            (long.view(), long.slice(s![.., ..1])?),
            (long.slice(s![.., ..;-2])?, one.view()),
            (deep.t(), deep.view()),
            (one.view(), one.view()),
            (cube.slice(s![.., ..0, ..])?, one.view()),
        ];
        for formula in ways(device, &Formula::parse("x - 4096*y")?) {
            for (x, y) in &pairs {
                let expected = &x.to_ndarray()? - &(y.to_ndarray()? * 4096.0);
                assert_eq!(formula.eval([("x", x), ("y", y)])?.to_ndarray()?, expected);
            }
        }
        Ok(())
    });
}

#[test]
fn every_length_is_covered_to_its_end() {
    on_each_device(|device| {
        for formula in ways(device, &Formula::parse("x + 1")?) {
            for len in (1..20).chain([511, 512, 513, 40_001]) {
                let expected: Vec<_> = (1..=len).map(|i| i as f32).collect();
                assert_eq!(formula.eval([("x", &counting(device, &[len])?)])?.to_vec()?, expected);
            }
        }
        Ok(())
    });
}

#[test]
fn the_arrays_types_decide_the_precision() {
    fn is_double<T: Scalar>(device: &Device) -> Result<bool> {
        let (x, y) = (device.array(&[1.cast::<T>()], [1])?, device.array(&[2.0_f32], [1])?);
        let inputs =
            [("x", x.broadcast([3])?.into()), ("y", Input::from(&y)), ("k", 4.0_f64.into())];
        let (double, values) = match Formula::parse("x*0.5 + y*k")?.eval(inputs)? {
            Output::F32(array) => (false, array.to_vec()?.into_iter().map(f64::from).collect()),
            Output::F64(array) => (true, array.to_vec()?),
        };
        assert_eq!(values, [8.5; 3]);
        Ok(double)
    }
    on_each_device(|device| {
        let narrow = [
            is_double::<bool>,
            is_double::<i8>,
            is_double::<u16>,
            is_double::<f16>,
            is_double::<bf16>,
            is_double::<f32>,
        ];
        for test in narrow {
            assert!(!test(device)?);
        }
        for test in [
            is_double::<i32>,
            is_double::<u32>,
            is_double::<i64>,
            is_double::<usize>,
            is_double::<f64>,
        ] {
            assert!(test(device)?);
        }
        Ok(())
    });
}

#[test]
fn numbers_alone_are_f64_and_need_a_device() {
    on_each_device(|device| {
        for formula in ways(device, &Formula::parse("k / 3")?) {
            let Output::F64(third) = formula.eval_on(device, [("k", 1.into())])? else { panic!() };
            assert_eq!((third.rank(), third.item()?), (0, 1.0 / 3.0));
            assert_error(formula.eval([("k", Input::from(1))]), &["eval_on"]);
        }
        Ok(())
    });
}

#[test]
fn an_integer_that_f64_would_round_is_refused() {
    on_each_device(|device| {
        let (formula, odd) = (Formula::parse("n")?, (1_i64 << 53) + 1);
        let refused = formula.eval([("n", &device.array(&[0, -odd], [2])?)]);
        assert_error(refused, &["`n`", "-9007199254740993"]);
        assert_error(
            formula.eval([("n", &device.array(&[u64::MAX], [1])?)]),
            &["18446744073709551615"],
        );
        assert_error(formula.eval_on(device, [("n", odd.into())]), &["9007199254740993"]);
        let exact = [i64::MIN, odd - 1, odd + 1, -1, 0];
        assert_eq!(
            formula.eval([("n", &device.array(&exact, [5])?)])?.to_vec()?,
            exact.map(|n| n as f64)
        );
        Ok(())
    });
}

#[test]
fn inputs_that_do_not_fit_are_named() {
    on_each_device(|device| {
        let (formula, x) = (Formula::parse("x + y")?, counting(device, &[3, 4])?);
        let (short, elsewhere) = (counting(device, &[5])?, counting(&cpu(), &[4])?);
        assert_error(formula.eval([("x", &x), ("y", &short)]), &["`x`", "[3, 4]", "`y`", "[5]"]);
        assert_error(formula.eval([("x", &x), ("y", &elsewhere)]), &["`y`", "different device"]);
        assert_error(formula.eval([("x", &x), ("x", &x)]), &["`x` is supplied twice"]);
        assert_error(formula.eval([("pi", &x)]), &["`pi` is a constant"]);
        assert_eq!(formula.eval([("x", &x), ("y", &x), ("unused", &short)])?.shape(), [3, 4]);
        Ok(())
    });
}

#[test]
fn several_results_come_from_one_pass() {
    on_each_device(|device| {
        let x = counting(device, &[3])?;
        let text = "same = x; two = 2; square = x*x; cube = square*x; other = y";
        for formula in ways(device, &Formula::parse(text)?) {
            let results =
                formula.eval_named(["cube", "two", "square", "same", "cube"], [("x", &x)])?;
            let results: Vec<_> = results.iter().map(Array::to_vec).collect::<Result<_>>()?;
            assert_eq!(results, [[0., 1., 8.], [2.; 3], [0., 1., 4.], [0., 1., 2.], [0., 1., 8.]]);
            assert_error(formula.eval_named(["cub"], [("x", &x)]), &["`cub`", "`cube`"]);
        }
        let double = Expr::input("x") * 2;
        let built = Formula::named([("a", double.clone()), ("b", double + 1)])?;
        assert_eq!(built.eval_named(["a"], [("x", &x)])?[0].to_vec()?, [0.0, 2.0, 4.0]);
        assert_eq!(built.eval([("x", &x)])?.to_vec()?, [1.0, 3.0, 5.0]);
        Ok(())
    });
}

#[test]
fn views_of_one_array_that_is_converted_stay_apart() {
    on_each_device(|device| {
        let n = device.array(&[1_u8, 2, 3, 4], [2, 2])?;
        let views = [n.view(), n.view(), n.t(), n.slice(s![0])?, n.slice(s![1])?];
        let formula = Formula::parse("a + 10*b + 100*c + 1000*d + 10000*e")?;
        let digits = formula.eval(formula.inputs().zip(views))?.to_vec()?;
        assert_eq!(digits, [31_111.0, 42_322.0, 31_233.0, 42_444.0]);
        Ok(())
    });
}
