//! Sharing a launch among the threads of rayon's pool, without depending on them.
//!
//! The launching thread does the work itself, and idle workers join in. It waits only for the
//! workers that did join, and runs no other task meanwhile. A rayon scope would wait for every
//! task, and run others while it waited. That deadlocks if the launching thread holds a lock that
//! the pool's other tasks need.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

type Work<'a> = &'a (dyn Fn() + Sync);

/// What one launching thread offers the pool.
#[derive(Default)]
struct Offer {
    /// A worker holds the read lock for as long as it helps.
    work: RwLock<Option<Work<'static>>>,
    /// The tasks that the pool has not started. They serve the next launch, so they do not pile up.
    queued: AtomicUsize,
}

impl Offer {
    fn set(&self, work: Option<Work<'static>>) {
        *self.work.write().unwrap_or_else(PoisonError::into_inner) = work;
    }

    fn help(&self) {
        self.queued.fetch_sub(1, Relaxed);
        // If the lock is taken, the offer is being made or withdrawn, and this task is not needed.
        if let Ok(Some(work)) = self.work.try_read().as_deref() {
            work();
        }
    }
}

/// Withdraws the work when dropped, which waits for the workers that have joined.
struct Withdraw<'a>(&'a Offer);

impl Drop for Withdraw<'_> {
    fn drop(&mut self) {
        self.0.set(None);
    }
}

thread_local!(static OFFER: Cell<Option<Arc<Offer>>> = const { Cell::new(None) });

/// Calls `work` on this thread, and at the same time on as many as `helpers` others.
pub fn share(helpers: usize, work: Work) {
    if helpers == 0 {
        return work();
    }
    let offer = OFFER.try_with(Cell::take).ok().flatten().unwrap_or_default();
    {
        let _withdraw = Withdraw(&offer);
        // SAFETY: only the lifetime changes. Workers use the reference under the read lock, and
        // `_withdraw` removes it under the write lock before this function returns or unwinds.
        offer.set(Some(unsafe { std::mem::transmute::<Work, Work<'static>>(work) }));
        for _ in offer.queued.load(Relaxed)..helpers {
            let offer = offer.clone();
            offer.queued.fetch_add(1, Relaxed);
            rayon::spawn(move || offer.help());
        }
        work();
    }
    _ = OFFER.try_with(|kept| kept.set(Some(offer)));
}
