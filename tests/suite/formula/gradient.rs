//! Gradients. `tests/printers` compares the derivative of each function with mpmath's.

use super::{at, use_blocks_of, ways};
use crate::support::{assert_error, cpu, on_each_device};
use warpwise::formula::{Expr, Syntax};
use warpwise::prelude::*;
use warpwise::{Device, Result};

/// Each is smooth around x = 0.6, and has every operation that has a derivative.
#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "x*x - x/(1 + x) - -x", "x^-3 + x^7 + x^2.5 + 2^x + x^x", "5.3 % x + fmod(-5.3, x) + x % 0.25", "sqrt(x) + cbrt(-x)",
    "exp(x) + exp2(x) + expm1(x)", "log(x) + log1p(x) + log2(x) + log10(x)", "sin(x) + 2*cos(x) + tan(x)",
    "asin(x) + 2*acos(x) + atan(x)", "atan2(x, x^2 - 1) + hypot(x, 1/x)", "sinh(x) + 2*cosh(x) + tanh(x) + tanh(-2*x)",
    "asinh(x) + acosh(1 + x) + atanh(x)", "erf(x) + 3*erfc(x)", "gamma(x) + gamma(-x) + lgamma(20*x) + digamma(x - 3)",
    "besselj(0, x) + besselj(3, 9*x) + bessely(1, x) + bessely(-2, 9*x)", "abs(-x)^3 + copysign(x, -x)^3 + sinc(x)",
    "min(x^2, x^3) + max(x^2, x^3)^2 + fmin(x^4, nan) + fmax(x^5, 0)", "where(x > 0, x^3, x)*(floor(x) + ceil(x) + sign(x))",
];

#[test]
fn each_derivative_is_the_slope_of_the_one_before() {
    on_each_device(|device| {
        for text in FUNCTIONS {
            let mut formula = Formula::parse(text)?;
            for order in 1..=3 {
                let value = |x: f64| at(&cpu(), &formula, x);
                let slope = |step: f64| {
                    Ok::<_, warpwise::Error>(
                        (value(0.6 + step)? - value(0.6 - step)?) / (2.0 * step),
                    )
                };
                let expected = (4.0 * slope(1e-4)? - slope(2e-4)?) / 3.0;
                formula = formula.gradient(["x"])?;
                for formula in ways(device, &formula)
                    .into_iter()
                    .take(3 - order)
                    .chain([formula.to_string().parse()?])
                {
                    let got = at(device, &formula, 0.6)?;
                    assert!(
                        (got - expected).abs() <= 1e-8 * expected.abs().max(1.0),
                        "{text}, order {order}: {got}, not {expected}"
                    );
                }
            }
        }
        Ok(())
    });
}

#[test]
fn kinks_and_branches_that_are_not_taken_give_numbers() {
    on_each_device(|device| {
        for (text, x, slopes) in [
            ("where(x > 0, sqrt(x), 2*x)", -1.0, [2.0, 0.0]),
            (
                "t = log(x); where(x > 0, t*t, 0) + where(x > 1, where(x > 2, t, x*t), x^2)",
                -1.0,
                [-2.0, 2.0],
            ),
            ("Piecewise((x^2, x <= 0), (1/x, True))", 0.0, [0.0, 2.0]),
            ("where(x > -1, sin(x)^2, log(-x))", 0.0, [0.0, 2.0]),
            ("sqrt(max(x, 0)) + fmax(log(x), 1)", -1.0, [0.0, 0.0]),
            ("abs(x) + hypot(x, x) + atan2(x, x) + floor(sqrt(x))", 0.0, [0.0, 0.0]),
            ("max(x, 0) + 4*min(x, x)", 0.0, [4.5, 0.0]),
            ("x^0 + 0^(x + 1) + sinc(x)", 0.0, [0.0, -1.0 / 3.0]),
            ("tanh(x)", 1000.0, [0.0, 0.0]),
        ] {
            let first = Formula::parse(text)?.gradient(["x"])?;
            assert_eq!(
                [at(device, &first, x)?, at(device, &first.gradient(["x"])?, x)?],
                slopes,
                "{text}"
            );
        }
        Ok(())
    });
}

fn slopes(
    evaluation: &warpwise::formula::Evaluation<Array<f32>>,
    names: &[&str],
) -> Result<Vec<(Vec<usize>, Vec<f32>)>> {
    evaluation.eval_named(names)?.iter().map(|it| Ok((it.shape().into(), it.to_vec()?))).collect()
}

