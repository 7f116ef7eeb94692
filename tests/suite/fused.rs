//! Functions that feed reductions, scatters and histograms.

use crate::support::*;
use test_kernels::Point;
use test_kernels::fused::*;
use warpwise::gpu::reduce::{Max, Min, Sum};
use warpwise::ndarray::{ArrayD, Axis};
use warpwise::prelude::*;
use warpwise::scatter::{Bins, Op};
use warpwise::{Error, Result};

const SOURCE: &str = include_str!("../kernels/src/fused.rs");

/// `ndarray`'s sum over `axes`, which rise.
fn summed(values: &Array<i32>, axes: &[usize]) -> Result<ArrayD<i64>> {
    let all = values.to_ndarray()?.mapv(i64::from);
    Ok(axes.iter().rfold(all, |rest, axis| rest.sum_axis(Axis(*axis))))
}

/// A view of `base` with some axes reversed, thinned or shortened, in a random order.
fn scrambled<'a>(base: &'a Array<i32>, random: &mut fastrand::Rng) -> Result<View<'a, i32>> {
    let slice = |_| {
        warpwise::ndarray::Slice::new(random.isize(0..2), None, [1, 1, 1, -1, 2][random.usize(..5)])
            .into()
    };
    let view = base.slice(base.shape().iter().map(slice).collect::<Vec<_>>())?;
    let mut order = Vec::from_iter(0..base.rank());
    random.shuffle(&mut order);
    view.permute(order)
}

#[test]
fn any_axes_of_any_view_reduce_as_ndarray_does() {
    with_each_plan(|device| {
        let mut random = fastrand::Rng::with_seed(5);
        for case in 0..40 {
            let mut shape = Vec::from_iter((0..random.usize(..5)).map(|_| random.usize(1..6)));
            if let Some(long) = random.choice(0..shape.len()) {
                shape[long] = [17, 64, 130, 1100][case % 4];
            }
            let base = numbers(device, &shape)?;
            let x = if case % 3 == 0 { base.view() } else { scrambled(&base, &mut random)? };
            let stretched = x.shape().iter().map(|len| if random.bool() { *len } else { 1 });
            let y = numbers(device, Vec::from_iter(stretched))?;
            let axes = Vec::from_iter((0..x.rank()).filter(|_| random.bool()));
            let wanted = summed(&affine.map((&x, &y))?, &axes)?;
            let what = format!("{:?} {:?} over {axes:?}", x.shape(), x.strides());
            assert_eq!(affine.reduce(Sum, &axes[..], (&x, &y))?.to_ndarray()?, wanted, "{what}");
            let narrow = affine.reduce(Sum, &axes[..], (&x.cast::<i16>()?, &y.cast::<i16>()?))?;
            assert_eq!(narrow.to_ndarray()?, wanted, "{what}");
            let wide = affine.reduce(Sum, &axes[..], (&x.cast::<f64>()?, &y.cast::<f64>()?))?;
            assert_eq!(wide.cast::<i64>()?.to_ndarray()?, wanted, "{what}");
        }
        Ok(())
    });
}

#[test]
fn long_lines_are_split_among_blocks() {
    with_each_plan(|device| {
        for (shape, axis) in
            [([3, 40_001], 1), ([40_001, 3], 0), ([700, 130], 0), ([1, 100_000], 1)]
        {
            let x = numbers(device, shape)?;
            let mapped = affine.map((&x, 1))?;
            assert_eq!(affine.reduce(Sum, axis, (&x, 1))?.to_vec()?, mapped.sum(axis)?.to_vec()?);
            assert_eq!(affine.reduce(Max, None, (&x, 1))?.item()?, mapped.max(None)?.item()?);
        }
        Ok(())
    });
}

#[test]
fn positions_tensors_and_windows_feed_a_sum() {
    with_each_plan(|device| {
        let u = numbers(device, [5, 37, 70])?;
        let all = weighted.map_in(u.shape(), &u)?;
        for axes in [&[0, 1, 2][..], &[0], &[1, 2], &[0, 2], &[]] {
            let got = weighted.reduce_on(device, u.shape(), Sum, axes, &u)?;
            assert_eq!(got.to_ndarray()?, summed(&all, axes)?, "{axes:?}");
        }
        let rise = (&u.slice(s![.., .., -1])? - u.slice(s![.., .., 0])?)?;
        assert_eq!(slope.reduce(Sum, [1, 2], u.windows([2])?)?.to_ndarray()?, summed(&rise, &[1])?);
        Ok(())
    });
}

