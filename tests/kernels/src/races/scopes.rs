//! Block scope where two blocks take part.

use super::*;

cases! {
    block_scope_counter(m) {
        match m.is_repaired {
            true => m.atomics[0].add(1),
            false => m.atomics[0].scope(scope::Block).add(1), // race
        }
    }

    one_block_with_block_scope(m) {
        match m.is_repaired || m.b != 2 {
            true => m.atomics[0].add(1), // race
            false => m.atomics[0].scope(scope::Block).add(1), // race
        }
    }

    private_bins_that_overlap(m) {
        let first = m.b * if m.is_repaired { 16 } else { 12 };
        m.atomics[first + m.t % 16].scope(scope::Block).add(1); // race
    }

    block_scope_ticket(m) {
        if m.t == 0 {
            let tickets = m.atomics[0].order(AcqRel);
            let ticket = match m.is_repaired {
                true => tickets.fetch_add(1),
                false => tickets.scope(scope::Block).fetch_add(1), // race
            };
            m.data[m.b].set(ticket);
        }
    }

    block_scope_release_fence(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            if m.is_repaired { fence(scope::Device, Release) } else { fence(scope::Block, Release) }
            m.atomics[0].store(1);
        } else if m.i == N - 1 {
            m.await_flag(&m.atomics[0], 1);
            m.data[1].set(m.data[0].get()); // race
        }
    }

    block_scope_acquire_fence(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            m.atomics[0].order(Release).store(1);
        } else if m.i == N - 1 {
            m.thread.wait_until(|| m.atomics[0].load() == 1);
            if m.is_repaired { fence(scope::System, Acquire) } else { fence(scope::Block, Acquire) }
            m.data[1].set(m.data[0].get()); // race
        }
    }

    block_scope_release(m, _grid) {
        let (flag, reader) = (&m.atomics[0], if m.is_repaired { THREADS - 1 } else { N - 1 });
        if m.i == 0 {
            m.data[0].set(7); // race
            flag.scope(scope::Block).order(Release).store(1); // race
        } else if m.i == reader {
            m.thread.wait_until(|| flag.order(Acquire).load() == 1); // race
            m.data[1].set(m.data[0].get()); // race
        }
    }

    block_scope_acquire(m, _grid) {
        let (flag, reader) = (&m.atomics[0], if m.is_repaired { THREADS - 1 } else { N - 1 });
        if m.i == 0 {
            m.data[0].set(7); // race
            flag.order(Release).store(1); // race
        } else if m.i == reader {
            m.thread.wait_until(|| flag.scope(scope::Block).order(Acquire).load() == 1); // race
            m.data[1].set(m.data[0].get()); // race
        }
    }

    block_scope_lock(m) {
        if m.thread.lane() == 0 {
            let which = if m.is_repaired { m.b } else { 0 };
            let lock = m.atomics[which].scope(scope::Block);
            m.thread.wait_until(|| lock.order(Acquire).compare_exchange(0, 1).is_ok()); // race
            add(&m.data[which], 1); // race
            lock.order(Release).store(0); // race
        }
    }
}
