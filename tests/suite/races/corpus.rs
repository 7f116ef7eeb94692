//! Each racy kernel is caught in any order, at its marked lines, and its twin never is.

use crate::support::*;
use test_kernels::races::{self, BLOCKS, CELLS, THREADS};
use warpwise::prelude::*;
use warpwise::{CpuOptions, Error, Result};

struct Case {
    name: &'static str,
    /// Its file.
    source: &'static str,
    run: fn(&Device, bool) -> Result<()>,
}

macro_rules! cases {
    ($($module:ident: $($name:ident)*;)*) => {
        static CASES: &[Case] = &[$($(Case {
            name: stringify!($name),
            source: include_str!(concat!("../../kernels/src/races/", stringify!($module), ".rs")),
            run: |device, is_repaired| {
                let arguments = (is_repaired, &mut device.zeros([CELLS])?, &mut device.zeros([CELLS])?);
                races::$module::$name.launch(Grid::blocks(BLOCKS, THREADS), arguments)?;
                device.synchronize()
            },
        },)*)*];
    };
}

cases! {
    updates:
        counter histogram maximum block_totals deposit_on_two_cells bits_of_one_word
        same_value_from_two_blocks shared_counter shared_histogram warp_totals;
    guards:
        every_thread_stores_the_total every_block_stores_the_header clamped_index index_in_block
        stride_of_one_block chunks_overlap_by_one wrong_row_length every_thread_loads_the_halo
        every_warp_has_a_leader tree_step_in_too_many_threads;
    syncs:
        shift_in_place block_sync_for_the_grid one_grid_sync_a_step global_cells_within_a_block
        warp_sync_for_global_cells many_readers_and_one_writer reverse_a_tile transpose_a_tile
        refill_a_tile_too_soon tree_reduction last_warp_in_lockstep scan_in_place
        shuffle_for_a_warp_sync leader_tells_the_block sync_in_some_rounds;
    fences:
        flag_with_no_release flag_with_no_acquire release_fence_after_the_flag
        acquire_fence_before_the_flag write_after_the_release acquire_another_flag
        acquire_another_shared_flag relaxed_shared_flag one_lane_acquires_for_its_warp
        store_ends_a_release_sequence relay_that_acquires_nothing
        last_thread_announces_without_acquiring reuse_with_no_acknowledgement
        last_block_with_a_relaxed_ticket last_block_with_no_sync_before_the_ticket
        last_block_with_no_sync_after_the_ticket fence_after_an_add_that_returns_nothing;
    scopes:
        block_scope_counter one_block_with_block_scope private_bins_that_overlap block_scope_ticket
        block_scope_release_fence block_scope_acquire_fence block_scope_release block_scope_acquire
        block_scope_lock;
    locks:
        lock_with_no_acquire unlock_with_no_release shared_unlock_with_no_release two_locks_for_one_cell
        shared_lock_for_a_global_cell one_reader_skips_the_lock read_before_the_lock
        write_after_the_unlock ticket_lock_with_no_release transfer_locks_one_account;
    work_lists:
        plain_tail load_and_then_add reserve_too_few take_before_all_have_added shared_list_with_no_sync
        publish_before_writing item_listed_twice;
    graphs:
        push_ranks push_labels push_parents pull_in_place pull_with_no_sync_between_rounds
        pull_and_flag_a_change clear_the_flag_too_soon jump_pointers_in_place;
}

/// These wait on an atomic whose scope is too narrow, so on a GPU they may wait for ever.
const MAY_HANG: [&str; 3] = ["block_scope_release", "block_scope_acquire", "block_scope_lock"];

/// The usual order on all cores, and then some seeds.
fn strict_devices() -> impl Iterator<Item = Device> {
    let options = CpuOptions::default().check_global_races(true);
    [options].into_iter().chain((0..8).map(move |seed| options.seed(seed))).map(Device::cpu_with)
}

/// The name of the case that `line` starts, if it starts one.
fn case_at(line: &str) -> Option<&str> {
    let (name, _) = line.strip_prefix("    ")?.split_once("(m")?;
    (!name.contains(' ')).then_some(name)
}

#[test]
fn every_case_is_listed() {
    assert_eq!(CASES.len(), 86);
    for name in CASES.iter().flat_map(|case| case.source.lines()).filter_map(case_at) {
        assert!(CASES.iter().any(|case| case.name == name), "{name}");
    }
}

fn assert_caught(device: &Device, Case { name, source, run }: &Case) {
    let Err(Error::Kernel(fault)) = run(device, false) else { panic!("`{name}` was missed") };
    assert!(fault.message().starts_with("a race on "), "{fault}");
    let places = fault.message().split(".rs:").skip(1);
    let lines = Vec::from_iter(places.flat_map(|it| it.split(':').next()?.parse::<usize>().ok()));
    assert!(lines.len() == 2 && lines[0] == fault.line() as usize, "{fault}");
    for line in lines {
        let so_far = Vec::from_iter(source.lines().take(line));
        assert!(so_far[line - 1].ends_with("// race"), "{fault}");
        assert_eq!(so_far.into_iter().rev().find_map(case_at), Some(*name), "{fault}");
    }
}

#[test]
fn each_race_is_caught_at_its_lines() {
    for device in strict_devices() {
        CASES.iter().for_each(|case| assert_caught(&device, case));
    }
}

#[test]
fn no_twin_gets_an_error_or_a_warning() {
    let text = stderr_of(|| {
        let plain = Device::cpu_with(CpuOptions::default().check_races(true));
        for device in strict_devices().chain([plain]) {
            CASES.iter().try_for_each(|case| (case.run)(&device, true))?;
        }
        Ok(())
    });
    assert_eq!(text.unwrap_or_default(), "");
}

#[test]
fn plain_checks_tell_of_each_race_too() {
    let Some(text) = stderr_of(|| {
        let device = Device::cpu_with(CpuOptions::default().check_races(true));
        for error in CASES.iter().filter_map(|case| (case.run)(&device, false).err()) {
            assert!(error.to_string().contains("a race on shared memory"), "{error}");
            eprintln!("{error}");
        }
        Ok(())
    }) else {
        return;
    };
    for Case { name, .. } in CASES {
        assert!(text.contains(&format!("kernel `{name}`")), "`{name}` was missed");
    }
}

/// `scripts/score-racecheck.sh` runs these two under compute-sanitizer.
fn run_on_gpu(is_repaired: bool) -> Result<()> {
    let device = gpu().expect("this needs a GPU");
    for case in CASES.iter().filter(|case| !MAY_HANG.contains(&case.name)) {
        (case.run)(&device, is_repaired)?;
        println!("ran {}", case.name);
    }
    Ok(())
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn racy_kernels_end_on_a_gpu() -> Result<()> {
    run_on_gpu(false)
}

#[test]
#[cfg_attr(not(has_gpu), ignore = "needs a GPU")]
fn twins_end_on_a_gpu() -> Result<()> {
    run_on_gpu(true)
}
