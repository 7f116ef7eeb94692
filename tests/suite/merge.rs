//! Merging shares across devices, and across ranks that threads stand for.

use crate::support::*;
use std::ops::Range;
use std::sync::{Arc, Barrier, Mutex};
use test_kernels::exact::add_exactly;
use warpwise::__private::{Combine, Ranks};
use warpwise::gpu::bytemuck::{Pod, cast, cast_slice};
use warpwise::merge::Group;
use warpwise::prelude::*;
use warpwise::scatter::{Bins, Op, Value};
use warpwise::{Complex, Element, Error, ExactSum, RealOrComplex, Result, f16};

const LEN: usize = 3000;
const SIZE: usize = 7;
const DIVISIONS: [&[usize]; 4] =
    [&[0, LEN], &[0, 0, LEN], &[0, 1, 1, 1700, LEN], &[0, 2999, LEN, LEN]];

/// Two openings of the GPU if there is one, and the CPU device.
fn devices() -> Vec<Device> {
    vec![gpu().unwrap_or_else(cpu), gpu().unwrap_or_else(cpu), cpu()]
}

/// Values of every magnitude, so that each share alone would choose other scales.
fn values(len: usize) -> Vec<f64> {
    let value = |word: u64| f64::from(word as i32) * 2_f64.powi((word >> 32) as i32 % 60 - 45);
    words(len).into_iter().map(value).collect()
}

/// The last cell gets no value.
fn cells() -> Vec<usize> {
    words(LEN).into_iter().map(|word| (word >> 50) as usize % (SIZE - 1)).collect()
}

/// The rows of `whole` between each two cuts, on the devices in turn.
fn divide<T: Element>(whole: &Array<T>, cuts: &[usize], devices: &[Device]) -> Vec<Array<T>> {
    let (all, row) = (whole.to_vec().unwrap(), &whole.shape()[1..]);
    let width: usize = row.iter().product();
    let share = |(cut, device): (&[usize], &Device)| {
        device.array(&all[cut[0] * width..cut[1] * width], [&[cut[1] - cut[0]], row].concat())
    };
    cuts.windows(2).zip(devices.iter().cycle()).map(share).collect::<Result<_>>().unwrap()
}

#[track_caller]
fn assert_same_bits<T: Element + Pod>(got: &Array<T>, expected: &Array<T>) {
    assert_eq!(got.shape(), expected.shape());
    let [got, expected] = [got, expected].map(|array| array.to_vec().unwrap());
    assert_eq!(cast_slice::<_, u8>(&got), cast_slice::<_, u8>(&expected));
}

fn check_scatter<T: RealOrComplex<Real: Value> + Pod>(
    row: &[usize],
    make: fn(f64) -> T,
) -> Result<()> {
    let (devices, shape) = (devices(), [&[LEN], row].concat());
    let numbers = Vec::from_iter(values(shape.iter().product()).into_iter().map(make));
    let (values, cells) = (devices[2].array(&numbers, shape)?, devices[2].array(&cells(), [LEN])?);
    let expected = values.scatter(&cells, SIZE, Op::ReproducibleAdd)?;
    for cuts in DIVISIONS {
        let (values, cells) = (divide(&values, cuts, &devices), divide(&cells, cuts, &devices));
        let got = Group::new(&devices[0]).scatter_add(values.iter().zip(&cells), SIZE)?;
        assert_same_bits(&got, &expected);
    }
    Ok(())
}

#[test]
fn a_divided_scatter_has_the_bits_of_the_whole() -> Result<()> {
    check_scatter(&[], |x| x)?;
    check_scatter(&[2, 3], |x| x as f32)?;
    check_scatter(&[0], |x| x as f32)?;
    check_scatter(&[], |x| f16::from_f64(x % 100.0))?;
    check_scatter(&[2], |x| Complex::new(x, 1.0 / x))?;
    check_scatter(&[2], |x| x as i32)?;
    check_scatter(&[], |x| x.to_bits())?;
    check_scatter(&[], |x| if x.to_bits() % 999 == 0 { x / 0.0 } else { -0.0 })
}

