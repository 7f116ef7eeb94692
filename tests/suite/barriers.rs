//! Correct kernels that synchronise.

use crate::support::*;
use test_kernels::Point;
use test_kernels::barriers::*;
use warpwise::prelude::*;
use warpwise::{CpuOptions, Result};
use warpwise_checks::{bench, cases};

#[test]
fn a_barrier_between_two_tests_of_one_condition_ends() {
    on_each_device(|device| {
        for threads in [32, 128] {
            let mut out = device.zeros([threads])?;
            lead_and_follow.launch(Grid::blocks(1, threads), &mut out)?;
            assert_eq!(out.to_vec()?, vec![21; threads]);
        }
        Ok(())
    });
}

#[test]
fn a_check_that_never_fails_does_not_split_the_warp_for_good() {
    on_each_device(|device| {
        let mut out = device.zeros([20])?;
        divide_then_share.launch(Grid::blocks(1, 20), (91, 7, &mut out))?;
        assert_eq!(out.slice(s![13..;4])?.to_vec()?, [13, 91]);
        Ok(())
    });
}

#[test]
fn a_block_sum_covers_a_ragged_end() {
    on_each_device(|device| {
        let mut sum = device.zeros([1])?;
        let ones = device.full(1, [257])?;
        block_sum.launch(Grid::threads(257), (&ones, &mut sum))?;
        assert_error(
            block_sum.launch(Grid::blocks(2, 128), (&ones, &mut sum)),
            &["has 256 threads, not 128"],
        );
        assert_eq!(sum.item()?, 257);
        Ok(())
    });
}

#[test]
fn all_threads_see_each_vote_of_a_loop() {
    on_each_device(|device| {
        let mut turns = device.zeros([100])?;
        voting_loop.launch(Grid::blocks(1, 100), &mut turns)?;
        assert_eq!(turns.to_vec()?, [6; 100]);
        Ok(())
    });
}

#[test]
fn syncs_meet_wherever_they_stand() {
    on_each_device(|device| {
        let mut out = device.zeros([100])?;
        scattered_syncs.launch(Grid::blocks(1, 100), (&mut out, 100))?;
        assert_eq!(out.to_vec()?, (2..102).map(|i| i % 100).collect::<Vec<_>>());

        let (grid, mut first, mut second) =
            (Grid::blocks(1, 256), device.zeros([256])?, device.zeros([256])?);
        cases::split_by_type.launch(grid, &mut first)?;
        cases::both_arms.launch(grid, &mut second)?;
        assert_eq!(first.slice(s![..3])?.to_vec()?, [1.5, -2.0, 3.5]);
        assert_eq!(first.to_vec()?, second.to_vec()?);
        Ok(())
    });
}

/// The range of the group of `size` that holds thread `i`, in blocks of `block`.
fn group(i: usize, size: usize, block: usize) -> std::ops::Range<usize> {
    let start = i / block * block + i % block / size * size;
    start..(start + size).min((i / block + 1) * block)
}

fn random_maps() -> Vec<[u32; 2]> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..2048).map(|_| [random.u32(..) | 1, random.u32(..)]).collect()
}

/// All on a GPU. On the CPU: the small ones, a spread, and those where the method changes.
fn block_sizes(device: &Device) -> impl Iterator<Item = usize> {
    let on_cpu = |size: usize| size < 70 || size.is_multiple_of(97) || (size + 1) % 256 < 4;
    (1..=1024).filter(move |size| device.is_gpu() || on_cpu(*size))
}

#[test]
fn collectives_of_different_widths_follow_one_another() {
    on_each_device(|device| {
        let x = random_maps();
        let on_device = device.array(&x, [2048])?;
        for (threads, fixed) in
            block_sizes(device).map(|n| (n, false)).chain([100, 256, 1024].map(|n| (n, true)))
        {
            let (grid, mut out) = (Grid::blocks(1, threads), device.zeros([threads])?);
            match (threads, fixed) {
                (_, false) => widths.launch(grid, (&on_device, &mut out)),
                (100, _) => widths_of_100.launch(grid, (&on_device, &mut out)),
                (256, _) => widths_of_256.launch(grid, (&on_device, &mut out)),
                _ => widths_of_1024.launch(grid, (&on_device, &mut out)),
            }?;
            let total = x[..threads].iter().copied().reduce(compose).unwrap();
            let mut before = [1, 0];
            for (i, got) in out.to_vec()?.into_iter().enumerate() {
                let wanted = [total, compose(before, x[i]), compose(INITIAL, before)];
                let wanted = wanted.map(|map| map.map(|word| word as u8));
                assert_eq!(got, [wanted; 4], "thread {i} of {threads}");
                before = compose(before, x[i]);
            }
        }
        Ok(())
    });
}

