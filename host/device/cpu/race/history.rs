//! The accesses to one cell that a later access could race with.

use super::event::{Event, Kinds, PLAIN, PLAIN_WRITE, TABLE, Time};
use smallvec::SmallVec;
use warpwise_gpu::__private::runtime::Target;

/// The events that a history keeps where it need not be complete.
const SAMPLE: usize = 32;
/// A complete history is searched for repeats each time that it doubles, from this length on.
const LONG: usize = 512;

/// An access, and how its cell's history should take it.
pub struct Entry<'t> {
    pub target: &'t Target,
    pub event: Event,
    /// The kinds that may conflict with it.
    pub rivals: Kinds,
    pub block: u32,
    /// Events before this time happen before all that are to come.
    pub settled: Time,
    /// Whether it must be kept even if the history is long.
    pub is_needed: bool,
}

/// What a history asks of the running block.
pub trait Compare {
    /// Looks for a conflict between `entry` and an earlier event of any kind.
    fn compare(&mut self, entry: &Entry, earlier: Event);
    /// Whether there is time to compare so many events.
    fn can_afford(&mut self, events: usize) -> bool;
    /// Whether the running block made `event`.
    fn made(&self, event: Event) -> bool;
}

/// A plain write drops all that came before it. Whatever follows that write follows those too, unless a
/// race has been found already.
#[derive(Default)]
pub struct History {
    /// The last plain write, or 0 if there is none.
    write: Event,
    /// How many other accesses it has kept since then. The last is apart from the rest, so a read and then a
    /// write make no call to `SmallVec`.
    len: usize,
    last: Event,
    before_last: SmallVec<[Event; 2]>,
    /// The kinds of those others.
    kinds: Kinds,
    /// The block that made all the others, if one did.
    only_block: Option<u32>,
}

impl History {
    /// A history of one event, whose block is given if it is known.
    pub fn of(event: Event, only_block: Option<u32>) -> Self {
        if event.is(PLAIN_WRITE) {
            return Self { write: event, ..Self::default() };
        }
        Self { len: 1, last: event, kinds: event.kind(), only_block, ..Self::default() }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.write = Event(0);
        self.clear_others();
    }

    #[inline(always)]
    fn clear_others(&mut self) {
        if self.len > 1 {
            self.before_last.clear();
        }
        (self.len, self.kinds) = (0, 0);
    }

    /// Whether the latest event, plain writes apart, is the same as this one.
    #[inline(always)]
    pub fn ends_in(&self, event: Event) -> bool {
        self.len > 0 && self.last.0 == event.0
    }

    /// Compares `entry` with the earlier events that may conflict with it, and then adds it.
    #[inline]
    pub fn add(&mut self, entry: &Entry, block: &mut impl Compare) {
        let event = entry.event;
        if self.write.0 != 0 {
            block.compare(entry, self.write);
        }
        if self.len > 0 && self.last.time() < entry.settled {
            self.clear_others();
        }
        let wanted = self.worth_comparing(entry);
        if wanted > 0 && (wanted <= SAMPLE || block.can_afford(wanted)) {
            if wanted > 1 {
                for &earlier in &self.before_last[self.len - wanted..] {
                    block.compare(entry, earlier);
                }
            }
            block.compare(entry, self.last);
        }
        if event.is(PLAIN_WRITE) {
            self.clear_others();
            self.write = event;
        } else if !self.ends_in(event) {
            self.push(entry);
        }
    }

    /// How many of the latest of the other events may conflict with `entry`.
    #[inline(always)]
    fn worth_comparing(&self, entry: &Entry) -> usize {
        let rivals = self.kinds & entry.rivals;
        let kinds = rivals | entry.event.kind();
        match self.only_block {
            _ if rivals == 0 => 0,
            // A sample is enough for a warning.
            _ if kinds & !TABLE == 0 => self.len.min(SAMPLE),
            // No scope is too narrow for the threads of one block.
            Some(block) if kinds & PLAIN == 0 && block == entry.block => 0,
            _ => self.len,
        }
    }

    #[inline(always)]
    fn push(&mut self, entry: &Entry) {
        if self.len == 0 {
            (self.len, self.only_block) = (1, Some(entry.block));
        } else {
            if !matches!(self.only_block, Some(block) if block == entry.block) {
                self.only_block = None;
            }
            if self.len < SAMPLE || entry.is_needed {
                if self.len > LONG && self.len > self.before_last.capacity() {
                    self.drop_repeats(entry.target.is_shared);
                }
                self.before_last.push(self.last);
                self.len += 1;
            }
        }
        self.kinds |= entry.event.kind();
        self.last = entry.event;
    }

    /// In shared memory, a thread's latest event of each kind serves for its earlier ones. In global
    /// memory, events of different times may be from different blocks.
    #[cold]
    fn drop_repeats(&mut self, is_shared: bool) {
        let events = &mut self.before_last;
        events.sort_unstable_by_key(|it| (it.thread(), it.kind(), !it.time()));
        events.dedup_by_key(|it| (it.thread(), it.kind(), (!is_shared).then(|| it.time())));
        events.reserve(events.len());
        self.len = events.len() + 1;
    }
}