#[test]
fn outputs_are_written_in_the_same_pass() {
    with_each_plan(|device| {
        let (mut a, mut b) = (numbers(device, [6, 333])?, numbers(device, [333, 6])?);
        let (new_a, new_b, is_less) = exchange.map((&a, b.t(), 7))?;
        let (mut first, mut second) = (device.zeros([6, 333])?, device.zeros([6, 333])?);
        let count = exchange.map_reduce((&mut first, &mut second), Sum, None, (&a, b.t(), 7))?;
        assert_eq!(count.item()?, is_less.sum(None)?.item()?);
        assert_eq!((first.to_vec()?, second.to_vec()?), (new_a.to_vec()?, new_b.to_vec()?));

        let mut counts = device.full(99, [6, 2])?;
        let to = (1, counts.view_mut().slice(s![..;-1, 1])?);
        exchange.update_reduce((&mut a, b.view_mut().t()), Sum, to, (7,))?;
        assert_eq!((a.to_vec()?, b.t().to_vec()?), (new_a.to_vec()?, new_b.to_vec()?));
        assert_eq!(counts.slice(s![..;-1, 1])?.to_vec()?, is_less.sum(1)?.to_vec()?);
        assert_eq!(counts.slice(s![.., 0])?.to_vec()?, [99; 6]);
        Ok(())
    });
}

#[test]
fn no_elements_give_the_identity() {
    on_each_device(|device| {
        let none = device.zeros::<i32>([2, 0, 3])?;
        assert_eq!(affine.reduce(Sum, [1, 2], (&none, 1))?.to_vec()?, [0, 0]);
        assert_eq!(affine.reduce(Max, None, (&none, 1))?.item()?, i32::MIN);
        assert_eq!(affine.reduce(Sum, 0, (&none, 1))?.shape(), [0, 3]);
        assert_eq!(difference.histogram(&Bins::even(2, 0.0, 1.0)?, (&none, 1))?.to_vec()?, [0, 0]);
        Ok(())
    });
}

#[test]
fn wrong_axes_and_destinations_are_refused() {
    on_each_device(|device| {
        let (x, mut out) = (numbers(device, [2, 3])?, device.full(5_i64, [3])?);
        assert_error(affine.reduce(Sum, 2, (&x, 1)), &["[2, 3] has no axis 2"]);
        assert_error(affine.reduce(Sum, [1, 1], (&x, 1)), &["axis 1 is listed twice"]);
        assert_error(affine.reduce(Sum, (1, &mut out), (&x, 1)), &["gives shape [2]", "[3]"]);
        assert_error(affine.reduce(Sum, None, (1, 1)), &["`reduce_on`"]);
        let (cube, huge) = (numbers(device, [2; 10])?, x.slice(s![.., 0])?);
        assert_error(
            affine.reduce(Sum, None, (&cube, cube.t())),
            &["[2, 2, 2, 2, 2, 2, 2, 2, 2, 2] in one pass"],
        );
        let overflowing = affine.reduce_on(device, [1 << 40, 1 << 40, 2], Sum, None, (&huge, 1));
        assert_error(overflowing, &["overflows"]);
        // Axes that are kept have no such limit.
        let kept = affine.reduce(Sum, 3, (&cube, cube.t()))?;
        assert_eq!(kept.to_ndarray()?, summed(&affine.map((&cube, cube.t()))?, &[3])?);
        assert_eq!(out.to_vec()?, [5; 3]);
        Ok(())
    });
}

