//! The shadow of global memory, which all the blocks of a launch share.
//!
//! It has a word for each cell, in pages that are made when a cell is first touched. Most cells need to
//! remember just one event, which is then that word. Any other word has the address of a [`History`].

use super::arena::{Arena, Batch};
use super::event::{Event, FULL_SCOPE, PLAIN_WRITE, WRITES};
use super::history::{Compare, Entry, History};
use super::sequences::Sequence;
use crate::device::lock;
use hashbrown::HashMap;
use spin::{Yield, mutex::SpinMutex};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, OnceLock};

const PAGE_BITS: usize = 8;
const PAGE_CELLS: usize = 1 << PAGE_BITS;
/// Marks a word that has the address of a history. No event's time is so large as to set it.
const HISTORY: u64 = 1 << 63;

#[derive(Default)]
pub struct GlobalShadow {
    pages: Mutex<HashMap<usize, Box<Page>>>,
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
pub fn place(address: usize, align_bits: u32) -> (usize, usize) {
    let number = address >> align_bits;
    (number >> PAGE_BITS << 3 | align_bits as usize, number & (PAGE_CELLS - 1))
}

impl GlobalShadow {
    pub fn page(&self, key: usize) -> &Page {
        let new = || {
            let words = [const { AtomicU64::new(0) }; PAGE_CELLS];
            Box::new(Page { words, sequences: OnceLock::new() })
        };
        let page: *const Page = &raw const **lock(&self.pages).entry(key).or_insert_with(new);
        // SAFETY: a page is boxed, and is neither removed nor lent mutably until the shadow is dropped.
        unsafe { &*page }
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
                // Unless checks are strict, one atomic access stands for all those of full scope. Then a
                // busy counter takes no lock.
                let is_spare = !entry.is_needed && earlier.is(FULL_SCOPE) && event.is(FULL_SCOPE);
                if is_own && earlier.is(PLAIN_WRITE | event.kind())
                    || is_spare
                        && earlier.time() >= entry.settled
                        && (earlier.is(WRITES) || !event.is(WRITES))
                {
                    return;
                }
                if !event.is(PLAIN_WRITE) && !is_spare && earlier.time() >= entry.settled {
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
