//! Sums that do not depend on order.

use super::{Devices, cast, draw_indices, exactly};
use crate::support::{gpu, seeded};
use proptest::prelude::*;
use warpwise::scatter::{Op, Value};
use warpwise::{Device, Result, Scalar};

fn sums<T: Value>(device: &Device, pairs: &[(u32, T)], size: usize) -> Result<Vec<T>> {
    let (indices, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let indices = device.array(&indices, [pairs.len()])?;
    device.array(&values, [pairs.len()])?.scatter(&indices, size, Op::ReproducibleAdd)?.to_vec()
}

/// The sum, kept exact as parts that do not overlap until the very end.
fn exact_sum(values: impl Iterator<Item = f64>) -> f64 {
    let mut parts: Vec<f64> = Vec::new();
    for mut carry in values {
        parts.retain_mut(|part| {
            let sum = carry + *part;
            let taken = sum - carry;
            (*part, carry) = ((carry - (sum - taken)) + (*part - taken), sum);
            *part != 0.0
        });
        parts.push(carry);
    }
    parts.iter().sum()
}

#[track_caller]
fn assert_pairwise_bound<T: Value>(pairs: &[(u32, T)], sums: &[T]) {
    let unit = if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON } / 2.0;
    let mut cells = vec![Vec::new(); sums.len()];
    pairs.iter().for_each(|(index, value)| cells[*index as usize].push(value.cast::<f64>()));
    for (cell, (values, sum)) in cells.iter().zip(sums).enumerate() {
        let error = exact_sum(values.iter().copied().chain([-sum.cast::<f64>()])).abs();
        let depth = f64::from(values.len().next_power_of_two().ilog2());
        let bound = depth * unit * values.iter().map(|value| value.abs()).sum::<f64>();
        assert!(error <= bound, "cell {cell} is {sum}: off by {error:e}, over {bound:e}");
    }
}

fn mixed(random: &mut fastrand::Rng, exponents: std::ops::Range<i32>) -> f64 {
    (random.f64() - 0.5) * f64::from(random.i32(exponents)).exp2()
}

#[test]
fn a_million_values_shuffled_give_the_same_bits() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(4);
    let mut pairs: Vec<_> =
        (0..1_000_000).map(|_| (random.u32(..4), mixed(&mut random, -40..40) as f32)).collect();
    let devices =
        [Some(Device::cpu_with(warpwise::CpuOptions::default().check_races(false))), gpu()];
    let first = sums(&Device::cpu(), &pairs, 4)?;
    assert_pairwise_bound(&pairs, &first);
    for _ in 0..20 {
        random.shuffle(&mut pairs);
        for device in devices.iter().flatten() {
            assert_eq!(exactly(&sums(device, &pairs, 4)?), exactly(&first), "on {device}");
        }
    }
    Ok(())
}

#[test]
fn accuracy_is_per_cell() {
    let mut pairs = vec![(1, 1e-30_f32); 1000];
    pairs.push((0, 1e30));
    let small = (1000.0 * f64::from(1e-30_f32)) as f32;
    Devices::open().each_strategy(|device, label| {
        assert_eq!(sums(device, &pairs, 2)?, [1e30, small], "{label}");
        Ok(())
    });
}

#[test]
fn many_tiny_values_beside_a_large_one_count() {
    let tiny = |log: f64| (-log).exp2();
    let single = [vec![(0, 1.0_f32), (0, -1.0)], vec![(0, tiny(60.0) as f32); 4096]].concat();
    let double = [vec![(0, 1.0)], vec![(0, tiny(64.0)); 4096]].concat();
    Devices::open().each_strategy(|device, label| {
        assert_eq!(sums(device, &single, 1)?, [tiny(48.0) as f32], "{label}");
        assert_eq!(sums(device, &double, 1)?, [1.0 + f64::EPSILON], "{label}");
        Ok(())
    });
}