#[test]
fn sums_histograms_and_exact_sums_do_not_depend_on_the_division() -> Result<()> {
    let devices = devices();
    let (cpu, group) = (&devices[2], Group::new(&devices[0]));
    let (weights, cells) = (cpu.array(&values(LEN), [LEN])?, cpu.array(&cells(), [LEN])?);
    let sum = weights.scatter(&cpu.zeros::<u32>([LEN])?, 1, Op::ReproducibleAdd)?.into_shape([])?;
    // The first cell is below the bins, and the last bin holds its upper edge.
    let bins = Bins::from_edges([1.0, 2.0, 3.0, 4.0, 4.5, 5.0])?;
    let by_bin =
        weights.scatter(&cells, SIZE - 1, Op::ReproducibleAdd)?.slice(s![1..])?.to_array()?;
    let exact = |(cells, values): (&Array<usize>, &Array<f64>)| {
        let mut sums = cells.device().zeros([SIZE])?;
        let values = warpwise::ops::rem.map((values, 16.0))?;
        add_exactly.for_each((cells, &values, &mut sums)).map(|()| sums)
    };
    for cuts in DIVISIONS {
        let (samples, parts) = (divide(&cells, cuts, &devices), divide(&weights, cuts, &devices));
        assert_same_bits(&group.sum(&parts)?, &sum);
        assert_same_bits(&group.weighted_histogram(samples.iter().zip(&parts), &bins)?, &by_bin);
        let counts = samples.iter().map(|it| it.histogram(&bins)).collect::<Result<Vec<_>>>()?;
        assert_same_bits(&group.add_arrays(&counts)?, &cells.histogram(&bins)?);
        let sums = samples.iter().zip(&parts).map(exact).collect::<Result<Vec<_>>>()?;
        assert_same_bits(&group.add_arrays(&sums)?, &exact((&cells, &weights))?);
    }
    Ok(())
}

#[test]
fn a_long_sum_is_taken_in_chunks() -> Result<()> {
    let (device, len) = (gpu().unwrap_or_else(Device::cpu), (1 << 24) + 2);
    let mut values = device.full(1.0_f32, [len])?;
    values.view_mut().slice(s![-2..])?.fill(-50.0)?;
    assert_eq!(Group::new(&device).sum([&values])?.item()?, (len - 102) as f32);
    Ok(())
}

#[test]
fn only_a_total_that_overflows_is_an_error() {
    on_each_device(|device| {
        let sum = |units: i128| device.full(cast::<_, ExactSum<0>>(units), [1]);
        let (most, least, group) = (sum(i128::MAX)?, sum(i128::MIN)?, Group::new(device));
        assert_same_bits(&group.add_arrays([&most, &most, &least, &least])?, &sum(-2)?);
        assert_error(group.add_arrays([&most, &sum(1)?]), &["`ExactSum<0>` overflows"]);
        assert_error(group.add_arrays([&least, &sum(-1)?]), &["`ExactSum<0>` overflows"]);
        Ok(())
    });
}

#[test]
fn shares_that_do_not_fit_are_refused() {
    on_each_device(|device| {
        let (two, three) = (device.zeros::<u32>([2])?, device.zeros::<u32>([3])?);
        let (values, group) = (device.zeros::<f32>([2])?, Group::new(device));
        assert_error(group.add_arrays([&two, &three]), &["gives shape [2], and another [3]"]);
        assert_error(group.add_arrays(&Vec::<Array<u32>>::new()), &["`add_arrays` needs a share"]);
        assert_error(group.scatter_add([(&values, &three)], 4), &["do not match indices"]);
        assert_error(group.scatter_add([(&values, &two)], 0), &["out of range for size 0"]);
        let bad = device.array(&[0_u32, 4], [2])?;
        assert_error(group.scatter_add([(&values, &two), (&values, &bad)], 4), &["position 3"]);
        assert_error(group.scatter_add([(&two, &two), (&two, &bad)], 4), &["position 3"]);
        let bins = Bins::even(2, 0.0, 1.0)?;
        assert_error(group.weighted_histogram([(&three, &values)], &bins), &["weights of shape"]);
        assert_error(
            device.record(|| group.add_arrays([&two]).map(drop)),
            &["`add_arrays` cannot be recorded"],
        );
        Ok(())
    });
}

/// A rank that is a thread.
struct Thread {
    rank: usize,
    /// Each rank's words, and the barrier around reading them.
    board: Arc<(Mutex<Vec<Vec<u64>>>, Barrier)>,
}

impl Ranks for Thread {
    fn rank(&self) -> usize {
        self.rank
    }

    fn all_reduce(&self, words: &mut [u64], combine: Combine) {
        let (board, barrier) = &*self.board;
        board.lock().unwrap()[self.rank] = words.to_vec();
        barrier.wait();
        let all = board.lock().unwrap().clone();
        barrier.wait();
        words.fill(0);
        for theirs in all {
            assert_eq!(theirs.len(), words.len(), "the ranks are out of step");
            combine.fold(words, theirs);
        }
    }
}

