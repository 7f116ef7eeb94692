//! Every strategy against an exact reference.

use super::{Devices, cast, draw_indices};
use crate::support::{gpu, note_skipped, seeded};
use proptest::prelude::*;
use warpwise::scatter::{Index, Op, Value};
use warpwise::{Error, Result, bf16, f16};

/// Values are small integers, so that every order of addition gives the same sum. Some inputs have
/// bad indices, which must be reported and skipped.
fn check<T: Value, I: Index>(devices: &Devices, seed: u64, [count, size, width]: [usize; 3]) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut indices = draw_indices(&mut random, count, size);
    if count > 0 && random.u32(..4) == 0 {
        for bad in [size, usize::MAX, 1 << (8 * size_of::<I>() - 1)] {
            indices[random.usize(..count)] = bad;
        }
    }
    let first_bad = indices.iter().position(|index| *index >= size);
    let least = if T::LOWEST < T::ZERO { -100 } else { 0 };
    let mut draw = |len| (0..len).map(|_| random.i64(least..100)).collect::<Vec<_>>();
    let (values, start) = (draw(count * width), draw(size * width));

    for op in [Op::Add, Op::ReproducibleAdd, Op::Min, Op::Max] {
        let mut expected = start.clone();
        for (index, row) in indices.iter().zip(values.chunks(width)).filter(|(i, _)| **i < size) {
            for (cell, value) in expected[index * width..].iter_mut().zip(row) {
                *cell = match op {
                    Op::Min => *value.min(cell),
                    Op::Max => *value.max(cell),
                    _ => *cell + value,
                };
            }
        }
        devices.each_strategy(|device, label| {
            let mut target = device.array(&cast::<_, T>(&start), [size, width])?;
            let on_device = device.array(&cast::<_, I>(&indices), [count])?;
            let values = device.array(&cast(&values), [count, width])?;
            let reported = match target.scatter_from(&on_device, &values, op) {
                Err(Error::Index { position, .. }) => Some(position),
                other => other.map(|()| None)?,
            };
            assert_eq!(reported, first_bad, "{op:?}, {label}");
            assert_eq!(target.to_vec()?, cast::<_, T>(&expected), "{op:?}, {label}");
            Ok(())
        });
    }
}

/// The count, the size and the width. Sizes lie at and beside the powers of two, where the
/// thresholds are, and between them.
fn shapes() -> impl Strategy<Value = [usize; 3]> {
    let near_a_power =
        (0..11_u32, 0..3_usize).prop_map(|(log, step)| ((1_usize << log) + step - 1).max(1));
    let size = prop_oneof![near_a_power, 1..1200_usize];
    (0..4000_usize, size, prop_oneof![3 => Just(1), 1 => 2..6_usize, 1 => 30..70_usize])
        .prop_map(|(elements, cells, width)| [elements / width, cells.div_ceil(width), width])
}

macro_rules! types {
    ($($name:ident: $t:ty, $i:ty, $cases:literal;)*) => {$(
        #[test]
        fn $name() {
            let devices = Devices::open();
            proptest!(seeded($cases), |(seed: u64, shape in shapes())| {
                check::<$t, $i>(&devices, seed, shape);
            });
        }
    )*};
}

types! {
    f32_by_i32: f32, i32, 24;
    f64_by_u64: f64, u64, 8;
    f16_by_u32: f16, u32, 6;
    bf16_by_i64: bf16, i64, 6;
    i32_by_i64: i32, i64, 6;
    u32_by_u32: u32, u32, 6;
    i64_by_i32: i64, i32, 6;
    u64_by_usize: u64, usize, 6;
}

#[test]
fn bincount_counts() {
    let devices = Devices::open();
    proptest!(seeded(24), |(seed: u64, [count, size, _] in shapes())| {
        let indices = draw_indices(&mut fastrand::Rng::with_seed(seed), count, size);
        let mut expected = vec![0; size];
        indices.iter().for_each(|index| expected[*index] += 1);
        devices.each_strategy(|device, label| {
            let narrow = device.array(&cast::<_, i32>(&indices), [count])?;
            assert_eq!(narrow.bincount(size)?.to_vec()?, expected, "{label}");
            let wide = device.array(&indices, [count])?;
            assert_eq!(wide.bincount(size)?.to_vec()?, expected, "{label}");
            Ok(())
        });
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_gpu_crosses_its_own_thresholds() -> Result<()> {
    let device = gpu().expect("this test needs a GPU");
    let (tuning, mut random) = (device.tuning().scatter, fastrand::Rng::with_seed(1));
    let (table, window) = (tuning.table_bytes / 4, tuning.window_bytes / 4);
    let count = tuning.split_from.max(window) + 77;
    let values: Vec<u32> = (0..count).map(|_| random.u32(..)).collect();
    let on_device = device.array(&values, [count])?;
    for threshold in [table, table * tuning.most_parts, window] {
        for (size, sorted) in [(threshold, false), (threshold + 1, false), (threshold + 1, true)] {
            let index = |i| if sorted { i * size / count } else { random.usize(..size) } as u32;
            let (indices, mut expected): (Vec<_>, _) =
                ((0..count).map(index).collect(), vec![0_u32; size]);
            for (index, value) in indices.iter().zip(&values) {
                expected[*index as usize] = expected[*index as usize].wrapping_add(*value);
            }
            let sums = on_device.scatter(&device.array(&indices, [count])?, size, Op::Add)?;
            assert!(sums.to_vec()? == expected, "{size} cells, sorted: {sorted}");
        }
    }
    Ok(())
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_gpu_reaches_cells_beyond_32_bits() -> Result<()> {
    let device = gpu().expect("this test needs a GPU");
    let (size, places) = ((1 << 32) + 8, [3, (1 << 31) + 3, (1 << 32) + 3]);
    let (indices, values) = (device.array(&places, [3])?, [1.0, 2.0, 3.0].map(f16::from_f32));
    let values = device.array(&values, [3])?;
    let target = match values.scatter(&indices, size, Op::Max) {
        Err(error @ Error::OutOfMemory { .. }) => {
            note_skipped(&format!("cells beyond 32 bits: {error}"));
            return Ok(());
        }
        other => other?,
    };
    assert_eq!(target.gather::<usize>(&indices)?.to_vec()?, values.to_vec()?);
    // As unsigned, −1 would be inside this target.
    let negative = target.gather(&device.array(&[-1_i32], [1])?);
    assert!(matches!(negative, Err(Error::Index { index: -1, .. })));
    Ok(())
}
