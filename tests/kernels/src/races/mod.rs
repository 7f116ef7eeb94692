//! Racy kernels, each with its repaired twin. They are ours, and model-labelled.
//!
//! A case is one kernel, which is its own twin when `is_repaired`. It runs as [`BLOCKS`] blocks of
//! [`THREADS`] threads, on zeroed arrays. The comment `// race` ends each line that a report may name.

use warpwise_gpu::Memory;
use warpwise_gpu::prelude::*;

pub const BLOCKS: usize = 4;
pub const THREADS: usize = 64;
/// The threads of the grid, and the vertices of the graph.
pub const N: usize = BLOCKS * THREADS;
pub const CELLS: usize = 4 * N;

/// What each case works with.
#[derive(Clone, Copy)]
struct Case<'a> {
    is_repaired: bool,
    thread: Thread,
    /// The thread's index in the grid and in its block, and its block's.
    i: usize,
    t: usize,
    b: usize,
    data: &'a [Cell<u32>],
    atomics: &'a [Atomic<u32>],
    tile: &'a [SharedCell<u32>; 2 * THREADS],
    table: &'a [SharedAtomic<u32>; THREADS],
}

impl Case<'_> {
    fn sync(self) {
        self.thread.block().sync();
    }

    fn sync_if_repaired(self) {
        if self.is_repaired {
            self.sync();
        }
    }

    /// Zeroes the table, and gives each thread's cell of the tile its index.
    fn fill_shared(self) {
        self.tile[self.t].set(self.t as u32);
        self.table[self.t].store(0);
        self.sync();
    }

    /// An irregular number below `limit`.
    fn pick(self, limit: usize) -> usize {
        (self.i * 37 + 11) % 101 % limit
    }

    fn lock(self, lock: &Atomic<u32, impl Memory>) {
        self.thread.wait_until(|| lock.order(Acquire).compare_exchange(0, 1).is_ok());
    }

    fn await_flag(self, flag: &Atomic<u32, impl Memory>, value: u32) {
        self.thread.wait_until(|| flag.order(Acquire).load() == value);
    }
}

#[track_caller]
fn add(cell: &Cell<u32, impl Memory>, value: u32) {
    cell.set(cell.get() + value);
}

fn unlock(lock: &Atomic<u32, impl Memory>) {
    lock.order(Release).store(0);
}

/// A case that names a `grid` is cooperative, so its blocks may wait for one another.
macro_rules! cases {
    ($($name:ident($case:ident $(, $grid:ident)?) $body:block)*) => {$(
        #[kernel(threads = 64)]
        pub fn $name(
            thread: Thread,
            $($grid: Cooperative,)?
            is_repaired: bool,
            data: &[Cell<u32>],
            atomics: &[Atomic<u32>],
            tile: &[SharedCell<u32>; 2 * THREADS],
            table: &[SharedAtomic<u32>; THREADS],
        ) {
            let (i, t, b) = (thread.index(), thread.in_block(), thread.block().index());
            let $case = Case { is_repaired, thread, i, t, b, data, atomics, tile, table };
            $body
        }
    )*};
}

pub mod fences;
pub mod graphs;
pub mod guards;
pub mod locks;
pub mod scopes;
pub mod syncs;
pub mod updates;
pub mod work_lists;