#[test]
fn reduce_scan_and_broadcast_work_in_order_for_every_block_size() {
    on_each_device(|device| {
        let x = random_maps();
        let on_device = device.array(&x, [2048])?;
        for threads in block_sizes(device) {
            let mut out = device.zeros([2 * threads])?;
            collectives.launch(Grid::blocks(2, threads), (&on_device, &mut out))?;
            let out = out.to_vec()?;
            for (half, size) in [(0, threads), (4, 32)] {
                let mut start = 0;
                while start < 2 * threads {
                    let members = group(start, size, threads);
                    let total = x[members.clone()].iter().copied().reduce(compose).unwrap();
                    let (mut inclusive, mut exclusive) = ([1, 0], INITIAL);
                    for i in members.clone() {
                        inclusive = compose(inclusive, x[i]);
                        let wanted = [total, inclusive, exclusive, x[members.end - 1]];
                        assert_eq!(out[i][half..half + 4], wanted, "thread {i} of {threads}");
                        exclusive = compose(exclusive, x[i]);
                    }
                    start = members.end;
                }
            }
        }
        Ok(())
    });
}

#[test]
fn votes_and_matches_count_only_the_threads_that_exist() {
    on_each_device(|device| {
        let patterns: [fn(u64) -> u64; 3] = [|_| 0, |i| 1 + ((i % 3) << 40), |i| i % 5 / 3];
        for (threads, pattern) in [1, 20, 64, 77].into_iter().flat_map(|n| patterns.map(|p| (n, p)))
        {
            let x: Vec<_> = (0..threads as u64).map(pattern).collect();
            let mut out = device.zeros([threads])?;
            votes.launch(Grid::blocks(1, threads), (&device.array(&x, [threads])?, &mut out))?;
            for (i, got) in out.to_vec()?.into_iter().enumerate() {
                let warp = &x[group(i, 32, threads)];
                let mask = |test: &dyn Fn(u64) -> bool| {
                    warp.iter().rfold(0, |m, v| m << 1 | u32::from(test(*v)))
                };
                let (count, ballot) = (x.iter().filter(|v| **v != 0).count(), mask(&|v| v != 0));
                let [any, all, warp_any, warp_all] =
                    [count > 0, count == threads, ballot != 0, !warp.contains(&0)].map(u32::from);
                assert_eq!(
                    got,
                    [count as u32, any, all, ballot, warp_any, warp_all, mask(&|v| v == x[i])]
                );
            }
        }
        Ok(())
    });
}

#[test]
fn shuffles_move_any_type() {
    on_each_device(|device| {
        macro_rules! check {
            ($($make:expr;)*) => {$(for by in [0, 1, 7, 31, 33] {
                let x: Vec<_> = (0..45_u8).map($make).collect();
                let mut out = device.zeros([45, 4])?;
                shuffles.launch(Grid::blocks(1, 45), (by, &device.array(&x, [45])?, &mut out))?;
                for (i, got) in out.to_vec()?.chunks(4).enumerate() {
                    let (warp, lane) = (&x[group(i, 32, 45)], i % 32);
                    let from = [(lane + by) % warp.len(), lane.wrapping_sub(by), lane + by, lane ^ by];
                    assert_eq!(got, from.map(|from| *warp.get(from).unwrap_or(&x[i])), "{i} by {by}");
                }
            })*};
        }
        check! {
            |i| i;
            |i| [i.into(), 300 * u16::from(i), 7];
            |i| f64::from(i) / 7.0;
            |i| Point(i.into(), -f32::from(i), 0.5);
        }
        Ok(())
    });
}

#[test]
fn a_grid_sync_orders_all_blocks() {
    on_each_device(|device| {
        for grid in [Grid::resident(), Grid::blocks(3, 50), Grid::blocks(1, 1)] {
            let mut data = device.arange(0, 20_000, 1)?;
            rotate.launch(grid, (5, &mut data))?;
            let wanted: Vec<_> = (5..10_005).map(|i| i % 10_000).collect();
            assert_eq!(data.slice(s![..10_000])?.to_vec()?, wanted);
        }
        Ok(())
    });
}

