//! The shadow of global memory, which all the blocks of a launch share.
//!
//! It has a word for each cell, in pages that are made when a cell is first touched. Most cells need to
//! remember just one event, which is then that word. Any other word has the address of a [`History`].

use super::arena::{Arena, Batch};
use super::event::{Event, FULL_SCOPE, Kind, Kinds, PLAIN_WRITE, Time, WRITES};
use super::history::{Compare, Entry, History};
use super::pages::Pages;
use super::sequences::Sequence;
use spin::{Yield, mutex::SpinMutex};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const PAGE_BITS: usize = 8;
const PAGE_CELLS: usize = 1 << PAGE_BITS;
/// Marks a word that has the address of a history. No event's time is so large as to set it.
const HISTORY: u64 = 1 << 63;

#[derive(Default)]
pub struct GlobalShadow {
    pub pages: Pages<Page>,
    pub histories: Arena<Locked<History>>,
}

pub struct Page {
    /// 0 for an untouched cell, an [`Event`], or [`HISTORY`] and an address. An event's time is not 0.
    words: [AtomicU64; PAGE_CELLS],
    sequences: OnceLock<Box<Sequences>>,
}

type Sequences = [OnceLock<Box<Locked<Sequence>>>; PAGE_CELLS];

/// A cell's history or sequence, in a cache line of its own. Its lock spins, because it is mostly held for
/// one access only, and because taking `std`'s is slow in an unoptimised build.
#[derive(Default)]
#[repr(align(64))]
pub struct Locked<T>(pub SpinMutex<T, Yield>);

/// The key of a cell's page, and its index there. Cells of different alignments have different pages.
#[inline(always)]
pub fn locate(address: usize, align_bits: u32) -> (usize, usize) {
    let number = address >> align_bits;
    (number >> PAGE_BITS << 3 | align_bits as usize, number & (PAGE_CELLS - 1))
}

impl Default for Page {
    fn default() -> Self {
        Self { words: [const { AtomicU64::new(0) }; PAGE_CELLS], sequences: OnceLock::new() }
    }
}

impl Page {
    /// Whether [`sequence`](Self::sequence) has been called for any cell.
    #[inline(always)]
    pub fn has_sequences(&self) -> bool {
        self.sequences.get().is_some()
    }

    #[inline(always)]
    pub fn sequence(&self, index: usize) -> &Locked<Sequence> {
        match self.sequences.get() {
            Some(sequences) if let Some(sequence) = sequences[index].get() => sequence,
            _ => self.start_sequence(index),
        }
    }

    fn start_sequence(&self, index: usize) -> &Locked<Sequence> {
        let new = || Box::new([const { OnceLock::new() }; PAGE_CELLS]);
        self.sequences.get_or_init(new)[index].get_or_init(Box::default)
    }

    /// Whether the cell has one event, which [`stands_in`] for a new one of this kind.
    #[inline(always)]
    pub fn has_stand_in(&self, index: usize, kind: Kind, settled: Time) -> bool {
        let word = self.words[index].load(Relaxed);
        word & HISTORY == 0 && stands_in(Event(word), kind.bit(), settled)
    }

    /// As [`History::add`]. It may compare an event twice.
    #[inline(always)]
    pub fn add(
        &self,
        index: usize,
        entry: &Entry,
        block: &mut impl Compare,
        histories: &mut Batch<Locked<History>>,
    ) {
        let (word, event) = (&self.words[index], entry.event);
        let mut earlier = Event(word.load(Acquire));
        while earlier.0 & HISTORY == 0 {
            if earlier.0 != 0 {
                let is_own = earlier.has_thread_and_time_of(event);
                if is_own && earlier.is(PLAIN_WRITE | event.kind())
                    || !entry.is_needed && stands_in(earlier, event.kind(), entry.settled)
                {
                    return;
                }
                let replaces = event.is(PLAIN_WRITE)
                    || earlier.time() < entry.settled
                    || !entry.is_needed && stands_in(event, earlier.kind(), 0);
                if !replaces {
                    earlier = Event(start_history(word, earlier, (entry, block), histories));
                    break;
                }
                if !is_own {
                    block.compare(entry, earlier);
                }
            }
            match word.compare_exchange(earlier.0, event.0, Relaxed, Acquire) {
                Ok(_) => return,
                Err(now) => earlier = Event(now),
            }
        }
        // SAFETY: `start_history` released this address, which is in the arena of this page's shadow.
        let history = unsafe { &*((earlier.0 ^ HISTORY) as *const Locked<History>) };
        history.0.lock().add(entry, block);
    }
}

/// Unless checks are strict, one atomic access of full scope stands in for others, but not a load for a
/// store. Then a busy counter takes no lock.
#[inline(always)]
fn stands_in(event: Event, kind: Kinds, settled: Time) -> bool {
    kind & FULL_SCOPE != 0
        && event.is(if kind & WRITES == 0 { FULL_SCOPE } else { FULL_SCOPE & WRITES })
        && event.time() >= settled
}

/// Replaces the event in `word` with a history that starts with it, and gives the new word. Another OS
/// thread may have done so first.
#[inline(never)]
fn start_history(
    word: &AtomicU64,
    mut first: Event,
    (entry, block): (&Entry, &impl Compare),
    histories: &mut Batch<Locked<History>>,
) -> u64 {
    loop {
        let history = History::of(first, if block.made(first) { Some(entry.block) } else { None });
        let address = histories.add(Locked(SpinMutex::new(history))) as u64;
        match word.compare_exchange(first.0, HISTORY | address, Release, Acquire) {
            Ok(_) => return HISTORY | address,
            Err(now) if now & HISTORY != 0 => return now,
            Err(now) => first = Event(now),
        }
    }
}