/// A cell's own value and one more: the result must be exactly that of `+`.
fn check_pairs<T: Value>(special: &[T], from_bits: impl Fn(u64) -> T) {
    let mut random = fastrand::Rng::with_seed(5);
    let mut pairs: Vec<_> = special.iter().flat_map(|a| special.iter().map(|b| (*a, *b))).collect();
    for _ in 0..3000 {
        // Flipping low bits and the sign gives near ties and cancellation.
        let bits = random.u64(..) >> (random.u32(..2) * random.u32(..64));
        let flips =
            random.u64(..) >> random.u32(..64) | random.u64(..2) << (8 * size_of::<T>() - 1);
        pairs.push((from_bits(bits), from_bits(bits ^ flips)));
    }
    let (start, added): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let expected = exactly(&pairs.iter().map(|(a, b)| *a + *b).collect::<Vec<_>>());
    let indices: Vec<_> = (0..pairs.len() as u32).collect();
    crate::support::on_each_device(|device| {
        let len = [pairs.len()];
        let (mut target, indices) = (device.array(&start, len)?, device.array(&indices, len)?);
        target.scatter_from(&indices, &device.array(&added, len)?, Op::ReproducibleAdd)?;
        for ((got, expected), pair) in exactly(&target.to_vec()?).iter().zip(&expected).zip(&pairs)
        {
            assert_eq!(got, expected, "the sum of {pair:?}");
        }
        Ok(())
    });
}

#[test]
fn two_values_add_as_ieee_does() {
    macro_rules! check {
        ($($t:ty),*) => {$(
            let (least, one) = (<$t>::from_bits(1), warpwise::Number::ONE);
            let sizes = [least - least, least, <$t>::MIN_POSITIVE, one, <$t>::MAX, <$t>::INFINITY];
            let special = [&sizes[..], &sizes.map(|size| -size), &[<$t>::NAN]].concat();
            check_pairs(&special, |bits| <$t>::from_bits(bits as _));
        )*};
    }
    check!(f32, f64, warpwise::f16, warpwise::bf16);
}

#[test]
fn infinities_and_nan_stay_in_their_cells() {
    let (infinity, max, nan) = (f64::INFINITY, f64::MAX, f64::NAN);
    let cells = [
        ([infinity, -max, infinity], infinity),
        ([1.0, -infinity, 2.0], -infinity),
        ([infinity, 1.0, -infinity], nan),
        ([infinity, nan, 1.0], nan),
        ([max, max, -max], max),
        ([1.0, 2.0, -3.0], 0.0),
    ];
    let pairs: Vec<_> =
        (0..).zip(cells).flat_map(|(i, (values, _))| values.map(|v| (i, v))).collect();
    Devices::open().each_strategy(|device, label| {
        let got = sums(device, &pairs, cells.len())?;
        assert_eq!(exactly(&got), exactly(&cells.map(|(_, sum)| sum)), "{label}");
        Ok(())
    });
}

fn check_any_order<T: Value>(exponents: std::ops::Range<i32>) {
    let devices = Devices::open();
    proptest!(seeded(10), |(seed: u64, count in 1..3000_usize, size in 1..700_usize)| {
        let mut random = fastrand::Rng::with_seed(seed);
        let indices = cast(&draw_indices(&mut random, count, size));
        let least = random.i32(exponents.clone());
        let range = least..exponents.end.min(least + random.i32(1..150));
        let mut pairs: Vec<(u32, T)> =
            indices.into_iter().map(|i| (i, mixed(&mut random, range.clone()).cast())).collect();
        let first = sums(&devices.0[0], &pairs, size).unwrap();
        assert_pairwise_bound(&pairs, &first);
        devices.each_strategy(|device, label| {
            random.shuffle(&mut pairs);
            assert_eq!(exactly(&sums(device, &pairs, size)?), exactly(&first), "{label}");
            Ok(())
        });
    });
}

#[test]
fn f32_is_accurate_and_the_same_under_every_strategy() {
    check_any_order::<f32>(-150..110);
}

#[test]
fn f64_is_accurate_and_the_same_under_every_strategy() {
    check_any_order::<f64>(-1000..1000);
}
