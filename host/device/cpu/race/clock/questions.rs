//! Whether an event happens before a thread of the running block. The cheap ways to tell come first.

use super::{Clock, Part, known_to};
use crate::device::cpu::race::event::Event;
use crate::device::cpu::race::graph::{Graph, NOTHING};
use crate::device::cpu::race::knowledge::Knowledge;
use crate::device::lock;

impl Clock<'_> {
    /// Whether this block made `event`.
    #[inline(always)]
    pub fn made(&self, event: Event) -> bool {
        self.ticks.has(event.time())
    }

    /// Whether `event`, which this block made, is the thread's own or has a sync after it.
    #[inline(always)]
    pub fn is_synced(&self, event: Event, thread: u32) -> bool {
        let (time, other) = (event.time(), event.thread());
        other == thread
            || time < self.block_synced
            || other / 32 == thread / 32 && time < self.warp_synced[thread as usize / 32]
    }

    /// The usual case of [`has_acquired`](Self::has_acquired), which takes no lock.
    #[inline(always)]
    pub fn was_handed(&mut self, event: Event, thread: u32) -> bool {
        if !self.has_acquired {
            return false;
        }
        // An update asks twice, for its read and for its write.
        if event.0 == self.last_handed.0.0 && thread == self.last_handed.1 {
            return true;
        }
        let threads = self.threads.as_mut_slice();
        let was_handed = (thread as usize) < threads.len()
            && !threads[thread as usize].places.is_empty()
            && self.chains.was_handed(event, &mut threads[thread as usize].places);
        if was_handed {
            self.last_handed = (event, thread);
        }
        was_handed
    }

    /// Whether searches are no longer cheap, and a question about `thread` may need one.
    #[inline(always)]
    pub fn would_search_at_a_cost(&self, thread: u32) -> bool {
        let known = known_to(self.threads.as_slice(), thread);
        let knows_nothing = known.earlier.is(NOTHING) && known.newest.is(NOTHING);
        !knows_nothing && !self.budget.searches_are_cheap()
    }

    /// Whether `thread` has acquired a release that covers `event`. It scans the chains and searches the
    /// graph by turns, as either may be much the faster.
    pub fn has_acquired(&mut self, event: Event, thread: u32) -> bool {
        let Knowledge { earlier, newest, mut places, .. } =
            *known_to(self.threads.as_slice(), thread);
        let root = self.learn(thread, Part::Acquired, earlier, newest);
        if !newest.is(NOTHING) {
            let known = self.knowledge(thread);
            (known.earlier, known.newest) = (root, NOTHING);
        }
        let graph = &mut *lock(self.graph);
        if graph.is_full || root != NOTHING && !self.budget.can_afford(0, graph.nodes) {
            self.budget.has_guessed = true;
            return true;
        }
        let mut next = event.time();
        let mut scan = |graph: &Graph| {
            !places.is_empty() && self.chains.scan(graph, event, &mut places, &mut next)
        };
        root != NOTHING
            && (scan(graph)
                || self.search.finds(graph, root, event, &mut self.budget.searched, scan))
    }
}
