//! A message between threads, with a release or an acquire that is missing or misplaced.

use super::*;

cases! {
    flag_with_no_release(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            if m.is_repaired { m.atomics[0].order(Release).store(1) } else { m.atomics[0].store(1) }
        } else if m.i == N - 1 {
            m.await_flag(&m.atomics[0], 1);
            m.data[1].set(m.data[0].get()); // race
        }
    }

    flag_with_no_acquire(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            m.atomics[0].order(Release).store(1);
        } else if m.i == N - 1 {
            m.thread.wait_until(|| m.atomics[0].load() == 1);
            if m.is_repaired {
                fence(scope::Device, Acquire);
            }
            m.data[1].set(m.data[0].get()); // race
        }
    }

    release_fence_after_the_flag(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            if m.is_repaired {
                fence(scope::Device, Release);
            }
            m.atomics[0].store(1);
            fence(scope::Device, Release);
        } else if m.i == N - 1 {
            m.await_flag(&m.atomics[0], 1);
            m.data[1].set(m.data[0].get()); // race
        }
    }

    acquire_fence_before_the_flag(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            m.atomics[0].order(Release).store(1);
        } else if m.i == N - 1 {
            fence(scope::Device, SeqCst);
            m.thread.wait_until(|| m.atomics[0].load() == 1);
            if m.is_repaired {
                fence(scope::Device, SeqCst);
            }
            m.data[1].set(m.data[0].get()); // race
        }
    }

    write_after_the_release(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7);
            m.atomics[0].order(Release).store(1);
            m.data[0].set(8); // race
            m.atomics[1].order(Release).store(1);
        } else if m.i == N - 1 {
            m.await_flag(&m.atomics[usize::from(m.is_repaired)], 1);
            m.data[1].set(m.data[0].get()); // race
        }
    }

    acquire_another_flag(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            m.atomics[0].order(Release).store(1);
        } else if m.i == N - 1 {
            m.thread.wait_until(|| m.atomics[0].load() == 1);
            m.atomics[usize::from(!m.is_repaired)].order(Acquire).load();
            m.data[1].set(m.data[0].get()); // race
        }
    }

    acquire_another_shared_flag(m) {
        m.fill_shared();
        if m.t == 0 {
            m.tile[0].set(7); // race
            m.table[0].order(Release).store(1);
        } else if m.t == 63 {
            m.thread.wait_until(|| m.table[0].load() == 1);
            m.table[usize::from(!m.is_repaired)].order(Acquire).load();
            m.data[m.b].set(m.tile[0].get()); // race
        }
    }

    relaxed_shared_flag(m) {
        m.fill_shared();
        if m.t == 0 {
            m.tile[0].set(7); // race
            if m.is_repaired { m.table[0].order(Release).store(1) } else { m.table[0].store(1) }
        } else if m.t == 63 {
            m.await_flag(&m.table[0], 1);
            m.data[m.b].set(m.tile[0].get()); // race
        }
    }

    one_lane_acquires_for_its_warp(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            m.atomics[0].order(Release).store(1);
        } else if m.i >= N - 32 {
            if m.thread.lane() == 0 {
                m.await_flag(&m.atomics[0], 1);
            }
            if m.is_repaired { m.thread.warp().sync() } else { _ = m.thread.warp().all(true) }
            m.data[m.i].set(m.data[0].get()); // race
        }
    }

    store_ends_a_release_sequence(m, _grid) {
        let flag = &m.atomics[0];
        if m.i == 0 {
            m.data[0].set(7); // race
            flag.order(Release).store(1);
        } else if m.i == THREADS {
            m.thread.wait_until(|| flag.load() == 1);
            if m.is_repaired { flag.add(1) } else { flag.store(2) }
        } else if m.i == N - 1 {
            m.thread.wait_until(|| flag.load() == 2);
            flag.order(Acquire).load();
            m.data[1].set(m.data[0].get()); // race
        }
    }

    last_thread_announces_without_acquiring(m, _grid) {
        let count = m.atomics[0].order(Release);
        if m.t == 0 && m.b > 0 {
            m.data[m.b].set(7); // race
            if count.fetch_add(1) as usize == BLOCKS - 2 {
                if m.is_repaired {
                    fence(scope::Device, Acquire);
                }
                count.store(100);
            }
        } else if m.i == 0 {
            m.thread.wait_until(|| m.atomics[0].load() == 100);
            m.atomics[0].order(Acquire).load();
            m.data[0].set(m.data[1..BLOCKS].iter().map(|cell| cell.get()).sum()); // race
        }
    }

    relay_that_acquires_nothing(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            m.atomics[0].order(Release).store(1);
        } else if m.i == THREADS {
            match m.is_repaired {
                true => m.await_flag(&m.atomics[0], 1),
                false => m.thread.wait_until(|| m.atomics[0].load() == 1),
            }
            m.atomics[1].order(Release).store(1);
        } else if m.i == N - 1 {
            m.await_flag(&m.atomics[1], 1);
            m.data[1].set(m.data[0].get()); // race
        }
    }

    reuse_with_no_acknowledgement(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7);
            m.atomics[0].order(Release).store(1);
            m.await_flag(&m.atomics[1], 1);
            m.data[0].set(8); // race
        } else if m.i == N - 1 {
            m.await_flag(&m.atomics[0], 1);
            m.data[1].set(m.data[0].get()); // race
            if m.is_repaired { m.atomics[1].order(Release).store(1) } else { m.atomics[1].store(1) }
        }
    }

    last_block_with_a_relaxed_ticket(m) {
        if m.t == 0 {
            m.data[m.b].set(1); // race
            let ticket = match m.is_repaired {
                true => m.atomics[0].order(AcqRel).fetch_add(1),
                false => m.atomics[0].fetch_add(1),
            };
            if ticket as usize == BLOCKS - 1 {
                m.data[N].set(m.data[..BLOCKS].iter().map(|cell| cell.get()).sum()); // race
            }
        }
    }

    last_block_with_no_sync_before_the_ticket(m) {
        m.data[m.i].set(1); // race
        m.sync_if_repaired();
        let is_last = m.t == 0 && m.atomics[0].order(AcqRel).fetch_add(1) as usize == BLOCKS - 1;
        if m.thread.block().sync_any(is_last) {
            m.data[N + m.t].set((m.t..N).step_by(THREADS).map(|i| m.data[i].get()).sum()); // race
        }
    }

    last_block_with_no_sync_after_the_ticket(m) {
        m.data[m.i].set(1); // race
        m.sync();
        let is_last = m.t == 0 && m.atomics[0].order(AcqRel).fetch_add(1) as usize == BLOCKS - 1;
        if m.is_repaired {
            m.thread.warp().sync();
        }
        if m.thread.warp().any(is_last) {
            m.data[N + m.t].set((m.t..N).step_by(THREADS).map(|i| m.data[i].get()).sum()); // race
        }
    }

    fence_after_an_add_that_returns_nothing(m, _grid) {
        if m.i == 0 {
            m.data[0].set(7); // race
            m.atomics[0].order(Release).store(1);
            m.atomics[1].store(1);
        } else if m.i == N - 1 {
            m.thread.wait_until(|| m.atomics[1].load() == 1);
            // On a GPU the relaxed flag may overtake the other, and then there is nothing to acquire.
            let mut is_ready = true;
            if m.is_repaired { is_ready = m.atomics[0].fetch_add(2) == 1 } else { m.atomics[0].add(2) }
            fence(scope::Device, Acquire);
            if is_ready {
                m.data[1].set(m.data[0].get()); // race
            }
        }
    }
}
