use crate::Point;
use warpwise_gpu::prelude::*;

/// The shape in which rustc copies a barrier.
#[kernel]
pub fn lead_and_follow(thread: Thread, out: &[Cell<u32>], value: &[SharedCell<u32>; 2]) {
    let lead = thread.in_block() == 0;
    if lead {
        value[0].set(10);
    }
    thread.block().sync();
    let seen = value[0].get();
    if lead {
        value[1].set(seen + 1);
    }
    thread.block().sync();
    out[thread.in_block()].set(seen + value[1].get());
}

#[kernel]
pub fn divide_then_share(
    thread: Thread,
    v: u32,
    by: u32,
    out: &[Cell<u32>],
    cell: &[SharedCell<u32>; 1],
) {
    let me = thread.in_block();
    if me < 14 {
        out[me].set(v / by);
    }
    if me == 1 {
        cell[0].set(v);
    }
    thread.block().sync();
    if me == 17 {
        out[me].set(cell[0].get());
    }
}

#[kernel(threads = 256)]
pub fn block_sum(thread: Thread, x: &[u32], sum: &[Atomic<u32>]) {
    let mine = x.get(thread.index()).copied().unwrap_or(0);
    if let Some(total) = thread.block().reduce_to_first(mine, |a, b| a + b) {
        sum[0].add(total);
    }
}

#[kernel]
pub fn voting_loop(thread: Thread, turns: &[Cell<u32>]) {
    let (me, mut work, mut count) = (thread.in_block(), thread.in_block() % 7, 0);
    while thread.block().sync_any(work > 0) {
        count += 1;
        if me != 0 {
            work = work.saturating_sub(1);
        }
    }
    turns[me].set(count);
}

/// A sync in each arm of a `match`, in a closure, and in a loop of each thread's own.
#[kernel]
pub fn scattered_syncs(thread: Thread, out: &[Cell<usize>], ring: &[SharedCell<usize>]) {
    let (me, block) = (thread.in_block(), thread.block());
    let pass = |value: usize| {
        ring[me].set(value);
        block.sync();
        let next = ring[(me + 1) % ring.len()].get();
        block.sync();
        next
    };
    out[me].set(match me % 3 {
        0 => pass(pass(me)),
        1 => (0..2).fold(me, |value, _| pass(value)),
        _ => pass(pass(me) * out.len() / block.size()),
    });
}

/// Composes maps `x -> a x + b`: associative, and not commutative.
pub fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

pub const INITIAL: [u32; 2] = [5, 9];

#[kernel]
pub fn collectives(thread: Thread, x: &[[u32; 2]], out: &[Cell<[[u32; 2]; 8]>]) {
    let (mine, block, warp) = (x[thread.index()], thread.block(), thread.warp());
    out[thread.index()].set([
        block.reduce(mine, compose),
        block.inclusive_scan(mine, compose),
        block.exclusive_scan(mine, INITIAL, compose),
        block.broadcast(mine, block.size() - 1),
        warp.reduce(mine, compose),
        warp.inclusive_scan(mine, compose),
        warp.exclusive_scan(mine, INITIAL, compose),
        warp.broadcast(mine, warp.size() - 1),
    ]);
}

/// A reduce and both scans, in `W`'s arithmetic. The low byte of a result does not depend on `W`.
#[inline(always)]
fn in_width<W: Integer>(block: Block, map: [u32; 2]) -> [[u8; 2]; 3] {
    let compose = |f: [W; 2], g: [W; 2]| compose(f.map(W::cast), g.map(W::cast)).map(u32::cast);
    let mine = map.map(u32::cast);
    let results = [
        block.reduce(mine, compose),
        block.inclusive_scan(mine, compose),
        block.exclusive_scan(mine, INITIAL.map(u32::cast), compose),
    ];
    results.map(|map| map.map(W::cast))
}

/// Values of 2, 4, 16 and 8 bytes in turn, which use one scratch in different ways.
macro_rules! widths {
    ($($name:ident($($options:tt)*);)*) => {$(
        #[kernel($($options)*)]
        pub fn $name(thread: Thread, x: &[[u32; 2]], out: &[Cell<[[[u8; 2]; 3]; 4]>]) {
            let (mine, block) = (x[thread.index()], thread.block());
            out[thread.index()].set([
                in_width::<u8>(block, mine),
                in_width::<u16>(block, mine),
                in_width::<u64>(block, mine),
                in_width::<u32>(block, mine),
            ]);
        }
    )*};
}

