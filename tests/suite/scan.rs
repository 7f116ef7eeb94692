//! Scans, and reductions of segments.

use crate::support::*;
use test_kernels::scans::{Hash, Latest};
use warpwise::gpu::reduce::Reduction;
use warpwise::ndarray::{ArrayD, Axis};
use warpwise::prelude::*;
use warpwise::{Complex, Error, Result, bf16, f16};

const HASH: Hash = Hash { forbidden: u32::MAX };

fn integers(device: &Device, shape: &[usize]) -> Result<Array<u32>> {
    let values = words(shape.iter().product()).into_iter().map(|word| (word >> 33) as u32);
    device.array(&Vec::from_iter(values), shape)
}

fn hash_of<'a>(values: impl IntoIterator<Item = &'a u32>) -> [u32; 2] {
    HASH.finish(
        values.into_iter().fold(HASH.identity(), |state, it| HASH.merge(state, HASH.map(*it))),
    )
}

/// Checks a sum, and an operator that does not commute, against loops.
fn check(x: View<u32>, axis: usize) -> Result<()> {
    let (host, what) = (x.to_ndarray()?, format!("{:?} {:?} along {axis}", x.shape(), x.strides()));
    let mut sums = host.mapv(u64::from);
    sums.accumulate_axis_inplace(Axis(axis), |before, sum| *sum += before);
    assert!(x.cumsum(axis)?.to_ndarray()? == sums, "{what}");
    assert!(x.exclusive_cumsum(axis)?.to_ndarray()? == sums - host.mapv(u64::from), "{what}");
    let mut states = host.mapv(|it| HASH.map(it));
    states
        .accumulate_axis_inplace(Axis(axis), |before, state| *state = HASH.merge(*before, *state));
    assert!(x.scan(HASH, axis)?.to_ndarray()? == states.mapv(|it| HASH.finish(it)), "{what}");
    Ok(())
}

#[test]
fn a_line_agrees_with_a_loop_around_each_tile() {
    on_each_device(|device| {
        let mut lens = sizes_around([1, 8, 32, 128, 1024, 4096, 6144, 32 * 2048]);
        lens.try_for_each(|len| check(integers(device, &[len])?.view(), 0))
    });
}

#[test]
fn any_axis_of_any_view_agrees_with_a_loop() {
    on_each_device(|device| {
        for shape in [[300, 3], [3, 300], [37, 259], [2, 4100], [0, 5]] {
            let x = integers(device, &shape)?;
            for view in [x.view(), x.t(), x.slice(s![..;-1, ..;-2])?] {
                (0..2).try_for_each(|axis| check(view.clone(), axis))?;
            }
        }
        let x = integers(device, &[5, 1, 70, 6])?;
        let view = x.broadcast([5, 2, 70, 6])?.permute([2, 0, 3, 1])?;
        (0..4).try_for_each(|axis| check(view.clone(), axis))?;
        assert_eq!(
            view.cumsum(None)?.to_vec()?,
            view.to_array()?.reshape([4200])?.cumsum(0)?.to_vec()?
        );
        // More axes than one launch walks.
        check(
            integers(device, &[3; 10])?.slice([warpwise::ndarray::SliceInfoElem::from(..2); 10])?,
            4,
        )?;
        assert_eq!(device.full(7_u8, [])?.cumsum(None)?.to_vec()?, [7]);
        assert_error(x.cumsum(4), &["has no axis 4"]);
        Ok(())
    });
}

#[test]
fn the_look_back_is_right_in_any_schedule() {
    // With 32 lines side by side, a tile has 64 positions, and a supergroup 64 tiles.
    under_each_schedule(|device| {
        let x = integers(device, &[64 * 64 * 2 + 700, 17])?;
        let mut states = x.to_ndarray()?.mapv(|it| HASH.map(it));
        states
            .accumulate_axis_inplace(Axis(0), |before, state| *state = HASH.merge(*before, *state));
        assert!(x.scan(HASH, 0)?.to_ndarray()? == states.mapv(|it| HASH.finish(it)));
        Ok(())
    });
}