#[test]
fn a_derivative_is_summed_to_the_shape_of_its_input() {
    on_each_device(|device| {
        let column = device.array(&[1.0_f32, 2.0, 3.0], [3, 1])?;
        let row = device.arange(0.0_f32, 7.0, 1.0)?;
        let full = device.full(2.0_f32, [1, 3, 7])?;
        let inputs = [("c", &column), ("r", &row), ("f", &full), ("u", &column)];
        let formula = Formula::parse("unused = u; c*r*f + k + floor(r)")?;
        for bytes in [1 << 20, 200, 20] {
            use_blocks_of(device, bytes);
            for gradient in ways(device, &formula.gradient(["c", "r", "f", "k", "u"])?) {
                let evaluation = gradient.bind(inputs).number("k", 1);
                let products = (1..=3).flat_map(|c| (0..7).map(move |r| (c * r) as f32)).collect();
                let expected = [
                    (vec![3, 1], vec![42.0; 3]),
                    (vec![7], vec![12.0; 7]),
                    (vec![1, 3, 7], products),
                    (vec![], vec![21.0]),
                    (vec![3, 1], vec![0.0; 3]),
                ];
                assert_eq!(slopes(&evaluation, &["d_c", "d_r", "d_f", "d_k", "d_u"])?, expected);
                assert_eq!(slopes(&evaluation, &["d_k"])?, expected[3..4]);
                let sums = evaluation.sum_named(None, ["value", "d_r"])?;
                assert_eq!((sums[0].item()?, sums[1].to_vec()?), (336.0, vec![12.0; 7]));
            }
        }
        let empty = device.zeros::<f32>([0, 7])?;
        let gradient = Formula::parse("r*f")?.gradient(["r", "f"])?;
        let expected = [(vec![7], vec![0.0; 7]), (vec![0, 7], vec![])];
        assert_eq!(
            slopes(&gradient.bind([("r", &row), ("f", &empty)]), &["d_r", "d_f"])?,
            expected
        );
        Ok(())
    });
}

#[test]
fn subscripts_and_stacks_have_gradients_and_jacobians() {
    on_each_device(|device| {
        let (a, x) =
            (device.array(&[2.0_f32, 5.0, 3.0], [3])?, device.array(&[1.0_f32, 2.0], [2])?);
        let formula =
            Formula::parse_as("p = a[0]*x\nout = [a[2]*a[-1]*x, a[0] + x*x]", Syntax::Python)?;
        let gradient = formula.gradient(["a", "x"])?;
        let expected = [(vec![3], vec![2.0, 0.0, 18.0]), (vec![2], vec![11.0, 13.0])];
        assert_eq!(slopes(&gradient.bind([("a", &a), ("x", &x)]), &["d_a", "d_x"])?, expected);

        let jacobian = formula.jacobian(formula.results(), ["a", "x"])?;
        assert!(jacobian.results().eq([
            "p",
            "d_p_d_a",
            "d_p_d_x",
            "out",
            "d_out_d_a",
            "d_out_d_x"
        ]));
        let expected = [
            (vec![3], vec![3.0, 0.0, 0.0]),
            (vec![2, 3], vec![0.0, 0.0, 18.0, 2.0, 0.0, 0.0]),
            (vec![2, 2], vec![9.0, 9.0, 2.0, 4.0]),
        ];
        let names = ["d_p_d_a", "d_out_d_a", "d_out_d_x"];
        assert_eq!(slopes(&jacobian.bind([("a", &a), ("x", &x)]), &names)?, expected);

        let hessian = Formula::parse("u^2*v*x")?
            .gradient(["u", "v"])?
            .jacobian(["d_u", "d_v"], ["u", "v"])?;
        let at = hessian.bind([("x", &x)]).number("u", 5).number("v", 7);
        let got = slopes(&at, &["d_d_u_d_u", "d_d_u_d_v", "d_d_v_d_u", "d_d_v_d_v"])?;
        assert_eq!(got.iter().map(|it| it.1[0]).collect::<Vec<_>>(), [42.0, 30.0, 30.0, 0.0]);
        Ok(())
    });
}

#[test]
fn a_gradient_grows_linearly() -> Result<()> {
    // Each step uses the one before twice, and each has an input of its own.
    let count = 20_000;
    let mut value = Expr::input("x");
    for step in 0..count {
        value =
            value.gt(0.0).select(0.5 * (&value + &value), 0.0) + Expr::input(format!("p{step}"));
    }
    let formula = Formula::new(value)?;
    let gradient = formula.gradient(formula.inputs())?;
    assert!(gradient.to_string().lines().count() < 20 * count);
    let (device, numbers): (Device, _) =
        (cpu(), formula.inputs().map(|name| (name, warpwise::formula::Input::from(1.0))));
    assert_eq!(
        gradient.bind(numbers).on(&device).precision::<f64>().of("d_x").eval()?.item()?,
        1.0
    );
    Ok(())
}

#[test]
fn a_wrong_name_is_an_error() -> Result<()> {
    let formula = Formula::parse("t = speed^2; t + x")?;
    assert_error(formula.gradient(["sped"]), &["no input `sped`", "`speed`"]);
    assert_error(formula.gradient(["t"]), &["assigns"]);
    assert_error(formula.gradient(["x", "x"]), &["`d_x`"]);
    assert_error(formula.gradient([""; 0]), &["at least one"]);
    assert_error(formula.jacobian(["u"], ["x"]), &["no value named `u`"]);
    let x = cpu().array(&[1.0], [1])?;
    assert_error(
        formula.gradient(["x"])?.eval([("x", &x)]),
        &["line 1", "`speed` is not supplied"],
    );
    assert_error(
        formula.gradient(["x"])?.bind([("x", &x), ("speed", &x)]).max(None),
        &["a sum already"],
    );
    Ok(())
}
