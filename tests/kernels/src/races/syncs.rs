//! A sync that is missing, or is of too few threads.

use super::*;

cases! {
    shift_in_place(m, grid) {
        let next = m.data[m.i + 1].get(); // race
        if m.is_repaired {
            grid.sync();
        }
        m.data[m.i].set(next + 1); // race
    }

    block_sync_for_the_grid(m, grid) {
        m.data[m.i].set(1); // race
        if m.is_repaired { grid.sync() } else { m.sync() }
        m.data[N + m.i].set(m.data[(m.i + THREADS) % N].get()); // race
    }

    one_grid_sync_a_step(m, grid) {
        for _ in 0..3 {
            let next = m.data[(m.i + THREADS) % N].get(); // race
            grid.sync();
            m.data[m.i].set(next + 1); // race
            if m.is_repaired { grid.sync() } else { m.sync() }
        }
    }

    global_cells_within_a_block(m) {
        m.data[m.i].set(1); // race
        m.sync_if_repaired();
        m.data[N + m.i].set(m.data[m.i ^ 63].get()); // race
    }

    warp_sync_for_global_cells(m) {
        m.data[m.i].set(1); // race
        if m.is_repaired { m.sync() } else { m.thread.warp().sync() }
        m.data[N + m.i].set(m.data[m.i ^ 32].get()); // race
    }

    many_readers_and_one_writer(m) {
        let old = m.data[m.b].get(); // race
        if m.is_repaired { m.sync() } else { m.thread.warp().sync() }
        if m.t == 63 {
            m.data[m.b].set(old + 1); // race
        }
    }

    reverse_a_tile(m) {
        m.fill_shared();
        m.tile[m.t].set(m.i as u32); // race
        m.sync_if_repaired();
        m.data[m.i].set(m.tile[THREADS - 1 - m.t].get()); // race
    }

    transpose_a_tile(m) {
        m.fill_shared();
        m.tile[m.t].set(m.i as u32); // race
        if m.is_repaired { m.sync() } else { m.thread.warp().sync() }
        m.data[m.i].set(m.tile[m.t % 8 * 8 + m.t / 8].get()); // race
    }

    refill_a_tile_too_soon(m) {
        for round in 0..3 {
            m.tile[m.t].set(round); // race
            m.sync();
            add(&m.data[m.i], m.tile[(m.t + 40) % THREADS].get()); // race
            m.sync_if_repaired();
        }
    }

    tree_reduction(m) {
        m.fill_shared();
        for half in [32, 16, 8, 4, 2, 1] {
            if m.t < half {
                add(&m.tile[m.t], m.tile[m.t + half].get()); // race
            }
            m.sync_if_repaired();
        }
        m.data[m.i].set(m.tile[m.t].get());
    }

    last_warp_in_lockstep(m) {
        m.fill_shared();
        if m.t < 32 {
            for half in [32, 16, 8, 4, 2, 1] {
                if m.t < half {
                    add(&m.tile[m.t], m.tile[m.t + half].get()); // race
                }
                if m.is_repaired {
                    m.thread.warp().sync();
                }
            }
            m.data[m.i].set(m.tile[m.t].get());
        }
    }

    scan_in_place(m) {
        m.fill_shared();
        for distance in [1, 2, 4, 8, 16, 32] {
            let earlier = if m.t >= distance { m.tile[m.t - distance].get() } else { 0 }; // race
            m.sync_if_repaired();
            add(&m.tile[m.t], earlier); // race
            m.sync();
        }
        m.data[m.i].set(m.tile[m.t].get());
    }

    shuffle_for_a_warp_sync(m) {
        m.fill_shared();
        m.tile[m.t].set(m.i as u32); // race
        let other = m.thread.warp().shuffle_xor(m.t, 1);
        if m.is_repaired {
            m.thread.warp().sync();
        }
        m.data[m.i].set(m.tile[other].get()); // race
    }

    leader_tells_the_block(m) {
        m.fill_shared();
        if m.t == 0 {
            m.tile[0].set(m.atomics[0].fetch_add(1)); // race
        }
        m.sync_if_repaired();
        m.data[m.i].set(m.tile[0].get()); // race
    }

    sync_in_some_rounds(m) {
        m.fill_shared();
        for distance in [1, 32, 16, 2] {
            if m.t & distance == 0 {
                let (low, high) = (&m.tile[m.t], &m.tile[m.t + distance]);
                let (a, b) = (low.get(), high.get()); // race
                low.set(a.max(b)); // race
                high.set(a.min(b)); // race
            }
            if m.is_repaired || distance >= 32 { m.sync() } else { m.thread.warp().sync() }
        }
        m.data[m.i].set(m.tile[m.t].get());
    }
}
