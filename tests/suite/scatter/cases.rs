//! Known results, edge cases and errors.

use super::{Devices, exactly};
use crate::support::{assert_error, cpu, on_each_device};
use warpwise::scatter::Op;
use warpwise::{Device, Error, Result, f16, s};

#[test]
fn ones_do_not_stall_at_the_precision_of_the_type() -> Result<()> {
    for device in [Some(Device::cpu()), crate::support::gpu()].into_iter().flatten() {
        let (ones, zeros) = (device.full(1.0_f32, [1 << 25])?, device.zeros::<i32>([1 << 25])?);
        assert_eq!(ones.scatter(&zeros, 1, Op::Add)?.item()?, 33_554_432.0);
        let (ones, zeros) = (device.full(f16::ONE, [5000])?, device.zeros::<u32>([5000])?);
        assert_eq!(ones.scatter(&zeros, 1, Op::Add)?.item()?, f16::from_f32(5000.0));
    }
    Ok(())
}

#[test]
fn a_bad_index_gives_its_position_and_value() {
    on_each_device(|device| {
        let (indices, ones) = (device.array(&[0, 1, 0, 1, 2, -1], [6])?, device.full(1_f32, [6])?);
        let message = ["index -1 at position 5 is out of range for size 4"];
        assert_error(ones.scatter(&indices, 4, Op::Add), &message);
        assert_error(ones.scatter(&indices, 4, Op::ReproducibleAdd), &message);
        assert_error(indices.bincount(4), &message);
        assert_error(ones.slice(s![..4])?.gather(&indices), &message);
        assert_error(indices.bincount(2), &["index 2 at position 4"]);

        let (six, one) = (device.array(&[6], [1])?, ones.slice(s![..1])?);
        assert_error(one.scatter(&six, 0, Op::Add), &["index 6 at position 0", "size 0"]);
        assert_error(ones.slice(s![..0])?.gather(&six), &["index 6 at position 0", "size 0"]);
        let no_columns = device.zeros::<f32>([1, 0])?;
        assert_error(no_columns.scatter(&six, 6, Op::Add), &["index 6 at position 0"]);
        // Its low 32 bits would be a good index.
        let wide = device.array(&[u64::MAX << 32], [1])?;
        assert_error(wide.bincount(4), &["index 18446744069414584320 at position 0"]);

        assert_eq!(one.scatter(&six, 7, Op::Add)?.to_vec()?[6], 1.0);
        Ok(())
    });
}

#[test]
fn in_place_applies_every_good_index_and_writes_nothing_else() {
    on_each_device(|device| {
        let indices = device.array(&[0, 2, -1, 1, 1], [5])?;
        let values = device.array(&[1, 2, 4, 8, 16], [5])?;
        for (part, expected) in [(s![1..3], [0, 1, 24, 0, 0]), (s![1..4;2], [0, 1, 0, 24, 0])] {
            let mut whole = device.zeros::<i32>([5])?;
            let result = whole.view_mut().slice(part)?.scatter_from(&indices, &values, Op::Add);
            assert!(matches!(result, Err(Error::Index { position: 1, index: 2, size: 2, .. })));
            assert_eq!(whole.to_vec()?, expected);
        }
        Ok(())
    });
}

#[test]
fn one_threads_bad_index_is_not_anothers() {
    on_each_device(|device| {
        let (good, bad) = (device.array(&[0, 1], [2])?, device.array(&[0, 2], [2])?);
        std::thread::scope(|scope| {
            scope.spawn(|| (0..100).for_each(|_| assert_error(bad.bincount(2), &["index 2"])));
            (0..100).try_for_each(|_| good.bincount(2).map(drop))
        })
    });
}

