//! Parameters with shapes, grids with axes, and broadcasts over a given shape.

use crate::support::*;
use test_kernels::shaped::*;
use warpwise::ndarray::{self, Array2};
use warpwise::prelude::*;
use warpwise::{Error, Result};

const SOURCE: &str = include_str!("../kernels/src/shaped.rs");

fn matrix(array: &Array<i32>) -> Result<Array2<i32>> {
    Ok(array.to_ndarray()?.into_dimensionality().unwrap())
}

#[test]
fn a_tensor_reads_any_view() {
    with_each_plan(|device| {
        let (x, row) = (numbers(device, [3, 19, 41])?, numbers(device, [41])?);
        for view in [x.view(), x.t(), x.slice(s![..;-1, 1..;2, ..;-3])?, row.broadcast([2, 9, 41])?]
        {
            assert_eq!(read_at.map_in(view.shape(), &view)?.to_vec()?, view.to_vec()?);
        }
        let (bytes, doubles) = (x.cast::<u8>()?, x.cast::<f64>()?);
        assert_eq!(read_at.map_in([41, 19, 3], bytes.t())?.to_vec()?, bytes.t().to_vec()?);
        assert_eq!(read_at.map_in([3, 19, 41], &doubles)?.to_vec()?, doubles.to_vec()?);
        Ok(())
    });
}

#[test]
fn a_tensor_writes_and_updates_any_view() {
    with_each_plan(|device| {
        let (values, mut out) = (numbers(device, [33, 17])?, device.zeros([17, 66])?);
        write_at.for_each((&values, out.view_mut().slice(s![.., ..;-2])?.t()))?;
        assert_eq!(out.slice(s![.., ..;-2])?.t().to_vec()?, values.to_vec()?);
        assert!(out.slice(s![.., ..;2])?.to_vec()?.iter().all(|it| *it == 0));

        // Row 2 and column 3 are outside, though their offsets are inside the array.
        let (rows, columns) =
            (device.array(&[0, 1, 1, 2], [4, 1])?, device.array(&[0, 2, 3], [3])?);
        let mut counts = device.zeros([3, 2])?;
        count_pairs.for_each((&rows, &columns, counts.view_mut().t()))?;
        assert_eq!(counts.to_vec()?, [1, 2, 0, 0, 1, 2]);
        Ok(())
    });
}

#[test]
fn each_axis_of_a_tensor_is_checked() {
    on_each_device(|device| {
        let x = numbers(device, [2, 3, 4])?;
        for (shape, text) in [
            ([3, 1, 1], "axis 0 has length 2 but the index is 2"),
            ([1, 4, 1], "axis 1 has length 3 but the index is 3"),
            ([1, 1, 5], "axis 2 has length 4 but the index is 4"),
        ] {
            let found = fault(device, read_at.map_in(shape, &x));
            assert!(found.message().ends_with(text), "{found}");
            assert_eq!(found.line(), marked_line(SOURCE, "<- read_at"));
        }
        assert_error(read_at.map_in([1, 1, 1], x.reshape([6, 4])?), &["rank 3", "[6, 4]"]);
        let one = numbers(device, [1])?;
        assert_error(read_at.map_in([1, 1, 1], one.broadcast([1, 1 << 32, 1])?), &["2³²"]);
        Ok(())
    });
}

#[test]
fn windows_agree_with_ndarray() {
    with_each_plan(|device| {
        let (image, weights) = (numbers(device, [23, 45])?, numbers(device, [2, 3])?);
        let (pixels, kernel) = (matrix(&image)?, matrix(&weights)?);
        let wanted =
            ndarray::Zip::from(pixels.windows((2, 3))).map_collect(|it| (&it * &kernel).sum());
        let windows = image.windows([2, 3])?;
        assert_eq!(matrix(&convolve.map((&windows, &weights))?)?, wanted);
        let some = convolve.map((windows.slice(s![..;-2, 1..;3])?, weights.reshape([6])?))?;
        assert_eq!(matrix(&some)?, wanted.slice(s![..;-2, 1..;3]));

        let rises = diagonal.map(image.cast::<i8>()?.windows([2, 2])?)?.cast()?;
        assert_eq!(matrix(&rises)?, &pixels.slice(s![1.., 1..]) - &pixels.slice(s![..-1, ..-1]));

        // The rows of an array are windows too.
        let rows = numbers(device, [100, 3])?;
        assert_eq!(pick.map((&rows, 2))?.to_vec()?, rows.slice(s![.., 2])?.to_vec()?);
        let cubes = device.arange(0, 2 * 3 * 9 * 40, 1)?.into_shape([2, 3, 9, 40])?;
        let (down, across) = corners.map(cubes.windows([2, 2, 2])?)?;
        assert_eq!(down.shape(), [2, 2, 8, 39]);
        assert!(down.to_vec()?.iter().zip(across.to_vec()?).all(|it| it == (&360, 41)));
        assert_eq!(convolve.map((weights.t().windows([2, 3])?, &weights))?.shape(), [2, 0]);
        Ok(())
    });
}

