//! Deciding whether two accesses to a cell conflict.

use super::clock::Clock;
use super::event::{Event, PLAIN, TABLE, Time};
use super::history::{Compare, Entry};
use super::memo::Memo;
use super::races::Races;
use super::report::Finding;
use super::tables::Tables;

#[derive(Clone, Copy)]
enum Verdict {
    Unknown,
    /// In each case so far.
    Ordered,
    Race,
}

pub struct Judge<'a> {
    pub races: &'a Races<'a>,
    pub clock: Clock<'a>,
    pub tables: Tables,
    /// What the running access has revealed.
    pub findings: Option<Vec<Finding>>,
    /// What has been found about each pair of sites.
    verdicts: Memo<Verdict>,
    /// The time of the last release by any thread, and for each warp what that was at its last acquire.
    /// Unless checks are strict, a shared race with such a pair between its accesses is only a warning.
    released: Time,
    acquired: [Time; 32],
}

impl<'a> Judge<'a> {
    pub fn new(races: &'a Races<'a>) -> Self {
        let clock = Clock::new(&races.orders);
        let (tables, verdicts) = (Tables::default(), Memo::new());
        Self { races, clock, tables, findings: None, verdicts, released: 0, acquired: [0; 32] }
    }

    /// Call it before an atomic operation or a fence, whether or not that succeeds.
    #[inline(always)]
    pub fn note_order(&mut self, thread: u32, acquires: bool, releases: bool) {
        if acquires {
            self.acquired[thread as usize / 32] = self.released;
        }
        if releases {
            self.released = self.clock.ticks.now;
        }
    }

    pub fn add(&mut self, finding: Finding) {
        self.findings.get_or_insert_default().push(finding);
    }

    #[inline(never)]
    fn compare_unsynced(&mut self, entry: &Entry, earlier: Event, is_one_block: bool) {
        let (later, target) = (entry.event, entry.target);
        let (pair, thread) = ([earlier, later], later.thread());
        if earlier.is(TABLE) && later.is(TABLE) {
            if !self.tables.is_suspected(pair) && !self.clock.has_acquired(earlier, thread) {
                self.tables.suspect(pair);
            }
            return;
        }
        if is_one_block && !earlier.is(PLAIN) && !later.is(PLAIN) {
            return;
        }
        let sites = earlier.site() as usize * Event::MOST_SITES + later.site() as usize;
        let verdict = match self.verdicts.peek(sites) {
            Some(verdict) => verdict,
            None => self.verdicts.get(sites, || Verdict::Unknown),
        };
        let lacks_only_a_sync = target.is_shared
            && earlier.is(PLAIN)
            && later.is(PLAIN)
            && earlier.time() > self.acquired[thread as usize / 32];
        let is_error = self.races.is_strict || lacks_only_a_sync;
        // A warning is not worth a costly search, if the pair of lines has been ordered so far.
        let may_skip = !is_error && self.clock.would_search_at_a_cost(thread);
        match verdict {
            Verdict::Race => return,
            Verdict::Ordered if may_skip => return,
            _ if !self.clock.has_acquired(earlier, thread) => {
                self.verdicts.set(sites, Verdict::Race)
            }
            Verdict::Ordered => return,
            Verdict::Unknown => return self.verdicts.set(sites, Verdict::Ordered),
        }
        self.add(self.races.race(target, pair, is_error));
    }
}

impl Compare for Judge<'_> {
    #[inline(always)]
    fn compare(&mut self, entry: &Entry, earlier: Event) {
        if earlier.is(entry.rivals) && earlier.time() >= entry.settled {
            let thread = entry.event.thread();
            if earlier.has_thread_and_time_of(entry.event) || self.clock.was_handed(earlier, thread)
            {
                return;
            }
            let is_ours = entry.target.is_shared || self.clock.made(earlier);
            if !is_ours || !self.clock.is_synced(earlier, thread) {
                self.compare_unsynced(entry, earlier, is_ours);
            }
        }
    }

    fn can_afford(&mut self, events: usize) -> bool {
        self.clock.budget.can_afford(events, 0)
    }

    #[inline(always)]
    fn made(&self, event: Event) -> bool {
        self.clock.made(event)
    }
}
