//! Histograms against a plain search of the edges.

use super::{Devices, cast};
use crate::support::{assert_error, numbers, on_each_device, seeded};
use proptest::prelude::*;
use warpwise::scatter::Bins;
use warpwise::{Number, Result, bf16, f16, s};

#[test]
fn integers_on_the_edges_are_not_misplaced() {
    on_each_device(|device| {
        let (numbers, bins): (Vec<i32>, _) = ((0..100).collect(), Bins::even(100, 0.0, 100.0)?);
        assert_eq!(device.array(&numbers, [100])?.histogram(&bins)?.to_vec()?, [1; 100]);
        let floats = device.array(&cast::<_, f32>(&numbers), [10, 10])?;
        assert_eq!(floats.t().histogram(&bins)?.to_vec()?, [1; 100]);
        assert_eq!(floats.slice(s![..0, ..])?.histogram(&bins)?.to_vec()?, [0; 100]);
        Ok(())
    });
}

#[test]
fn edges_behave_as_in_numpy() {
    on_each_device(|device| {
        let infinity = f32::INFINITY;
        let x = device.array(&[-infinity, -0.0, 0.1, 0.7, 1.0, infinity, f32::NAN], [7])?;
        let counts = |bins: Result<Bins>| x.histogram(&bins?)?.to_vec();
        // Even edges are rounded to `f32`, so 0.7 is on one. Given edges are not, and it is below.
        assert_eq!(counts(Bins::even(10, 0.0, 1.0))?, [1, 1, 0, 0, 0, 0, 0, 1, 0, 1]);
        assert_eq!(counts(Bins::from_edges([0.0, 0.7, 1.0]))?, [3, 1]);
        assert_eq!(counts(Bins::from_edges([0.0, 0.1]))?, [1]);
        assert_eq!(counts(Bins::even(2, 1.0, 1.0))?, [1, 1]);
        assert_eq!(counts(Bins::from_edges([0.0, 0.0, 1.0, 1.0]))?, [0, 3, 1]);
        assert_eq!(counts(Bins::from_edges([-f64::INFINITY, 0.5, f64::INFINITY]))?, [3, 3]);
        assert_eq!(counts(Bins::from_edges([-1e300, 0.5, 1e300]))?, [2, 2]);
        assert_eq!(counts(Bins::even(2, -3e38, 3e38))?, [0, 4]);
        Ok(())
    });
}

#[test]
fn bad_bins_and_weights_are_refused() {
    assert_error(Bins::even(0, 0.0, 1.0), &["bins, not 0"]);
    assert_error(Bins::even(4, 2.0, 1.0), &["2.0 to 1.0"]);
    assert_error(Bins::even(4, 0.0, f64::INFINITY), &["finite", "inf"]);
    assert_error(Bins::even(4, f64::NAN, 1.0), &["NaN"]);
    assert_error(Bins::from_edges([1.0]), &["bins, not 0"]);
    assert_error(Bins::from_edges([0.0, 2.0, 1.0]), &["edge 1 is 2.0"]);
    assert_error(Bins::from_edges([0.0, f64::NAN]), &["NaN"]);
    on_each_device(|device| {
        let x = device.zeros::<f32>([3])?;
        assert_error(x.histogram(&Bins::even(100, 1e8, 1e8 + 1.0)?), &["too narrow", "f32"]);
        assert_error(x.histogram(&Bins::even(2, -1e39, 1e39)?), &["does not fit in f32"]);
        let (bins, weights) = (Bins::even(2, 0.0, 1.0)?, device.zeros::<f32>([4])?);
        assert_error(x.weighted_histogram(&bins, &weights), &["[4]", "[3]"]);
        Ok(())
    });
}

/// Half of the samples are on an edge or a few `f32` or `f64` steps from one.
fn check<T: Number>(devices: &Devices, seed: u64, count: usize, most_bins: usize) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (low, span) = (random.f64() * 20.0 - 10.0, random.f64() * 100.0 + 10.0);
    let number = 1 + (random.f64().powi(2) * most_bins as f64) as usize;
    let jitter = [0.0, 0.9, 30.0][random.usize(..3)];
    let bins = if jitter == 0.0 {
        Bins::even(number, low, low + span)?
    } else {
        let edge = |k| low + span * (k as f64 + jitter * (random.f64() - 0.5)) / number as f64;
        let mut edges: Vec<_> = (0..=number).map(edge).collect();
        edges.sort_by(f64::total_cmp);
        Bins::from_edges(edges)?
    };
    let edges = bins.edges::<T>()?;
    let mut sample = |_| match (edges[random.usize(..=number)], random.u32(..10)) {
        (edge, 0) => edge,
        (edge, 1) => edge.next_down(),
        (edge, 2) => edge.next_up(),
        (edge, 3) => (edge as f32).next_down().into(),
        (edge, 4) => (edge as f32).next_up().into(),
        _ => low + span * (random.f64() * 1.2 - 0.1),
    };
    let mut samples: Vec<f64> = (0..count).map(&mut sample).collect();
    if random.bool() {
        samples.sort_by(f64::total_cmp);
    }
    let samples: Vec<T> = cast(&samples);
    let weights: Vec<f32> = (0..count).map(|_| random.i16(-64..64) as f32 / 8.0).collect();

    let (mut counts, mut sums) = (vec![0; number], vec![0.0; number]);
    for (x, weight) in cast::<_, f64>(&samples).into_iter().zip(&weights) {
        if (edges[0]..=edges[number]).contains(&x) {
            let bin = edges[..number].partition_point(|edge| *edge <= x) - 1;
            (counts[bin], sums[bin]) = (counts[bin] + 1, sums[bin] + weight);
        }
    }
    devices.each_strategy(|device, label| {
        let (x, weights) = (device.array(&samples, [count])?, device.array(&weights, [count])?);
        assert_eq!(x.histogram(&bins)?.to_vec()?, counts, "{label}");
        assert_eq!(x.weighted_histogram(&bins, &weights)?.to_vec()?, sums, "{label}");
        Ok(())
    });
    Ok(())
}

