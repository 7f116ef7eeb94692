//! Locks that order nothing, or that do not cover an access. One thread of each warp takes part.

use super::*;

cases! {
    lock_with_no_acquire(m) {
        if m.thread.lane() == 0 {
            match m.is_repaired {
                true => m.lock(&m.atomics[0]),
                false => m.thread.wait_until(|| m.atomics[0].swap(1) == 0),
            }
            add(&m.data[0], 1); // race
            unlock(&m.atomics[0]);
        }
    }

    unlock_with_no_release(m) {
        if m.thread.lane() == 0 {
            m.lock(&m.atomics[0]);
            add(&m.data[0], 1); // race
            if m.is_repaired { unlock(&m.atomics[0]) } else { m.atomics[0].store(0) }
        }
    }

    shared_unlock_with_no_release(m) {
        m.fill_shared();
        if m.thread.lane() == 0 {
            m.lock(&m.table[0]);
            add(&m.tile[0], 1); // race
            if m.is_repaired { unlock(&m.table[0]) } else { m.table[0].store(0) }
        }
        m.sync();
        m.data[m.i].set(m.tile[0].get());
    }

    two_locks_for_one_cell(m) {
        if m.thread.lane() == 0 {
            let lock = &m.atomics[if m.is_repaired { 0 } else { m.b % 2 }];
            m.lock(lock);
            add(&m.data[0], 1); // race
            unlock(lock);
        }
    }

    shared_lock_for_a_global_cell(m) {
        m.fill_shared();
        if m.thread.lane() == 0 {
            m.lock(&m.table[0]);
            add(&m.data[if m.is_repaired { m.b } else { 0 }], 1); // race
            unlock(&m.table[0]);
        }
    }

    one_reader_skips_the_lock(m) {
        if m.i == N - 32 && !m.is_repaired {
            m.data[1].set(m.data[0].get()); // race
        } else if m.thread.lane() == 0 {
            m.lock(&m.atomics[0]);
            add(&m.data[0], 1); // race
            unlock(&m.atomics[0]);
        }
    }

    read_before_the_lock(m) {
        if m.thread.lane() == 0 {
            let early = if m.is_repaired { None } else { Some(m.data[0].get()) }; // race
            m.lock(&m.atomics[0]);
            m.data[0].set(early.unwrap_or_else(|| m.data[0].get()) + 1); // race
            unlock(&m.atomics[0]);
        }
    }

    write_after_the_unlock(m) {
        if m.thread.lane() == 0 {
            m.lock(&m.atomics[0]);
            let next = m.data[0].get() + 1; // race
            if m.is_repaired {
                m.data[0].set(next);
            }
            unlock(&m.atomics[0]);
            if !m.is_repaired {
                m.data[0].set(next); // race
            }
        }
    }

    ticket_lock_with_no_release(m) {
        if m.thread.lane() == 0 {
            let (next, serving) = (&m.atomics[0], &m.atomics[1]);
            m.await_flag(serving, next.fetch_add(1));
            add(&m.data[0], 1); // race
            if m.is_repaired { serving.order(Release).add(1) } else { serving.add(1) }
        }
    }

    transfer_locks_one_account(m) {
        if m.thread.lane() == 0 {
            let (from, to) = (m.b, (m.b + 1) % BLOCKS);
            let both = [from.min(to), from.max(to)];
            let locked = if m.is_repaired { &both[..] } else { &[from] };
            locked.iter().for_each(|account| m.lock(&m.atomics[*account]));
            add(&m.data[from], 1); // race
            add(&m.data[to], 1); // race
            locked.iter().for_each(|account| unlock(&m.atomics[*account]));
        }
    }
}
