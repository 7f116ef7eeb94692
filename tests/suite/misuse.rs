//! Wrong kernels are caught, with their lines. On the GPU these run in checked mode.

use crate::support::*;
use std::time::Duration;
use test_misuse::*;
use warpwise::prelude::*;
use warpwise::{CpuOptions, Fault};

const SOURCE: &str = include_str!("../misuse/src/lib.rs");

/// The lines marked for a kernel: the one to blame, and perhaps a second.
fn lines(name: &str) -> (u32, Option<u32>) {
    let second = format!("<~ {name}");
    (
        marked_line(SOURCE, &format!("<- {name}")),
        SOURCE.contains(&second).then(|| marked_line(SOURCE, &second)),
    )
}

fn check_cpu(name: &str, fault: &Fault, text: &str) {
    let (line, second) = lines(name);
    assert!(fault.file().ends_with("misuse/src/lib.rs"), "{fault}");
    assert_eq!((fault.kernel(), fault.line()), (name, line), "{fault}");
    assert!(fault.message().contains(text), "{fault}");
    assert!(
        second.is_none_or(|line| fault.message().contains(&format!("lib.rs:{line}:"))),
        "{fault}"
    );
}

/// Where two sides disagree, a GPU may blame either.
fn check_gpu(name: &str, fault: &Fault, text: &str) {
    let (line, second) = lines(name);
    assert!(fault.line() == line || Some(fault.line()) == second, "{fault}");
    assert!(
        fault.file().ends_with("misuse/src/lib.rs") && fault.message().contains(text),
        "{fault}"
    );
}

macro_rules! caught {
    ($($name:ident: $on_cpu:literal $(, $on_gpu:literal)?;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn is_caught() {
                let options = CpuOptions::default().check_races(true).longest_wait(Duration::from_millis(200));
                let run = |device: &Device| {
                    let found = fault(device, test_misuse::$name.launch_on(device, Grid::blocks(2, 64), ()));
                    assert_eq!(device.full(1, [3]).and_then(|it| it.to_vec()).unwrap(), [1; 3]);
                    found
                };
                check_cpu(stringify!($name), &run(&Device::cpu_with(options)), $on_cpu);
                $(if let Some(gpu) = gpu() {
                    check_gpu(stringify!($name), &run(&gpu), $on_gpu);
                })?
            }
        }
    )*};
}

mod kernels {
    use super::{CpuOptions, Device, Duration, Grid, Launch, check_cpu, check_gpu, fault, gpu};

    caught! {
        returns_before_sync: "threads 0-4, 6-63 wait in a block sync", "thread 5 returned without reaching this block sync";
        one_sync_too_many: "thread 9 waits in a block sync", "returned without reaching";
        warp_skips_reduce: "threads 32-63 returned", "without reaching this block reduce";
        lane_skips_shuffle: "thread 37 returned", "thread 37 returned without reaching this warp shuffle_down";
        lane_skips_ballot: "thread 3 returned", "thread 3 returned";
        sync_meets_count: "threads 32-63 wait in a block sync_count", "waits in a block sync, not in this block sync_count";
        reduce_meets_scan: "threads 32-63 wait in a block scan", "waits in a block reduce, not in this block scan";
        shuffle_meets_vote: "threads 16-31 wait in a warp any", "waits in a warp shuffle_xor, not in this warp any";
        warp_sync_meets_block_sync: "thread 2 waits in a warp sync", "warp sync";
        block_skips_grid_sync: "block 1 returned without reaching this grid sync", "more than a second";
        waits_for_nobody: "spin on an unchanging atomic", "more than a second";
        spins_for_nobody: "on an unchanging atomic", "more than a second";
        spins_on_three: "on an unchanging atomic", "more than a second";
        shuffles_from_a_missing_lane: "no lane 32 in a warp of 32", "no lane 32 in a warp of 32";
        reads_unwritten: "reads shared memory that nothing has written";
        adds_to_unwritten: "reads shared memory that nothing has written";
        reads_another_blocks_value: "reads shared memory that nothing has written";
        reads_a_neighbour: "a race on shared memory: thread 1 reads";
        overwrites_too_soon: "the cell that thread 0 read";
        all_write_one_cell: "the cell that thread 0 wrote";
        warp_sync_across_warps: "with no sync between";
    }
}

#[test]
fn checked_mode_passes_a_correct_kernel() {
    on_each_device(|device| {
        let mut out = device.zeros([2, 70])?;
        innocent.launch(Grid::blocks(2, 70), &mut out)?;
        assert_eq!(out.slice(s![1, 63..65])?.to_vec()?, [300 * (70 + 32), 300 * (70 + 6)]);
        Ok(())
    });
}

#[test]
fn race_checks_can_be_turned_off() {
    let device = Device::cpu_with(CpuOptions::default().check_races(false));
    assert!(all_write_one_cell.launch_on(&device, Grid::blocks(1, 64), ()).is_ok());
}
