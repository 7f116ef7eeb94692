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
    write: Option<Event>,
    /// The other accesses since then, and their kinds.
    others: SmallVec<[Event; 2]>,
    kinds: Kinds,
    /// The block that made all the others, if one did.
    only_block: Option<u32>,
}

impl History {
    /// A history of one event, whose block is given if it is known.
    pub fn of(event: Event, only_block: Option<u32>) -> Self {
        if event.is(PLAIN_WRITE) {
            return Self { write: Some(event), ..Self::default() };
        }
        let others = SmallVec::from_buf_and_len([event; 2], 1);
        Self { write: None, others, kinds: event.kind(), only_block }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.write = None;
        self.clear_others();
    }

    #[inline(always)]
    fn clear_others(&mut self) {
        if self.kinds != 0 {
            self.kinds = 0;
            self.others.clear();
        }
    }

    /// Whether the latest event, plain writes apart, is the same as this one.
    pub fn ends_in(&self, event: Event) -> bool {
        matches!(self.others[..], [.., last] if last.0 == event.0)
    }

    /// Compares `entry` with the earlier events that may conflict with it, and then adds it.
    #[inline]
    pub fn add(&mut self, entry: &Entry, block: &mut impl Compare) {
        let event = entry.event;
        if let Some(write) = self.write {
            block.compare(entry, write);
        }
        let (mut len, mut is_repeat) = (0, false);
        if self.kinds != 0
            && let others @ [.., last] = self.others.as_slice()
            && last.time() >= entry.settled
        {
            (len, is_repeat) = (others.len(), last.0 == event.0);
            let wanted = self.worth_comparing(entry, len);
            if wanted <= SAMPLE || block.can_afford(wanted) {
                let mut index = len - wanted;
                while index < len {
                    block.compare(entry, others[index]);
                    index += 1;
                }
            }
        }
        if event.is(PLAIN_WRITE) {
            self.clear_others();
            self.write = Some(event);
        } else if !is_repeat {
            self.push(entry, len);
        }
    }

    /// How many of the latest of the `len` other events may conflict with `entry`.
    #[inline(always)]
    fn worth_comparing(&self, entry: &Entry, len: usize) -> usize {
        let rivals = self.kinds & entry.rivals;
        let kinds = rivals | entry.event.kind();
        match self.only_block {
            _ if rivals == 0 => 0,
            // A sample is enough for a warning.
            _ if kinds & !TABLE == 0 => len.min(SAMPLE),
            // No scope is too narrow for the threads of one block.
            Some(block) if kinds & PLAIN == 0 && block == entry.block => 0,
            _ => len,
        }
    }

    /// `len` is the number of other events, or 0 if they are all settled.
    #[inline(always)]
    fn push(&mut self, entry: &Entry, len: usize) {
        if len == 0 {
            self.clear_others();
            self.only_block = Some(entry.block);
        } else if !matches!(self.only_block, Some(block) if block == entry.block) {
            self.only_block = None;
        }
        self.kinds |= entry.event.kind();
        if len >= SAMPLE && !entry.is_needed {
            self.others[len - 1] = entry.event;
            return;
        }
        if len >= LONG && len == self.others.capacity() {
            self.drop_repeats(entry.target.is_shared);
        }
        self.others.push(entry.event);
    }

    /// In shared memory, a thread's latest event of each kind serves for its earlier ones. In global
    /// memory, events of different times may be from different blocks.
    #[cold]
    fn drop_repeats(&mut self, is_shared: bool) {
        self.others.sort_unstable_by_key(|it| (it.thread(), it.kind(), !it.time()));
        self.others.dedup_by_key(|it| (it.thread(), it.kind(), (!is_shared).then(|| it.time())));
        self.others.reserve(self.others.len());
    }
}