widths! {
    widths();
    widths_of_100(threads = 100);
    widths_of_256(threads = 256);
    widths_of_1024(threads = 1024);
}

#[kernel]
pub fn votes(thread: Thread, x: &[u64], out: &[Cell<[u32; 7]>]) {
    let (mine, block, warp) = (x[thread.index()], thread.block(), thread.warp());
    let vote = mine != 0;
    out[thread.index()].set([
        block.sync_count(vote) as u32,
        block.sync_any(vote).into(),
        block.sync_all(vote).into(),
        warp.ballot(vote),
        warp.any(vote).into(),
        warp.all(vote).into(),
        warp.matching(mine),
    ]);
}

#[kernel(T = [u8, [u16; 3], f64, Point])]
pub fn shuffles<T: Element>(thread: Thread, by: usize, x: &[T], out: &[Cell<T>]) {
    let (i, warp) = (thread.index(), thread.warp());
    out[4 * i].set(warp.shuffle(x[i], (thread.lane() + by) % warp.size()));
    out[4 * i + 1].set(warp.shuffle_up(x[i], by));
    out[4 * i + 2].set(warp.shuffle_down(x[i], by));
    out[4 * i + 3].set(warp.shuffle_xor(x[i], by));
}

/// Rotates `data` left by one in each round, through a second half of the same size.
#[kernel]
pub fn rotate(thread: Thread, grid: Cooperative, rounds: u32, data: &[Cell<u32>]) {
    let (front, back) = data.split_at(data.len() / 2);
    for _ in 0..rounds {
        thread.share_of(front.len()).for_each(|i| back[i].set(front[(i + 1) % front.len()].get()));
        grid.sync();
        thread.share_of(front.len()).for_each(|i| front[i].set(back[i].get()));
        grid.sync();
    }
}

/// Fills four allocations with their own patterns, and counts the cells that do not read back.
#[kernel]
pub fn four_allocations(
    thread: Thread,
    wrong: &[Atomic<u32>],
    a: &[SharedCell<u8>; 3],
    b: &[SharedCell<f64>],
    c: &[SharedAtomic<u16>; 101],
    d: &[SharedCell<u8>],
) {
    thread.share_of(a.len()).for_each(|i| a[i].set(1));
    thread.share_of(b.len()).for_each(|i| b[i].set(i as f64));
    thread.share_of(c.len()).for_each(|i| c[i].store(3));
    thread.share_of(d.len()).for_each(|i| d[i].set(4));
    thread.block().sync();
    wrong[0].add(thread.share_of(a.len()).filter(|&i| a[2 - i].get() != 1).count());
    wrong[0].add(thread.share_of(b.len()).filter(|&i| b[i].get() != i as f64).count());
    wrong[0].add(thread.share_of(c.len()).filter(|&i| c[100 - i].load() != 3).count());
    wrong[0].add(thread.share_of(d.len()).filter(|&i| d[i].get() != 4).count());
}

/// Thread 0 spins until the last thread publishes a value through shared memory.
#[kernel]
pub fn hand_over(
    thread: Thread,
    out: &[Cell<u32>],
    flag: &[SharedAtomic<u32>; 1],
    cell: &[SharedCell<u32>; 1],
) {
    if thread.in_block() == 0 {
        flag[0].store(0);
    }
    thread.block().sync();
    if thread.in_block() == 0 {
        while flag[0].order(Acquire).load() == 0 {}
        out[0].set(cell[0].get());
    } else if thread.in_block() == thread.block().size() - 1 {
        cell[0].set(42);
        flag[0].order(Release).store(1);
    }
}

#[kernel]
pub fn within_warp(thread: Thread, out: &[Cell<usize>], tile: &[SharedCell<usize>; 64]) {
    tile[thread.in_block()].set(thread.in_block());
    thread.warp().sync();
    out[thread.in_block()].set(tile[thread.in_block() ^ 1].get());
}

#[kernel]
pub fn arrival_order(thread: Thread, next: &[Atomic<u32>], tickets: &[Cell<u32>]) {
    thread.block().sync();
    tickets[thread.index()].set(next[0].fetch_add(1));
}

#[kernel(max_threads = 64)]
pub fn geometry(thread: Thread, out: &[Cell<usize>]) {
    if thread.index() == 0 {
        out[0].set(thread.block().size());
        out[1].set(thread.grid_size());
    }
}