#[test]
fn elements_and_states_may_have_an_odd_size_or_the_largest() {
    on_each_device(|device| {
        let marks =
            Vec::from_iter((0..20_000).map(|i| if i % 4999 == 7 { i / 100 + 1 } else { 0 }));
        let latest = marks.iter().scan(0, |latest, mark| {
            *latest = if *mark == 0 { *latest } else { *mark };
            Some(*latest)
        });
        let latest = Vec::from_iter(latest);
        let column = device.array::<u64>(&marks, [20_000, 1])?;
        let odd =
            column.broadcast([20_000, 3])?.cast::<u8>()?.structs::<[u8; 3]>()?.scan(Latest, 0)?;
        assert!(odd.to_vec()?.into_iter().eq(latest.iter().map(|it| [*it as u8; 3])));
        let large =
            column.broadcast([20_000, 16])?.to_array()?.structs::<[u64; 16]>()?.scan(Latest, 0)?;
        assert!(large.to_vec()?.into_iter().eq(latest.iter().map(|it| [*it; 16])));
        Ok(())
    });
}

#[test]
fn too_much_memory_for_scratch_is_an_error() {
    on_each_device(|device| {
        let (one, offsets) = (device.full([1_u64; 16], [])?, device.array(&[0, 5], [2])?);
        let few = |len| one.broadcast([len, 64])?.reduce_segments(Latest, &offsets);
        assert!(matches!(few(1 << 33), Err(Error::OutOfMemory { .. })));
        assert_error(few(1 << 45), &["longer than a scan's"]);
        assert_eq!(few(9)?.to_vec()?, [[1; 16]; 64]);
        Ok(())
    });
}

#[test]
fn floats_have_the_same_bits_everywhere() {
    let values =
        words(70_000).into_iter().map(|it| (it as i32 as f64) * 2_f64.powi((it >> 58) as i32));
    let mut values = Vec::from_iter(values);
    values[69_990..][..2].copy_from_slice(&[f64::INFINITY, f64::NEG_INFINITY]);
    let bits = |device: &Device| {
        let x = device.array(&values, [3500, 20])?;
        let halves = x.cast::<f16>()?;
        Ok::<_, Error>([
            x.cumsum(None)?.components::<u8>()?.to_vec()?,
            x.cast::<f32>()?.cumsum(0)?.components()?.to_vec()?,
            halves.cumsum(1)?.components()?.to_vec()?,
            halves.cumsum(1)?.cummin(0)?.components()?.to_vec()?,
        ])
    };
    let expected = bits(&Device::cpu()).unwrap();
    under_each_schedule(|device| bits(device).map(|bits| assert!(bits == expected)));
}

#[test]
fn a_long_sum_of_ones_does_not_stall() {
    for device in [Some(Device::cpu()), gpu()].into_iter().flatten() {
        let one = device.full(1.0_f32, []).unwrap();
        let sums = one.broadcast([1 << 25]).unwrap().cumsum(0).unwrap().to_vec().unwrap();
        assert!(sums.iter().zip(1..).all(|(sum, count)| *sum == count as f32));
        assert_eq!(sums.last(), Some(&33_554_432.0));
    }
}

fn check_type<T: Scalar>(device: &Device) -> Result<()> {
    let x = numbers(device, [3, 100])?.cast::<T>()?;
    let (sums, least, most) = (x.cumsum(1)?, x.cummin(1)?, x.cummax(1)?);
    for end in [1, 2, 40, 100] {
        let (head, last) = (x.slice(s![.., ..end])?, s![.., end - 1]);
        assert_eq!(sums.slice(last)?.to_vec()?, head.sum(1)?.to_vec()?);
        assert_eq!(least.slice(last)?.to_vec()?, head.min(1)?.to_vec()?);
        assert_eq!(most.slice(last)?.to_vec()?, head.max(1)?.to_vec()?);
    }
    Ok(())
}

#[test]
fn each_type_agrees_with_its_reductions() {
    on_each_device(|device| {
        macro_rules! check {
            ($($t:ty)*) => {$(check_type::<$t>(device)?;)*};
        }
        check!(bool u8 i8 u16 i16 i32 i64 usize f16 bf16 f32 f64);
        let z = device.array(&[Complex::new(1.0_f32, 2.0), Complex::new(3.0, -5.0)], [2, 1])?;
        assert_eq!(z.cumsum(None)?.to_vec()?, [Complex::new(1.0, 2.0), Complex::new(4.0, -3.0)]);
        assert_eq!(z.cumsum(1)?.to_vec()?, z.to_vec()?);
        let odd = device.array(&[1.0, f32::INFINITY, f32::NAN, 0.0], [4])?;
        assert_eq!(format!("{:?}", odd.cummin(0)?.to_vec()?), "[1.0, 1.0, NaN, NaN]");
        assert_eq!(format!("{:?}", odd.cummax(0)?.to_vec()?), "[1.0, inf, NaN, NaN]");
        assert_eq!(format!("{:?}", odd.cumsum(0)?.to_vec()?), "[1.0, inf, NaN, NaN]");
        Ok(())
    });
}