#[test]
fn a_tensor_has_a_window_wherever_one_fits() {
    with_each_plan(|device| {
        let all = device.arange(0, 40 * 9 * 2, 1)?.into_shape([40, 9, 2])?;
        for u in [all.t(), all.t().slice(s![.., ..;-1, ..;3])?, all.t().slice(s![.., ..3])?] {
            let shape: [usize; 3] = u.shape().try_into().unwrap();
            let values = ndarray::Array::from_shape_vec(shape, u.to_vec()?).unwrap();
            let wanted = values.indexed_iter().map(|((z, y, x), centre)| {
                let first = values.get([z, y.wrapping_sub(2), x.wrapping_sub(1)]);
                first.zip(values.get([z, y + 1, x + 1])).map_or([-1; 3], |(a, b)| [*a, *centre, *b])
            });
            assert_eq!(around.map_in(shape, &u)?.to_vec()?, Vec::from_iter(wanted));
        }

        let centres = device.array(&[0, 1, 3, 4, 5, (1 << 32) + 2, usize::MAX], [7])?;
        let (mut cells, mut misses) = (device.zeros([5])?, device.zeros([1])?);
        splat.for_each((&centres, &mut cells, &mut misses))?;
        assert_eq!((cells.to_vec()?, misses.item()?), (vec![1, 1, 2, 1, 1], 5));
        Ok(())
    });
}

#[test]
fn a_window_or_an_array_of_the_wrong_shape_is_refused() {
    on_each_device(|device| {
        let (image, weights) = (numbers(device, [5, 6])?, numbers(device, [2, 3])?);
        assert_error(convolve.map((&image, &weights)), &["[5, 6]", "windows([2, 3])"]);
        assert_error(
            convolve.map((image.t().windows([2, 3])?, &weights)),
            &["contiguous last axis"],
        );
        assert_error(image.windows([2, 0]), &["no windows of size [2, 0]"]);
        assert_error(image.windows([1, 1, 1]), &["[5, 6] has no windows"]);
        for wrong in [numbers(device, [3, 2])?, numbers(device, [5])?] {
            assert_error(convolve.map((&weights, &wrong)), &["size [2, 3] cannot take shape"]);
        }
        assert_error(convolve.map((&weights, image.slice(s![..2, ..3])?)), &["contiguous"]);
        let found = fault(device, pick.map((&weights, 3)));
        assert!(found.message().ends_with("axis 0 has length 3 but the index is 3"), "{found}");
        assert_eq!(found.line(), marked_line(SOURCE, "<- pick"));
        Ok(())
    });
}

#[test]
fn passed_and_shared_arrays_mix() {
    on_each_device(|device| {
        let (weights, mut out) = (device.array(&[1, 2, 3, 4], [4])?, device.zeros([4])?);
        weigh.launch(Grid::threads(32), (&weights, &mut out))?;
        assert_eq!(out.to_vec()?, [8, 16, 24, 32]);
        Ok(())
    });
}

#[test]
fn a_struct_of_slices_is_one_parameter() {
    on_each_device(|device| {
        let (starts, columns) = (device.array(&[0, 2, 2, 3], [4])?, device.array(&[0, 2, 1], [3])?);
        let (values, x) = (device.array(&[3, 2, 1], [3])?, device.array(&[100, 10, 1], [3])?);
        let csr = || (&starts, &columns, values.slice(s![..;-1]).unwrap(), 2);
        assert_eq!(sparse_map.map_in([3], (csr(), &x))?.to_vec()?, [204, 0, 60]);
        let mut y = device.zeros([3])?;
        sparse_kernel.launch(Grid::blocks(1, 2), (csr(), &x, &mut y))?;
        assert_eq!(y.to_vec()?, [204, 0, 60]);

        let found = fault(device, sparse_map.map_in([3], (csr(), x.slice(s![..2])?)));
        assert!(found.message().ends_with("the len is 2 but the index is 2"), "{found}");
        assert_eq!(found.line(), marked_line(SOURCE, "<- row_times"));
        Ok(())
    });
}

#[test]
fn const_generics_choose_the_tile() {
    on_each_device(|device| {
        let (a, b) = (numbers(device, [21, 18])?, numbers(device, [35, 18])?);
        let wanted = matrix(&a)?.dot(&matrix(&b)?.t());
        let mut c = device.zeros([21, 35])?;
        matmul::<4>.launch(Grid::tiles([21, 35], [4, 4]), (&a, b.t(), &mut c))?;
        assert_eq!(matrix(&c)?, wanted);
        let (a, b, mut c) = (a.cast::<f32>()?, b.cast::<f32>()?, device.zeros([21, 35])?);
        matmul::<16>.launch(Grid::tiles([21, 35], [16, 16]), (&a, b.t(), &mut c))?;
        assert_eq!(matrix(&c.cast()?)?, wanted);
        Ok(())
    });
}

