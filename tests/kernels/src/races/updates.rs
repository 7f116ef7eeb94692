//! A plain cell where an atomic is needed.

use super::*;

cases! {
    counter(m) {
        match m.is_repaired {
            true => m.atomics[0].add(1),
            false => m.data[0].set(m.data[0].get() + 1), // race
        }
    }

    histogram(m) {
        match m.is_repaired {
            true => m.atomics[m.pick(16)].add(1),
            false => add(&m.data[m.pick(16)], 1), // race
        }
    }

    maximum(m) {
        let value = m.pick(100) as u32 + 1;
        if m.is_repaired {
            m.atomics[0].max(value);
        } else if value > m.data[0].get() { // race
            m.data[0].set(value); // race
        }
    }

    block_totals(m) {
        let Some(total) = m.thread.block().reduce_to_first(m.i as u32, |a, b| a + b) else { return };
        match m.is_repaired {
            true => m.atomics[0].add(total),
            false => add(&m.data[0], total), // race
        }
    }

    deposit_on_two_cells(m) {
        for cell in [m.i, m.i + 1] {
            match m.is_repaired {
                true => m.atomics[cell].add(5),
                false => add(&m.data[cell], 5), // race
            }
        }
    }

    bits_of_one_word(m) {
        let (word, bit) = (m.i / 32, 1_u32 << (m.i % 32));
        match m.is_repaired {
            true => m.atomics[word].or(bit),
            false => m.data[word].set(m.data[word].get() | bit), // race
        }
    }

    same_value_from_two_blocks(m) {
        if m.i == 3 || m.i == 200 {
            match m.is_repaired {
                true => m.atomics[0].store(1),
                false => m.data[0].set(1), // race
            }
        }
    }

    shared_counter(m) {
        m.fill_shared();
        match m.is_repaired {
            true => m.table[0].add(1),
            false => add(&m.tile[0], 1), // race
        }
        m.sync();
        m.data[m.i].set(m.tile[0].get() + m.table[0].load());
    }

    shared_histogram(m) {
        m.fill_shared();
        match m.is_repaired {
            true => m.table[m.pick(8)].add(1),
            false => add(&m.tile[m.pick(8)], 1), // race
        }
        m.sync();
        m.atomics[m.t].add(m.tile[m.t].get() + m.table[m.t].load());
    }

    warp_totals(m) {
        m.fill_shared();
        let total = m.thread.warp().reduce(1, |a, b| a + b);
        if m.thread.lane() == 0 {
            match m.is_repaired {
                true => m.table[0].add(total),
                false => add(&m.tile[0], total), // race
            }
        }
        m.sync();
        m.data[m.i].set(m.tile[0].get() + m.table[0].load());
    }
}
