//! The tape, the compiled code and an `f64` reference agree.

use super::ways;
use crate::support::on_each_device;
use fastrand::Rng;
use warpwise::formula::{Compilation, Precision};
use warpwise::{Array, Device, Float, Formula, Result, Scalar};

type Reference = fn(f64, f64) -> f64;

fn truth(holds: bool) -> f64 {
    u8::from(holds).into()
}

fn or_nan(a: f64, b: f64, value: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { value }
}

/// Each function is tried at these, with both signs.
#[rustfmt::skip]
const SIZES: [f32; 14] = [
    0.0, 1e-40, 1e-3, 0.3, 0.5, 1.0, 2.0, 3.7, 50.0, 105_614.0, 2e5, 1e20, f32::INFINITY, f32::NAN,
];

/// The true values at [`SIZES`], from mpmath.
#[rustfmt::skip]
const SIN: [f64; 14] = [
    0.0, 9.99994610111476e-41, 0.0009999998808307693, 0.29552021804983797, 0.479425538604203,
    0.8414709848078965, 0.9092974268256817, -0.5298361813490535, -0.26237485370392877,
    -0.0617889968026696, -0.0714518952125199, 0.6565766778545903, f64::NAN, f64::NAN,
];
#[rustfmt::skip]
const ERF: [f64; 14] = [
    0.0, 1.128373085257589e-40, 0.0011283788445643173, 0.32862677175271543, 0.5204998778130465,
    0.8427007929497149, 0.9953222650189527, 0.9999998328490031, 1.0, 1.0, 1.0, 1.0, 1.0, f64::NAN,
];

/// The value at `a` of an odd function that has these values at [`SIZES`].
fn odd(values: &[f64; 14], a: f64) -> f64 {
    let at = SIZES.iter().position(|size| f64::from(*size) == a.abs());
    at.map_or(f64::NAN, |at| a.signum() * values[at])
}

const FUNCTIONS: &[(&str, Reference)] = &[
    ("a + b", |a, b| a + b),
    ("a - b", |a, b| a - b),
    ("a * b", |a, b| a * b),
    ("a / b", |a, b| a / b),
    ("a % b", |a, b| if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { a % b }),
    ("fmod(a, b)", |a, b| a % b),
    ("-a", |a, _| -a),
    ("a < b", |a, b| truth(a < b)),
    ("a >= b", |a, b| truth(a >= b)),
    ("a == b", |a, b| truth(a == b)),
    ("a != b", |a, b| truth(a != b)),
    ("where(a, b, 2)", |a, b| if a != 0.0 { b } else { 2.0 }),
    ("min(a, b)", |a, b| or_nan(a, b, a.min(b))),
    ("max(a, b)", |a, b| or_nan(a, b, a.max(b))),
    ("fmin(a, b)", f64::min),
    ("fmax(a, b)", f64::max),
    ("a ^ b", f64::powf),
    ("2 ^ a", |a, _| a.exp2()),
    ("a ^ 1.5", |a, _| a.powf(1.5)),
    ("a ^ 5", |a, _| a.powf(5.0)),
    ("atan2(a, b)", f64::atan2),
    ("hypot(a, b)", f64::hypot),
    ("abs(a)", |a, _| a.abs()),
    ("sign(a)", |a, _| if a == 0.0 { 0.0 } else { a.signum() }),
    ("floor(a)", |a, _| a.floor()),
    ("ceil(a)", |a, _| a.ceil()),
    ("sqrt(a)", |a, _| a.sqrt()),
    ("cbrt(a)", |a, _| a.cbrt()),
    ("exp(a)", |a, _| a.exp()),
    ("expm1(a)", |a, _| a.exp_m1()),
    ("log(a)", |a, _| a.ln()),
    ("log1p(a)", |a, _| a.ln_1p()),
    ("log2(a)", |a, _| a.log2()),
    ("log10(a)", |a, _| a.log10()),
    ("sin(a)", |a, _| odd(&SIN, a)),
    ("cos(a)", |a, _| a.cos()),
    ("tan(a)", |a, _| a.tan()),
    ("asin(a)", |a, _| a.asin()),
    ("acos(a)", |a, _| a.acos()),
    ("atan(a)", |a, _| a.atan()),
    ("sinh(a)", |a, _| a.sinh()),
    ("cosh(a)", |a, _| a.cosh()),
    ("tanh(a)", |a, _| a.tanh()),
    ("asinh(a)", |a, _| a.asinh()),
    ("acosh(a)", |a, _| if a < 1.0 { f64::NAN } else { a.acosh() }),
    // The standard library loses digits near −1.
    ("atanh(a)", |a, _| a.abs().atanh().copysign(a)),
    ("erf(a)", |a, _| odd(&ERF, a)),
    ("trunc(a)", |a, _| a.trunc()),
    ("round(a)", |a, _| a.round_ties_even()),
    ("roundf(a)", |a, _| a.round()),
    ("exp2(a)", |a, _| a.exp2()),
    ("copysign(a, b)", |a, b| a.copysign(if b.is_nan() { 1.0 } else { b })),
];