#[test]
fn extremes_start_at_the_identity_and_keep_nan() {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    Devices::open().each_strategy(|device, label| {
        let indices = device.array(&[0, 0, 0, 1, 1, 2], [6])?;
        let values = device.array(&[1.0, nan, 3.0, 0.0, -0.0, -1.0], [6])?;
        let of = |op| values.scatter(&indices, 4, op)?.to_vec().map(|cells| exactly(&cells));
        assert_eq!(of(Op::Max)?, exactly(&[nan, 0.0, -1.0, -infinity]), "{label}");
        assert_eq!(of(Op::Min)?, exactly(&[nan, -0.0, -1.0, infinity]), "{label}");
        let integers = device.array(&[i32::MAX, 1, 0, -5, 5, 7], [6])?;
        assert_eq!(integers.scatter(&indices, 4, Op::Min)?.to_vec()?, [0, -5, 7, i32::MAX]);
        assert_eq!(integers.scatter(&indices, 4, Op::Add)?.to_vec()?, [i32::MIN, 0, 7, 0]);
        Ok(())
    });
}

#[test]
fn shapes_of_any_rank_and_layout() {
    on_each_device(|device| {
        let indices = device.array(&[0, 1, 1, 2], [2, 2])?;
        let values = device.array(&[1, 2, 4, 8], [2, 2])?;
        assert_eq!(values.scatter(&indices, 3, Op::Add)?.to_vec()?, [1, 6, 8]);
        let backwards = indices.slice(s![..;-1, ..])?;
        assert_eq!(values.t().scatter(&backwards, 3, Op::Add)?.to_vec()?, [2, 9, 4]);

        let rows = values.scatter(&device.array(&[1], [])?, 2, Op::Add)?;
        assert_eq!((rows.shape(), rows.to_vec()?), (&[2, 2, 2][..], vec![0, 0, 0, 0, 1, 2, 4, 8]));
        let (none, no_rows) = (device.zeros::<i32>([0])?, device.zeros::<i32>([0, 2])?);
        assert_eq!(no_rows.scatter(&none, 1, Op::Max)?.to_vec()?, [i32::MIN; 2]);
        assert_eq!(no_rows.scatter(&none, 0, Op::Add)?.shape(), [0, 2]);
        assert_eq!(no_rows.gather(&none)?.shape(), [0, 2]);
        Ok(())
    });
}

#[test]
fn mismatches_show_both_sides() {
    on_each_device(|device| {
        let (indices, values) = (device.zeros::<i32>([3])?, device.zeros::<i32>([4, 2])?);
        assert_error(values.scatter(&indices, 1, Op::Add), &["[4, 2]", "[3]"]);
        let (mut target, three) = (device.zeros([5, 3])?, values.slice(s![..3, ..])?);
        assert_error(target.scatter_from(&indices, &three, Op::Add), &["[3, 2]", "[5, 3]"]);
        assert_error(device.zeros::<i32>([])?.gather(&indices), &["no rows"]);
        assert_error(three.scatter(&cpu().zeros::<i32>([3])?, 1, Op::Add), &["different devices"]);
        assert_error(indices.bincount(usize::MAX), &["overflows"]);
        Ok(())
    });
}

#[test]
fn gather_copies_rows_of_any_width_and_alignment() {
    on_each_device(|device| {
        let mut random = fastrand::Rng::with_seed(3);
        let bytes: Vec<u8> = (0..1000).map(|_| random.u8(..)).collect();
        let picks: Vec<usize> = (0..600).map(|_| random.usize(..20)).collect();
        let (whole, wide) = (device.array(&bytes, [1000])?, device.array(&picks, [2, 300])?);
        let narrow = device.array(&super::cast::<_, i32>(&picks), [2, 300])?;
        for (skip, width) in [(0, 1), (0, 6), (4, 12), (0, 8), (16, 48), (1, 48)] {
            let table = whole.slice(s![skip..skip + 20 * width])?.reshape([20, width])?;
            let row = |pick: &usize| &bytes[skip + pick * width..][..width];
            let expected: Vec<u8> = picks.iter().flat_map(row).copied().collect();
            assert_eq!(table.gather(&wide)?.shape(), [2, 300, width]);
            assert_eq!(table.gather(&wide)?.to_vec()?, expected, "width {width} from {skip}");
            assert_eq!(table.gather(&narrow)?.to_vec()?, expected, "width {width} from {skip}");
        }
        Ok(())
    });
}
