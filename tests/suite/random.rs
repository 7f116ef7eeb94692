//! Random numbers.

use crate::support::*;
use test_kernels::scans::{draws, philox};
use warpwise::gpu::Random;
use warpwise::prelude::*;
use warpwise::scatter::Bins;
use warpwise::{Float, Result};

/// The answers are those that Salmon and others publish with Random123.
#[test]
fn philox_gives_its_published_answers() {
    on_each_device(|device| {
        let pi = [0x299f_31d0_a409_3822, 0x0370_7344_1319_8a2e, 0x85a3_08d3_243f_6a88];
        let answers = [
            [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8],
            [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd],
            [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
        ];
        assert_eq!(
            philox.map(&device.array(&[[0; 3], [u64::MAX; 3], pi], [3])?)?.to_vec()?,
            answers
        );
        Ok(())
    });
}

fn check_floats<T: Float>(device: &Device, tolerance: f64) -> Result<()> {
    for len in [0, 1, 2, 3, 4, 5, 7, 10_003] {
        let mut random = Random::new(9, 0);
        let uniform = Vec::from_iter((0..len).map(|_| random.uniform::<T>()));
        assert_eq!(device.random_uniform::<T>(9, [len])?.to_vec()?, uniform);
        let mut random = Random::new(9, 0);
        let normal = std::iter::repeat_with(|| random.normal_pair::<T>()).flatten();
        for (got, expected) in
            device.random_normal::<T>(9, [1, len])?.to_vec()?.into_iter().zip(normal)
        {
            assert!((got - expected).cast::<f64>().abs() < tolerance, "{got} is not {expected}");
        }
    }
    Ok(())
}

#[test]
fn a_value_depends_only_on_the_seed_and_its_position() {
    with_each_plan(|device| {
        check_floats::<f32>(device, 1e-5)?;
        check_floats::<f64>(device, 1e-14)?;
        let dice = (0..3000).map(|i| Random::new(4, i).below(7) as i16 - 3);
        assert_eq!(device.random_integers(4, -3..4, [30, 100])?.to_vec()?, Vec::from_iter(dice));

        let (mut a, mut b, mut c) =
            (device.zeros([999])?, device.zeros([999])?, device.zeros([999])?);
        draws.map_into((&mut a, &mut b, &mut c), (5, 1000))?;
        for (i, got) in a.to_vec()?.into_iter().zip(b.to_vec()?).zip(c.to_vec()?).enumerate() {
            let mut random = Random::new(5, i as u64);
            assert_eq!(got, ((random.uniform(), random.uniform()), random.below(1000)));
        }
        Ok(())
    });
}

/// Pearson's statistic is under 60, which 20 fair counts exceed about once in 200,000 tries.
#[track_caller]
fn assert_fits(counts: Vec<u64>, chance: impl Fn(f64) -> f64) {
    let total = counts.iter().sum::<u64>() as f64;
    let expected = (0..).map(|bin| total * chance(bin.into()));
    let misfit: f64 =
        counts.iter().zip(expected).map(|(count, due)| (*count as f64 - due).powi(2) / due).sum();
    assert!(counts.len() <= 20 && misfit < 60.0, "{counts:?}");
}

#[test]
fn the_values_follow_their_distributions() {
    on_each_device(|device| {
        const LEN: usize = 200_000;
        let uniform = device.random_uniform::<f32>(1, [LEN])?;
        assert_fits(uniform.histogram(&Bins::even(20, 0.0, 1.0)?)?.to_vec()?, |_| 0.05);
        let (x, y, quarters) =
            (uniform.slice(s![..;2])?, uniform.slice(s![1..;2])?, Bins::even(4, 0.0, 1.0)?);
        assert_fits(x.histogram2d(&y, [&quarters; 2])?.to_vec()?, |_| 1.0 / 16.0);

        let above = |bin: f64| Float::erfc((bin * 0.4 - 4.0) / 2_f64.sqrt()) / 2.0;
        for normal in
            [device.random_normal::<f32>(2, [LEN])?.cast()?, device.random_normal::<f64>(3, [LEN])?]
        {
            let counts = normal.histogram(&Bins::even(20, -4.0, 4.0)?)?.to_vec()?;
            assert_fits(counts, |bin| above(bin) - above(bin + 1.0));
        }
        // Without rejection, every third of these would come twice as often.
        let wide = device.random_integers::<u64>(4, ..3 << 62, [LEN])?;
        assert_fits((&wide % 3)?.bincount(3)?.to_vec()?, |_| 1.0 / 3.0);
        Ok(())
    });
}

#[test]
fn a_range_may_be_whole_but_not_empty() {
    on_each_device(|device| {
        let bytes = device.random_integers::<i8>(1, .., [10_000])?;
        assert_eq!(bytes.unique()?.to_vec()?, Vec::from_iter(i8::MIN..=i8::MAX));
        let words = device.random_integers::<i64>(1, .., [100])?;
        assert!(words.min(None)?.item()? < -1 << 62 && words.max(None)?.item()? > 1 << 62);
        assert_eq!(device.random_integers(1, 5..=5, [2])?.to_vec()?, [5, 5]);
        assert_error(device.random_integers(1, 5..5, [2]), &["5..5 has no integer"]);
        let mut outputs = (device.zeros([1])?, device.zeros([1])?, device.zeros([1])?);
        let drawn = draws.map_into((&mut outputs.0, &mut outputs.1, &mut outputs.2), (1, 0));
        assert!(fault(device, drawn).to_string().contains("no random integer below 0"));
        Ok(())
    });
}