#[test]
fn a_grid_too_large_to_be_resident_is_refused_with_the_size_that_fits() {
    on_each_device(|device| {
        let mut data = device.zeros([2])?;
        let text =
            rotate.launch(Grid::blocks(1 << 20, 256), (1, &mut data)).unwrap_err().to_string();
        let fits = text.split_once("a cooperative grid can have ").expect(&text).1;
        let fits: usize = fits.split(' ').next().unwrap().parse().unwrap();
        assert_error(rotate.launch(Grid::blocks(fits + 1, 256), (1, &mut data)), &["`rotate`"]);
        rotate.launch(Grid::blocks(fits, 256), (1, &mut data))
    });
}

#[test]
fn shared_allocations_are_apart_and_may_be_large() {
    on_each_device(|device| {
        let (grid, mut wrong) = (Grid::blocks(1, 128), device.zeros([1])?);
        // Over 48 KB, with the 16 KB that checked mode takes, and within the smallest card's 64 KB.
        let many = if option_env!("WARPWISE_CHECKED") == Some("1") { 5000 } else { 7000 };
        for (doubles, bytes) in [(1, 1), (0, 5), (many, 1001)] {
            four_allocations.launch(grid, (&mut wrong, doubles, bytes))?;
        }
        let refused = four_allocations.launch(grid, (&mut wrong, 100_000, 0));
        assert_error(refused, &["needs 800224 bytes of shared memory", "a block can have "]);
        assert_error(
            four_allocations.launch(grid, (&mut wrong, usize::MAX, 1)),
            &["shared memory"],
        );
        assert_eq!(wrong.item()?, 0);
        Ok(())
    });
}

#[test]
fn a_spin_on_another_thread_of_the_block_ends() {
    on_each_device(|device| {
        for threads in [2, 96] {
            let mut out = device.zeros([1])?;
            hand_over.launch(Grid::blocks(1, threads), &mut out)?;
            assert_eq!(out.item()?, 42);
        }
        Ok(())
    });
}

#[test]
fn a_warp_sync_orders_its_own_lanes() {
    on_each_device(|device| {
        let mut out = device.zeros([64])?;
        within_warp.launch(Grid::blocks(1, 64), &mut out)?;
        assert_eq!(out.to_vec()?, (0..64).map(|i| i ^ 1).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn launch_sizes_are_chosen_or_checked() {
    on_each_device(|device| {
        let mut out = device.zeros([2])?;
        geometry.launch(Grid::threads(1000), &mut out)?;
        assert_eq!(out.to_vec()?, [64, 1024]);
        geometry.launch(Grid::threads(0), &mut out)?;
        assert_error(geometry.launch(Grid::blocks(1, 65), &mut out), &["1 to 64 threads, not 65"]);
        assert_error(geometry.launch(Grid::threads(5).block_size(0), &mut out), &["not 0"]);
        assert_error(geometry.launch(Grid::blocks(1 << 31, 1), &mut out), &["not 2147483648"]);
        assert_eq!(out.to_vec()?, [64, 1024]);
        Ok(())
    });
}

#[test]
fn a_seed_replays_the_order_of_threads() -> Result<()> {
    let order = |seed| {
        let device = Device::cpu_with(CpuOptions::default().seed(seed));
        let mut tickets = device.zeros([256])?;
        arrival_order.launch(Grid::blocks(4, 64), (&mut device.zeros([1])?, &mut tickets))?;
        tickets.to_vec()
    };
    assert_eq!(order(1)?, order(1)?);
    assert_ne!(order(1)?, order(2)?);
    Ok(())
}

#[test]
fn the_benchmark_kernels_raise_no_report_in_any_order() -> Result<()> {
    for seed in 0..5 {
        let device = Device::cpu_with(CpuOptions::default().seed(seed).check_races(true));
        let (grid, x, mut out) =
            (Grid::blocks(2, 256), device.full(1.0, [512])?, device.zeros([512])?);
        bench::two_barriers.launch(grid, (&x, &mut out))?;
        bench::block_scans.launch(grid, (3, &x, &mut out))?;
        bench::block_sums.launch(grid, (3, &x, &mut out))?;
        assert_eq!(out.sum(None)?.item()?, 512.0 * 256.0 * 6.0);
    }
    Ok(())
}
