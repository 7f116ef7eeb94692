//! Kernels and callers that once crashed or hung the CPU device. These kernels may use `std`.

use crate::support::*;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use warpwise::gpu::prelude::*;
use warpwise::prelude::*;
use warpwise::{CpuOptions, Result};

/// It gives up on a spin after 200 ms.
fn impatient(options: CpuOptions) -> Device {
    Device::cpu_with(options.check_races(true).longest_wait(Duration::from_millis(200)))
}

fn assert_usable(device: &Device) {
    assert_eq!(device.full(2_u32, [999]).and_then(|it| it.sum(None)?.item()).unwrap(), 1998);
    assert!(!std::thread::panicking());
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

static DROPPED: AtomicUsize = AtomicUsize::new(0);

#[kernel]
fn guarded(
    thread: Thread,
    action: u32,
    culprit: usize,
    count: &[Atomic<u32>],
    cell: &[SharedCell<u32>; 1],
) {
    let _guard = OnDrop(|| {
        match action {
            0 => (0..300).for_each(|_| _ = count[0].fetch_add(1)),
            1 => thread.block().sync(),
            2 => cell[0].set(1),
            3 => _ = thread.warp().reduce(1, u32::wrapping_add),
            4 => _ = thread.block().inclusive_scan(1, u32::wrapping_add),
            // Each waits for the other's destructor.
            _ => {
                count[0].add(1);
                thread.wait_until(|| count[0].load() == 256);
            }
        }
        DROPPED.fetch_add(1, Relaxed);
    });
    thread.block().sync();
    assert!(thread.index() != culprit, "the culprit gives up");
    thread.block().sync();
}

#[test]
fn destructors_run_after_a_panic_and_may_use_the_device() -> Result<()> {
    for options in [CpuOptions::default(), CpuOptions::default().seed(3)] {
        let device = Device::cpu_with(options.check_races(true));
        for (action, culprit) in (0..6).flat_map(|action| [(action, 0), (action, 255)]) {
            let launched =
                guarded.launch(Grid::blocks(1, 256), (action, culprit, &mut device.zeros([1])?));
            let found = fault(&device, launched);
            assert_eq!(
                (found.message(), found.thread()),
                ("the culprit gives up", culprit),
                "{action}"
            );
            assert_eq!(DROPPED.swap(0, Relaxed), 256, "{action}");
        }
        assert_usable(&device);
    }
    Ok(())
}

#[kernel]
fn never_lets_go(thread: Thread, culprit_waits: bool) {
    let is_culprit = thread.index() == 1;
    let _guard = OnDrop(|| thread.wait_until(|| is_culprit != culprit_waits));
    assert!(!is_culprit, "the culprit gives up");
    thread.block().sync();
}

#[test]
fn a_destructor_that_waits_for_ever_is_abandoned() {
    let device = impatient(CpuOptions::default());
    let launch =
        |culprit_waits| never_lets_go.launch_on(&device, Grid::blocks(1, 2), (culprit_waits,));
    // An abandoned destructor leaves its OS thread panicking, but that thread can still launch.
    std::thread::scope(|scope| {
        scope.spawn(|| {
            assert_error(launch(true), &["cpu_device.rs", "thread 1", "a destructor then waited"]);
            assert_error(launch(false), &["the culprit gives up"]);
        });
    });
    assert_usable(&device);
}

#[test]
fn a_destructor_on_the_host_can_launch_while_it_unwinds() {
    let mut total = None;
    let unwound = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let _guard =
            OnDrop(|| total = cpu().full(1_u32, [5000]).and_then(|it| it.sum(None)?.item()).ok());
        std::panic::resume_unwind(Box::new(()))
    }));
    assert!(unwound.is_err() && total == Some(5000));
}

