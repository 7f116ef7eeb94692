//! Broadcast: the known cases, the kinds of argument, and the errors.

use crate::support::*;
use test_kernels::Point;
use test_kernels::broadcasts::*;
use warpwise::prelude::*;
use warpwise::{bf16, f16, ops};

#[test]
fn empty_shapes_broadcast() {
    on_each_device(|device| {
        let sum = |a: &[usize], b: &[usize]| &device.zeros::<f32>(a)? + &device.zeros(b)?;
        assert_eq!(sum(&[0], &[1])?.shape(), [0]);
        assert_eq!(sum(&[2, 1, 1, 0], &[2, 1, 1, 0])?.shape(), [2, 1, 1, 0]);
        assert_eq!(sum(&[0], &[1])?.to_vec()?, []);
        Ok(())
    });
}

#[test]
fn rank_zero_is_an_array_like_any_other() {
    on_each_device(|device| {
        let x = device.array(&[3.0], [])?;
        let doubled = double.map(&x)?;
        assert_eq!((x.sum(None)?.item()?, doubled.rank(), doubled.item()?), (3.0, 0, 6.0));
        Ok(())
    });
}

#[test]
fn padding_lanes_do_nothing() {
    on_each_device(|device| {
        plan_as_if_large(device);
        for n in 1..=64 {
            let mut total = device.zeros([1])?;
            count_in.for_each((&device.zeros([n])?, &mut total))?;
            assert_eq!(total.item()?, n as f32);
        }
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn indices_beyond_32_bits_are_right() -> warpwise::Result<()> {
    let device = gpu().expect("this test needs a GPU");
    for columns in [32_769, 65_552] {
        let count = |len: usize| device.arange(0, len, 1)?.cast::<u8>();
        let sum = (&count(65_536)?.into_shape([65_536, 1])? + &count(columns)?)?;
        let mut wrong = device.zeros([1])?;
        audit.for_each((&sum, &mut wrong))?;
        assert_eq!(wrong.item()?, 0);
        // The audit uses the same engine, so look from outside too. Each column has 256 full turns.
        assert_eq!(sum.sum(None)?.item()?, columns as u64 * 256 * (255 * 128));
        assert_eq!(
            sum.slice(s![-1, -2..])?.to_vec()?,
            [2, 1].map(|back| (65_535 + columns - back) as u8)
        );
    }
    Ok(())
}

#[test]
fn a_remainder_by_zero_is_an_error_with_its_line() {
    on_each_device(|device| {
        let b = device.array(&[3, 0], [2])?;
        let found = fault(device, remainder.map((7, &b)));
        assert_eq!(
            found.line(),
            marked_line(include_str!("../kernels/src/broadcasts.rs"), "<- remainder")
        );
        assert!(found.message().contains("divisor of zero"), "{found}");
        assert!(fault(device, ops::div.map((7, &b))).message().contains("divide by zero"));
        assert_eq!(remainder.map((7, b.slice(s![..1])?))?.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn thirteen_arguments_mix_arrays_scalars_and_slices() {
    on_each_device(|device| {
        plan_as_if_large(device);
        let (row, column) =
            (device.arange(0.0, 64.0, 1.0)?, device.arange(0_usize, 2, 1)?.into_shape([2, 1])?);
        let sum = thirteen.map((
            &row,
            0.5,
            &row.cast::<u8>()?,
            -3,
            &column.cast::<bool>()?,
            &row.cast::<f16>()?,
            bf16::ONE,
            &column.cast::<u64>()?,
            10,
            row.slice(s![..;-1])?,
            100.0,
            &device.array(&[1e3, 2e3], [2])?,
            &column,
        ))?;
        let wanted = (0..128).map(|i| f64::from(2 * (i % 64) + 63 + 1108 + 1002 * (i / 64)) + 0.5);
        assert_eq!(sum.to_vec()?, wanted.collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn structs_are_elements() {
    on_each_device(|device| {
        plan_as_if_large(device);
        let mut points = device.full(Point(2.0, 3.0, 6.0), [40, 2])?;
        points.view_mut().slice(s![.., 1])?.fill(Point(1.0, 4.0, 8.0))?;
        let (stretched, lengths) = stretch.map((points.t(), -2.0))?;
        assert_eq!(lengths.to_vec()?, [[7.0; 40], [9.0; 40]].concat());
        assert_eq!(
            stretched.slice(s![.., 39])?.to_vec()?,
            [Point(-4.0, -6.0, -12.0), Point(-2.0, -8.0, -16.0)]
        );
        Ok(())
    });
}

#[test]
fn bad_arguments_are_refused_with_nothing_lost() {
    on_each_device(|device| {
        let (mut x, y) = (device.full(1.0_f32, [3, 4])?, device.zeros::<f32>([5])?);
        assert_error(&x + &y, &["[3, 4]", "[5]", "do not broadcast"]);
        assert_error(
            double.map_into(&mut x, &device.zeros([2, 3, 4])?),
            &["[2, 3, 4]", "output's [3, 4]"],
        );
        assert_error(ops::add.update(&mut x, &y), &["[3, 4]", "[5]"]);
        let outputs = (&mut device.zeros::<f64>([2])?, &mut x);
        assert_error(mix.map_into(outputs, (1.0, 1.0, 1.0)), &["outputs differ", "[2]", "[3, 4]"]);
        assert_error(&x + &Device::cpu().zeros([4])?, &["different devices", "to_device"]);
        assert_error(double.map((1.0,)), &["no argument is an array", "map_into"]);
        assert_error(count_in.for_each((1.0, x.view_mut().t())), &["contiguous", "strides [1, 4]"]);
        assert_error(
            audit.for_each((&device.zeros([3])?, &mut device.zeros([1])?)),
            &["Position<2>", "rank 1"],
        );
        let tall = y.slice(s![..1])?.broadcast([1 << 40, 1])?;
        assert_error(&tall + tall.t(), &["overflows"]);
        assert_error(
            count_in.for_each((&(&x * 0.0)?, &mut Device::cpu().zeros([1])?)),
            &["different devices"],
        );
        assert_eq!(x.to_vec()?, [1.0; 12]);
        Ok(())
    });
}
