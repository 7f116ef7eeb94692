//! Reductions.

use crate::support::*;
use crate::views::{Strided, for_shapes};
use warpwise::ndarray::Axis;
use warpwise::prelude::*;
use warpwise::{Number, Result, bf16, f16};

fn agrees<T: Number>(device: &Device, shape: &[usize], random: &mut fastrand::Rng) -> Result<()> {
    let x = Strided::<T>::new(device, shape, true, random)?;
    let (host, view) = (x.on_host().map(|x| x.cast::<f64>()), x.on_device()?.broadcast(shape)?);
    let host = host.broadcast(shape).unwrap();
    for axis in [None, (!shape.is_empty()).then(|| random.usize(..shape.len()))] {
        let lines: Vec<Vec<f64>> = match axis {
            Some(axis) => host.lanes(Axis(axis)).into_iter().map(|line| line.to_vec()).collect(),
            None => vec![host.iter().copied().collect()],
        };
        let each = |f: &dyn Fn(&[f64]) -> f64| lines.iter().map(|line| f(line)).collect::<Vec<_>>();
        let total = |line: &[f64]| line.iter().sum::<f64>();
        let sum = view.sum(axis)?;
        assert_eq!(sum.rank(), axis.map_or(0, |_| shape.len() - 1));
        assert_eq!(sum.cast::<f64>()?.to_vec()?, each(&total), "sum along {axis:?}");
        if axis.map_or(host.len(), |axis| shape[axis]) == 0 {
            assert_error(view.min(axis), &["no element"]);
            continue;
        }
        let low = |line: &[f64]| line.iter().copied().fold(f64::MAX, f64::min);
        let high = |line: &[f64]| line.iter().copied().fold(f64::MIN, f64::max);
        let first = |line: &[f64], wanted| line.iter().position(|x| *x == wanted).unwrap() as f64;
        let mean = |line: &[f64]| rounded::<T::Mean>(total(line) / line.len() as f64);
        assert_eq!(view.mean(axis)?.cast::<f64>()?.to_vec()?, each(&mean));
        assert_eq!(view.min(axis)?.cast::<f64>()?.to_vec()?, each(&low));
        assert_eq!(view.max(axis)?.cast::<f64>()?.to_vec()?, each(&high));
        assert_eq!(
            view.argmin(axis)?.cast::<f64>()?.to_vec()?,
            each(&|line| first(line, low(line)))
        );
        assert_eq!(
            view.argmax(axis)?.cast::<f64>()?.to_vec()?,
            each(&|line| first(line, high(line)))
        );
    }
    Ok(())
}

fn rounded<T: Number>(value: f64) -> f64 {
    warpwise::Scalar::cast::<T>(value).cast()
}

#[test]
fn reductions_agree_with_ndarray() {
    for_shapes(100, |device, shape, random| match random.u8(..4) {
        0 => agrees::<u8>(device, shape, random),
        1 => agrees::<i16>(device, shape, random),
        2 => agrees::<f32>(device, shape, random),
        _ => agrees::<f64>(device, shape, random),
    });
}

#[test]
fn sums_are_accurate_and_the_same_on_every_run() {
    on_each_device(|device| {
        let ones = device.full(1.0_f32, [])?;
        assert_eq!(ones.broadcast([1 << 25])?.sum(None)?.item()?, 33_554_432.0);
        assert_eq!(
            device.full(bf16::ONE, [4096, 2])?.sum(0)?.cast::<f32>()?.to_vec()?,
            [4096.0; 2]
        );

        // Whole multiples of 2⁻⁶⁰, so that an `i128` holds the exact sum.
        let mut random = fastrand::Rng::with_seed(8);
        let units: Vec<_> =
            (0..300_000).map(|_| i128::from(random.i32(..)) << random.u32(..60)).collect();
        let values: Vec<_> = units.iter().map(|unit| *unit as f64 / 2_f64.powi(60)).collect();
        let (x, exact) = (
            device.array(&values, [values.len()])?,
            units.iter().sum::<i128>() as f64 / 2_f64.powi(60),
        );
        for _ in 0..5 {
            assert_eq!(x.sum(None)?.item()?, exact);
        }
        Ok(())
    });
}

