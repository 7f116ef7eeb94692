//! The built-in functions and casts, against the host's.

use crate::support::*;
use warpwise::prelude::*;
use warpwise::{Result, Scalar, bf16, f16, ops};

/// Equal as printed, so that NaN and the signs of zeros count.
#[track_caller]
fn same<T: Scalar>(got: Result<Array<T>>, wanted: impl IntoIterator<Item = T>) {
    let wanted: Vec<_> = wanted.into_iter().collect();
    assert_eq!(format!("{:?}", got.and_then(|it| it.to_vec()).unwrap()), format!("{wanted:?}"));
}

#[test]
fn maths_is_within_a_few_units_in_the_last_place() {
    on_each_device(|device| {
        let values =
            [-1e6, -7.5, -0.9, -1e-9, 0.0, 0.3, 0.5, 1.0, 2.5, 40.0, 1e5, f32::INFINITY, f32::NAN];
        let (x, wide) = (device.array(&values, [13])?, device.array(&values.map(f64::from), [13])?);
        let close = |name, got: Vec<f64>, reference: &dyn Fn(f64) -> f64, single: bool| {
            for (got, x) in got.into_iter().zip(values) {
                let (wanted, unit) = match reference(x.into()) {
                    wanted if single => (f64::from(wanted as f32), f32::EPSILON.into()),
                    wanted => (wanted, f64::EPSILON),
                };
                let exact = got == wanted || (got.is_nan() && wanted.is_nan());
                assert!(
                    exact || (got - wanted).abs() <= 5.0 * unit * wanted.abs(),
                    "{name}({x}) = {got}, not {wanted}"
                );
            }
        };
        macro_rules! check {
            ($($name:ident($($more:expr),*))*) => {$(
                let reference = |x| f64::$name(x $(, $more)*);
                close(stringify!($name), ops::$name.map((&x, $($more),*))?.cast()?.to_vec()?, &reference, true);
                close(stringify!($name), ops::$name.map((&wide, $($more),*))?.to_vec()?, &reference, false);
            )*};
        }
        check! {
            sin() cos() tan() asin() acos() atan() atan2(-2.0) sinh() cosh() tanh() asinh() acosh() atanh()
            exp() exp2() exp_m1() ln() ln_1p() log2() log10() sqrt() cbrt() powf(3.0) hypot(2.0)
            floor() ceil() trunc() round() round_ties_even() mul_add(3.0, 0.25)
        }
        let erf = ops::erf.map(&device.array(&[0.5_f64], [1])?)?.item()?;
        assert!((erf - 0.520_499_877_813_046_5).abs() < 1e-15);
        Ok(())
    });
}

#[test]
fn inverse_hyperbolic_functions_hold_at_their_extremes() {
    on_each_device(|device| {
        let close = |got: Array<f32>, wanted: f32| {
            got.item().map(|got| assert!((got / wanted - 1.0).abs() < 5e-7, "{got}, not {wanted}"))
        };
        assert!(ops::acosh.map(&device.full(-105_614_f32, [])?)?.item()?.is_nan());
        close(ops::atanh.map(&device.full(-0.999_999, [])?)?, -7.247_732_6)?;
        close(ops::asinh.map(&device.full(-3e38, [])?)?, -89.289_99)?;
        close(ops::acosh.map(&device.full(3e38, [])?)?, 89.289_99)?;
        close(ops::acosh.map(&device.full(1.0001, [])?)?, 0.014_143_191)
    });
}

#[test]
fn integer_arithmetic_wraps() {
    on_each_device(|device| {
        let (a, b) = ([i8::MIN, -7, 100, 0], [-1, 2, 100, 5]);
        let (x, y) = (device.array(&a, [4])?, device.array(&b, [4])?);
        let zip = |f: fn(i8, i8) -> i8| (0..4).map(move |i| f(a[i], b[i]));
        same(&x + &y, zip(i8::wrapping_add));
        same(&x - &y, zip(i8::wrapping_sub));
        same(&x * &y, zip(i8::wrapping_mul));
        same(&x / &y, zip(i8::wrapping_div));
        same(&x % &y, zip(i8::wrapping_rem));
        same(-&x, a.map(i8::wrapping_neg));
        same(ops::abs.map(&x), a.map(i8::wrapping_abs));
        same(ops::min.map((&x, &y)), zip(i8::min));
        same(ops::maximum.map((&x, &y)), zip(i8::max));
        Ok(())
    });
}

#[test]
fn float_arithmetic_and_comparisons_follow_ieee() {
    on_each_device(|device| {
        macro_rules! check {
            ($($t:ty)*) => {$({
                let a = [1e4, -0.0, f32::NAN, -7.5, 3.0].map(Scalar::cast::<$t>);
                let b = [0.3, 0.0, 1.0, 2.0, 3.0].map(Scalar::cast::<$t>);
                let (x, y) = (device.array(&a, [5])?, device.array(&b, [5])?);
                let each = || a.into_iter().zip(b);
                same(&x + &y, each().map(|(a, b)| a + b));
                same(&x * &y, each().map(|(a, b)| a * b));
                same(&x / &y, each().map(|(a, b)| a / b));
                same(&x % &y, each().map(|(a, b)| a % b));
                same(ops::min.map((&x, &y)), [b[0], a[1], b[2], a[3], a[4]]);
                same(ops::maximum.map((&x, &y)), [a[0], b[1], a[2], b[3], a[4]]);
                same(ops::eq.map((&x, &y)), each().map(|(a, b)| a == b));
                same(ops::ne.map((&x, &y)), each().map(|(a, b)| a != b));
                same(ops::lt.map((&x, &y)), each().map(|(a, b)| a < b));
                same(ops::le.map((&x, &y)), each().map(|(a, b)| a <= b));
                same(ops::ge.map((&x, &y)), each().map(|(a, b)| a >= b));
                same(ops::select.map((&ops::gt.map((&x, &y))?, &x, &y)), [a[0], b[1], b[2], b[3], b[4]]);
            })*};
        }
        check!(f16 bf16 f32 f64);
        let flags = device.array(&[false, true], [2])?;
        same(ops::and.map((&flags, flags.insert_axis(1)?)), [false, false, false, true]);
        same(ops::or.map((&flags, flags.insert_axis(1)?)), [false, true, true, true]);
        same(ops::not.map(&flags), [true, false]);
        Ok(())
    });
}

#[test]
fn casts_do_what_as_does() {
    on_each_device(|device| {
        macro_rules! check {
            ($values:expr => $($to:ty)*) => {
                let x = device.array(&$values, [$values.len()])?;
                $(same(x.cast::<$to>(), $values.map(|value| value as $to));)*
            };
        }
        check!([f32::NAN, -1e30, -1.9, 0.5, 300.7, f32::INFINITY] => u8 i16 i32 u64 f64);
        check!([f64::NAN, -1e300, 1e-300, 4e9, 1e19] => i8 u32 i64 usize f32);
        check!([i64::MIN, -1, 16_777_217, i64::MAX] => u8 i32 u64 f32 f64);
        let x = device.array(&[0.0, -0.0, 0.1, f32::NAN, 1e5], [5])?;
        same(x.cast(), [false, false, true, true, true]);
        same(x.cast::<bool>()?.cast(), [0_u8, 0, 1, 1, 1]);
        same(x.cast(), x.to_vec()?.into_iter().map(f16::from_f32));
        same(x.cast(), x.to_vec()?.into_iter().map(bf16::from_f32));
        Ok(())
    });
}