#[test]
fn a_panic_in_the_operator_leaves_no_block_waiting() {
    let line = marked_line(include_str!("../kernels/src/scans.rs"), "<- forbidden");
    under_each_schedule(|device| {
        let x = device.arange(0_u32, 40_000, 1)?;
        for forbidden in [0, 5000, 39_999] {
            let fault = fault(device, x.scan(Hash { forbidden }, 0));
            assert!(fault.to_string().contains(&format!("scans.rs:{line}")), "{fault}");
        }
        assert_eq!(x.exclusive_scan(HASH, 0)?.slice(s![3])?.item()?, hash_of(&[0, 1, 2]));
        Ok(())
    });
}

#[test]
fn segments_of_any_lengths_agree_with_a_loop() {
    let short = words(900).into_iter().scan(3, |offset, word| {
        *offset += (word >> 60) as usize / 2;
        Some(*offset)
    });
    let one_holds_most = Vec::from_iter(short.chain([19_000, 19_000, 19_001, 19_990]));
    let on_tiles = Vec::from_iter((0..=9).map(|i| i * 2048));
    under_each_schedule(|device| {
        for (shape, offsets) in [
            (&[20_000][..], &one_holds_most[..]),
            (&[20_000], &on_tiles),
            (&[3000, 3], &[0, 1, 1, 2900, 3000]),
            (&[2], &[1; 5000]),
            (&[0, 2], &[0, 0, 0]),
            (&[7], &[4]),
        ] {
            let x = integers(device, shape)?;
            let x = x.slice(s![..;-1])?;
            let (host, on_device) = (x.to_ndarray()?, device.array(offsets, [offsets.len()])?);
            let expected =
                ArrayD::from_shape_fn([&[offsets.len() - 1], &shape[1..]].concat(), |at| {
                    let column = if shape.len() == 2 {
                        host.index_axis(Axis(1), at[1])
                    } else {
                        host.view()
                    };
                    hash_of(column.slice_axis(Axis(0), (offsets[at[0]]..offsets[at[0] + 1]).into()))
                });
            assert!(x.reduce_segments(HASH, &on_device)?.to_ndarray()? == expected, "{shape:?}");
        }
        Ok(())
    });
}

#[test]
fn empty_segments_give_the_identity_and_bad_offsets_are_named() {
    on_each_device(|device| {
        let offsets = device.array(&[0_u32, 0, 2], [3])?;
        let x = device.array(&[-3_i8, 5], [2])?;
        assert_eq!(x.segment_sum(&offsets)?.to_vec()?, [0, 2]);
        assert_eq!(x.segment_min(&offsets)?.to_vec()?, [i8::MAX, -3]);
        assert_eq!(x.cast::<f32>()?.segment_max(&offsets)?.to_vec()?, [f32::NEG_INFINITY, 5.0]);
        assert_eq!(x.cast::<bool>()?.segment_max(&offsets)?.to_vec()?, [false, true]);
        for (offsets, text) in
            [([0, 3], "offset 1 is 3"), ([-1, 1], "offset 0 is -1"), ([2, 1], "must not fall")]
        {
            let sums = x.segment_sum(&device.array(&offsets, [2])?);
            assert_error(sums.and_then(|sums| sums.to_vec()), &[text]);
        }
        assert_error(x.segment_sum(&device.zeros::<u32>([0])?), &["shape [0]", "one longer"]);
        assert_error(x.slice(s![0])?.segment_sum(&offsets), &["shape []"]);
        Ok(())
    });
}

#[test]
fn a_recorded_scan_starts_afresh_in_each_replay() {
    on_each_device(|device| {
        let mut x = device.full(1_u64, [10_000])?;
        device.record(|| x.assign(&x.cumsum(0)?))?.run(2)?;
        assert!(x.to_vec()?.iter().zip(1..).all(|(sum, n)| *sum == n * (n + 1) / 2));
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_scan_goes_beyond_32_bits() -> Result<()> {
    let Some(device) = gpu() else { return Ok(()) };
    let len = (1 << 32) + 12_345;
    let sums = match device.full(1.0_f32, [])?.broadcast([len])?.cumsum(0) {
        Err(error @ Error::OutOfMemory { .. }) => {
            note_skipped(&format!("a long scan: {error}"));
            return Ok(());
        }
        sums => sums?,
    };
    let sampled = sums.slice(s![..;-1_000_003])?.to_vec()?;
    assert!(
        sampled
            .iter()
            .zip((1..=len).rev().step_by(1_000_003))
            .all(|(sum, count)| *sum == count as f32)
    );
    Ok(())
}