#[test]
fn threads_know_their_place_on_three_axes() {
    on_each_device(|device| {
        let mut out = device.zeros([4, 15, 12])?;
        place.launch(Grid::tiles(out.shape(), [2, 3, 4]), &mut out)?;
        let wanted = ndarray::indices((4, 15, 12)).into_iter();
        let wanted = wanted.map(|(z, y, x)| [[z / 2, y / 3, x / 4], [z % 2, y % 3, x % 4]]);
        assert_eq!(out.to_vec()?, Vec::from_iter(wanted));

        place.launch(Grid::tiles([4, 0, 12], [2, 3, 4]), &mut out)?;
        let mut refused = |grid, text| assert_error(place.launch(grid, &mut out), &[text]);
        refused(Grid::blocks(1, 24), "needs `Grid::tiles` of rank 3");
        refused(Grid::tiles([4, 15], [2, 3]), "needs `Grid::tiles` of rank 3");
        refused(Grid::tiles([4, 15], [2, 3, 4]), "cannot cover a shape of rank 2");
        refused(Grid::tiles([4, 15, 12], [2, 0, 4]), "tiles of [2, 0, 4]");
        refused(Grid::tiles([usize::MAX; 3], [1, 1, 1]), "a grid can have");
        refused(Grid::tiles([4, 15, 12], [2, 3, 4]).block_size(32), "a block has 24 threads");
        Ok(())
    });
}

#[test]
fn checks_that_have_moved_fail_as_they_did() {
    on_each_device(|device| {
        let (from, mut to) = (numbers(device, [16, 24])?.cast::<f32>()?, device.zeros([24, 16])?);
        transpose.launch(Grid::tiles([16, 24], [8, 8]), (&from, &mut to))?;
        assert_eq!(to.to_vec()?, from.t().to_vec()?);
        // Each thread's third row is the first that is missing.
        let short = from.slice(s![..4])?;
        let found = fault(device, transpose.launch(Grid::tiles([4, 8], [8, 8]), (short, &mut to)));
        let row = 4 + found.thread() / 8;
        assert!(found.message().ends_with(&format!("length 4 but the index is {row}")), "{found}");
        assert_eq!(found.line(), marked_line(SOURCE, "<- transpose"));
        Ok(())
    });
}

#[test]
fn a_cell_may_hold_an_index_or_a_bool() {
    on_each_device(|device| {
        let next = Vec::from_iter((0..32).map(|i| i * 7 % 32));
        let (mut out, mut flags) = (device.zeros([32])?, device.zeros([32])?);
        follow.launch(Grid::threads(32), (&device.array(&next, [32])?, &mut out, &mut flags))?;
        assert_eq!(out.to_vec()?, Vec::from_iter(next.iter().rev().map(|i| next[*i as usize])));
        assert_eq!(flags.to_vec()?, Vec::from_iter(next.iter().rev().map(|i| i % 2 == 1)));
        Ok(())
    });
}

#[test]
fn a_shape_needs_no_array() {
    with_each_plan(|device| {
        for shape in [&[][..], &[0, 5], &[1001], &[37, 41], &[2; 11]] {
            let mut total = device.zeros([1])?;
            count_calls.for_each_in(shape, &mut total)?;
            assert_eq!(total.item()? as usize, shape.iter().product::<usize>());
        }
        assert_eq!(number.map_on(device, [37, 41], (41,))?.to_vec()?, Vec::from_iter(0..37 * 41));
        let widths = device.array(&[0, 10], [2, 1])?;
        assert_eq!(number.map_in([2, 3], &widths)?.to_vec()?, [0, 1, 2, 10, 11, 12]);
        assert_error(number.map_in([3, 3], &widths), &["[2, 1]", "the given [3, 3]"]);
        assert_error(number.map_in([2, 3], (3,)), &["no device", "`map_on`"]);
        assert_error(
            count_calls.for_each_in([usize::MAX, 2], &mut device.zeros([1])?),
            &["overflows"],
        );
        Ok(())
    });
}

#[test]
fn several_arrays_are_updated_at_once() {
    with_each_plan(|device| {
        let before = numbers(device, [30, 30])?;
        let (mut a, mut b) = (before.to_array()?, device.full(2.0, [30, 30])?);
        exchange.update_all((&mut a, b.view_mut().t()), &before)?;
        assert_eq!(a.to_vec()?, (&before + 2)?.to_vec()?);
        assert_eq!(b.t().cast::<i32>()?.to_vec()?, before.to_vec()?);
        let differ = exchange.update_all((&mut a, &mut device.zeros([30])?), (0,));
        assert!(matches!(differ, Err(Error::Shape(_))));
        Ok(())
    });
}