#[test]
fn special_values_and_empty_arrays() {
    on_each_device(|device| {
        let x = device
            .array(&[1.0, f64::NAN, -3.0, f64::NAN, f64::INFINITY, 1.0, -0.0, 0.0], [4, 2])?;
        let text =
            |array: Result<Array<f64>>| format!("{:?}", array.and_then(|it| it.to_vec()).unwrap());
        assert_eq!(text(x.sum(0)), "[inf, NaN]");
        assert_eq!(text(x.min(1)), "[NaN, NaN, 1.0, -0.0]");
        assert_eq!(text(x.max(0)), "[inf, NaN]");
        assert_eq!(text(x.cast::<f16>()?.min(0)?.cast()), "[-3.0, NaN]");
        assert_eq!((x.argmax(1)?.to_vec()?, x.argmin(None)?.item()?), (vec![1, 1, 0, 0], 1));

        let empty = device.zeros::<f64>([0, 2])?;
        assert_eq!(
            [empty.sum(0), empty.product(0), empty.mean(None), empty.max(1)].map(text),
            ["[0.0, 0.0]", "[1.0, 1.0]", "[NaN]", "[]"]
        );
        assert_error(empty.argmax(0), &["[0, 2]", "axis 0"]);
        assert_error(x.sum(2), &["[4, 2]", "no axis 2"]);

        let signed = device.array(&[-128_i8, 127, -3], [3])?;
        assert_eq!((signed.product(None)?.item()?, signed.sum(None)?.item()?), (48_768, -4));
        assert_eq!((signed.min(None)?.item()?, signed.argmax(None)?.item()?), (-128, 1));
        assert_eq!(device.array(&[1.5_f32, -4.0], [2])?.product(0)?.item()?, -6.0);
        let flags = device.array(&[false, true, true], [3])?;
        assert_eq!(
            (flags.sum(None)?.item()?, flags.min(None)?.item()?, flags.max(None)?.item()?),
            (2, false, true)
        );
        Ok(())
    });
}

#[test]
fn a_line_cut_into_chunks_is_covered_once() {
    on_each_device(|device| {
        plan_as_if_large(device);
        let len = if device.is_gpu() { 3_000_017 } else { 100_003 };
        let x = device.arange(0, 3 * len as i32, 1)?.into_shape([3, len])?;
        let total = |range: std::ops::Range<usize>| range.sum::<usize>() as i64;
        assert_eq!(x.sum(None)?.item()?, total(0..3 * len));
        assert_eq!(x.argmax(None)?.item()?, 3 * len - 1);

        let inner = x.slice(s![.., 1..])?;
        let rows = [0, 1, 2].map(|row| total(row * len + 1..(row + 1) * len));
        assert_eq!(inner.sum(1)?.to_vec()?, rows);
        assert_eq!(inner.sum(None)?.item()?, rows.iter().sum::<i64>());
        assert_eq!(inner.argmax(1)?.to_vec()?, [len - 2; 3]);
        assert_eq!(inner.argmax(None)?.item()?, 3 * (len - 1) - 1);
        Ok(())
    });
}

#[test]
fn the_last_block_merges_any_number_of_partials() {
    on_each_device(|device| {
        let mut tuning = warpwise::__private::Tuning::GPU;
        (tuning.reduce_loads, tuning.reduce_blocks) = (1, [200, 200]);
        device.set_tuning(tuning);
        // Columns alone and in vectors, in one set and in two, shared by 2 to 101 blocks.
        for columns in [63, 65, 256, 260] {
            for rows in [8, 32, 36, 131, 404] {
                let x = device.arange(0, (rows * columns) as i32, 1)?;
                let sums = x.into_shape([rows, columns])?.sum(0)?.to_vec()?;
                let sum = |column| (0..rows).map(|row| (row * columns + column) as i64).sum();
                assert_eq!(sums, (0..columns).map(sum).collect::<Vec<i64>>(), "{rows} × {columns}");
            }
        }
        Ok(())
    });
}

#[test]
fn empty_views_reduce_however_they_are_strided() {
    on_each_device(|device| {
        let (empty, full) = (device.zeros::<f32>([0, 4])?, device.full(1.0_f32, [3, 4, 8])?);
        assert_eq!(empty.slice(s![.., ..;-1])?.sum(0)?.to_vec()?, [0.0; 4]);
        for order in [[0, 1, 2], [2, 1, 0], [1, 0, 2], [1, 2, 0]] {
            let view = full.slice(s![..0, ..;-1, ..;-2])?.permute(order)?;
            let axis = order.iter().position(|axis| *axis == 0);
            assert_eq!(view.product(axis)?.to_vec()?, [1.0; 16]);
            assert_eq!(view.sum(None)?.item()?, 0.0);
            assert!(view.mean(axis)?.to_vec()?.iter().all(|mean| mean.is_nan()));
        }
        Ok(())
    });
}

#[test]
fn the_mean_of_integers_is_exact_before_it_is_rounded() {
    on_each_device(|device| {
        assert_eq!(device.array(&[i64::MAX, 1 - i64::MAX, 5], [3])?.mean(None)?.item()?, 2.0);
        assert_eq!(device.full(u64::MAX, [4096])?.mean(None)?.item()?, u64::MAX as f64);
        assert_eq!(device.full(i64::MIN, [4096, 4])?.mean(0)?.to_vec()?, [i64::MIN as f64; 4]);
        assert_eq!(device.array(&[i32::MIN, -2], [2])?.mean(None)?.item()?, -1_073_741_825.0);
        assert_eq!(device.array(&[-128_i8, 1], [2])?.mean(None)?.item()?, -63.5);
        assert_eq!(device.array(&[true, false], [2])?.mean(None)?.item()?, 0.5);
        assert!(device.zeros::<i32>([0])?.mean(None)?.item()?.is_nan());
        Ok(())
    });
}