#[test]
fn pairs_take_no_memory_beyond_inputs_and_result() {
    on_each_device(|device| {
        let n = if device.is_gpu() { 20_000 } else { 600 };
        let x = device.linspace(0.0_f32, 1.0, n)?;
        let before = device.memory_held()?;
        let sums = gauss.reduce(Sum, 1, (x.insert_axis(1)?, &x))?;
        assert!(device.memory_held()? <= before + 4 * n);
        let (points, sums) = (x.to_vec()?, sums.to_vec()?);
        for i in [0, 1, n / 3, n - 1] {
            let wanted: f64 = points.iter().map(|y| f64::from(gauss::call(points[i], *y))).sum();
            assert!(
                (f64::from(sums[i]) / wanted - 1.0).abs() < 1e-6,
                "{i}: {} for {wanted}",
                sums[i]
            );
        }
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn pairs_beyond_32_bits() {
    let device = gpu().expect("this test needs a GPU");
    let check = || -> Result<()> {
        let (n, x) = (1_000_000_i64, device.arange(0_i32, 1_000_000, 1)?);
        let sums = affine.reduce(Sum, 1, (x.insert_axis(1)?, &x))?;
        let wanted = (0..n).map(|i| 2 * i * n - n * (n - 1) / 2);
        assert!(sums.to_vec()?.into_iter().eq(wanted));
        assert!(device.memory_held()? <= 64 << 20);
        Ok(())
    };
    check().unwrap();
}

#[test]
fn a_users_reduction_gives_the_same_bits_each_time() {
    with_each_plan(|device| {
        let values = Vec::from_iter((0..30_000).map(|i| f64::from(i * 7919 % 1009) / 300.0));
        let x = device.array(&values, [values.len()])?;
        let mean = values.iter().sum::<f64>() / 30_000.0;
        let variance = values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 29_999.0;
        let run = || shifted.reduce(Welford { lost: 1.0 }, None, (&x, 1e9))?.item();
        let [got_mean, got_variance] = run()?;
        assert!((got_mean - 1e9 - mean).abs() < 1e-5 && (got_variance - variance).abs() < 1e-6);
        for _ in 0..3 {
            assert_eq!(run()?.map(f64::to_bits), [got_mean, got_variance].map(f64::to_bits));
        }

        let points = Vec::from_iter((0..5000).map(|i| Point(i as f32, (i % 7) as f32, -2.0)));
        let corners = mirrored.reduce(Bounds, None, &device.array(&points, [5000])?)?.item()?;
        assert_eq!(corners, [Point(-4999.0, 0.0, -2.0), Point(0.0, 6.0, -2.0)]);
        let x = device.arange(0.0, 100.0, 1.0)?;
        assert_eq!(powers.reduce(Sum, 0, &x)?.item()?, [100.0, 4950.0, 328_350.0]);
        Ok(())
    });
}

#[test]
fn a_panic_in_a_reduction_spoils_nothing_else() {
    with_each_plan(|device| {
        let ones = device.full(1, [4, 20_000])?;
        let mut bad = ones.to_array()?;
        // Whole blocks fail, so they take no ticket.
        bad.view_mut().slice(s![.., ..9000])?.fill(-3)?;
        for axis in [None, Some(1)] {
            let failed = positive.reduce(Sum, axis, &bad);
            // These are queued before the host knows of the failure.
            let good = [positive.reduce(Sum, axis, &ones)?, ones.sum(axis)?];
            let found = fault(device, failed);
            assert_eq!(
                (found.line(), found.message()),
                (marked_line(SOURCE, "<- positive"), "-3 is not positive")
            );
            for sums in good {
                assert_eq!(sums.to_vec()?[0], if axis.is_none() { 80_000 } else { 20_000 });
            }
        }
        let (x, mut out) = (device.array(&[1.0, f64::NAN], [2])?, device.zeros([])?);
        let failed = shifted.reduce(Welford { lost: 0.0 }, (None, &mut out), (&x, 0.0));
        assert_eq!(fault(device, failed).line(), marked_line(SOURCE, "<- merge"));
        assert!(matches!(out.item(), Err(Error::Poisoned(_))));
        Ok(())
    });
}

#[test]
fn a_function_feeds_a_scatter() {
    on_each_device(|device| {
        let (a, b) = (numbers(device, [300, 1])?, device.arange(0, 257, 1)?);
        // A table in shared memory, and then a cache.
        for cells in [7, 100_000] {
            let (indices, values) = pair_up.map((&a, &b, cells))?;
            let (mut sums, mut lowest) =
                (device.zeros([cells as usize])?, device.full(i64::MAX, [cells as usize])?);
            pair_up.scatter_into(&mut sums, Sum, (&a, &b, cells))?;
            pair_up.scatter_into(&mut lowest, Min, (&a, &b, cells))?;
            assert_eq!(sums.to_vec()?, values.scatter(&indices, sums.len(), Op::Add)?.to_vec()?);
            assert_eq!(lowest.to_vec()?, values.scatter(&indices, sums.len(), Op::Min)?.to_vec()?);
        }
        for (size, b, message) in [
            (4, 4, "index 4 is out of range for size 4"),
            (0, 0, "index 0 is"),
            (4, -2, "index -2 is"),
        ] {
            let mut target = device.zeros([size])?;
            let found = fault(device, pair_up.scatter_into(&mut target, Sum, (0, b, 9)));
            assert!(found.message().starts_with(message), "{found}");
            assert!(matches!(target.to_vec(), Err(Error::Poisoned(_))));
        }
        let mut table = device.zeros([2, 2])?;
        assert_error(
            pair_up.scatter_into(&mut table.view_mut().t(), Sum, (0, 0, 1)),
            &["contiguous"],
        );
        Ok(())
    });
}

#[test]
fn a_function_feeds_a_histogram() {
    on_each_device(|device| {
        let (a, b) = (numbers(device, [211, 1])?, numbers(device, [400])?);
        let (x, y) = ((&a.cast::<f32>()? / 3.0)?, b.cast::<f32>()?);
        for bins in [
            Bins::even(30, -45.0, 45.0)?,
            Bins::from_edges([-99.0, -1.0, 0.0, 70.0])?,
            Bins::even(200_000, -1.0, 1.0)?,
        ] {
            let integers = difference.map((&a, &b))?.histogram(&bins)?;
            assert_eq!(difference.histogram(&bins, (&a, &b))?.to_vec()?, integers.to_vec()?);
            let floats = difference.map((&x, &y))?.histogram(&bins)?;
            assert_eq!(difference.histogram(&bins, (&x, &y))?.to_vec()?, floats.to_vec()?);
        }
        Ok(())
    });
}
