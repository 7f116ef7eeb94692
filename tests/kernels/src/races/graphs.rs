//! Graph algorithms that push to neighbours or pull from them. Each thread has a vertex.

use super::*;

fn neighbours(vertex: usize) -> [usize; 3] {
    [vertex + 1, 7 * vertex + 3, vertex / 2 + 100].map(|other| other % N)
}

cases! {
    push_ranks(m) {
        for other in neighbours(m.i) {
            match m.is_repaired {
                true => m.atomics[other].add(m.i),
                false => add(&m.data[other], m.i as u32), // race
            }
        }
    }

    push_labels(m) {
        for other in neighbours(m.i) {
            if m.is_repaired {
                m.atomics[other].max(m.i);
            } else if m.data[other].get() < m.i as u32 { // race
                m.data[other].set(m.i as u32); // race
            }
        }
    }

    push_parents(m) {
        for other in neighbours(m.i) {
            let is_new = match m.is_repaired {
                true => m.atomics[other].compare_exchange(0, 1).is_ok(),
                false => m.data[other].get() == 0, // race
            };
            if is_new {
                m.data[other].set(m.i as u32 + 1); // race
            }
        }
    }

    pull_in_place(m) {
        let sum = neighbours(m.i).map(|other| m.data[other].get() % 100).iter().sum::<u32>(); // race
        m.data[if m.is_repaired { N + m.i } else { m.i }].set(sum + 1); // race
    }

    pull_with_no_sync_between_rounds(m, grid) {
        for round in 0..3 {
            let (from, to) = (&m.data[round % 2 * N..], &m.data[(round + 1) % 2 * N..]);
            let values = neighbours(m.i).map(|other| from[other].get()); // race
            to[m.i].set(values.iter().sum::<u32>() + 1); // race
            if m.is_repaired { grid.sync() } else { m.sync() }
        }
    }

    pull_and_flag_a_change(m) {
        let best = neighbours(m.i).into_iter().max().unwrap_or(0);
        if best > m.i {
            m.data[m.i].set(best as u32);
            match m.is_repaired {
                true => m.atomics[0].store(1),
                false => m.data[N].set(1), // race
            }
        }
    }

    clear_the_flag_too_soon(m, grid) {
        if m.i == 0 {
            m.data[N].set(1);
        }
        grid.sync();
        m.data[m.i].set(m.data[N].get()); // race
        if m.is_repaired {
            grid.sync();
        }
        if m.i == 0 {
            m.data[N].set(0); // race
        }
    }

    jump_pointers_in_place(m, grid) {
        m.data[m.i].set(m.i as u32 / 2);
        grid.sync();
        let grandparent = m.data[m.data[m.i].get() as usize].get(); // race
        if m.is_repaired {
            grid.sync();
        }
        m.data[m.i].set(grandparent); // race
    }
}
