//! What single atomic operations mean.

use crate::support::*;
use test_kernels::Best;
use test_kernels::atomics::*;
use warpwise::prelude::*;
use warpwise::{Element, Result, bf16, f16};

const SOURCE: &str = include_str!("../kernels/src/atomics.rs");

fn one() -> Grid {
    Grid::blocks(1, 1)
}

/// What a cell holds after `launch`.
fn after<T: Element>(
    device: &Device,
    initial: T,
    launch: impl Fn(&mut Array<T>) -> Result<()>,
) -> Result<T> {
    let mut cell = device.array(&[initial], [1])?;
    launch(&mut cell)?;
    cell.item()
}

/// Each cell and the old values, after operation `op` of `arithmetic` with each of `values`.
fn apply(device: &Device, op: u32, initial: f32, values: &[f32]) -> Result<(f32, Vec<f32>)> {
    let each: Vec<_> = values.iter().flat_map(|value| [*value; CELLS]).collect();
    let (each, mut olds) = (device.array(&each, [each.len()])?, device.zeros([each.len()])?);
    let mut cells = device.full(initial, [CELLS])?;
    arithmetic
        .launch(Grid::blocks(values.len(), CELLS), (op, false, &each, &mut olds, &mut cells))?;
    Ok((cells.to_vec()?[0], olds.to_vec()?))
}

const MIN: u32 = 3;
const MAX: u32 = 4;
const MINIMUM: u32 = 5;
const MAXIMUM: u32 = 6;

#[test]
fn an_operand_is_converted_before_it_is_negated() {
    on_each_device(|device| {
        assert_eq!(after(device, 1000_u16, |cell| subtract.launch(one(), (1_u8, cell)))?, 999);
        assert_eq!(after(device, 0_i64, |cell| subtract.launch(one(), (7_i128, cell)))?, -7);
        Ok(())
    });
}

#[test]
fn an_integer_that_does_not_fit_is_an_error_that_writes_nothing() {
    on_each_device(|device| {
        let mut cell = device.array(&[9_u16], [1])?;
        let negative = fault(device, subtract.launch(one(), (-1_i32, &mut cell)));
        assert_eq!(negative.message(), "-1 does not fit an atomic cell of u16");
        assert_eq!(negative.line(), marked_line(SOURCE, "<- subtract"));
        cell.clear_poison()?;
        assert_eq!(cell.item()?, 9);
        let large = after(device, 0_i64, |cell| subtract.launch(one(), (u64::MAX, cell)));
        assert_error(large, &["18446744073709551615 does not fit an atomic cell of i64"]);
        let huge = after(device, 0_i64, |cell| subtract.launch(one(), (i128::MAX, cell)));
        assert_error(huge, &["128-bit operand does not fit"]);
        Ok(())
    });
}

#[test]
fn an_operand_of_a_float_cell_is_rounded_once() {
    on_each_device(|device| {
        macro_rules! check {
            ($($value:expr => $wanted:expr;)*) => {$(
                let launch = |cell: &mut Array<_>| store_float.launch(one(), ($value, cell));
                assert_eq!(after(device, $wanted - $wanted, launch)?, $wanted, "{}", stringify!($value));
            )*};
        }
        // Most are just above a tie, where rounding twice would go down.
        check! {
            1.0 + 2_f64.powi(-11) + 2_f64.powi(-50) => f16::from_bits(0x3c01);
            1.0 + 2_f64.powi(-8) + 2_f64.powi(-50) => bf16::from_bits(0x3f81);
            1.0 + 2_f64.powi(-11) => f16::ONE;
            (1_u64 << 60) + (1 << 52) + 1 => bf16::from_f32(2_f32.powi(60) + 2_f32.powi(53));
            -(1_i64 << 60) - (1 << 36) - 1 => -2_f32.powi(60) - 2_f32.powi(37);
            (1_u128 << 100) + (1 << 76) + 1 => 2_f32.powi(100) + 2_f32.powi(77);
            -(1_i128 << 100) - (1 << 47) - 1 => -2_f64.powi(100) - 2_f64.powi(48);
            0_i128 => 0_f32;
            70_000_i32 => f16::INFINITY;
            f16::from_f32(0.5) => 0.5_f64;
            200_u8 => bf16::from_f32(200.0);
        }
        Ok(())
    });
}

#[test]
fn update_ends_on_nan() {
    on_each_device(|device| {
        assert!(after(device, f32::NAN, |cell| affine.launch(Grid::blocks(2, 64), cell))?.is_nan());
        assert_eq!(after(device, 1.0, |cell| affine.launch(Grid::blocks(1, 2), cell))?, 345.0);
        Ok(())
    });
}