/// The named results over `a` and `b`, after checking that every way gives the same bits: all in
/// one pass or each alone, which orders and places the values differently, and compiled on a GPU.
fn results<T: Precision<Float = T> + Float>(
    device: &Device,
    text: &str,
    names: &[String],
    points: &[[f64; 2]],
) -> Result<Vec<Vec<f64>>> {
    let column = |at: usize| points.iter().map(|point| point[at].cast()).collect::<Vec<T>>();
    let (a, b) =
        (device.array(&column(0), [points.len()])?, device.array(&column(1), [points.len()])?);
    let eval = |formula: &Formula, names: &[String]| -> Result<Vec<Vec<T>>> {
        formula.eval_named(names, [("a", &a), ("b", &b)])?.iter().map(Array::to_vec).collect()
    };
    let formula = Formula::parse(text)?.with_compilation(Compilation::Off);
    let alone = names.chunks(1).map(|name| eval(&formula, name)).collect::<Result<Vec<_>>>()?;
    let alone = alone.concat();
    let bytes = warpwise::gpu::bytemuck::cast_slice::<T, u8>;
    for (way, formula) in ways(device, &formula).iter().enumerate() {
        for ((together, alone), name) in eval(formula, names)?.iter().zip(&alone).zip(names) {
            assert!(bytes(together) == bytes(alone), "way {way} differs in {name} of:\n{text}");
        }
        assert_eq!(formula.ran_compiled(), way > 0);
    }
    Ok(alone.iter().map(|values| values.iter().map(|value| value.cast()).collect()).collect())
}

#[test]
fn each_function_is_right_on_ordinary_and_special_values() {
    let values: Vec<f64> = SIZES.iter().flat_map(|size| [*size, -size]).map(f64::from).collect();
    // Neighbours differ in `a`, so a thread has both small and large angles.
    let points: Vec<_> = values.iter().flat_map(|b| values.iter().map(|a| [*a, *b])).collect();
    let names: Vec<_> = (0..FUNCTIONS.len()).map(|index| format!("r{index}")).collect();
    let lines = names.iter().zip(FUNCTIONS).map(|(name, (text, _))| format!("{name} = {text}\n"));
    let text: String = lines.collect();
    on_each_device(|device| {
        let single = results::<f32>(device, &text, &names, &points)?;
        let double = results::<f64>(device, &text, &names, &points)?;
        for (((text, reference), single), double) in FUNCTIONS.iter().zip(single).zip(double) {
            for ((&[a, b], single), double) in points.iter().zip(single).zip(double) {
                // CUDA states at most 4 units in the last place for these functions.
                let close = |got: f64, expected: f64, unit: f64, least: f64| {
                    let error = (got - expected).abs();
                    got == expected
                        || got.is_nan() && expected.is_nan()
                        || expected.is_finite() && error <= 4.0 * (unit * expected.abs()).max(least)
                };
                let exact = reference(a, b);
                let rounded = f64::from(exact as f32);
                assert!(
                    close(single, rounded, f32::EPSILON.into(), 1.5e-45),
                    "{text} at {a}, {b}: {single}"
                );
                assert!(close(double, exact, f64::EPSILON, 5e-324), "{text} at {a}, {b}: {double}");
            }
        }
        Ok(())
    });
}

