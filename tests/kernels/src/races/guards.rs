//! A missing or wrong guard, or an index that two threads share.

use super::*;

cases! {
    every_thread_stores_the_total(m) {
        let total = m.thread.block().reduce(1, |a, b| a + b);
        if !m.is_repaired || m.t == 0 {
            m.data[m.b].set(total); // race
        }
    }

    every_block_stores_the_header(m) {
        let is_first = if m.is_repaired { m.i == 0 } else { m.t == 0 };
        if is_first {
            m.data[0].set(N as u32); // race
        }
    }

    clamped_index(m) {
        if !m.is_repaired || m.i < 250 {
            m.data[m.i.min(249)].set(m.i as u32); // race
        }
    }

    index_in_block(m) {
        m.data[if m.is_repaired { m.i } else { m.t }].set(m.i as u32); // race
    }

    stride_of_one_block(m) {
        for cell in m.data.iter().skip(m.i).step_by(if m.is_repaired { N } else { THREADS }) {
            add(cell, 1); // race
        }
    }

    chunks_overlap_by_one(m) {
        let len = if m.is_repaired { 3 } else { 4 };
        for cell in &m.data[3 * m.i..][..len] {
            cell.set(m.i as u32); // race
        }
    }

    wrong_row_length(m) {
        let (row, column) = (m.i / 32, m.i % 32);
        m.data[row * if m.is_repaired { 32 } else { 8 } + column].set(1); // race
    }

    every_thread_loads_the_halo(m) {
        m.tile[m.t].set(1);
        if !m.is_repaired || m.t == 0 {
            m.tile[THREADS].set(m.i as u32); // race
        }
        m.sync();
        m.data[m.i].set(m.tile[m.t + 1].get());
    }

    every_warp_has_a_leader(m) {
        let is_leader = if m.is_repaired { m.t == 0 } else { m.thread.lane() == 0 };
        if is_leader {
            m.tile[0].set(m.i as u32); // race
        }
        m.sync();
        m.data[m.i].set(m.tile[0].get());
    }

    tree_step_in_too_many_threads(m) {
        m.fill_shared();
        if m.t < if m.is_repaired { 16 } else { 32 } {
            add(&m.tile[m.t], m.tile[m.t + 16].get()); // race
        }
        m.sync();
        m.data[m.i].set(m.tile[m.t].get());
    }
}
