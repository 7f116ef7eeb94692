//! Sorts, searches and distinct values.

use crate::support::*;
use std::cmp::Ordering;
use test_kernels::Point;
use warpwise::gpu::bytemuck::{Pod, cast_slice, pod_read_unaligned};
use warpwise::prelude::*;
use warpwise::{Result, bf16, f16, ops};

/// NumPy's order, with NaNs last in either direction.
fn compare<T: Scalar>(a: &T, b: &T, is_descending: bool) -> Ordering {
    let is_nan = |it: &T| it.partial_cmp(it).is_none();
    let order = a.partial_cmp(b).map(|order| if is_descending { order.reverse() } else { order });
    order.unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

/// Keys of any bits, among which the special values and some others repeat.
fn keys<T: Scalar + Pod>(device: &Device, shape: &[usize]) -> Result<Array<T>> {
    let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.0, -1.0];
    let key = |word: u64| match special.get(word as usize >> 20 & 31) {
        Some(value) => value.cast(),
        None => pod_read_unaligned(&word.rotate_left(29).to_le_bytes()[..size_of::<T>()]),
    };
    device.array(&Vec::from_iter(words(shape.iter().product()).into_iter().map(key)), shape)
}

/// Checks the keys bit for bit, and their positions, against the standard library's stable sort.
fn check<T: Scalar + Pod>(x: View<T>, is_descending: bool) -> Result<()> {
    let (mut keys, mut positions) = (Vec::new(), Vec::new());
    for row in x.to_vec()?.chunks(x.shape()[x.rank() - 1].max(1)) {
        let mut order = Vec::from_iter(0..row.len());
        order.sort_by(|a, b| compare(&row[*a], &row[*b], is_descending));
        keys.extend(order.iter().map(|i| row[*i]));
        positions.extend(order);
    }
    let (sorted, order) = match is_descending {
        true => (x.sorted_descending()?, x.argsort_descending()?),
        false => (x.sorted()?, x.argsort()?),
    };
    let what =
        format!("{} {:?}, descending: {is_descending}", std::any::type_name::<T>(), x.shape());
    assert_eq!((sorted.shape(), order.shape()), (x.shape(), x.shape()));
    assert!(cast_slice::<T, u8>(&sorted.to_vec()?) == cast_slice::<T, u8>(&keys), "{what}");
    assert!(order.to_vec()? == positions, "{what}");
    Ok(())
}

#[test]
fn a_row_agrees_with_the_standard_library_around_each_tile() {
    on_each_device(|device| {
        for len in sizes_around([1, 32, 512, 4096, 8192]) {
            check(keys::<f32>(device, &[len])?.view(), false)?;
        }
        sizes_around([8192]).try_for_each(|len| check(keys::<i64>(device, &[len])?.view(), true))
    });
}

#[test]
fn every_type_sorts_both_ways() {
    on_each_device(|device| {
        macro_rules! check {
            ($($t:ty)*) => {$(
                for (len, is_descending) in [(300, false), (300, true), (4100, false), (4100, true)] {
                    check(keys::<$t>(device, &[len])?.view(), is_descending)?;
                }
            )*};
        }
        check!(u8 i8 u16 i16 u32 i32 u64 f16 bf16 f32 f64);
        let flags = device.array(&[true, false, true, false], [4])?;
        assert_eq!(flags.sorted()?.to_vec()?, [false, false, true, true]);
        assert_eq!(flags.argsort_descending()?.to_vec()?, [0, 2, 1, 3]);
        Ok(())
    });
}

#[test]
fn each_row_of_any_view_sorts_by_itself() {
    on_each_device(|device| {
        for shape in [[1500, 3], [70, 100], [3, 2049], [2, 8200], [0, 5000], [5, 1]] {
            let x = keys::<i32>(device, &shape)?;
            check(x.view(), false)?;
            check(x.slice(s![..;-1, ..;-1])?, true)?;
        }
        check(keys::<f64>(device, &[9, 4, 20])?.t().slice(s![..;3])?, false)?;
        assert_error(device.full(1, [])?.sorted(), &["shape [] has no axis"]);
        assert_error(
            device.full(1, [])?.broadcast([(1 << 32) + 1])?.argsort(),
            &["up to 4294967296 keys"],
        );
        Ok(())
    });
}

#[test]
fn the_look_back_is_right_in_any_schedule() {
    under_each_schedule(|device| check(keys::<u16>(device, &[7 * 8192 + 5])?.view(), false));
}

#[test]
fn sorted_and_constant_keys_stay_in_order() {
    on_each_device(|device| {
        let (rising, constant) =
            (device.arange(0_u32, 20_000, 1)?, device.full(u32::MAX, [20_000])?);
        check(rising.view(), true)?;
        check(constant.view(), false)
    });
}