#[test]
fn float_extrema_follow_the_rules_for_signs_and_nan() {
    on_each_device(|device| {
        let rising: Vec<_> = (0..512).map(|i| i as f32).collect();
        assert_eq!(apply(device, MAX, -1.0, &rising)?.0, 511.0);
        let bits =
            |op, initial, value| apply(device, op, initial, &[value]).map(|it| it.0.to_bits());
        assert_eq!(bits(MAX, f32::NEG_INFINITY, -0.0)?, (-0_f32).to_bits());
        assert_eq!(bits(MIN, -1.0, -0.0)?, (-1_f32).to_bits());
        assert_eq!((bits(MAX, -0.0, 0.0)?, bits(MAX, 0.0, -0.0)?), (0, 0));
        assert_eq!((bits(MIN, -0.0, 0.0)?, bits(MIN, 0.0, -0.0)?), (1 << 31, 1 << 31));
        for [a, b, c] in [[1.0, f32::NAN, 3.0], [f32::NAN, 3.0, 1.0], [3.0, 1.0, -f32::NAN]] {
            let end = |op| apply(device, op, a, &[b, c]).map(|it| it.0);
            assert_eq!((end(MAX)?, end(MIN)?), (3.0, 1.0));
            assert!(end(MAXIMUM)?.is_nan() && end(MINIMUM)?.is_nan());
        }
        assert_eq!(apply(device, MAX, 1.0, &[5.0])?, (5.0, vec![1.0; CELLS]));
        assert_eq!(apply(device, MAX, 7.0, &[5.0])?, (7.0, vec![7.0; CELLS]));
        Ok(())
    });
}

#[test]
fn small_cells_leave_their_neighbours_alone() {
    on_each_device(|device| {
        let (mut bytes, mut halves) =
            (device.array(&[170, 187, 204, 221], [4])?, device.full(1, [15])?);
        neighbours.launch(one(), (&mut bytes, &mut halves))?;
        assert_eq!(bytes.to_vec()?, [255, 187, 204, 221]);
        assert_eq!(halves.to_vec()?, [[1; 14].as_slice(), &[8]].concat());
        Ok(())
    });
}

#[test]
fn subnormals_flush_in_global_memory_and_stay_in_shared() {
    on_each_device(|device| {
        let mut cells = device.zeros([2])?;
        subnormals.launch(one(), &mut cells)?;
        assert_eq!(cells.to_vec()?, [0.0, f32::from_bits(4)]);
        Ok(())
    });
}

#[test]
fn a_bad_index_writes_nothing_and_the_next_launch_works() {
    on_each_device(|device| {
        let mut both = device.zeros([2])?;
        let bad = fault(device, add_at.for_each((1, 1.0, both.view_mut().slice(s![..1])?)));
        assert_eq!(bad.message(), "index out of bounds: the len is 1 but the index is 1");
        assert_eq!(bad.line(), marked_line(SOURCE, "<- add_at"));
        both.clear_poison()?;
        add_at.for_each((0, 2.0, &mut both))?;
        assert_eq!(both.to_vec()?, [2.0, 0.0]);
        Ok(())
    });
}

#[test]
fn the_macro_has_every_assignment_operator() {
    on_each_device(|device| {
        let (mut ints, mut floats) = (device.full(12, [11])?, device.full(12.0, [5])?);
        operators.launch(one(), (&mut ints, &mut floats))?;
        assert_eq!(ints.to_vec()?, [17, 7, 60, 2, 2, 4, 13, 9, 48, 3, 5]);
        assert_eq!(floats.to_vec()?, [13.0, 24.0, 3.0, 20.0, 2.0]);
        Ok(())
    });
}

#[test]
fn a_struct_is_updated_whole() {
    on_each_device(|device| {
        let values: Vec<_> = (0..5000).map(|i| (i * 37 % 5000) as f32).collect();
        let values = device.array(&values, [5000])?;
        let best =
            after(device, Best { value: -1.0, index: 0 }, |it| best_of.for_each((&values, it)))?;
        assert_eq!((best.value, best.index * 37 % 5000), (4999.0, 4999));
        Ok(())
    });
}

#[test]
fn runs_add_whether_aligned_or_not() {
    on_each_device(|device| {
        let (starts, mut wanted) = ([0, 8, 8, 4, 2, 1, 15], [0.0; 24]);
        for (start, i) in starts.iter().flat_map(|start| (0..8).map(move |i| (start, i))) {
            wanted[start + i] += (i + 1 + usize::from(i < 2)) as f32;
        }
        let starts = device.array(&starts, [7])?;
        macro_rules! check {
            ($($t:ty)*) => {$(
                let mut cells = device.zeros::<$t>([24])?;
                add_runs.for_each((&starts, &mut cells))?;
                assert_eq!(cells.cast::<f32>()?.to_vec()?, wanted);
            )*};
        }
        check!(f16 bf16 f32 f64);
        let short = fault(device, add_runs.for_each((1, &mut device.zeros::<f32>([8])?)));
        assert_eq!(short.message(), "a run of 8 values does not fit 7 cells");
        Ok(())
    });
}

#[test]
fn a_released_flag_carries_data_to_another_block() {
    on_each_device(|device| {
        for _ in 0..20 {
            let (mut data, mut flags) = (device.zeros([32])?, device.zeros([32])?);
            relay.launch(Grid::blocks(32, 1), (&mut data, &mut flags))?;
            assert_eq!(data.to_vec()?, (1..=32).rev().map(|i| 3 * i).collect::<Vec<_>>());
        }
        Ok(())
    });
}

#[test]
fn a_lock_excludes_across_blocks_and_a_dead_holder_frees_the_waiters() {
    on_each_device(|device| {
        let count = |fails| {
            let mut lock = device.zeros([1])?;
            let mut count = device.zeros([1])?;
            locked.launch(Grid::blocks(40, 33), (fails, &mut lock, &mut count))?;
            count.item()
        };
        assert_error(count(70), &["died holding the lock"]);
        assert_eq!(count(usize::MAX)?, 40 * 33);
        Ok(())
    });
}