#[test]
fn tasks_of_a_rayon_pool_can_launch_under_a_lock() -> Result<()> {
    use rayon::prelude::*;
    let (device, len) = (Device::cpu(), 4096);
    let total = Mutex::new(device.zeros::<u32>([len])?);
    let task = |task: u32| {
        let part = device.full(task, [len])?;
        warpwise::ops::add.update(&mut *total.lock().unwrap(), (&part,))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    pool.install(|| (0..200).try_for_each(|_| (0..64).into_par_iter().try_for_each(task)))?;
    assert_eq!(total.into_inner().unwrap().to_vec()?, vec![200 * 2016; len]);
    Ok(())
}

#[test]
fn a_launch_ends_while_every_rayon_worker_is_blocked() {
    in_own_process("", || {
        static GATE: Mutex<()> = Mutex::new(());
        static BLOCKED: AtomicUsize = AtomicUsize::new(0);
        let _closed = GATE.lock().unwrap();
        rayon::spawn_broadcast(|_| {
            BLOCKED.fetch_add(1, Relaxed);
            drop(GATE.lock());
        });
        while BLOCKED.load(Relaxed) < rayon::current_num_threads() {
            std::thread::yield_now();
        }
        assert_eq!(cpu().full(1_u32, [100_000])?.sum(None)?.item()?, 100_000);
        Ok(())
    });
}

#[kernel]
fn spins_on_all(flags: &[Atomic<u32>]) {
    while flags.iter().map(|flag| flag.load()).sum::<u32>() == 0 {}
}

#[test]
fn a_spin_on_any_number_of_atomics_is_reported() -> Result<()> {
    let device = impatient(CpuOptions::default());
    for atomics in [1, 3, 5, 6, 7, 1001] {
        let launched = spins_on_all.launch(Grid::blocks(1, 3), &mut device.zeros([atomics])?);
        assert_error(launched, &["spin on an unchanging atomic"]);
    }
    Ok(())
}

/// Every read of a lock but the winning one sees it taken.
#[kernel]
fn contends(thread: Thread, lock: &[Atomic<u32>], count: &[Cell<u32>]) {
    for _ in 0..300 {
        thread.wait_until(|| lock[0].order(Acquire).compare_exchange(0, 1).is_ok());
        std::thread::sleep(Duration::from_millis(1));
        // One turn of a wait lets the other thread find the lock taken.
        let mut has_waited = false;
        thread.wait_until(|| std::mem::replace(&mut has_waited, true));
        count[0].set(count[0].get() + 1);
        lock[0].order(Release).store(0);
    }
}

#[test]
fn a_lock_that_changes_hands_is_no_endless_spin() -> Result<()> {
    let device = impatient(CpuOptions::default());
    let mut count = device.zeros([1])?;
    contends.launch(Grid::blocks(1, 2), (&mut device.zeros([1])?, &mut count))?;
    assert_eq!(count.item()?, 600);
    Ok(())
}

fn descend(depth: u64, at_each: &impl Fn()) -> u64 {
    // By reference, or an unoptimised build keeps several copies in each frame.
    let frame = [depth; 32];
    std::hint::black_box(&frame);
    at_each();
    if depth == 0 { 0 } else { descend(depth - 1, at_each) + std::hint::black_box(&frame)[1] }
}

#[kernel] // <- recurses
fn recurses(thread: Thread, depth: u64, syncs: bool) {
    descend(depth, &|| {
        if syncs {
            thread.block().sync();
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_stack_overflow_is_an_error() -> Result<()> {
    let device = cpu();
    for syncs in [false, true, false] {
        recurses.launch_on(&device, Grid::blocks(4, 2), (500, syncs))?;
        let found =
            fault(&device, recurses.launch_on(&device, Grid::blocks(4, 2), (1 << 40, syncs)));
        assert!(found.message().contains("overflowed its stack of 512 KiB"), "{found}");
        assert_eq!(found.line(), marked_line(include_str!("cpu_device.rs"), "<- recurses"));
        assert_usable(&device);
    }
    Ok(())
}

#[test]
fn an_overflow_outside_a_kernel_is_still_rusts_to_report() {
    let child = own_process("ulimit -c 0", || {
        assert_usable(&cpu());
        descend(1 << 40, &|| ());
        Ok(())
    });
    assert!(String::from_utf8_lossy(&child.unwrap().stderr).contains("has overflowed its stack"));
}

#[kernel]
fn refuses() {
    panic!("refused");
}

#[kernel]
fn meets(grid: Cooperative) {
    grid.sync();
}

#[test]
#[cfg(target_os = "linux")]
fn huge_grids_do_not_abort_under_an_address_limit() {
    in_own_process("ulimit -v 3000000; export RAYON_NUM_THREADS=2", || {
        let seeded = Device::cpu_with(CpuOptions::default().seed(1));
        assert_error(
            refuses.launch_on(&seeded, Grid::blocks(i32::MAX as usize, 1), ()),
            &["refused"],
        );
        let device = Device::cpu();
        assert_error(
            meets.launch_on(&device, Grid::blocks(32, 256), ()),
            &["no room", "8192 waiting threads"],
        );
        assert_usable(&device);
        meets.launch_on(&device, Grid::blocks(2, 32), ())
    });
}

#[kernel]
fn marks(thread: Thread, visits: &[Atomic<u8>]) {
    visits[thread.index()].add(1);
}

#[test]
fn a_large_seeded_grid_runs_each_block_once() -> Result<()> {
    let (device, blocks) = (Device::cpu_with(CpuOptions::default().seed(1)), (1 << 20) + 5);
    let mut visits = device.zeros([blocks])?;
    marks.launch(Grid::blocks(blocks, 1), &mut visits)?;
    assert!(visits.to_vec()?.iter().all(|count| *count == 1));
    Ok(())
}

thread_local!(static KEPT: std::cell::Cell<Option<(Thread, Option<Cooperative>)>> = const { std::cell::Cell::new(None) });

#[kernel(threads = 256)]
fn keeps(thread: Thread) {
    KEPT.set(Some((thread, None)));
}

#[kernel]
fn uses_kept(sums: &[Cell<u32>]) {
    let (thread, _) = KEPT.get().unwrap();
    sums[thread.in_block()].set(thread.block().inclusive_scan(1, u32::wrapping_add));
}

#[test]
fn a_thread_kept_from_another_launch_is_the_running_one() -> Result<()> {
    let device = cpu();
    keeps.launch_on(&device, Grid::blocks(1, 256), ())?;
    let mut sums = device.zeros([1024])?;
    uses_kept.launch(Grid::blocks(1, 1024), &mut sums)?;
    assert_eq!(sums.to_vec()?, (1..=1024).collect::<Vec<_>>());
    Ok(())
}

#[kernel]
fn syncs_kept() {
    KEPT.get().unwrap().1.unwrap().sync();
}

#[kernel]
fn lends_grid(thread: Thread, grid: Cooperative) {
    KEPT.set(Some((thread, Some(grid))));
    let device = Device::cpu_with(CpuOptions::default().seed(1));
    assert_error(syncs_kept.launch_on(&device, Grid::blocks(2, 1), ()), &["from another launch"]);
}

#[test]
fn a_grid_kept_from_another_launch_is_refused() -> Result<()> {
    lends_grid.launch_on(&cpu(), Grid::blocks(1, 1), ())
}