/// What `test` gives on each of three ranks. Rank `no_device` cannot open one.
fn on_ranks<T: Send>(
    no_device: Option<usize>,
    test: impl Fn(usize, &Group) -> Result<T> + Sync,
) -> [Result<T>; 3] {
    let board = Arc::new((Mutex::new(vec![Vec::new(); 3]), Barrier::new(3)));
    let run = |rank| {
        let device =
            if no_device == Some(rank) { Device::gpu(999) } else { Ok(gpu().unwrap_or_else(cpu)) };
        test(rank, &Group::__across(Thread { rank, board: board.clone() }, device)?)
    };
    std::thread::scope(|scope| {
        [0, 1, 2].map(|rank| scope.spawn(move || run(rank))).map(|it| it.join().unwrap())
    })
}

#[test]
fn every_rank_gets_the_bits_of_one_process() -> Result<()> {
    let (values, cells) = (values(LEN), cells());
    let scatter = |group: &Group, part: Range<usize>| {
        let values = group.device().array(&values[part.clone()], [part.len()])?;
        let cells = group.device().array(&cells[part.clone()], [part.len()])?;
        group.scatter_add([(&values, &cells)], SIZE)?.to_vec()
    };
    let expected = scatter(&Group::new(&cpu()), 0..LEN)?;
    for got in on_ranks(None, |rank, group| scatter(group, [0..3, 3..3, 3..LEN][rank].clone())) {
        assert_eq!(got?, expected);
    }
    Ok(())
}

#[test]
fn a_failure_on_one_rank_is_an_error_on_all_and_the_group_goes_on() {
    let results = on_ranks(None, |rank, group| {
        let (device, is_bad) = (group.device(), rank == 1);
        let check = |error: Error, cause: &str| {
            assert_eq!(matches!(error, Error::Rank { rank: 1, .. }), !is_bad, "{error}");
            assert!(error.to_string().contains(cause), "{error}");
        };
        let (value, cell) = (device.full(1.0, [1])?, device.full(usize::from(is_bad), [1])?);
        check(group.scatter_add([(&value, &cell)], 1).unwrap_err(), "index 1 at position 0");
        check(group.scatter_add([(&cell, &cell)], 1).unwrap_err(), "index 1 at position 0");
        let mut sums = device.zeros([1])?;
        let launched = add_exactly.for_each((&cell, &value, &mut sums));
        check(group.check(launched).unwrap_err(), "index out of bounds");
        check(group.add_arrays([&sums]).unwrap_err(), "the output of a failed launch");
        let long = Error::Invalid("€".repeat(1000));
        check(group.check(if is_bad { Err(long) } else { Ok(()) }).unwrap_err(), "€€€");
        group.sum([&value])?.item()
    });
    assert_eq!(results.map(Result::unwrap), [3.0; 3]);
}

#[test]
fn ranks_that_make_different_calls_are_told_so() {
    let results = on_ranks(None, |rank, group| {
        let x = group.device().full(1.0_f32, [1])?;
        let counts = group.device().zeros::<u64>([1 + rank / 2])?;
        assert_error(
            group.add_arrays([&counts]),
            &["the same call", "`add_arrays` for `u64` in shape"],
        );
        let other = if rank == 0 { group.sum([&x]).map(drop) } else { group.check(Ok(())) };
        assert_error(other, &["the same call"]);
        let bins = Bins::even(2, 0.0, 1.0 + rank as f64)?;
        assert_error(group.weighted_histogram([(&x, &x)], &bins), &["the same call", "bins"]);
        group.sum([&x])?.item()
    });
    assert_eq!(results.map(Result::unwrap), [3.0; 3]);
}

#[test]
fn a_rank_that_leaves_or_has_no_device_holds_up_no_other() {
    let [first, _, last] = on_ranks(None, |rank, group| {
        if rank != 1 {
            assert_error(group.check(Result::Ok(())), &["rank 1 failed: it has left the group"]);
            group.sum([&group.device().zeros::<f32>([1])?])?;
        }
        Ok(())
    });
    assert_error(first, &["rank 1 failed"]);
    assert_error(last, &["rank 1 failed"]);
    for result in on_ranks(Some(2), |_, _| Ok(())) {
        assert_error(result, &["no GPU"]);
    }
}