/// Ranges of every size that reach, and pass, the ends of the type. Samples lie around the edges.
fn check_wide_integers<T: Number>(device: &warpwise::Device, seed: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let top = 8 * size_of::<T>() as i32 + 1;
    let mut magnitude = || (random.f64() * 2.0 - 0.7) * 2_f64.powi(random.i32(-2..=top));
    let (low, span) = (magnitude(), magnitude().abs());
    let number = 1 << random.usize(..11);
    let mut edges: Vec<_> = (0..=number).map(|k| low + span * k as f64 / number as f64).collect();
    match random.u32(..8) {
        0 => edges[0] = f64::NEG_INFINITY,
        1 => edges[number] = f64::INFINITY,
        2 | 3 => edges.iter_mut().for_each(|edge| *edge = edge.round()),
        _ => {}
    }
    let mut samples = vec![T::LOWEST, T::HIGHEST];
    for _ in 0..500 {
        let (edge, reach) = (edges[random.usize(..=number)], 1 << random.u32(..top as u32));
        let nearest = if edge.is_finite() { edge as i128 } else { 0 };
        // Just there, an integer rounds to the edge or to the float beside it.
        let tie = (nearest - (nearest as f64).next_down() as i128) / 2 * random.i128(-1..=1);
        let offset =
            if random.bool() { tie + random.i128(-1..=1) } else { random.i128(-reach..reach) };
        samples.push(warpwise::Scalar::cast((nearest + offset) as u64));
    }
    let mut counts = vec![0; number];
    for x in cast::<_, f64>(&samples).into_iter().filter(|x| (edges[0]..=edges[number]).contains(x))
    {
        counts[edges[..number].partition_point(|edge| *edge <= x) - 1] += 1;
    }
    let got = device.array(&samples, [samples.len()])?.histogram(&Bins::from_edges(edges)?)?;
    assert_eq!(got.to_vec()?, counts, "seed {seed}");
    Ok(())
}

#[test]
fn wide_integers_fall_where_they_would_as_doubles() {
    on_each_device(|device| {
        (0..300).try_for_each(|seed| {
            check_wide_integers::<i32>(device, seed)?;
            check_wide_integers::<u32>(device, seed)?;
            check_wide_integers::<i64>(device, seed)?;
            check_wide_integers::<u64>(device, seed)
        })
    });
}

macro_rules! types {
    ($($name:ident: $t:ty, $most_bins:literal, $cases:literal;)*) => {$(
        #[test]
        fn $name() {
            let devices = Devices::open();
            proptest!(seeded($cases), |(seed: u64, count in 0..5000_usize)| {
                check::<$t>(&devices, seed, count, $most_bins).unwrap();
            });
        }
    )*};
}

types! {
    of_f32: f32, 1500, 24;
    of_f64: f64, 1500, 16;
    of_f16: f16, 100, 6;
    of_bf16: bf16, 20, 6;
    of_u8: u8, 300, 6;
    of_i32: i32, 300, 6;
    of_i64: i64, 300, 6;
}

#[test]
fn a_table_counts_each_point_between_its_edges() {
    on_each_device(|device| {
        let (x, y) = (numbers(device, [40, 50])?, (&numbers(device, [50, 40])? * 3)?);
        let bins =
            [&Bins::even(7, -40.0, 30.0)?, &Bins::from_edges([-99.0, 0.0, 0.0, 1.5, 120.0])?];
        let edges = [bins[0].edges::<f64>()?, bins[1].edges::<f64>()?];
        let bin = |axis: usize, value: i32| {
            let (edges, value) = (&edges[axis], f64::from(value));
            let is_inside = (edges[0]..=edges[edges.len() - 1]).contains(&value);
            is_inside.then(|| edges[1..edges.len() - 1].partition_point(|edge| *edge <= value))
        };
        let (mut counts, mut sums) = (vec![0; 28], vec![0.0; 28]);
        for (x, y) in x.to_vec()?.into_iter().zip(y.t().to_vec()?) {
            if let Some((row, column)) = bin(0, x).zip(bin(1, y)) {
                counts[row * 4 + column] += 1;
                sums[row * 4 + column] += x as f32;
            }
        }
        let table = x.histogram2d(&y.t(), bins)?;
        assert_eq!((table.shape(), table.to_vec()?), (&[7, 4][..], counts));
        let (mut x, y) = (x.cast::<f32>()?, y.t().cast::<f32>()?);
        assert_eq!(x.weighted_histogram2d(&y, bins, &x)?.to_vec()?, sums);
        x.fill(f32::NAN)?;
        assert_eq!(x.histogram2d(&y, bins)?.to_vec()?, [0; 28]);
        assert_eq!(x.slice(s![..0])?.histogram2d(&y.slice(s![..0])?, bins)?.to_vec()?, [0; 28]);
        assert_error(x.histogram2d(&y.t(), bins), &["[50, 40]", "[40, 50]"]);
        assert_error(
            x.histogram2d(&y, [&Bins::even(1 << 16, 0.0, 1.0)?; 2]),
            &["not 65536 by 65536"],
        );
        Ok(())
    });
}
