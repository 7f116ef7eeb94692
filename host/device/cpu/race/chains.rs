//! Chains of releases, which order the holders of a lock with no search.
//!
//! A *chain* is a series of releases on one atomic, where a thread that acquires one gets all those before
//! it too. The unlocks of a lock are a chain, and so are the increments of a ticket counter. A release has at
//! most one [`Place`] in a chain, which is filed under the tick that the release ends.
//!
//! So to order an event, look up the next release after it, and ask whether the running thread has acquired
//! that place or a later one. A yes is a proof. A no says nothing, and leaves the question to the
//! [`search`](super::search).

use super::event::{Event, Time};
use super::graph::{Graph, MOST_NODES, MOST_TICKS, Release};
use super::pages::{PageFinder, Pages};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const THREAD_BITS: u32 = 10;
const THREAD: u64 = (1 << THREAD_BITS) - 1;
const CHAIN_SHIFT: u32 = THREAD_BITS + MOST_NODES.ilog2();
const NARROW: u64 = 1 << 63;
const _: () = assert!(CHAIN_SHIFT + MOST_TICKS.ilog2() < 64);

const PAGE_BITS: u32 = 8;
const PAGE_TICKS: usize = 1 << PAGE_BITS;
/// A scan of this many ticks takes about as long as a search takes over one release.
const TICKS_AT_ONCE: u32 = 16;

/// From the high bits down: whether the chain is narrow, the time of its first release, and a position in
/// it. The last [`THREAD_BITS`] are 0.
#[derive(Clone, Copy)]
pub struct Place(u64);

impl Place {
    pub const NONE: Self = Self(0);

    /// The releases of a *narrow* chain have block scope, and are all by one block. No other chain has any
    /// of block scope.
    #[inline(always)]
    pub fn first(release: &Release, is_narrow: bool) -> Self {
        Self((release.time as u64) << CHAIN_SHIFT | if is_narrow { NARROW } else { 0 })
    }

    #[inline(always)]
    pub fn next(self) -> Self {
        Self(self.0 + (1 << THREAD_BITS))
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn is_narrow(self) -> bool {
        self.0 & NARROW != 0
    }

    #[inline(always)]
    fn shares_chain_with(self, other: Self) -> bool {
        (self.0 ^ other.0) >> CHAIN_SHIFT == 0
    }

    /// Whether a thread that has acquired this place has the release at `other`.
    #[inline(always)]
    fn includes(self, other: Self) -> bool {
        self.shares_chain_with(other) && self.0 >= other.0
    }
}

/// Four of the places that a thread has acquired: the latest, and then those that it has used lately.
#[derive(Clone, Copy)]
pub struct Places([Place; 4]);

impl Places {
    pub const NONE: Self = Self([Place::NONE; 4]);

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0[0].is_none()
    }

    #[inline(always)]
    pub fn add(&mut self, place: Place) {
        let [a, b, c, d] = &mut self.0;
        if place.is_none() || a.includes(place) {
            return;
        }
        if !a.shares_chain_with(place) {
            if !b.shares_chain_with(place) {
                (*d, *c) = (*c, *b);
            }
            *b = *a;
        }
        *a = place;
    }

    /// Whether any of them includes `place`. That one moves forward, so a chain that is in use stays.
    #[inline(always)]
    pub fn recall(&mut self, place: Place) -> bool {
        let [a, b, c, d] = &mut self.0;
        if place.is_none() {
            return false;
        }
        if a.includes(place) || b.includes(place) {
            return true;
        }
        let found = if c.includes(place) { c } else { d };
        let is_found = found.includes(place);
        if is_found {
            (*b, *found) = (*found, *b);
        }
        is_found
    }
}

/// The release that ends a tick, or zeros if none with a place does.
///
/// Relaxed accesses are enough. A link counts only for a thread that has acquired its place, and so has locked
/// the atomic's sequence since the link was written.
#[derive(Default)]
struct Link {
    /// Its [`Place`], and its thread in the last bits.
    place: AtomicU64,
    /// The time of its warp's last sync in the high half, and its block's in the low half.
    syncs: AtomicU64,
}

pub struct LinkPage([Link; PAGE_TICKS]);

impl Default for LinkPage {
    fn default() -> Self {
        Self([const { Link { place: AtomicU64::new(0), syncs: AtomicU64::new(0) } }; PAGE_TICKS])
    }
}

/// One OS thread's way to file places and to look them up.
pub struct Chains<'a> {
    pages: PageFinder<'a, LinkPage>,
    /// A tick, and the place of a release that covers all its events. A block that takes over another's
    /// data asks about one tick for each cell.
    last_covered: (Time, Place),
}

impl<'a> Chains<'a> {
    pub fn new(pages: &'a Pages<LinkPage>) -> Self {
        Self { pages: PageFinder::new(pages), last_covered: (0, Place::NONE) }
    }

    #[inline(always)]
    fn link(&mut self, time: Time) -> &'a Link {
        &self.pages.get((time >> PAGE_BITS) as usize).0[time as usize & (PAGE_TICKS - 1)]
    }

    #[inline(always)]
    pub fn file(&mut self, release: &Release, place: Place) {
        let link = self.link(release.time);
        link.place.store(place.0 | release.thread as u64, Relaxed);
        link.syncs.store((release.warp_synced as u64) << 32 | release.block_synced as u64, Relaxed);
    }

    /// The usual case of [`scan`](Self::scan), which needs no lock: the event's own thread ended its tick.
    #[inline(always)]
    pub fn was_handed(&mut self, event: Event, places: &mut Places) -> bool {
        let (time, thread) = (event.time(), event.thread() as u64);
        if time == self.last_covered.0 && places.recall(self.last_covered.1) {
            return true;
        }
        let link = self.link(time);
        let word = link.place.load(Relaxed);
        word & THREAD == thread
            && (places.recall(Place(word & !THREAD))
                || self.next_release_is_known(link, event, places))
    }

    /// A thread that holds two locks releases them in two ticks. But the next tick may be another block's.
    /// Equal sync times prove that it is not. They also rule out an empty `link`, which looks like thread 0's.
    fn next_release_is_known(&mut self, link: &Link, event: Event, places: &mut Places) -> bool {
        let next = self.link(event.time() + 1);
        let word = next.place.load(Relaxed);
        word & THREAD == event.thread() as u64
            && places.recall(Place(word & !THREAD))
            && next.syncs.load(Relaxed) == link.syncs.load(Relaxed)
    }

    /// Looks at a few ticks from `next` on, for a release that covers `event` and that `places` include.
    /// `next` starts at the event's time.
    pub fn scan(
        &mut self,
        graph: &Graph,
        event: Event,
        places: &mut Places,
        next: &mut Time,
    ) -> bool {
        let (time, block) = (event.time(), graph.block_of(event.time()));
        let end = graph.next_tick().min(*next + TICKS_AT_ONCE);
        while *next < end {
            let tick = *next;
            *next += 1;
            if graph.block_of(tick) != block {
                continue;
            }
            let link = self.link(tick);
            let word = link.place.load(Relaxed);
            let (place, thread) = (Place(word & !THREAD), (word & THREAD) as u32);
            if !places.recall(place) {
                continue;
            }
            let syncs = link.syncs.load(Relaxed);
            if time < syncs as Time {
                self.last_covered = (time, place);
                return true;
            }
            let has_warp_sync = thread / 32 == event.thread() / 32 && time < (syncs >> 32) as Time;
            if thread == event.thread() || has_warp_sync {
                return true;
            }
        }
        false
    }
}
