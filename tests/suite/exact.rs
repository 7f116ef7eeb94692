//! Exact sums in kernels.

use crate::support::*;
use test_kernels::exact::*;
use warpwise::gpu::bytemuck::cast;
use warpwise::prelude::*;
use warpwise::{ExactSum, Result};

/// What `ExactSum<4>` rounds values to.
const UNIT: f64 = 1.0 / (1_u64 << 58) as f64;

fn sums(
    device: &Device,
    cells: &[usize],
    values: &[f64],
    size: usize,
) -> Result<Array<ExactSum<4>>> {
    let mut sums = device.zeros([size])?;
    let (cells, values) =
        (device.array(cells, [cells.len()])?, device.array(values, [values.len()])?);
    add_exactly.for_each((&cells, &values, &mut sums)).map(|()| sums)
}

#[test]
fn totals_are_those_of_integer_arithmetic_in_any_order() {
    // Cell 0 rises through many carries, cell 1 falls, and the others cross zero again and again.
    let value = |word: u64| {
        let value = (word as i64 as f64) * UNIT / f64::from(2 << (word >> 8 & 15));
        [value.abs(), -value.abs(), value, value * 1e-12][word as usize % 4]
    };
    let words = words(20_000);
    let cells = Vec::from_iter(words.iter().map(|word| *word as usize % 4));
    let values = Vec::from_iter(words.into_iter().map(value));
    let mut expected = [0_i128; 5];
    for (cell, value) in cells.iter().zip(&values) {
        expected[*cell] += (value / UNIT).round_ties_even() as i128;
    }
    assert!(expected[0] > 1 << 70 && expected[1] < -1 << 70);
    under_each_schedule(|device| {
        let sums = sums(device, &cells, &values, 5)?;
        assert_eq!(sums.to_vec()?, expected.map(cast::<_, ExactSum<4>>));
        let rounded = expected.map(|units| units as f64 * UNIT);
        assert_eq!(sums.to_f64()?.to_vec()?, rounded);
        assert_eq!(sums.slice(s![..;2])?.to_f64()?.to_vec()?, [rounded[0], rounded[2], 0.0]);
        assert_eq!(sums.to_vec()?[1].to_f64(), rounded[1]);
        assert_eq!(sums.slice(s![..0])?.to_f64()?.shape(), [0]);
        Ok(())
    });
}

#[test]
fn values_round_to_the_nearest_unit_and_the_range_includes_its_ends() {
    on_each_device(|device| {
        let values = [16.0, -16.0, 0.5 * UNIT, 1.5 * UNIT, -0.75 * UNIT, 5e-324];
        let sums = sums(device, &[0, 1, 2, 3, 4, 5], &values, 6)?;
        assert_eq!(sums.to_f64()?.to_vec()?, [16.0, -16.0, 0.0, 2.0 * UNIT, -UNIT, 0.0]);
        Ok(())
    });
}

#[test]
fn any_number_is_an_operand() {
    on_each_device(|device| {
        let mut sums = device.zeros([1])?;
        mix_exactly.launch(Grid::blocks(10, 100), &mut sums)?;
        assert_eq!(sums.item()?.to_f64(), 1750.0);
        Ok(())
    });
}

#[test]
fn a_value_out_of_range_is_an_error() {
    on_each_device(|device| {
        let cases = [(16.5, "16.5"), (-1e3, "-1000"), (f64::NAN, "NaN"), (f64::INFINITY, "inf")];
        for (value, text) in cases {
            let error = fault(device, sums(device, &[0, 0], &[1.0, value], 1)).to_string();
            let line = marked_line(include_str!("../kernels/src/exact.rs"), "<- exact");
            assert!(error.contains(&format!("exact.rs:{line}")), "{error}");
            assert!(
                error.contains(&format!("{text} is outside the range of an `ExactSum<4>`")),
                "{error}"
            );
        }
        assert!(sums(device, &[0], &[16_f64.next_up()], 1).and_then(|it| it.to_vec()).is_err());
        Ok(())
    });
}

#[test]
fn a_total_that_overflows_is_an_error() {
    on_each_device(|device| {
        let merge = |start: i128, more: i128| {
            let mut sums = device.full(cast(start), [1])?;
            merge_exactly.for_each((&device.full(cast(more), [1])?, &mut sums))?;
            sums.item().map(cast::<_, i128>)
        };
        let ends =
            [i128::MIN, i128::MIN + 1, -1 << 64, -1, 0, 1, 1 << 64, i128::MAX - 1, i128::MAX];
        for (start, more) in ends.into_iter().flat_map(|start| ends.map(|more| (start, more))) {
            match start.checked_add(more) {
                Some(sum) => assert_eq!(merge(start, more)?, sum),
                None => assert_error(merge(start, more), &["`ExactSum<4>` overflows"]),
            }
        }
        Ok(())
    });
}