fn both_ways_to_widen_agree<T: Number>(device: &Device) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(5);
    // Each row has exponents near one another, from the subnormals up.
    let mut draw = |i: u32| f32::from_bits(random.u32(..) & 0x81ff_ffff | (i / 64) << 25);
    let mut values: Vec<_> = (0..64 * 64).map(&mut draw).collect();
    (values[70], values[200], values[201]) = (f32::INFINITY, f32::NEG_INFINITY, f32::NAN);
    let x = device.array(&values, [64, 64])?.cast::<T>()?;
    let results = |widen_with_integers| -> Result<_> {
        device.set_tuning(warpwise::__private::Tuning { widen_with_integers, ..device.tuning() });
        let some = x.slice(s![24..36])?;
        let sums = [x.sum(1)?.to_vec()?, some.sum(0)?.to_vec()?, some.sum(None)?.to_vec()?];
        Ok(format!("{sums:?} {:?}", x.mean(1)?.to_vec()?))
    };
    assert_eq!(results(true)?, results(false)?);
    Ok(())
}

#[test]
fn a_card_with_slow_doubles_gets_the_same_bits() {
    on_each_device(|device| {
        both_ways_to_widen_agree::<f32>(device)?;
        both_ways_to_widen_agree::<f16>(device)?;
        both_ways_to_widen_agree::<bf16>(device)
    });
}

/// Each type's ends, along rows and across columns. Many types run on another's kernels.
fn ends_are_found<T: Number>(device: &Device) -> Result<()> {
    let mut values = [T::ONE; 32 * 4];
    (values[4 * 7], values[4 * 9], values[4 * 20]) = (T::HIGHEST, T::ZERO, T::LOWEST);
    let first_lowest = values.iter().position(|value| *value == T::LOWEST).unwrap();
    let x = device.array(&values, [32, 4])?;
    assert_eq!((x.min(None)?.item()?, x.max(None)?.item()?), (T::LOWEST, T::HIGHEST));
    assert_eq!((x.argmin(None)?.item()?, x.argmax(None)?.item()?), (first_lowest, 4 * 7));
    assert_eq!(x.min(0)?.to_vec()?, [T::LOWEST, T::ONE, T::ONE, T::ONE]);
    assert_eq!(x.argmax(0)?.to_vec()?, [7, 0, 0, 0]);

    let small = if T::LOWEST < T::ZERO { -3 } else { 3 };
    let x = device.array(&[small, 2].map(warpwise::Scalar::cast::<T>), [2])?;
    assert_eq!(x.sum(0)?.cast::<i32>()?.item()?, small + 2);
    assert_eq!(x.product(0)?.cast::<i32>()?.item()?, small * 2);
    assert_eq!(x.mean(0)?.cast::<f64>()?.item()?, f64::from(small + 2) / 2.0);
    Ok(())
}

#[test]
fn types_that_share_a_kernel_keep_their_own_order_and_sign() {
    on_each_device(|device| {
        macro_rules! each {
            ($($t:ty)*) => {$(ends_are_found::<$t>(device)?;)*};
        }
        each!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize f16 bf16 f32 f64);
        // As `f16`, the bits of this `bf16` are a NaN, and those of an `f16` NaN a number.
        let large = device.array(&[bf16::ONE, bf16::MAX], [2])?;
        assert_eq!((large.min(0)?.item()?, large.argmin(0)?.item()?), (bf16::ONE, 0));
        let nan = device.array(&[f16::ONE, f16::from_bits(0x7c01)], [2])?;
        assert!(nan.min(0)?.item()?.is_nan() && nan.argmin(0)?.item()? == 1);
        Ok(())
    });
}

#[test]
fn negative_zeros_sum_to_a_positive_one() {
    on_each_device(|device| {
        for widen_with_integers in [false, true] {
            device
                .set_tuning(warpwise::__private::Tuning { widen_with_integers, ..device.tuning() });
            assert_eq!(device.full(-0.0_f32, [1000])?.sum(0)?.item()?.to_bits(), 0);
            assert_eq!(device.full(-0.0_f32, [1000])?.mean(0)?.item()?.to_bits(), 0);
        }
        assert_eq!(device.full(-0.0_f64, [1000])?.sum(0)?.item()?.to_bits(), 0);
        Ok(())
    });
}
