use warpwise_gpu::prelude::*;

/// Thread 5 of block 1 panics before a meeting that the others reach.
#[kernel]
pub fn panic_before(thread: Thread, grid: Cooperative, meeting: u32, out: &[Atomic<u32>]) {
    let here = (thread.block().index(), thread.in_block());
    assert!(here != (1, 5), "thread five gives up"); // <- panic_before
    match meeting {
        0 => thread.block().sync(),
        1 => out[0].store(thread.warp().reduce(1, u32::wrapping_add)),
        2 => out[0].store(thread.block().inclusive_scan(1, u32::wrapping_add)),
        _ => (0..3).for_each(|_| grid.sync()),
    }
}

/// The thread that waits for the grid on its block's behalf is the one that panics.
#[kernel]
pub fn leader_panics(thread: Thread, grid: Cooperative) {
    grid.sync();
    assert!(thread.index() != thread.block().size(), "the leader gives up");
    grid.sync();
}

/// One thread panics, so no thread may pass the sync.
#[kernel]
pub fn passes_no_sync(thread: Thread, grid: Cooperative, passed: &[Atomic<u32>]) {
    assert!(thread.index() != 70, "one gives up");
    grid.sync();
    passed[0].add(1);
}

/// It has no output to poison.
#[broadcast]
pub fn always_fails(x: f32) {
    assert!(x != 0.0, "zero");
}

#[kernel]
pub fn messages(which: u32, count: u8, offset: i64, x: f32, y: f64) {
    match which {
        0 => panic!("{count} at {offset:>4}: {x} and {y}, {count} again"),
        1 => _ = core::hint::black_box(None::<u8>).expect("a value"),
        _ => _ = core::hint::black_box(None::<u8>).unwrap(),
    }
}

#[broadcast]
pub fn look_up(index: usize, table: &[f32]) -> f32 {
    table[index] // <- look_up
}

#[broadcast]
pub fn wants_shared(i: usize, cells: &[SharedCell<u64>]) {
    cells[i].set(1);
}
