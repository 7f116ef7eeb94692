//! `dot`, `norm`, `var`, `std`, `any`, `all` and `count_nonzero`.

use crate::support::*;
use warpwise::f16;
use warpwise::ndarray::Axis;

#[test]
fn they_agree_with_ndarray_along_each_axis() {
    on_each_device(|device| {
        let x = numbers(device, [45, 301])?;
        let host = x.t().to_ndarray()?.mapv(f64::from);
        for axis in [0, 1] {
            let squares = (&host * &host).sum_axis(Axis(axis));
            assert_eq!(x.t().dot(&x.t(), axis)?.cast::<f64>()?.to_ndarray()?, squares);
            assert_eq!(x.t().norm(axis)?.to_ndarray()?, squares.sqrt());
            let variance = host.var_axis(Axis(axis), 0.0);
            assert!((x.t().var(axis)?.to_ndarray()? - &variance).iter().all(|it| it.abs() < 1e-9));
            let spread = x.cast::<f32>()?.t().std(axis)?.cast::<f64>()?.to_ndarray()?;
            assert!((spread - variance.sqrt()).iter().all(|it| it.abs() < 1e-5));
            let counts = host.mapv(|it| u64::from(it != 0.0)).sum_axis(Axis(axis));
            assert_eq!(x.t().count_nonzero(axis)?.to_ndarray()?, counts);
            let len = host.shape()[axis] as u64;
            assert_eq!(x.t().all(axis)?.to_ndarray()?, counts.mapv(|it| it == len));
        }
        let (small, row) =
            (device.array(&[-100_i8, 100], [2, 1])?, device.array(&[100_i8, 27], [2])?);
        assert_eq!(small.dot(&row, 1)?.to_vec()?, [-12_700, 12_700]);
        assert_eq!(small.cast::<f16>()?.std(None)?.item()?, f16::from_f32(100.0));
        assert_eq!(row.broadcast([1000, 2])?.dot(&row, None)?.item()?, 10_729_000);
        assert_eq!(row.broadcast([1000, 2])?.var(0)?.to_vec()?, [0.0; 2]);
        assert_error(x.var(2), &["has no axis 2"]);
        assert_error(x.dot(&x.t(), None), &["do not broadcast"]);
        Ok(())
    });
}

#[test]
fn a_large_mean_costs_the_variance_nothing() {
    on_each_device(|device| {
        let signs = Vec::from_iter((0..50_000).map(|i| if i % 2 == 0 { 1.0 } else { -1.0 }));
        let signs = device.array(&signs, [50_000])?;
        assert_eq!((&signs + 1e9_f64)?.var(None)?.item()?, 1.0);
        // The mean of these lies half-way between two values of `f32`.
        let singles = (&(&signs * 32.0)? + (1e9 + 32.0))?.cast::<f32>()?;
        assert_eq!(singles.std(None)?.item()?, 32.0);
        Ok(())
    });
}

#[test]
fn no_elements_and_nan_give_numpys_answers() {
    on_each_device(|device| {
        let none = device.zeros::<f32>([0, 2])?;
        assert_eq!((none.dot(&none, 0)?.to_vec()?, none.norm(None)?.item()?), (vec![0.0; 2], 0.0));
        assert!(
            none.var(0)?.to_vec()?.iter().all(|it| it.is_nan()) && none.std(None)?.item()?.is_nan()
        );
        assert_eq!((none.any(None)?.item()?, none.all(0)?.to_vec()?), (false, vec![true; 2]));
        assert_eq!(none.count_nonzero(1)?.shape(), [0]);

        let odd = device.array(&[f64::NAN, 1.0, f64::INFINITY, 1.0, -0.0, 0.0], [3, 2])?;
        assert_eq!(format!("{:?}", odd.var(1)?.to_vec()?), "[NaN, NaN, 0.0]");
        assert_eq!(format!("{:?}", odd.norm(1)?.to_vec()?), "[NaN, inf, 0.0]");
        assert_eq!(odd.count_nonzero(1)?.to_vec()?, [2, 2, 0]);
        assert_eq!(odd.cast::<f16>()?.any(1)?.to_vec()?, [true, true, false]);
        assert_eq!(odd.cast::<bool>()?.all(1)?.to_vec()?, [true, true, false]);
        assert_eq!(device.array(&[1e200_f64, 0.0, 0.0], [3])?.var(None)?.item()?, f64::INFINITY);
        assert_eq!(device.array(&[i8::MIN], [1])?.count_nonzero(None)?.item()?, 1);
        Ok(())
    });
}