type Step = fn(f64, f64, f64) -> f64;

/// Each keeps values in [-1, 1], and passes on no more error than its operands have.
const STEPS: &[(&str, Step)] = &[
    ("(A + B) / 2", |a, b, _| (a + b) / 2.0),
    ("0.5*A - B*C*0.25", |a, b, c| 0.5 * a - b * c * 0.25),
    ("0.25 - A^2/2", |a, _, _| 0.25 - a * a / 2.0),
    ("A / (3 + B)", |a, b, _| a / (3.0 + b)),
    ("1 / (2 - A)", |a, _, _| 1.0 / (2.0 - a)),
    ("sin(A + 4)", |a, _, _| (a + 4.0).sin()),
    ("cos(A) * B / 2", |a, b, _| a.cos() * b / 2.0),
    ("exp(-abs(A))", |a, _, _| (-a.abs()).exp()),
    ("log(2 + A) - 0.5", |a, _, _| (2.0 + a).ln() - 0.5),
    ("sqrt(2 + A) - 1", |a, _, _| (2.0 + a).sqrt() - 1.0),
    ("tanh(A)", |a, _, _| a.tanh()),
    ("atan2(A, 3 + B)", |a, b, _| a.atan2(3.0 + b)),
    ("max(A, B, -C)", |a, b, c| a.max(b).max(-c)),
    ("where(A < B, A, B)", |a, b, _| a.min(b)),
    ("where(2 > A, B, C)", |_, b, _| b),
];

#[test]
fn random_formulas_agree() {
    on_each_device(|device| {
        let mut rng = Rng::with_seed(7);
        for statements in [1, 2, 3, 5, 10, 30, 100, 400] {
            let points: Vec<_> = (0..rng.usize(1..1200))
                .map(|_| [0, 1].map(|_| f64::from(rng.f32()) - 0.5))
                .collect();
            let mut values =
                [0, 1].map(|at| points.iter().map(|it| it[at]).collect::<Vec<_>>()).to_vec();
            let mut text = String::from("v0 = a; v1 = b\n");
            for next in 2..2 + statements {
                let (form, reference) = STEPS[rng.usize(..STEPS.len())];
                let [a, b, c] = [next - 1, rng.usize(..next), rng.usize(..next)];
                let (a, b) = if rng.bool() { (a, b) } else { (b, a) };
                let form = form.replace('A', &format!("v{a}")).replace('B', &format!("v{b}"));
                text += &format!("v{next} = {}\n", form.replace('C', &format!("v{c}")));
                let value = |at: usize| reference(values[a][at], values[b][at], values[c][at]);
                values.push((0..points.len()).map(value).collect());
            }
            let wanted: Vec<_> = (0..values.len()).rev().step_by(1 + statements / 50).collect();
            let names: Vec<_> = wanted.iter().map(|index| format!("v{index}")).collect();
            let single = results::<f32>(device, &text, &names, &points)?;
            let double = results::<f64>(device, &text, &names, &points)?;
            for (got, tolerance) in [(single, 2e-6), (double, 4e-15)] {
                for (got, index) in got.iter().zip(&wanted) {
                    let close = |(got, expected): (&f64, &f64)| (got - expected).abs() <= tolerance;
                    assert!(got.iter().zip(&values[*index]).all(close), "v{index} of:\n{text}");
                }
            }
        }
        Ok(())
    });
}
