//! The built-in functions and casts, against the host's and against true values.

use crate::support::*;
use warpwise::gpu::__private::ops_functions;
use warpwise::prelude::*;
use warpwise::{Float, Result, Scalar, bf16, f16, ops};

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
            ($($name:ident($first:ident $(, $more:ident)*);)*) => {$(
                for further in [[-2.0_f32, 0.25], [2.0, 0.25], [3.0, 0.25]] {
                    let name = stringify!($name);
                    let [$($more,)* ..] = further;
                    let single = ops::$name.map((&x, $($more),*))?.cast()?.to_vec()?;
                    let [$($more,)* ..] = further.map(f64::from);
                    let double = ops::$name.map((&wide, $($more),*))?.to_vec()?;
                    // The reference is `std`'s function, or `Float`'s where `std` has no stable
                    // one.
                    #[allow(unstable_name_collisions)]
                    let reference = move |x| f64::$name(x $(, $more)*);
                    close(name, single, &reference, true);
                    close(name, double, &reference, false);
                }
            )*};
        }
        ops_functions!(check);
        Ok(())
    });
}

/// The CPU device calls the host's functions, so those cannot judge it. These values are from
/// mpmath, worked out to 60 digits.
#[test]
fn maths_is_within_a_few_units_of_the_true_values() {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    on_each_device(|device| {
        let values = [-1e6_f32, -7.5, -0.9, -1e-9, 0.3, 2.5, 40.0, 1e5];
        let (x, wide) = (device.array(&values, [8])?, device.array(&values.map(f64::from), [8])?);
        let close = |name, got: Vec<f64>, wanted: [f64; 8], unit: f64| {
            for ((got, wanted), x) in got.into_iter().zip(wanted).zip(values) {
                let exact = got == wanted || (got.is_nan() && wanted.is_nan());
                let near = wanted.is_finite() && (got - wanted).abs() <= 5.0 * unit * wanted.abs();
                assert!(exact || near, "{name}({x}) = {got}, not {wanted}");
            }
        };
        macro_rules! check {
            ($($name:ident($($more:expr),*) = $wanted:expr;)*) => {$(
                let single = ops::$name.map((&x, $($more),*))?.cast()?.to_vec()?;
                let rounded = $wanted.map(|it: f64| f64::from(it as f32));
                close(stringify!($name), single, rounded, f32::EPSILON.into());
                let double = ops::$name.map((&wide, $($more),*))?.to_vec()?;
                close(stringify!($name), double, $wanted, f64::EPSILON);
            )*};
        }
        check! {
            sin() = [0.34999350217129294, -0.9379999767747389, -0.7833268948071467,
                -9.999999717180685e-10, 0.29552021804983797, 0.5984721441039565, 0.7451131604793488,
                0.03574879797201651];
            cos() = [0.9367521275331447, 0.3466353178350258, 0.6216099869466332, 1.0,
                0.9553364856027305, -0.8011436155469337, -0.6669380616522619, -0.9993608074382124];
            tan() = [0.373624453987599, -2.706013866772691, -1.260158155847643,
                -9.999999717180685e-10, 0.30933626267125297, -0.7470222972386603,
                -1.117214930923896, -0.035771662952898776];
            asin() = [NAN, NAN, -1.119769460301664, -9.999999717180685e-10, 0.3046926665119266, NAN,
                NAN, NAN];
            acos() = [NAN, NAN, 2.6905657870965607, 1.5707963277948966, 1.26610366028297, NAN, NAN,
                NAN];
            atan() = [-1.5707953267948966, -1.4382447944982226, -0.7328150886142093,
                -9.999999717180685e-10, 0.29145680541449914, 1.1902899496825317, 1.5458015331759765,
                1.570786326794897];
            atan2(-2.0) = [-1.5707983267948966, -1.8313987185422376, -2.718738737370307,
                -3.141592653089793, 2.992702700150991, 2.2455372690184494, 1.6207547225168393,
                1.570816326794894];
            sinh() = [-INF, -904.0209306858466, -1.0265166915407336, -9.999999717180685e-10,
                0.3045203059085488, 6.0502044810397875, 1.1769263341851e17, INF];
            cosh() = [INF, 904.0214837702167, 1.4330863609747089, 1.0, 1.0453385177590253,
                6.132289479663686, 1.1769263341851e17, INF];
            tanh() = [-1.0, -0.9999993881955461, -0.7162978585900097, -9.999999717180685e-10,
                0.2913126233608736, 0.9866142981514303, 1.0, 1.0];
            asinh() = [-14.50865773852447, -2.712465305184344, -0.808866917931269,
                -9.999999717180685e-10, 0.2956730589816015, 1.6472311463710958, 4.382182848065498,
                12.206072645555174];
            acosh() = [NAN, NAN, NAN, NAN, NAN, 1.566799236972411, 4.381870348040067,
                12.206072645505174];
            atanh() = [NAN, NAN, -1.4722193640997716, -9.999999717180685e-10, 0.3095196173030337,
                NAN, NAN, NAN];
            exp() = [0.0, 0.0005530843701478336, 0.40656966943397527, 0.999999999,
                1.3498588236675741, 12.182493960703473, 2.3538526683702e17, INF];
            exp2() = [0.0, 0.005524271728019903, 0.535886740124166, 0.9999999993068528,
                1.2311444235178113, 5.656854249492381, 1099511627776.0, INF];
            exp_m1() = [-1.0, -0.9994469156298522, -0.5934303305660247, -9.999999712180685e-10,
                0.34985882366757415, 11.182493960703473, 2.3538526683702e17, INF];
            ln() = [NAN, NAN, NAN, NAN, -1.2039727645895069, 0.9162907318741551, 3.6888794541139363,
                11.512925464970229];
            ln_1p() = [NAN, NAN, -2.302584854575495, -9.999999722180686e-10, 0.26236427363743636,
                1.252762968495368, 3.713572066704308, 11.51293546492023];
            log2() = [NAN, NAN, NAN, NAN, -1.736965536838657, 1.3219280948873624, 5.321928094887363,
                16.609640474436812];
            log10() = [NAN, NAN, NAN, NAN, -0.5228787280230257, 0.3979400086720376,
                1.6020599913279623, 5.0];
            sqrt() = [NAN, NAN, NAN, NAN, 0.5477225683874355, 1.5811388300841898, 6.324555320336759,
                316.22776601683796];
            cbrt() = [-100.0, -1.9574338205844317, -0.9654893760800516, -0.0009999999905726895,
                0.6694329589491279, 1.3572088082974534, 3.419951893353394, 46.415888336127786];
            powf(3.0) = [-1e18, -421.875, -0.7289999420642869, -9.99999915154208e-28,
                0.027000003218650946, 15.625, 64000.0, 1000000000000000.0];
            hypot(2.0) = [1000000.000002, 7.762087348130012, 2.1931712101622747, 2.0,
                2.0223748433840245, 3.2015621187164243, 40.049968789001575, 100000.00002];
            erf() = [-1.0, -1.0, -0.7969082004549685, -1.1283791351827703e-9, 0.32862677175271543,
                0.999593047982555, 1.0, 1.0];
        }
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