#[test]
fn a_payload_follows_its_keys() {
    on_each_device(|device| {
        for shape @ [rows, len] in [[3, 50], [2, 5000]] {
            let x = keys::<i16>(device, &shape)?;
            let (host, mut order) = (x.to_vec()?, Vec::from_iter(0..rows * len));
            order.sort_by_key(|i| (i / len, host[*i]));
            let point = |i: usize| Point(i as f32, 1.0, -(i as f32));
            let points = device.array(&Vec::from_iter((0..rows * len).map(point)), shape)?;
            let (sorted, moved) = x.sorted_with(&points)?;
            assert_eq!(sorted.to_vec()?, Vec::from_iter(order.iter().map(|i| host[*i])));
            assert_eq!(moved.to_vec()?, Vec::from_iter(order.iter().map(|i| point(*i))));

            order.sort_by_key(|i| (i / len, std::cmp::Reverse(host[*i])));
            let (_, moved) = x.sorted_descending_with(&points.components::<f32>()?)?;
            assert_eq!(moved.shape(), [rows, len, 3]);
            assert_eq!(
                moved.structs::<Point>()?.to_vec()?,
                Vec::from_iter(order.iter().map(|i| point(*i)))
            );
            assert_error(x.sorted_with(&points.t()), &["payload of shape", "does not match keys"]);
        }
        Ok(())
    });
}

fn check_searches<T: Scalar + Pod>(device: &Device, len: usize) -> Result<()> {
    let (x, wanted) = (keys::<T>(device, &[len])?, keys::<T>(device, &[20, 70])?);
    let mut host = x.to_vec()?;
    host.sort_by(|a, b| compare(a, b, false));
    let count = |is_before: fn(Ordering) -> bool| {
        let count = |key: T| host.partition_point(|it| is_before(compare(it, &key, false)));
        wanted.t().to_ndarray().map(|keys| keys.mapv(count))
    };
    assert_eq!(x.sorted()?.searchsorted(&wanted.t())?.to_ndarray()?, count(Ordering::is_lt)?);
    assert_eq!(x.sorted()?.searchsorted_right(&wanted.t())?.to_ndarray()?, count(Ordering::is_le)?);

    let groups = host.chunk_by(|a, b| compare(a, b, false).is_eq());
    let (values, counts): (Vec<T>, Vec<u64>) =
        groups.map(|group| (group[0], group.len() as u64)).unzip();
    let (distinct, counted) = x.unique_counts()?;
    assert_eq!(counted.to_vec()?, counts);
    for distinct in [distinct, x.insert_axis(1)?.unique()?] {
        assert_eq!(cast_slice::<T, u8>(&distinct.to_vec()?), cast_slice::<T, u8>(&values));
    }
    Ok(())
}

#[test]
fn searches_and_distinct_values_agree_with_the_standard_library() {
    on_each_device(|device| {
        for len in [0, 1, 700] {
            check_searches::<i8>(device, len)?;
            check_searches::<f16>(device, len)?;
            check_searches::<f32>(device, len)?;
            check_searches::<u64>(device, len)?;
        }
        let table = device.zeros::<f32>([2, 2])?;
        assert_error(table.searchsorted(&table), &["rank 1", "[2, 2]"]);
        assert_error(device.record(|| table.unique().map(drop)), &["`unique` cannot be recorded"]);
        Ok(())
    });
}

#[test]
fn a_recorded_sort_starts_afresh_in_each_replay() {
    on_each_device(|device| {
        let mut x = device.arange(0, 9000, 1)?;
        device.record(|| x.assign(&(-&x)?.sorted()?))?.run(3)?;
        assert_eq!(x.to_vec()?, Vec::from_iter(-8999..=0));
        Ok(())
    });
}

/// The result is unspecified, but no write may go astray.
#[test]
fn threads_that_share_a_device_may_change_the_keys_during_a_sort() {
    on_each_device(|device| {
        let (mut x, after) = (device.zeros::<u32>([20_000])?, device.full(7_u32, [20_000])?);
        let mut change = device.record(|| ops::sub.update(&mut x, (0x7f7f_7f7f,)))?;
        std::thread::scope(|scope| {
            let sorts = scope.spawn(|| (0..20).try_for_each(|_| x.sorted()?.to_vec().map(drop)));
            while !sorts.is_finished() {
                change.run(1)?;
            }
            sorts.join().unwrap()
        })?;
        assert_eq!(after.unique()?.to_vec()?, [7]);
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn a_sort_of_more_tiles_than_run_at_once_agrees_with_the_standard_library() -> Result<()> {
    gpu().map_or(Ok(()), |device| check(keys::<f32>(&device, &[6_000_001])?.view(), false))
}
