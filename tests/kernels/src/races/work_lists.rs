//! Lists that threads add to and take from.

use super::*;

cases! {
    plain_tail(m) {
        let slot = match m.is_repaired {
            true => m.atomics[0].fetch_add(1),
            false => m.data[N].get(), // race
        };
        if !m.is_repaired {
            m.data[N].set(slot + 1); // race
        }
        m.data[slot as usize].set(m.i as u32); // race
    }

    load_and_then_add(m, grid) {
        let slot = if m.is_repaired { m.atomics[0].fetch_add(1) } else { m.atomics[0].load() };
        grid.sync();
        m.atomics[0].add(u32::from(!m.is_repaired));
        m.data[slot as usize].set(m.i as u32); // race
    }

    reserve_too_few(m) {
        let first = m.atomics[0].fetch_add(if m.is_repaired { 2 } else { 1 }) as usize;
        m.data[first].set(1); // race
        m.data[first + 1].set(2); // race
    }

    take_before_all_have_added(m, grid) {
        m.data[m.atomics[0].fetch_add(1) as usize].set(m.i as u32); // race
        match m.is_repaired {
            true => grid.sync(),
            false => m.thread.wait_until(|| m.atomics[0].load() as usize == N),
        }
        m.data[N + m.i].set(m.data[(m.i + 1) % N].get() + m.data[m.i].get()); // race
    }

    shared_list_with_no_sync(m) {
        m.fill_shared();
        m.tile[m.table[0].fetch_add(1) as usize].set(m.i as u32); // race
        m.sync_if_repaired();
        m.data[m.i].set(m.tile[(m.t + 1) % THREADS].get() + m.tile[m.t].get()); // race
    }

    publish_before_writing(m, _grid) {
        let length = m.atomics[0].order(Release);
        if m.i == 0 && m.is_repaired {
            m.data[0].set(7);
            length.add(1);
        } else if m.i == 0 {
            length.add(1);
            m.data[0].set(7); // race
        } else if m.i == N - 1 {
            m.await_flag(&m.atomics[0], 1);
            m.data[N].set(m.data[0].get()); // race
        }
    }

    item_listed_twice(m) {
        let item = m.pick(50);
        if !m.is_repaired || m.atomics[item].swap(1) == 0 {
            add(&m.data[item], 1); // race
        }
    }
}
